// Times, checks, traces and profiles one experiment on a GPU. Every call blocks on the worker.
#pragma once

#include "analysis/prepared_launch.hpp"
#include "analysis/trace.hpp"
#include "profiling/timing.hpp"
#include "worker/gpu_client.hpp"
#include "worker/pipeline.hpp"

namespace wg {

CompileTarget make_target(const GpuInfo& gpu);

// The GPU memory that an experiment needs, including the backup of the inputs that it modifies.
i64 compute_required_gpu_bytes(const PreparedLaunch& prepared);

// Times a cudaMemcpy whose bytes read and written total `moved_bytes`. Returns nullopt if GPU
// memory is insufficient.
std::optional<GpuTiming> time_memcpy(GpuClient& gpu, i64 moved_bytes, CacheMode cache);

// The result of one comparison between the GPU and the emulator.
struct OutputCheck {
  enum class Kind : u8 { matches, tolerated, not_checked, differs };
  Kind kind = Kind::not_checked;
  std::string text;
};

std::string get_check_kind_name(OutputCheck::Kind kind);

// The counters that the emulator should match, with the names used by `analyze --json`.
struct AccessCounters {
  std::string name;
  Space space = Space::global;
  AccessKind access = AccessKind::load;
  i64 requests = 0;
  i64 transactions = 0;  // sectors, or wavefronts of shared memory
};

class GpuProfiler {
 public:
  // Loads the experiment into `slot`, replacing the previous job. A `gpu_error` unloads it.
  GpuProfiler(GpuClient& gpu, JobSlot slot, std::shared_ptr<const PreparedLaunch> prepared);

  [[nodiscard]] const PreparedLaunch& get_prepared() const { return *prepared_; }
  [[nodiscard]] const Placement& get_placement() const { return placement_; }

  std::vector<double> collect_samples(CacheMode cache);
  GpuTiming measure_time(CacheMode cache);  // without memcpy_us and moved_bytes

  // Compares the GPU's output with that of the blocks emulated within `time_budget`, starting at
  // block 0.
  OutputCheck check_output(std::chrono::milliseconds time_budget, const std::stop_token& stop = {});

  BlockTrace record_trace(const BlockTrace& emulated);
  std::vector<AccessCounters> read_access_counters();
  HardwareCounters read_hardware_counters(CacheMode cache);

 private:
  std::vector<double> read_metrics(std::vector<std::string> metrics, CacheMode cache);

  GpuClient& gpu_;
  JobSlot slot_;
  std::shared_ptr<const PreparedLaunch> prepared_;
  Placement placement_;
};

}  // namespace wg
