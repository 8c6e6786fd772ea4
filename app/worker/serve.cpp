#include "worker/serve.hpp"

#include <cstdio>
#include <cstdlib>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "gpu/assemble.hpp"
#include "gpu/service.hpp"
#include "platform/process.hpp"
#include "platform/sandbox.hpp"
#include "worker/compile_client.hpp"
#include "worker/protocol.hpp"

namespace wg {
namespace {

// Exit status by which a child that has lost its CUDA context returns control to its parent.
constexpr int kGpuLostExitStatus = 75;

Message read_request() {
  std::string line;
  for (int character = 0; (character = getc_unlocked(stdin)) != '\n';
       line += static_cast<char>(character)) {
    if (character == EOF) std::_Exit(0);
    if (std::ssize(line) >= limits::kMaxMessageBytes) {
      throw_error(ErrorKind::protocol, "a message is over the limit of {}",
                  format_bytes(limits::kMaxMessageBytes));
    }
  }
  return decode_message(line);
}

// An illegal address corrupts the CUDA context for the lifetime of the process. The GPU is
// therefore opened in a child, which serves the requests and exits on such an error; the
// connection, which may have needed a password or a queue wait, stays open.
class WorkerServer {
 public:
  explicit WorkerServer(std::FILE* replies) : replies_(replies) {}

  [[noreturn]] void serve_requests() {
    send_line(encode_message(Handshake{}));
    while (true) {
      const Result<void> result = try_invoke([&] {
        std::visit([&](const auto& request) { handle_request(request); }, read_request());
      });
      if (result) continue;
      send_line(encode_message(result.error()));
      if (is_child_ && (!gpu_ || result.error().kind == ErrorKind::gpu_error))
        std::_Exit(kGpuLostExitStatus);
    }
  }

 private:
  void send_line(const std::string& line) {
    if (std::fwrite(line.data(), 1, line.size(), replies_) != line.size() ||
        std::fflush(replies_) != 0)
      std::_Exit(1);
  }

  void handle_request(const WorkerCompileRequest& request) {
    if (is_child_) throw_error(ErrorKind::protocol, "a GPU worker takes no compile request");
    if (!nvrtc_) {
      auto nvrtc = std::make_unique<Nvrtc>(request.temp_directory);
      SandboxPolicy policy{.readable_directories = nvrtc->get_include_directories(),
                           .memory_limit_bytes = limits::kMaxCompileMemoryBytes,
                           .file_size_limit_bytes = limits::kMaxCompileFileBytes,
                           .guard_paths = true};
      if (!request.temp_directory.empty()) {
        policy.writable_directories.emplace_back(request.temp_directory);
        // Precompiling also writes a temporary file.
        set_environment_variable("TMPDIR", request.temp_directory);
      }
      enter_sandbox(policy);
      exit_when_stdin_closes();
      nvrtc_ = std::move(nvrtc);
    }
    send_line(encode_message(nvrtc_->compile_source(request.request)));
  }

  void handle_request(const RegisterCountRequest& request) {
    if (is_child_ || nvrtc_)
      throw_error(ErrorKind::protocol, "registers are counted in a worker of their own");
    if (!is_assembler_) {
      load_assembler();
      enter_sandbox({.memory_limit_bytes = limits::kMaxCompileMemoryBytes,
                     .file_size_limit_bytes = limits::kMaxCompileFileBytes,
                     .guard_paths = true});
      exit_when_stdin_closes();
      is_assembler_ = true;
    }
    send_line(encode_message(RegisterCountReply{
        count_kernel_registers(request.ptx, request.entry, request.capability)}));
  }

  void handle_request(const OpenRequest& request) {
    if (is_child_) throw_error(ErrorKind::protocol, "a GPU is open already");
    if (nvrtc_ || is_assembler_)
      throw_error(ErrorKind::protocol, "a compile worker cannot open a GPU");
    const auto [role, exit_status] = fork_and_wait();
    if (role == ForkResult::Role::failed)
      throw_error(ErrorKind::no_gpu, "no process can be started for the GPU");
    if (role == ForkResult::Role::parent) {
      if (exit_status != kGpuLostExitStatus) std::_Exit(exit_status);
      return;
    }
    is_child_ = true;
    exit_when_stdin_closes();
    gpu_ = std::make_unique<GpuService>(request.device, make_worker_backend({}, Precompile::no));
    send_line(encode_message(gpu_->get_info()));
  }

  void handle_request(const auto& request) {
    if constexpr (requires { gpu_->handle_request(request); }) {
      if (!gpu_) throw_error(ErrorKind::protocol, "no GPU is open");
      send_line(encode_message(gpu_->handle_request(request)));
    } else {
      throw_error(ErrorKind::protocol, "the message is not a request");
    }
  }

  std::FILE* replies_;
  bool is_child_ = false;
  bool is_assembler_ = false;
  std::unique_ptr<Nvrtc> nvrtc_;
  std::unique_ptr<GpuService> gpu_;
};

}  // namespace

int serve_worker() {
  // A kernel's printf writes to standard output, so replies use a duplicated descriptor.
  std::FILE* replies = detach_stdout();
  if (replies == nullptr) return 1;
  disable_core_dumps();
  WorkerServer(replies).serve_requests();
}

}  // namespace wg
