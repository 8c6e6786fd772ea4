// The writing end of a FIFO that only this user can open.
#pragma once

#include <filesystem>
#include <string_view>

#include "platform/files.hpp"

namespace wg {

class NamedPipe {
 public:
  NamedPipe();
  ~NamedPipe();
  NamedPipe(const NamedPipe&) = delete;
  NamedPipe& operator=(const NamedPipe&) = delete;

  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }

  // Writes the first line of `text`, truncated so that the write is atomic. Thread-safe; never
  // blocks, and drops the line if the pipe is full.
  void write_line(std::string_view text) const;

 private:
  TemporaryDirectory directory_;
  std::filesystem::path path_ = directory_.get_path() / "pipe";
  int descriptor_ = -1;
};

}  // namespace wg
