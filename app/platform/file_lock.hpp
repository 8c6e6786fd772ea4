// An exclusive advisory lock between processes, released at the latest when its process ends.
#pragma once

#include <filesystem>

#include "base/numbers.hpp"

namespace wg {

class FileLock {
 public:
  enum class Mode : u8 { blocking, non_blocking };

  // Locks byte `index` of `path`, so one file serves many locks. The file is created if necessary.
  FileLock(const std::filesystem::path& path, i64 index, Mode mode);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  // False only if another FileLock holds it: a file system with no locks grants every request.
  [[nodiscard]] bool is_acquired() const { return is_acquired_; }

 private:
  int descriptor_;
  bool is_acquired_ = true;
};

}  // namespace wg
