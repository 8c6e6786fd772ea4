#include "platform/message_socket.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

namespace wg {
namespace {

constexpr int kPollIntervalMs = 20;

bool should_retry() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

bool MessageSocket::wait_until_ready(short events) const {
  pollfd request{descriptor_, events, 0};
  while (!deadline_.is_expired()) {
    if (poll(&request, 1, kPollIntervalMs) > 0) return true;
  }
  return false;
}

bool MessageSocket::receive_bytes(std::span<u8> destination) {
  while (!destination.empty()) {
    if (buffered_.empty()) {
      if (!wait_until_ready(POLLIN)) return false;
      const ssize_t count = recv(descriptor_, buffer_.data(), buffer_.size(), MSG_DONTWAIT);
      if (count == 0 || (count < 0 && !should_retry())) return false;
      buffered_ = std::span(buffer_).first(std::max<ssize_t>(count, 0));
    }
    const std::size_t count = std::min(buffered_.size(), destination.size());
    std::ranges::copy(buffered_.first(count), destination.begin());
    buffered_ = buffered_.subspan(count);
    destination = destination.subspan(count);
  }
  return true;
}

bool MessageSocket::send_bytes(std::span<const u8> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        send(descriptor_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0)
      bytes = bytes.subspan(count);
    else if (!should_retry() || !wait_until_ready(POLLOUT))
      return false;
  }
  return true;
}

bool MessageSocket::send_descriptor(int descriptor) const {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  const msghdr message{.msg_iov = &data,
                       .msg_iovlen = 1,
                       .msg_control = control.data(),
                       .msg_controllen = control.size()};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_len = CMSG_LEN(sizeof descriptor);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  return sendmsg(descriptor_, &message, MSG_NOSIGNAL) == 1;
}

}  // namespace wg
