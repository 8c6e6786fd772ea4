#include "gpu/job.hpp"

#include <algorithm>

#include "gpu/assemble.hpp"
#include "ptx/instrument.hpp"
#include "ptx/symbols.hpp"

namespace wg {

GpuJob::GpuJob(const Device& device, const LoadRequest& request, const CompileFunction& compile)
    : device_(device),
      launch_(request.launch),
      entry_(request.entry),
      module_(compile_machine_code(request.source, device.get_capability(), compile)),
      function_(load_entry_function(module_)),
      arrays_(device, launch_, module_, request.arrays_to_restore),
      parameters_(pack_parameters(launch_,
                                  [this](int array, i64 row) {
                                    return get_placement().get_row_address(launch_, array, row);
                                  })),
      timer_(device,
             {.enqueue = [this] { enqueue_launch(); },
              .restore = arrays_.has_arrays_to_restore() ? [this] { arrays_.restore_inputs(); }
                                                         : std::function<void()>()}) {}

CUfunction GpuJob::load_entry_function(const DeviceModule& module) const {
  CUfunction function = module.get_function(entry_);
  device_.configure_kernel(function, launch_.block, launch_.shared_bytes);
  return function;
}

void GpuJob::enqueue_launch(CUfunction function) {
  std::vector<void*> pointers(parameters_.size());
  std::ranges::transform(parameters_, pointers.begin(),
                         [](std::vector<u8>& bytes) { return bytes.data(); });
  const bool synchronizes_grid =
      launch_.is_cooperative &&
      std::ranges::contains(launch_.arrays, ptx::kGridWorkspaceSymbol, &Array::symbol);
  device_.launch_kernel(function, launch_.grid, launch_.block, launch_.shared_bytes, pointers,
                        synchronizes_grid);
}

void GpuJob::prepare_launch(CacheMode cache) {
  if (cache == CacheMode::warm && !arrays_.has_arrays_to_restore()) enqueue_launch();
  arrays_.restore_inputs();
  if (cache == CacheMode::cold) device_.flush_l2();
  device_.synchronize_stream();
}

ByteBuffer GpuJob::read_output(const std::vector<StorageSpan>& spans) {
  arrays_.restore_inputs();
  enqueue_launch();
  device_.synchronize_stream();
  return {arrays_.read_spans(spans)};
}

ByteBuffer GpuJob::record_trace(const TraceRequest& request) {
  const i64 thread_count = launch_.block.get_count();
  if (request.capacity < 1 || request.capacity > ptx::kMaxLogRecords / thread_count)
    throw_error(ErrorKind::protocol, "a trace is too long");
  if (request.ptx != traced_ptx_) {
    traced_code_ = assemble_ptx(request.ptx, device_.get_capability());
    traced_ptx_ = request.ptx;
  }
  const DeviceModule traced_module(traced_code_);  // reloaded each time, which resets its variables
  const auto compute_log_bytes = [&](i64 record_count) {
    return static_cast<i64>(sizeof(ptx::LogHeader) +
                            record_count * thread_count * sizeof(ptx::LogRecord));
  };
  const DeviceBuffer log(compute_log_bytes(request.capacity));
  const ptx::LogControl control{log.get_address(), static_cast<u64>(request.block),
                                static_cast<u64>(request.capacity)};
  if (const u64 address = traced_module.get_variable_address(ptx::kLogControlSymbol);
      address != 0) {
    WG_CUDA(cuMemcpyHtoD, address, &control, sizeof control);
  }
  WG_CUDA(cuMemsetD8Async, log.get_address(), 0, compute_log_bytes(request.capacity),
          device_.get_stream());
  arrays_.fill_variables(traced_module);
  arrays_.restore_inputs();
  enqueue_launch(load_entry_function(traced_module));
  device_.synchronize_stream();

  ptx::LogHeader header;
  WG_CUDA(cuMemcpyDtoH, &header, log.get_address(), sizeof header);
  ByteBuffer reply{std::vector<u8>(
      compute_log_bytes(std::min<i64>(std::ranges::max(header.counts), request.capacity)))};
  WG_CUDA(cuMemcpyDtoH, reply.data.data(), log.get_address(), reply.data.size());
  return reply;
}

CopyJob::CopyJob(const Device& device, i64 bytes)
    : bytes_(bytes),
      source_(bytes),
      destination_(bytes),
      // In a CUDA graph the driver uses a slower copy path than cudaMemcpy does.
      timer_(device, {.enqueue =
                          [from = source_.get_address(), to = destination_.get_address(), bytes,
                           stream = device.get_stream()] {
                            WG_CUDA(cuMemcpyDtoDAsync, to, from, bytes, stream);
                          },
                      .can_use_graph = false}) {}

}  // namespace wg
