// One end of a connected stream socket whose peer is not trusted.
#pragma once

#include <array>
#include <span>

#include "base/deadline.hpp"
#include "base/numbers.hpp"

namespace wg {

// Each operation returns false if the peer has closed its end or `deadline` has expired.
class MessageSocket {
 public:
  // Does not take ownership of `descriptor`.
  MessageSocket(int descriptor, Deadline deadline)
      : descriptor_(descriptor), deadline_(std::move(deadline)) {}

  [[nodiscard]] bool receive_bytes(std::span<u8> destination);
  [[nodiscard]] bool send_bytes(std::span<const u8> bytes) const;
  [[nodiscard]] bool send_descriptor(int descriptor) const;  // with one byte of data

 private:
  [[nodiscard]] bool wait_until_ready(short events) const;

  int descriptor_;
  Deadline deadline_;
  std::array<u8, 8192> buffer_{};
  std::span<const u8> buffered_;
};

}  // namespace wg
