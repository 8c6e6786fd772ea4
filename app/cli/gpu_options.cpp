#include "cli/gpu_options.hpp"

#include <print>

namespace wg {

void add_gpu_options(Command& command, GpuSelection& selection) {
  command.add_option("--gpu-via", selection.remote_command,
                     "a command that reaches a machine with a GPU, such as 'ssh host'");
  command.add_option("--device", selection.device, "which of its GPUs, from 0");
}

std::unique_ptr<GpuClient> connect_gpu(const GpuSelection& selection) {
  GpuHooks hooks;
  if (!selection.remote_command.empty())
    hooks.on_log_line = [](const std::string& log_line) { std::println(stderr, "{}", log_line); };
  auto gpu = try_invoke([&] { return std::make_unique<GpuClient>(selection, hooks); });
  if (!gpu)
    throw_error(ErrorKind::no_gpu, "{}{}", gpu.error().message,
                selection.remote_command.empty()
                    ? ". To use another machine's GPU, add --gpu-via 'ssh HOST'"
                    : "");
  return *std::move(gpu);
}

}  // namespace wg
