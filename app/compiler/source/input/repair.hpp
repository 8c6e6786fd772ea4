// Reverts the changes that web pages and word processors make to code, preserving line numbers.
#pragma once

#include <string>
#include <vector>

namespace wg {

// Adds one note for each kind of repair made.
std::string repair_paste(const std::string& text, std::vector<std::string>& notes);

}  // namespace wg
