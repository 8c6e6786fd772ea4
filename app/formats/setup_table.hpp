// A setup and a view as TOML, for saved files and for the steps of lessons.
#pragma once

#include "catalogue/catalogue.hpp"
#include "formats/document.hpp"

namespace wg {

// From the keys `arch`, `pickers` and `kernel` of `table`.
Setup read_setup(const Node& table);
Settings read_view(const Node& table);
std::optional<Dim3> read_dim3(const Node& table, std::string_view key);  // nullopt if it is missing

// Call after writing the table's own keys. `prefix` is the table's path, as in `step.`, or empty.
void write_setup(DocumentWriter& writer, const std::string& prefix, const Setup& setup);

}  // namespace wg
