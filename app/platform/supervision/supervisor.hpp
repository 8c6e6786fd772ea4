// `warpglass supervise`: the process between a SupervisedProcess and its command.
#pragma once

#include <array>
#include <span>

#include "base/error.hpp"
#include "platform/supervision/supervised_process.hpp"

namespace wg {

constexpr std::string_view kSuperviseCommand = "supervise";
constexpr int kChannelDescriptor = 3;
constexpr int kControlDescriptor = 4;

// The one message on the control socket.
struct SupervisorReport {
  ProcessOutcome outcome;
  ErrorKind error_kind = ErrorKind::internal;
  std::array<char, 512> error{};  // empty unless the command could not be started
};

// The arguments after `supervise`.
std::vector<std::string> encode_process_spec(const ProcessSpec& spec);
int run_supervisor(std::span<char*> arguments);

}  // namespace wg
