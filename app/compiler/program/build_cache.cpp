#include "compiler/program/build_cache.hpp"

#include <algorithm>
#include <fstream>
#include <random>
#include <ranges>
#include <sstream>

#include "base/error.hpp"
#include "platform/files.hpp"

namespace wg {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxCacheEntries = 200;

fs::path get_entry_path(const std::string& key) {
  return get_cache_directory() / "builds" / std::format("{:016x}", std::hash<std::string>()(key));
}

void evict_old_entries(const fs::path& directory) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory))
    entries.emplace_back(entry.last_write_time(ignored), entry.path());
  std::ranges::sort(entries, std::greater());
  for (const auto& [time, path] : entries | std::views::drop(kMaxCacheEntries))
    fs::remove_all(path, ignored);
}

}  // namespace

std::optional<fs::path> find_cached_build(const std::string& key) {
  fs::path entry = get_entry_path(key);
  if (read_build_product(entry / "key") != key) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
  return entry;
}

// The entry appears by one rename, so no process sees half of it.
void store_cached_build(const std::string& key, const std::vector<fs::path>& files) {
  const fs::path entry = get_entry_path(key);
  const fs::path partial = std::format("{}.{}.partial", entry.string(), std::random_device()());
  std::ignore = try_invoke([&] {
    fs::create_directories(partial);
    fs::permissions(entry.parent_path(), fs::perms::owner_all);
    for (const fs::path& file : files) fs::copy_file(file, partial / file.filename());
    write_file_atomically(partial / "key", key);
    fs::rename(partial, entry);
    evict_old_entries(entry.parent_path());
  });
  std::error_code ignored;
  fs::remove_all(partial, ignored);
}

std::string read_build_product(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

}  // namespace wg
