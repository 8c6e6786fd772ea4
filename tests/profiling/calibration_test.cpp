#include "profiling/calibration.hpp"

#include "formats/gpu_profile_file.hpp"
#include "support/gpu_support.hpp"
#include "worker/predictor.hpp"

namespace wg::test {
namespace {

GpuProfile make_small_gpu_profile() {
  return make_initial_profile({.name = "NVIDIA Small",
                               .l2_bytes = 4 << 20,
                               .resources = {86, 8, 1536, 16, 65536, 100 << 10, 1024, 1'500'000}});
}

// The model stands in for the GPU, so this checks that the benchmarks determine their constants.
TEST(Calibration, RecoversTheConstantsOfAnotherGpu) {
  GpuProfile actual = make_small_gpu_profile();
  actual.cold_launch_us = 6;
  actual.l2_latency_cycles = 210;
  actual.dram_latency_cycles = 500;
  actual.fp64_lanes = 2;
  actual.block_launch_ns = 2;
  actual.l2_read_request_ps *= 40;
  actual.l2_write_request_ps *= 12;
  actual.l2_write_sector_ps *= 12;
  actual.float_atomic_ns = 3;
  actual.dram_gb_per_s = 190;
  actual.dram_sparse_line_ps *= 16;
  Predictor gpu(actual);
  const Calibration calibration = calibrate_profile(
      make_small_gpu_profile(), get_pipeline(), {},
      [&](const std::shared_ptr<const PreparedLaunch>& prepared, CacheMode cache) {
        const Totals totals = compute_totals_within(prepared->plan, std::chrono::seconds(20));
        EXPECT_TRUE(totals.exact && totals.faults.empty()) << prepared->get_kernel().name;
        return get_predicted_time(gpu.predict_time(*prepared), cache).time_us;
      });
  for (const Calibration::Result& result : calibration.results)
    EXPECT_NEAR(result.predicted_us / result.measured_us, 1, 0.15) << result.kernel;
  for (const auto constant :
       {&GpuProfile::cold_launch_us, &GpuProfile::l2_latency_cycles,
        &GpuProfile::dram_latency_cycles, &GpuProfile::fp64_lanes, &GpuProfile::block_launch_ns,
        &GpuProfile::l2_read_request_ps, &GpuProfile::float_atomic_ns, &GpuProfile::dram_gb_per_s})
    EXPECT_NEAR(calibration.profile.*constant / actual.*constant, 1, 0.15) << actual.*constant;
}

TEST(Calibration, TheCommandWritesAProfileThatLoads) {
  const TemporaryDirectory directory;
  const std::string path = directory.get_path() / "mock.toml";
  const ProcessResult result =
      run_warpglass({"calibrate", "-o", path, "--gpu-via", make_mock_worker_command()});
  ASSERT_EQ(result.status, 0) << result.output;
  // Every kernel takes the same time on the mock.
  EXPECT_MENTIONS(result.output, "the model does not fit this");
  const GpuProfile profile = load_gpu_profile(path);
  EXPECT_EQ(profile.sm_count, 4);
  EXPECT_NEAR(profile.cold_launch_us, kMockColdUs, 1);
  EXPECT_MENTIONS(profile.provenance, "warpglass calibrate");
  EXPECT_EQ(run_warpglass({"calibrate", "--gpu-via", make_mock_worker_command(0)}).status, 3);
}

}  // namespace
}  // namespace wg::test
