// Other cards, drivers and set-ups than the one at hand, as tests/mock_driver/settings.hpp names
// them.
#include "base/text.hpp"
#include "compiler/toolkit.hpp"
#include "profiling/gpu_profiler.hpp"
#include "support/gpu_support.hpp"

namespace wg::test {
namespace {

namespace fs = std::filesystem;

std::string make_via_command(const std::string& variables) {
  return "env " + variables + " " + make_mock_worker_command();
}

ProcessResult run_time_command(const std::string& variables,
                               std::vector<std::string> arguments = {}) {
  arguments.insert(arguments.begin(),
                   {"time", "--shape", "64x8", "--gpu-via", make_via_command(variables)});
  return run_warpglass(arguments);
}

// The error that stops a kernel from being timed; empty if there is none.
std::string get_timing_error(const std::string& variables, const Experiment& experiment) {
  return get_error_message([&] {
    GpuClient gpu({make_via_command(variables)});
    GpuProfiler(gpu, JobSlot::primary,
                get_pipeline().prepare_launch(experiment, make_target(gpu.get_info())))
        .measure_time(CacheMode::cold);
  });
}

// The real compiler makes the kernel and its traced copy, and the mock checks which GPU they are
// for.
void expect_to_run(const std::string& variables, const std::string& arch) {
  GpuClient gpu({make_via_command(variables)});
  EXPECT_EQ(gpu.get_info().arch, arch);
  const auto prepared =
      get_pipeline().prepare_launch(make_doubling_experiment(), make_target(gpu.get_info()));
  GpuProfiler profiler(gpu, JobSlot::primary, prepared);
  EXPECT_EQ(profiler.check_output(std::chrono::seconds(60)).kind, OutputCheck::Kind::matches)
      << arch;
  EXPECT_EQ(get_error_message([&] { profiler.record_trace(trace_block(prepared->plan, 0, {})); }),
            "")
      << arch;
}

TEST(Cards, EachFromPascalToBlackwellGetsItsOwnMachineCode) {
  for (const int capability : {61, 70, 75, 86, 90, 100, 120}) {
    if (!std::ranges::contains(find_toolkit().get_capabilities(), capability)) continue;
    expect_to_run(std::format("MOCK_GPU_CAPABILITY={}", capability),
                  std::format("compute_{}", capability));
  }
}

TEST(Cards, OneNewerThanTheToolkitGetsTheNewestPtx) {
  expect_to_run("MOCK_GPU_CAPABILITY=150 MOCK_DRIVER_VERSION=15000",
                std::format("compute_{}", find_toolkit().get_capabilities().back()));
}

TEST(Cards, CodeForAnOlderOneRunsAndCodeForANewerOneIsRefused) {
  Experiment experiment = make_doubling_experiment();
  experiment.arch = "compute_75";
  EXPECT_EQ(get_timing_error("", experiment), "");
  experiment.arch = "compute_90";
  EXPECT_MENTIONS(get_timing_error("", experiment), "compile for compute_80 or older");
}

TEST(Cards, LargeSharedMemoryIsAskedForUpToWhatTheCardHas) {
  Experiment experiment = make_doubling_experiment();
  experiment.shared_bytes = 64 << 10;
  EXPECT_EQ(get_timing_error("", experiment), "");
  experiment.shared_bytes = 128 << 10;
  EXPECT_MENTIONS(get_timing_error("", experiment),
                  "131,072 bytes of shared memory, and this GPU allows");
}

TEST(Cards, ABlockWithTooFewRegistersIsNamed) {
  Experiment experiment = make_doubling_experiment("greedy");
  experiment.block = Dim3{512};
  EXPECT_MENTIONS(get_timing_error("", experiment), "can have 256 threads on this GPU, not 512");
}

TEST(Cards, OneThatCannotBeUsedGivesOneMessageAndStatusThree) {
  for (const auto& [variables, advice] :
       {std::pair{"MOCK_DRIVER_VERSION=11040", "serves CUDA 11.4"},
        std::pair{"MOCK_GPU_CAPABILITY=35", "has compute capability 3.5"},
        std::pair{"MOCK_GPU_IS=updated", "reboot"},
        std::pair{"MOCK_GPU_IS=taken", "exclusive compute mode"},
        std::pair{"MOCK_GPU_IS=prohibited", "nvidia-smi -c 0"}}) {
    const ProcessResult result = run_time_command(variables);
    EXPECT_EQ(result.status, 3) << variables;
    EXPECT_EQ(std::ranges::count(result.output, '\n'), 1) << result.output;
    EXPECT_MENTIONS(result.output, advice);
  }
}

TEST(Cards, ADisplayIsKnownWithOrWithoutAWatchdog) {
  EXPECT_FALSE(GpuClient({make_via_command("")}).get_info().drives_display);
  EXPECT_TRUE(GpuClient({make_via_command("MOCK_GPU_IS=watched")}).get_info().drives_display);
  EXPECT_TRUE(GpuClient({make_via_command("MOCK_GPU_IS=on_display")}).get_info().drives_display);
  EXPECT_MENTIONS(get_timing_error("MOCK_GPU_IS=watched", make_doubling_experiment("slow")),
                  "stops long kernels");
}

TEST(Cards, OnADisplayALongKernelIsNotRepeated) {
  for (const bool on_display : {false, true}) {
    LiveGpu gpu(get_pipeline(), {make_via_command(on_display ? "MOCK_GPU_IS=on_display" : "")}, {});
    const auto view = wait_for_view(
        gpu, make_profile_request(gpu, {.custom = make_doubling_experiment("lengthy")}));
    ASSERT_TRUE(view->time) << view->message;
    // Reading counters would repeat it, and on the mock leaves a note that they cannot be read.
    EXPECT_EQ(join_strings(view->notes, " ").contains("hardware counters"), !on_display);
  }
}

TEST(Cards, HeatAndOtherProgramsAreNoted) {
  const std::string busy = run_time_command("MOCK_GPU_IS=hot,shared").output;
  EXPECT_MENTIONS(busy, "held down by heat");
  EXPECT_MENTIONS(busy, "shared with 2 other programs");
  const std::string idle = run_time_command("MOCK_GPU_IS=shared,cut_up").output;
  EXPECT_MENTIONS(idle, "Measured on");
  EXPECT_FALSE(contains_any(idle, {"held down", "shared with"})) << idle;
}

TEST(Cards, DeniedCountersCostOneLineAndNothingElse) {
  // The real toolkit with the mock's CUPTI.
  const TemporaryDirectory root;
  const Toolkit installed = find_toolkit();
  const fs::path extra = root.get_path() / "extras/CUPTI/lib64";
  fs::create_directories(extra);
  fs::create_symlink(installed.library_directory, root.get_path() / "lib");
  fs::create_symlink(installed.include_directories[0], root.get_path() / "include");
  fs::create_symlink(get_mock_driver_directory() / "libcupti.so.1",
                     extra / std::format("libcupti.so.{}", installed.major));
  const std::string denied = std::format("WARPGLASS_CUDA='{}'", root.get_path().string());
  const std::string timed = run_time_command(denied, {"--counters"}).output;
  EXPECT_MENTIONS(timed, "60 µs");
  EXPECT_MENTIONS(timed, "for administrators only here. To allow them");
  EXPECT_MENTIONS(run_warpglass({"doctor", "--gpu-via", make_via_command(denied)}).output,
                  "no  counters    hardware counters are for administrators");
}

TEST(Cards, PascalIsTimedWithoutCounters) {
  if (find_toolkit().major > 12) GTEST_SKIP() << "this toolkit does not compile for Pascal";
  const std::string output = run_time_command("MOCK_GPU_CAPABILITY=61", {"--counters"}).output;
  EXPECT_MENTIONS(output, "60 µs");
  EXPECT_MENTIONS(output, "compute capability 7.0 or later");
}

}  // namespace
}  // namespace wg::test
