#include "profiling/calibration.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/gpu_profile_file.hpp"
#include "platform/files.hpp"
#include "worker/predictor.hpp"

namespace wg {
namespace {

class BenchmarkList {
 public:
  explicit BenchmarkList(const GpuProfile& profile)
      : profile_(profile),
        source_(get_embedded_file("kernels/support/calibration.cu")),
        full_grid_(8 * profile.sm_count),
        resident_floats_(static_cast<i64>(std::bit_floor<u64>(profile.l2_bytes / 4 / 4))),
        streamed_floats_(
            static_cast<i64>(std::bit_ceil<u64>(std::max<i64>(profile.l2_bytes / 2, 1 << 22)))) {}

  std::vector<Microbenchmark> list_all() {
    add(&GpuProfile::cold_launch_us, "do_nothing", 1, 32, {});
    add(&GpuProfile::warm_launch_us, "do_nothing", 1, 32, {}, CacheMode::warm);
    add_latencies();
    add(&GpuProfile::block_launch_ns, "do_nothing", 1 << 18, 32, {});
    add_sm_rates();
    add_l2_rates();
    add_dram_rates();
    return std::move(benchmarks_);
  }

 private:
  static std::string make_array(i64 size) { return std::format("[{}]:zeros", size); }

  Microbenchmark& add(double GpuProfile::* constant, const char* kernel, i64 blocks, i64 threads,
                      Settings arguments, CacheMode cache = CacheMode::cold) {
    return benchmarks_.emplace_back(constant,
                                    Experiment{.source = source_,
                                               .kernel = kernel,
                                               .grid = Dim3{blocks},
                                               .block = Dim3{threads},
                                               .shared_bytes = 0,
                                               .arguments = std::move(arguments)},
                                    cache);
  }

  void add_latencies() {
    constexpr i64 kChainLength = 8192;  // of 128-byte nodes: several times any L1
    const auto add_chase = [&](double GpuProfile::* constant, i64 node_count, CacheMode cache) {
      add(constant, "chase_global", 1, 1,
          {{"last", "[1]"},
           {"nodes", std::format("[{}]:ring", node_count)},
           {"count", std::to_string(kChainLength)}},
          cache)
          .chain_length = kChainLength;
    };
    add(&GpuProfile::shared_latency_cycles, "chase_shared", 1, 1,
        {{"last", "[1]"}, {"count", std::to_string(kChainLength)}}, CacheMode::warm)
        .chain_length = kChainLength;
    add_chase(&GpuProfile::l1_latency_cycles, 8, CacheMode::warm);
    add_chase(&GpuProfile::l2_latency_cycles,
              std::min(kChainLength, profile_.l2_bytes / 2 / kLineBytes), CacheMode::warm);
    add_chase(&GpuProfile::dram_latency_cycles, 16 * kChainLength, CacheMode::cold);
  }

  void add_sm_rates() {
    const auto add_loop = [&](double GpuProfile::* constant, const char* kernel,
                              Settings arguments = {}) {
      arguments.insert({{"out", make_array(256 * full_grid_)}, {"count", "64"}});
      add(constant, kernel, full_grid_, 256, std::move(arguments), CacheMode::warm);
    };
    add_loop(&GpuProfile::fp32_lanes, "run_fp32");
    add_loop(&GpuProfile::fp64_lanes, "run_fp64");
    add_loop(&GpuProfile::integer_lanes, "run_integer");
    add_loop(&GpuProfile::special_lanes, "run_special");
    add_loop(&GpuProfile::wavefront_cycles, "read_one_bank");
    add_loop(&GpuProfile::l1_request_cycles, "read_l1", {{"in", make_array(4096)}, {"step", "0"}});
  }

