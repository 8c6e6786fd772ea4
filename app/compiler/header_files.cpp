#include "compiler/header_files.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "compiler/source/input/repair.hpp"
#include "platform/files.hpp"

namespace wg {
namespace {

namespace fs = std::filesystem;

// Empty if the path does not exist.
fs::path get_real_path(const fs::path& path) {
  std::error_code missing;
  return fs::canonical(path, missing);
}

fs::path get_source_directory(const fs::path& source_path) {
  return get_real_path(fs::absolute(source_path).parent_path());
}

}  // namespace

// `..` starts with a dot too, so this also rejects a file outside `directory`.
bool is_visible_below(const fs::path& file, const fs::path& directory) {
  const fs::path relative = file.lexically_relative(directory);
  return !relative.empty() && std::ranges::none_of(relative, [](const fs::path& part) {
    return part.native().starts_with('.');
  });
}

fs::path get_readable_directory(const fs::path& source_path) {
  const fs::path directory = get_source_directory(source_path);
  return directory == "/dev" || directory.native().starts_with("/proc/") ? fs::path() : directory;
}

std::vector<std::string> resolve_include_directories(const fs::path& source_path,
                                                     const std::vector<std::string>& directories) {
  std::vector<std::string> resolved;
  for (const std::string& directory : directories) {
    const fs::path real_path = get_real_path(directory);
    if (!fs::is_directory(real_path)) throw_invalid_input("-I '{}' is not a directory", directory);
    // Makefiles often name the toolkit's or the system's headers, which are not the user's own.
    if (fs::exists(real_path / "cuda_runtime.h") || fs::exists(real_path / "stdio.h")) continue;
    resolved.push_back(real_path.lexically_relative(get_source_directory(source_path)));
  }
  return resolved;
}

fs::file_time_type get_latest_header_time(const fs::path& source_path,
                                          const LocalHeaders& headers) {
  auto latest = fs::file_time_type::min();
  std::error_code missing;
  for (const auto& [path, text] : headers.files) {
    const auto time = fs::last_write_time(source_path.parent_path() / path, missing);
    if (time <= fs::file_time_type::clock::now()) latest = std::max(latest, time);
  }
  return latest;
}

LocalHeaders read_local_headers(const fs::path& source_path, std::string_view source,
                                const std::vector<std::string>& include_directories,
                                bool is_trusted) {
  LocalHeaders headers{.include_directories = include_directories};
  if (!source.contains("include")) return headers;
  const fs::path source_directory = get_source_directory(source_path);
  std::vector<fs::path> roots;
  if (!get_readable_directory(source_path).empty()) roots.push_back(source_directory);
  for (const std::string& directory : include_directories)
    roots.push_back(get_real_path(source_directory / directory));

  const auto load_header = [&](const std::string& path) -> const std::string* {
    if (const auto known = headers.files.find(path); known != headers.files.end())
      return &known->second;
    const fs::path file = get_real_path(source_directory / path);
    const auto is_root = [&](const fs::path& root) { return is_visible_below(file, root); };
    if ((!is_trusted && std::ranges::none_of(roots, is_root)) || !fs::is_regular_file(file))
      return nullptr;
    Result<std::string> text =
        try_invoke([&] { return read_text_file(file, limits::kMaxSourceBytes); });
    return text ? &(headers.files[path] = *std::move(text)) : nullptr;
  };
  // An error here is reported by the compile, which inlines the same text again.
  std::ignore = try_invoke([&] {
    std::vector<std::string> notes;
    inline_headers(repair_paste(std::string(source), notes), include_directories, load_header);
  });
  return headers;
}

}  // namespace wg
