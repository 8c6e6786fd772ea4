#include "profiling/gpu_profiler.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <set>

#include "analysis/outputs.hpp"
#include "base/text.hpp"
#include "compiler/source/kernel_selector.hpp"
#include "diagnostics/order_dependence.hpp"
#include "launch/lanes.hpp"
#include "profiling/captured_upload.hpp"
#include "profiling/gpu_trace.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

constexpr i64 kBatchBytes = 4 << 20;  // output bytes per message
constexpr std::size_t kBatchSpans = 1 << 16;

struct AccessMetric {
  const char* name;
  Space space;
  AccessKind access;
  const char* opcode;
};
// Consecutive entries with the same name are summed.
constexpr std::array<AccessMetric, 6> kAccessMetrics{{
    {"global_load", Space::global, AccessKind::load, "ld"},
    {"global_store", Space::global, AccessKind::store, "st"},
    {"global_atomic", Space::global, AccessKind::atomic, "atom"},
    {"global_atomic", Space::global, AccessKind::atomic, "red"},
    {"shared_load", Space::shared, AccessKind::load, "ld"},
    {"shared_store", Space::shared, AccessKind::store, "st"},
}};

std::vector<std::string> get_access_metric_names() {
  std::vector<std::string> metrics;
  for (const AccessMetric& kind : kAccessMetrics) {
    if (kind.space == Space::global) {
      metrics.push_back(
          std::format("l1tex__t_requests_pipe_lsu_mem_global_op_{}.sum", kind.opcode));
      metrics.push_back(std::format("l1tex__t_sectors_pipe_lsu_mem_global_op_{}.sum", kind.opcode));
    } else {
      metrics.push_back(
          std::format("smsp__inst_executed_op_shared_{}_pred_on_any.sum", kind.opcode));
      metrics.push_back(
          std::format("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{}.sum", kind.opcode));
    }
  }
  return metrics;
}

std::vector<AccessCounters> make_access_counters(const std::vector<double>& values) {
  std::vector<AccessCounters> kinds;
  for (std::size_t i = 0; i < kAccessMetrics.size(); ++i) {
    if (kinds.empty() || kinds.back().name != kAccessMetrics[i].name)
      kinds.push_back({kAccessMetrics[i].name, kAccessMetrics[i].space, kAccessMetrics[i].access});
    kinds.back().requests += std::llround(values[2 * i]);
    kinds.back().transactions += std::llround(values[2 * i + 1]);
  }
  return kinds;
}

std::vector<int> find_arrays_to_restore(const PreparedLaunch& prepared) {
  const Plan& plan = prepared.plan;
  const AllocationSet read_and_written = (plan.loaded & plan.stored) | plan.atomically_updated;
  std::vector<int> arrays;
  for (int array = 0; array < std::ssize(prepared.launch.arrays); ++array) {
    if (read_and_written.has_array(array) && prepared.launch.arrays[array].space == Space::global)
      arrays.push_back(array);
  }
  return arrays;
}

// The emulator finishes each block that it starts, so this returns null if one block exceeds the
// hard timeout.
std::unique_ptr<Outputs> emulate_outputs(const PreparedLaunch& prepared,
                                         std::chrono::milliseconds time_budget,
                                         const std::stop_token& stop) {
  std::stop_source cancellation;
  const std::stop_callback stop_forwarder(stop, [&] { cancellation.request_stop(); });
  auto outputs = std::async(std::launch::async, [&] {
    return std::make_unique<Outputs>(
        prepared.get_program(), prepared.launch,
        Deadline{cancellation.get_token()}.limit_duration(time_budget));
  });
  if (outputs.wait_for(2 * time_budget + 2s) == std::future_status::timeout)
    cancellation.request_stop();
  std::unique_ptr<Outputs> result = outputs.get();
  if (cancellation.stop_requested()) result.reset();
  return result;
}

