// The scratch directory in which a sandboxed program runs. It mirrors the source's directory, so
// that relative paths find the data files there, and it receives whatever the program writes.
#pragma once

#include <map>

#include "compiler/program/program_source.hpp"
#include "platform/files.hpp"

namespace wg {

class Workspace {
 public:
  // A file that the program's text or `arguments` name is copied, so that it can be overwritten.
  // The others are symbolic links. Dot files, and links that lead out of the directory, are absent.
  Workspace(const ProgramSource& source, const std::vector<std::string>& arguments);

  [[nodiscard]] const std::filesystem::path& get_root() const { return root_.get_path(); }
  [[nodiscard]] std::filesystem::path get_working_directory() const { return get_root() / "work"; }
  [[nodiscard]] const std::vector<std::filesystem::path>& get_readable_files() const {
    return readable_files_;
  }

  // The relative paths of the files that the program created or changed, apart from dot files.
  [[nodiscard]] std::vector<std::string> list_written_files() const;
  void export_files(const std::vector<std::string>& paths,
                    const std::filesystem::path& destination) const;

 private:
  void add_file(const std::filesystem::path& relative_path, bool may_copy);
  void mirror_directories();

  TemporaryDirectory root_;
  std::filesystem::path source_directory_;
  std::vector<std::filesystem::path> readable_files_;
  std::map<std::filesystem::path, std::filesystem::file_time_type> copies_;
  i64 copied_bytes_ = 0;
};

}  // namespace wg
