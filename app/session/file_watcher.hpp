// Polls an opened source file and its local headers for modifications.
#pragma once

#include <filesystem>

#include "launch/experiment.hpp"

namespace wg {

struct FileChange {
  std::optional<std::string> source;  // nullopt if only a header was modified
  LocalHeaders headers;
};

class FileWatcher {
 public:
  void start_watching(const std::filesystem::path& path, const LocalHeaders& headers);
  void stop_watching() { path_.clear(); }
  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }

  // Returns what was modified since the last call; `loaded_headers` are those now in use. Throws,
  // once for each modification, if the source file cannot be read.
  std::optional<FileChange> poll_change(const LocalHeaders& loaded_headers);

 private:
  std::filesystem::path path_;  // empty if no file is watched
  std::filesystem::file_time_type latest_write_time_;
};

}  // namespace wg
