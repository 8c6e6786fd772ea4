// Client for a GPU worker on the local or a remote machine.
#pragma once

#include <optional>

#include "platform/files.hpp"
#include "worker/connection.hpp"

namespace wg {

constexpr int kNoDevice = -1;  // disables GPU detection

struct GpuSelection {
  std::string remote_command;  // `ssh host`; empty for this machine
  int device = 0;
  bool operator==(const GpuSelection&) const = default;
};

// `remote_command` is a shell command prefix that runs its arguments on another machine; `warpglass
// worker` is appended unless it already ends in `worker`.
std::vector<std::string> make_gpu_worker_command(const std::string& remote_command);

struct GpuHooks {
  std::stop_token stop;  // cancels any wait and terminates the worker
  Settings environment;
  std::function<void(const std::string&)> on_log_line;
};

// Not thread-safe. Errors: `no_gpu`; `out_of_memory`, `compile_error` and `no_counters`, which are
// recoverable; `gpu_error`, which unloads all jobs; and those of WorkerConnection.
class GpuClient {
 public:
  explicit GpuClient(GpuSelection selection, GpuHooks hooks = {});

  [[nodiscard]] const GpuInfo& get_info() const { return info_; }
  [[nodiscard]] bool is_connected() const { return connection_.is_alive(); }
  [[nodiscard]] bool is_open() const { return is_open_; }
  void open_device();  // reopens the device after a `gpu_error`

  template <class Reply>
  Reply send_request(const Message& request) {
    open_device();
    try {
      return connection_.send_request<Reply>(request, kReplyTimeout, stop_);
    } catch (const Error& error) {
      if (error.get_diagnostic().kind == ErrorKind::gpu_error) is_open_ = false;
      throw;
    }
  }

 private:
  // Long enough to fill the largest arrays. The worker enforces its own timeout on each launch.
  static constexpr std::chrono::seconds kReplyTimeout{120};

  GpuSelection selection_;
  std::stop_token stop_;
  WorkerConnection connection_;
  GpuInfo info_;
  bool is_open_ = false;
};

}  // namespace wg
