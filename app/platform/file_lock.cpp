#include "platform/file_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace wg {

FileLock::FileLock(const std::filesystem::path& path, i64 index, Mode mode)
    : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
  if (descriptor_ < 0) return;
  struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = index, .l_len = 1};
  const int command = mode == Mode::blocking ? F_OFD_SETLKW : F_OFD_SETLK;
  int result = 0;
  do {
    result = fcntl(descriptor_, command, &range);
  } while (result != 0 && errno == EINTR);
  is_acquired_ = result == 0 || (errno != EAGAIN && errno != EACCES);
}

FileLock::~FileLock() {
  if (descriptor_ < 0) return;
  // Explicitly, since a child process shares the descriptor between its fork and its exec.
  struct flock whole_file{.l_type = F_UNLCK, .l_whence = SEEK_SET};
  fcntl(descriptor_, F_OFD_SETLK, &whole_file);
  close(descriptor_);
}

}  // namespace wg
