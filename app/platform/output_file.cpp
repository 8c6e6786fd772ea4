#include "platform/output_file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"
#include "platform/files.hpp"

namespace wg {
namespace fs = std::filesystem;
namespace {

using FileVersions = std::map<fs::path, std::optional<FileVersion>>;  // by absolute path

// Process-wide, so that no reader or writer can be left out by not being passed a list.
struct InputRegistry {
  std::mutex mutex;
  FileVersions versions;
};

InputRegistry& get_registry() {
  static InputRegistry registry;
  return registry;
}

std::optional<FileVersion> get_file_version(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileVersion{status.st_ino, status.st_size,
                     status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

// The registered paths that resolve to the same file as `path`.
FileVersions find_aliases(const fs::path& path) {
  const std::scoped_lock lock(get_registry().mutex);
  FileVersions aliases;
  for (const auto& input : get_registry().versions) {
    std::error_code missing;
    if (fs::equivalent(path, input.first, missing)) aliases.insert(input);
  }
  return aliases;
}

}  // namespace

void register_input_file(const fs::path& path) {
  const std::scoped_lock lock(get_registry().mutex);
  get_registry().versions[fs::absolute(path)] = get_file_version(path);
}

OutputFile::OutputFile(fs::path path, Mode mode)
    : path_(std::move(path)), mode_(mode), version_(get_file_version(path_)) {
  check_inputs();
}

void OutputFile::check_inputs() const {
  for (const auto& [input, version] : find_aliases(path_)) {
    if (mode_ == Mode::update &&
        to_lower(input.extension().string()) == to_lower(path_.extension().string()))
      continue;
    throw_invalid_input("{} would overwrite the input file {}; choose another output name",
                        path_.filename().string(), input.string());
  }
}

bool OutputFile::has_external_changes() const {
  const FileVersions aliases = find_aliases(path_);
  return !aliases.empty() &&
         !std::ranges::contains(aliases | std::views::values, get_file_version(path_));
}

bool OutputFile::is_stale() const {
  const auto current = get_file_version(path_);
  return current && current != version_;
}

void OutputFile::write(std::string_view bytes) {
  write_with([bytes](const fs::path& path) { write_file_atomically(path, bytes); });
}

void OutputFile::write_with(const std::function<void(const fs::path&)>& writer) {
  check_inputs();
  if (is_stale()) {
    throw_invalid_input(
        "another program changed {} meanwhile, so it was not overwritten; try again, or choose "
        "another output name",
        path_.string());
  }
  writer(path_);
  version_ = get_file_version(path_);
  if (mode_ == Mode::update) register_input_file(path_);
}

}  // namespace wg
