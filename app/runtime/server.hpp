// The CUDA runtime API on the emulator: serves the calls of one program, which is linked with the
// shim of runtime/shim_source.hpp and runs in another process.
#pragma once

#include <functional>

#include "base/deadline.hpp"
#include "runtime/record.hpp"

namespace wg {

struct ServerProgress {
  i64 call_count = 0;
  i64 launch_count = 0;
  std::string_view kernel;     // the one being emulated, if any
  double launch_fraction = 0;  // of its blocks
};

struct ServerOptions {
  Deadline deadline;
  // Required; called once for each kernel that is used. An Error stops the program, and becomes an
  // `unsupported_call` finding. `module` counts fat binaries in the order of their registration.
  std::function<std::shared_ptr<const CompiledKernel>(int module, const std::string& ptx,
                                                      const std::string& entry)>
      compile_kernel;
  // The first frame in the user's files. The addresses lie within their instructions, innermost
  // first. Called after the run, once for each distinct stack.
  std::function<HostLocation(std::span<const u64> addresses)> locate_call;
  // See CaptureOptions::describe_array.
  std::function<void(const CompiledKernel& compiled, Launch& launch, int array)> describe_array;
  // The predicted time of a launch, for event timers. Called at most once for each LaunchRecord,
  // and only once the program has recorded an event. The default is bytes moved over bandwidth.
  std::function<double(const LaunchRecord& launch)> predict_duration_us;
  std::function<void(const ServerProgress&)> on_progress;  // from any thread, and often
};

// `socket` is a connected stream socket, whose other end is descriptor 3 of the program. Returns
// when the program closes it, crashes or is stopped, or the deadline expires; it stays open. The
// program then ends by itself, except after RunEnd::deadline. Whatever it sends is a result.
ProgramRecord serve_program(int socket, const ServerOptions& options);

}  // namespace wg
