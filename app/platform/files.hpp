// Files on disk, files embedded in the executable, and writable directories.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "base/numbers.hpp"

namespace wg {

// Returns the file as UTF-8 with \n line endings. A byte-order mark selects the encoding.
std::string read_text_file(const std::filesystem::path& path, i64 limit_bytes);

// An existing file at `path` stays intact until the new one is complete.
void write_file_atomically(const std::filesystem::path& path, std::string_view bytes);

struct EmbeddedFile {
  std::string_view path;  // relative to the source root; fonts are under fonts/
  std::string_view bytes;
};
std::span<const EmbeddedFile> get_embedded_files();
std::string_view get_embedded_file(std::string_view path);

std::filesystem::path get_executable_path();
// The executable to start for a worker or a supervisor: this one, or $WARPGLASS_PROGRAM.
std::filesystem::path get_helper_executable_path();
std::filesystem::path get_state_directory();
std::filesystem::path get_cache_directory();

// A new private directory; the destructor removes it recursively.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace wg