// Splits the spans that the emulator wrote into message-sized batches. For a partial launch, arrays
// updated by atomics are skipped, since later blocks would change them.
std::vector<std::vector<StorageSpan>> split_into_batches(const PreparedLaunch& prepared,
                                                         const Outputs& outputs) {
  std::vector<std::vector<StorageSpan>> batches;
  i64 remaining_bytes = 0;
  for (const Outputs::Span& span : outputs.get_written_spans()) {
    if (!outputs.is_complete() && prepared.plan.atomically_updated.has_array(span.array)) continue;
    const i64 element_bytes = prepared.launch.arrays[span.array].element.bytes;
    const i64 step_bytes = round_up(kBatchBytes, element_bytes);
    for (i64 offset = 0; offset < span.bytes; offset += step_bytes) {
      if (remaining_bytes <= 0 || batches.back().size() == kBatchSpans) {
        batches.emplace_back();
        remaining_bytes = kBatchBytes;
      }
      batches.back().push_back(
          {span.array, span.offset + offset, std::min(step_bytes, span.bytes - offset)});
      remaining_bytes -= batches.back().back().bytes;
    }
  }
  return batches;
}

}  // namespace

CompileTarget make_target(const GpuInfo& gpu) { return {gpu.arch, gpu.pitch_alignment}; }

std::string get_check_kind_name(OutputCheck::Kind kind) {
  constexpr std::array kNames{"agrees", "excused", "not_checked", "differs"};
  return kNames[static_cast<int>(kind)];
}

i64 compute_required_gpu_bytes(const PreparedLaunch& prepared) {
  i64 bytes = 0;
  for (const Array& array : prepared.launch.arrays) {
    if (array.space == Space::global && !array.on_host) bytes += array.get_storage_bytes();
  }
  for (const int array : find_arrays_to_restore(prepared))
    bytes += prepared.launch.arrays[array].get_storage_bytes();
  return bytes;
}

std::optional<GpuTiming> time_memcpy(GpuClient& gpu, i64 moved_bytes, CacheMode cache) {
  if (moved_bytes < 2) return std::nullopt;
  Result<GpuTiming> timing = try_invoke([&] {
    return summarize_samples(sample_until_stable([&] {
      return gpu.send_request<TimeSamples>(CopyTimingRequest{moved_bytes / 2, cache}).durations_us;
    }));
  });
  if (!timing && timing.error().kind == ErrorKind::out_of_memory) return std::nullopt;
  if (!timing) throw Error(timing.error());
  timing->memcpy_us = timing->median_us;
  timing->moved_bytes = moved_bytes;
  timing->gpu = gpu.get_info().name;
  return *std::move(timing);
}

GpuProfiler::GpuProfiler(GpuClient& gpu, JobSlot slot,
                         std::shared_ptr<const PreparedLaunch> prepared)
    : gpu_(gpu), slot_(slot), prepared_(std::move(prepared)) {
  const Kernel& kernel = prepared_->get_kernel();
  const Launch& launch = prepared_->launch;
  check_captured_launch_for_gpu(*prepared_);
  const CompileRequest source{kernel.code.text, get_name_expression(kernel.name),
                              prepared_->experiment.arch, prepared_->experiment.defines};
  try {
    placement_ = gpu.send_request<Placement>(
        LoadRequest{slot, source, kernel.entry, launch, find_arrays_to_restore(*prepared_)});
  } catch (const Error& error) {
    if (error.get_diagnostic().kind != ErrorKind::out_of_memory) throw;
    throw_error(ErrorKind::out_of_memory, "the GPU is out of memory: this needs {} and {} is free",
                format_bytes(compute_required_gpu_bytes(*prepared_)),
                format_bytes(gpu.send_request<UnloadReply>(UnloadRequest{slot}).free_bytes));
  }
  const auto has_expected_base_count = [](const std::vector<u64>& bases, const Array& array) {
    return std::ssize(bases) == (array.has_separate_rows() ? array.get_row_count() : 1);
  };
  if (!std::ranges::equal(placement_.bases, launch.arrays, has_expected_base_count))
    throw_error(ErrorKind::protocol, "the GPU worker placed other arrays");
  upload_captured_contents(gpu, slot, launch, placement_);
}

std::vector<double> GpuProfiler::collect_samples(CacheMode cache) {
  return gpu_.send_request<TimeSamples>(TimingRequest{slot_, cache}).durations_us;
}

GpuTiming GpuProfiler::measure_time(CacheMode cache) {
  GpuTiming timing = summarize_samples(sample_until_stable([&] { return collect_samples(cache); }));
  timing.gpu = gpu_.get_info().name;
  return timing;
}