  void add_l2_rates() {
    const i64 blocks = 8 * full_grid_;
    const std::string mask = std::to_string(resident_floats_ - 1);
    const std::string table = make_array(resident_floats_);
    add(&GpuProfile::l2_read_request_ps, "read_scattered", blocks, 256,
        {{"out", make_array(256 * blocks)}, {"in", table}, {"mask", mask}}, CacheMode::warm);
    add(&GpuProfile::l2_write_request_ps, "write_scattered", blocks, 256,
        {{"out", table}, {"mask", mask}}, CacheMode::warm);
    add(&GpuProfile::l2_write_sector_ps, "write_strided", blocks, 256,
        {{"out", table}, {"mask", mask}}, CacheMode::warm);
    add(&GpuProfile::integer_atomic_ns, "add_integers", 1024, 256,
        {{"bins", make_array(1)}, {"mask", "0"}});
    add(&GpuProfile::float_atomic_ns, "add_floats", 1024, 256,
        {{"bins", make_array(1)}, {"mask", "0"}});
  }

  void add_dram_rates() {
    const auto add_copy = [&](double GpuProfile::* constant, const char* kernel, i64 count,
                              i64 threads) -> Microbenchmark& {
      return add(constant, kernel, count / threads, threads,
                 {{"out", make_array(count)}, {"in", make_array(count)}});
    };
    add_copy(&GpuProfile::dram_gb_per_s, "copy_vectors", streamed_floats_ / 4, 256);
    add(&GpuProfile::dram_sparse_line_ps, "read_scattered", 4 * full_grid_, 256,
        {{"out", make_array(1024 * full_grid_)},
         {"in", make_array(2 * streamed_floats_)},
         {"mask", std::to_string(2 * streamed_floats_ - 1)}});
    // With few small blocks on each SM, the time between two blocks shows.
    add_copy(&GpuProfile::block_start_cycles, "copy_floats", streamed_floats_ / 4, 64)
        .experiment.shared_bytes = limits::kMaxStaticSharedBytes;
    add_copy(&GpuProfile::warp_start_cycles, "copy_floats", streamed_floats_, 1024);
  }

  const GpuProfile& profile_;
  std::string source_;
  i64 full_grid_;
  i64 resident_floats_;  // well within L2
  i64 streamed_floats_;  // at least twice L2
  std::vector<Microbenchmark> benchmarks_;
};

struct BenchmarkRun {
  const Microbenchmark& benchmark;
  std::shared_ptr<const PreparedLaunch> prepared;
  double measured_us = 0;
  Prediction prediction;

