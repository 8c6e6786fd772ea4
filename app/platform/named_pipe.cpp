#include "platform/named_pipe.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "base/error.hpp"

namespace wg {

NamedPipe::NamedPipe() {
  // Opened read-write, so that neither side blocks in open().
  if (mkfifo(path_.c_str(), S_IRUSR | S_IWUSR) == 0)
    descriptor_ = open(path_.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
  if (descriptor_ < 0) throw_invalid_input("cannot create a named pipe at {}", path_.string());
}

NamedPipe::~NamedPipe() { close(descriptor_); }

void NamedPipe::write_line(std::string_view text) const {
  const std::string line =
      std::string(text.substr(0, std::min<std::size_t>(text.find('\n'), PIPE_BUF - 1))) + "\n";
  [[maybe_unused]] const auto written = write(descriptor_, line.data(), line.size());
}

}  // namespace wg
