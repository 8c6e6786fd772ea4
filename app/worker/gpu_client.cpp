#include "worker/gpu_client.hpp"

#include "base/text.hpp"

namespace wg {
namespace {

constexpr std::chrono::hours kQueueTimeout{12};

ConnectionOptions make_connection_options(const GpuSelection& selection, GpuHooks& hooks) {
  if (selection.device == kNoDevice) throw_error(ErrorKind::no_gpu, "no GPU is in use");
  ConnectionOptions options{.title = "the GPU worker",
                            .command = make_gpu_worker_command(selection.remote_command),
                            .environment = std::move(hooks.environment),
                            .on_log_line = std::move(hooks.on_log_line)};
  if (!selection.remote_command.empty()) {
    options.title = std::format("the GPU worker behind '{}'", selection.remote_command);
    options.startup_timeout = kQueueTimeout;
  }
  return options;
}

}  // namespace

std::vector<std::string> make_gpu_worker_command(const std::string& remote_command) {
  const std::string command(trim_whitespace(remote_command));
  if (command.empty()) return get_local_worker_command();
  // `ssh worker` names a host.
  const bool names_program = command.ends_with(" worker") && command != "ssh worker";
  // srun forwards PATH to a node with a shared file system, which then finds this executable.
  return {"/bin/sh", "-c",
          std::format(R"(PATH="$PATH:$1"; exec {}{})", command,
                      names_program ? "" : " warpglass worker"),
          "sh", get_executable_path().parent_path()};
}

GpuClient::GpuClient(GpuSelection selection, GpuHooks hooks)
    : selection_(std::move(selection)),
      stop_(hooks.stop),
      connection_(make_connection_options(selection_, hooks), stop_) {
  open_device();
}

void GpuClient::open_device() {
  if (is_open_) return;
  info_ = connection_.send_request<GpuInfo>(OpenRequest{selection_.device}, kReplyTimeout, stop_);
  if (info_.pitch_alignment < 1)
    throw_error(ErrorKind::protocol, "the GPU worker reports no pitch alignment");
  is_open_ = true;
}

}  // namespace wg