  double predict_us(const GpuProfile& profile) {
    prediction.profile = profile;
    return solve_time(prediction,
                      benchmark.cache == CacheMode::warm ? L2State::warm : L2State::clean)
        .time_us;
  }
};

// Bisects for the value nearest to the initial one that gives the measured time or, if none within
// `kMaxFactor` does, a time as close to it as any. So a constant that has no effect stays as it is.
void solve_constant(GpuProfile& profile, const GpuProfile& initial, BenchmarkRun& run) {
  constexpr double kMaxFactor = 128;
  constexpr double kTolerance = 0.01;
  double GpuProfile::* const constant = run.benchmark.constant;
  const auto compute_error = [&](double value) {
    profile.*constant = value;
    return run.predict_us(profile) / run.measured_us - 1;
  };
  double near = initial.*constant;
  const double near_error = compute_error(near);
  const double low_error = compute_error(near / kMaxFactor);
  const double high_error = compute_error(near * kMaxFactor);
  const bool is_lower = (low_error < high_error) == (near_error > 0);
  double far = is_lower ? near / kMaxFactor : near * kMaxFactor;
  // The error as seen from the initial value: positive until the measured time is passed.
  const double sign = near_error > 0 ? 1 : -1;
  const double best_error = std::max(sign * (is_lower ? low_error : high_error), 0.0);
  for (int step = 0; step < 30; ++step) {
    const double middle = std::sqrt(near * far);
    (sign * compute_error(middle) > best_error + kTolerance ? near : far) = middle;
  }
  profile.*constant = far;
}

// The sampling uses the latencies, so they are solved first. A chain's time is linear in its own.
void solve_latency(GpuProfile& profile, BenchmarkRun& run) {
  constexpr int kRegisterCount = 32;  // one thread fits with any
  run.prediction = predict_launch(*run.prepared, profile, kRegisterCount);
  const double error_cycles = (run.predict_us(profile) - run.measured_us) * profile.clock_mhz /
                              static_cast<double>(run.benchmark.chain_length);
  double& latency_cycles = profile.*run.benchmark.constant;
  latency_cycles = std::max(latency_cycles - error_cycles, 1.0);
}

}  // namespace

GpuProfile make_initial_profile(const GpuInfo& gpu) {
  constexpr i64 kMinL1Bytes = 28 << 10;  // what the largest shared memory leaves
  constexpr std::size_t kMaxNameBytes = 40;
  GpuProfile profile = load_gpu_profile("h100");
  const GpuResources& resources = gpu.resources;
  profile.name = replace_all(gpu.name, "NVIDIA ", "").substr(0, kMaxNameBytes);
  profile.compute_capability = resources.compute_capability;
  profile.sm_count = resources.sm_count;
  profile.max_warps_per_sm = resources.max_threads_per_sm / kWarpSize;
  profile.max_blocks_per_sm = resources.max_blocks_per_sm;
  profile.registers_per_sm = resources.registers_per_sm;
  profile.shared_bytes_per_sm = resources.shared_bytes_per_sm;
  profile.reserved_shared_bytes = resources.reserved_shared_bytes;
  profile.l1_bytes = resources.shared_bytes_per_sm + kMinL1Bytes;
  profile.l2_bytes = gpu.l2_bytes;
  // The costs in L2 that no benchmark measures scale with the GPU's size.
  const double size_ratio = compute_ratio(load_gpu_profile("h100").sm_count, resources.sm_count);
  profile.l2_read_sector_ps *= size_ratio;
  profile.l2_partial_write_ps *= size_ratio;
  profile.clock_mhz = static_cast<double>(resources.clock_khz) / 1000;
  const Result<GpuProfile> checked = try_invoke(
      [&] { return parse_gpu_profile(serialize_gpu_profile(profile), "the driver's attributes"); });
  if (!checked) throw_error(ErrorKind::unsupported, "{}", checked.error().message);
  return *checked;
}

std::vector<Microbenchmark> list_microbenchmarks(const GpuProfile& profile) {
  return BenchmarkList(profile).list_all();
}

Calibration calibrate_profile(const GpuProfile& initial, Pipeline& pipeline,
                              const CompileTarget& target, const MeasureFunction& measure_us) {
  constexpr int kRoundCount = 8;  // some benchmarks depend on each other's constants
  const std::vector<Microbenchmark> benchmarks = list_microbenchmarks(initial);
  std::vector<BenchmarkRun> runs;
  GpuProfile profile = initial;
  for (const Microbenchmark& benchmark : benchmarks) {
    const auto prepared = pipeline.prepare_launch(benchmark.experiment, target);
    const double duration_us = measure_us(prepared, benchmark.cache);
    runs.push_back({benchmark, prepared, duration_us});
  }
  for (BenchmarkRun& run : runs) {
    if (run.benchmark.chain_length > 0) {
      solve_latency(profile, run);
    } else if (run.benchmark.experiment.grid == Dim3{}) {
      profile.*run.benchmark.constant = run.measured_us;  // an empty launch
    }
  }
  Predictor predictor(profile);
  for (BenchmarkRun& run : runs) run.prediction = predictor.predict_time(*run.prepared);
  for (int round = 0; round < kRoundCount; ++round) {
    for (BenchmarkRun& run : runs) {
      if (run.benchmark.chain_length == 0) solve_constant(profile, initial, run);
    }
  }
  // An SM's lanes come in powers of two; the rest of a benchmark's time is its loop and its clock.
  for (double* lanes :
       {&profile.fp32_lanes, &profile.fp64_lanes, &profile.integer_lanes, &profile.special_lanes})
    *lanes = std::min(std::exp2(std::round(std::log2(*lanes))), 1.0 * kSchedulerCount * kWarpSize);
  Calibration calibration{profile};
  for (BenchmarkRun& run : runs) {
    calibration.results.push_back({run.benchmark.constant, run.benchmark.experiment.kernel,
                                   run.measured_us, run.predict_us(profile)});
  }
  return calibration;
}

}  // namespace wg
