// The one guard on files that the user names as output: it protects this process's input files,
// and changes that another program made.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include "base/numbers.hpp"

namespace wg {

// Differs after any write to a file, and after its replacement.
struct FileVersion {
  u64 inode = 0;
  i64 size_bytes = 0;
  i64 modified_ns = 0;
  bool operator==(const FileVersion&) const = default;
};

// Protects `path` for the rest of the process. read_text_file calls this, so only a file that is
// read some other way needs an explicit call.
void register_input_file(const std::filesystem::path& path);

class OutputFile {
 public:
  enum class Mode : u8 {
    replace,  // no input file may be overwritten
    update,   // an input file with the same extension is an earlier version, and may be
  };

  // Refuses a `path` that is an input file, or a symbolic or hard link to one.
  explicit OutputFile(std::filesystem::path path, Mode mode = Mode::replace);

  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }
  [[nodiscard]] bool exists() const { return version_.has_value(); }
  // Whether the file differs from the version that this process last read or updated.
  [[nodiscard]] bool has_external_changes() const;
  // Whether the file was created or modified since construction or the last write.
  [[nodiscard]] bool is_stale() const;

  // Both refuse a stale file, and one that has become an input file since construction.
  void write(std::string_view bytes);  // atomically
  void write_with(const std::function<void(const std::filesystem::path&)>& writer);

 private:
  void check_inputs() const;

  std::filesystem::path path_;
  Mode mode_;
  std::optional<FileVersion> version_;
};

}  // namespace wg
