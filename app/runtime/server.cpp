#include "runtime/server.hpp"

#include "runtime/api/api.hpp"

namespace wg {
namespace {

void record_failure(Runtime& runtime, cudaError_t code) {
  CallRecord& call = runtime.get_call();
  call.error = code;
  ThreadErrors& errors = runtime.thread_errors[call.thread];
  errors.last_error = code;
  const bool is_sticky = runtime.sticky_error.is_delivered && code == runtime.sticky_error.code;
  if (runtime.recorder.add_incident(
          FailedCall{.error = code, .is_sticky = is_sticky, .bytes = call.bytes}) != nullptr)
    errors.unretrieved_incidents.push_back(runtime.recorder.record.incidents.size() - 1);
}

u64 dispatch_call(Runtime& runtime, const protocol::CallMessage& message) {
  const auto found = get_api_entries().find(message.name);
  if (found == get_api_entries().end()) throw_unsupported(message.name);
  const ApiEntry& entry = found->second;
  runtime.get_call().kind = entry.kind;
  try {
    if (entry.context_use == ContextUse::required && runtime.sticky_error.is_delivered)
      throw CudaError(runtime.sticky_error.code);
    ArgumentReader arguments(runtime, message);
    return entry.handle_call(runtime, arguments);
  } catch (const CudaError& error) {
    record_failure(runtime, error.code);
    return error.code;
  }
}

// The names under which the headers and the shim call what the user wrote.
std::string get_public_name(std::string_view name) {
  if (name == "__cudaLaunchKernel") return "cudaLaunchKernel";
  if (name == "__wgGetDeviceAttributes") return "cudaGetDeviceProperties";
  if (name == "__wgGetFunctionAttributes") return "cudaFuncGetAttributes";
  return std::string(name.ends_with("_v2") ? name.substr(0, name.size() - 3) : name);
}

void serve_call(Runtime& runtime) {
  const protocol::CallMessage& message = runtime.program.receive_call();
  Recorder& recorder = runtime.recorder;
  const double time_us = runtime.order.get_host_time_us();
  recorder.call = {.name = get_public_name(message.name),
                   .location = recorder.intern_location(message.backtrace),
                   .thread = static_cast<u16>(message.thread),
                   .start_us = time_us,
                   .end_us = time_us};
  recorder.record.last_location = recorder.call.location;
  ++runtime.progress.call_count;
  if (runtime.options.on_progress) runtime.options.on_progress(runtime.progress);

  const u64 result = dispatch_call(runtime, message);
  // A query neither starts nor completes an operation.
  if (recorder.call.kind != CallKind::other) runtime.update_protection();
  recorder.commit_call();
  runtime.program.finish_call(result);
}

// Returns only by throwing ProgramEnded.
[[noreturn]] void serve_calls(Runtime& runtime) {
  Diagnostic diagnostic;
  try {
    const protocol::StartMessage start =
        runtime.program.accept_program(runtime.memory.get_shared_descriptor());
    runtime.runtime_version = clamp_size(start.runtime_version);
    runtime.recorder.record.image_end = start.image_end;
    runtime.recorder.record.stack_end = start.stack_end;
    for (;;) serve_call(runtime);
  } catch (const ProgramEnded&) {
    throw;
  } catch (const std::exception&) {
    diagnostic = try_invoke([] { throw; }).error();
  }
  if (runtime.options.deadline.is_expired()) throw ProgramEnded(RunEnd::deadline);
  runtime.recorder.add_incident(UnsupportedCall{std::move(diagnostic)});
  runtime.program.terminate_program(0, RunEnd::stopped);
}

}  // namespace

ProgramRecord serve_program(int socket, const ServerOptions& options) {
  Runtime runtime(socket, options);
  Recorder& recorder = runtime.recorder;
  try {
    serve_calls(runtime);
  } catch (const ProgramEnded& ended) {
    recorder.record.end = ended.end;
  }
  if (!recorder.call.name.empty()) recorder.commit_call();
  if (const int launch = runtime.kernel_output.launch;
      launch >= 0 && recorder.record.end == RunEnd::exited) {
    const LaunchRecord& printing = recorder.record.launches[launch];
    recorder.add_incident(Incident{UnflushedOutput{launch}, printing.location, printing.call});
  }
  return recorder.finish_record(options);
}

}  // namespace wg