OutputCheck GpuProfiler::check_output(std::chrono::milliseconds time_budget,
                                      const std::stop_token& stop) {
  using Kind = OutputCheck::Kind;
  const std::unique_ptr<Outputs> outputs = emulate_outputs(*prepared_, time_budget, stop);
  if (!outputs)
    return {Kind::not_checked, "output not checked: a block takes the emulator too long"};
  if (!outputs->get_faults().empty())
    return {Kind::not_checked, "output not checked: the kernel is at fault"};
  const auto batches = split_into_batches(*prepared_, *outputs);
  if (batches.empty()) {
    return {Kind::not_checked, outputs->is_complete()
                                   ? "output not checked: the kernel writes nothing"
                                   : "output not checked: it needs more blocks than were emulated"};
  }
  for (const std::vector<StorageSpan>& batch : batches) {
    const ByteBuffer bytes = gpu_.send_request<ByteBuffer>(OutputRequest{slot_, batch});
    std::span<const u8> remaining = bytes.data;
    for (const StorageSpan& span : batch) {
      if (std::ssize(remaining) < span.bytes)
        throw_error(ErrorKind::protocol, "the GPU worker sent too little output");
      const auto difference = outputs->find_first_difference({span.array, span.offset, span.bytes},
                                                             remaining.first(span.bytes));
      remaining = remaining.subspan(span.bytes);
      if (!difference) continue;
      const std::string description =
          std::format("{} is {} in the emulator and {} on the GPU", difference->location,
                      difference->value, difference->other_value);
      if (const auto reason = find_order_dependence(*prepared_, stop)) {
        return {Kind::tolerated, std::format("output depends on {}: {}", *reason, description)};
      }
      if (!outputs->is_complete() && prepared_->plan.loaded.has_array(span.array)) {
        return {Kind::not_checked,
                "output not checked: blocks that were not emulated may change it too"};
      }
      return {Kind::differs, "output differs: " + description};
    }
  }
  return {Kind::matches, outputs->is_complete()
                             ? "output matches the emulator's"
                             : std::format("output matches the emulator's in the first {}",
                                           format_count(outputs->get_executed_blocks(), "block"))};
}

BlockTrace GpuProfiler::record_trace(const BlockTrace& emulated) {
  const TraceRequest request{slot_, make_instrumented_ptx(*prepared_), emulated.block,
                             compute_log_capacity(prepared_->launch, emulated)};
  return read_trace_log(*prepared_, placement_, gpu_.send_request<ByteBuffer>(request).data,
                        emulated);
}

std::vector<double> GpuProfiler::read_metrics(std::vector<std::string> metrics, CacheMode cache) {
  const std::size_t metric_count = metrics.size();
  std::vector<double> values =
      gpu_.send_request<CounterValues>(CountersRequest{slot_, cache, std::move(metrics)}).values;
  if (values.size() != metric_count)
    throw_error(ErrorKind::protocol, "the GPU worker sent the wrong number of counter values");
  return values;
}

std::vector<AccessCounters> GpuProfiler::read_access_counters() {
  return make_access_counters(read_metrics(get_access_metric_names(), CacheMode::cold));
}

HardwareCounters GpuProfiler::read_hardware_counters(CacheMode cache) {
  std::vector<std::string> metrics = get_access_metric_names();
  const std::size_t first = metrics.size();
  metrics.insert(metrics.end(), {"l1tex__t_sectors_lookup_hit.sum", "l1tex__t_sectors.sum",
                                 "lts__t_sectors_srcunit_tex_lookup_hit.sum",
                                 "lts__t_sectors_srcunit_tex.sum", "dram__bytes.sum"});
  const std::vector<double> values = read_metrics(metrics, cache);
  const auto get_counter = [&](std::size_t i) { return i64{std::llround(values[first + i])}; };
  // Hits and totals may come from different passes.
  HardwareCounters counters{
      .l1_hit_rate = std::min(compute_ratio(get_counter(0), get_counter(1)), 1.0),
      .l2_hit_rate = std::min(compute_ratio(get_counter(2), get_counter(3)), 1.0),
      .l2_bytes = get_counter(3) * kSectorBytes,
      .dram_bytes = get_counter(4)};
  for (const AccessCounters& kind : make_access_counters(values)) {
    if (kind.space == Space::global) counters.requests += kind.requests;
    (kind.space == Space::global ? counters.sectors : counters.wavefronts) += kind.transactions;
  }
  return counters;
}

}  // namespace wg
