// Keeps the products of recent builds in the user's cache directory. Any number of processes may
// share it, and a cache that cannot be written only costs time.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace wg {

// `key` is everything that the products depend on. It is stored and compared whole.
std::optional<std::filesystem::path> find_cached_build(const std::string& key);

// Copies `files` into a new entry, and evicts the least recently used entries.
void store_cached_build(const std::string& key, const std::vector<std::filesystem::path>& files);

std::string read_build_product(const std::filesystem::path& path);  // empty if it is missing

}  // namespace wg
