// Relays ssh prompts to the window. ssh runs this executable as SSH_ASKPASS for each password or
// code; that process writes the prompt to standard error and reads the reply from a private FIFO.
#pragma once

#include <optional>

#include "launch/experiment.hpp"
#include "platform/named_pipe.hpp"

namespace wg {

class AskpassRelay {
 public:
  [[nodiscard]] Settings get_environment() const;  // for ssh
  static std::optional<std::string> parse_prompt(const std::string& log_line);
  void send_reply(const std::string& reply) const { pipe_.write_line(reply); }  // thread-safe

 private:
  NamedPipe pipe_;
};

// The askpass side. Returns the exit status, or nullopt if this process was not started as
// SSH_ASKPASS.
std::optional<int> relay_prompt(std::string_view prompt);

}  // namespace wg
