#include "session/file_watcher.hpp"

#include <algorithm>

#include "compiler/header_files.hpp"
#include "compiler/source/input/notebook.hpp"

namespace wg {
namespace fs = std::filesystem;

void FileWatcher::start_watching(const fs::path& path, const LocalHeaders& headers) {
  path_ = path;
  latest_write_time_ = std::max(fs::last_write_time(path), get_latest_header_time(path, headers));
}

std::optional<FileChange> FileWatcher::poll_change(const LocalHeaders& loaded_headers) {
  if (path_.empty()) return std::nullopt;
  std::error_code error;  // the file is briefly absent while an editor replaces it
  const auto source_time = fs::last_write_time(path_, error);
  const auto write_time = std::max(source_time, get_latest_header_time(path_, loaded_headers));
  if (error || write_time == latest_write_time_) return std::nullopt;
  const bool is_source_modified = source_time > latest_write_time_ || loaded_headers.files.empty();
  latest_write_time_ = write_time;

  // Follows the includes of the file on disk, so that text pasted over it cannot name other files.
  std::string source = read_source_file(path_);
  LocalHeaders headers = read_local_headers(path_, source, loaded_headers.include_directories);
  if (is_source_modified) return FileChange{std::move(source), std::move(headers)};
  if (headers == loaded_headers) return std::nullopt;
  return FileChange{std::nullopt, std::move(headers)};
}

}  // namespace wg
