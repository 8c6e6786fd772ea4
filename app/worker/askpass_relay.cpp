#include "worker/askpass_relay.hpp"

#include <fstream>
#include <print>

#include "base/text.hpp"
#include "platform/process.hpp"
#include "worker/connection.hpp"

namespace wg {
namespace {

constexpr std::string_view kPromptPrefix = "warpglass-prompt: ";
constexpr const char* kReplyPipeVariable = "WARPGLASS_ANSWERS";

}  // namespace

Settings AskpassRelay::get_environment() const {
  return {{"SSH_ASKPASS", get_local_worker_command()[0]},
          {"SSH_ASKPASS_REQUIRE", "force"},
          {kReplyPipeVariable, pipe_.get_path()}};
}

std::optional<std::string> AskpassRelay::parse_prompt(const std::string& log_line) {
  if (!log_line.starts_with(kPromptPrefix)) return std::nullopt;
  return log_line.substr(kPromptPrefix.size());
}

std::optional<int> relay_prompt(std::string_view prompt) {
  const std::string path = get_environment_variable(kReplyPipeVariable);
  if (path.empty()) return std::nullopt;
  std::println(stderr, "{}{}", kPromptPrefix, replace_all(std::string(prompt), "\n", " "));
  std::string reply;
  if (!std::getline(std::ifstream(path), reply)) return 1;
  std::println("{}", reply);
  return 0;
}

}  // namespace wg
