#include "profiling/gpu_profiler.hpp"

#include "base/text.hpp"
#include "launch/contents.hpp"
#include "profiling/timing_notes.hpp"
#include "profiling/verify.hpp"
#include "support/gpu_support.hpp"

namespace wg::test {
namespace {

using namespace std::chrono_literals;
using Kind = OutputCheck::Kind;

GpuProfiler load_experiment(GpuClient& gpu, const Experiment& experiment) {
  return {gpu, JobSlot::primary,
          get_pipeline().prepare_launch(experiment, make_target(gpu.get_info()))};
}

TEST(Gpu, ReportsTheChosenDeviceAndItsAllocatorsPitch) {
  GpuClient gpu({make_mock_worker_command(), 1});
  EXPECT_EQ(gpu.get_info().name, "Mock GPU 1");
  EXPECT_EQ(make_target(gpu.get_info()), (CompileTarget{"compute_80", 256}));
  EXPECT_MENTIONS(get_error_message([] { GpuClient({make_mock_worker_command(), 2}); }),
                  "no GPU 2: this machine has 2");
}

TEST(Gpu, OnlyTheKernelIsBetweenTheEvents) {
  GpuClient gpu({make_mock_worker_command()});
  for (const Experiment& experiment :
       {make_doubling_experiment(), make_catalogue_experiment({{"shape", "64x8"}})}) {
    GpuProfiler profiler = load_experiment(gpu, experiment);
    EXPECT_NEAR(profiler.measure_time(CacheMode::cold).median_us, kMockColdUs, 0.01);
    EXPECT_NEAR(profiler.measure_time(CacheMode::warm).median_us, kMockWarmUs, 0.01);
  }
  EXPECT_NEAR(time_memcpy(gpu, 1000, CacheMode::warm)->median_us, kMockCopyUs, 0.01);
}

TEST(Gpu, InputsAreRestoredHoweverOftenAKernelChangesThem) {
  GpuClient gpu({make_mock_worker_command()});
  GpuProfiler profiler = load_experiment(gpu, make_doubling_experiment());
  profiler.measure_time(CacheMode::warm);
  EXPECT_EQ(profiler.check_output(60s).kind, Kind::matches);
}

TEST(Gpu, WrongOutputIsNamed) {
  GpuClient gpu({make_mock_worker_command()});
  const OutputCheck verdict =
      load_experiment(gpu, make_doubling_experiment("does_nothing")).check_output(60s);
  EXPECT_EQ(verdict.kind, Kind::differs);
  EXPECT_MENTIONS(verdict.text, "a[0] is");
}

TEST(Gpu, OutputThatCannotBeKnownIsExcused) {
  GpuClient gpu({make_mock_worker_command()});
  Experiment experiment = make_doubling_experiment();
  experiment.source =
      "__global__ void k(float* a, int n) {\n extern __shared__ float s[];\n a[threadIdx.x] = "
      "s[threadIdx.x];\n}";
  experiment.shared_bytes = 512;
  EXPECT_MENTIONS(load_experiment(gpu, experiment).check_output(60s).text,
                  "line 3 reads and nothing writes");
  experiment.source = "__global__ void k(int* a, int n) { a[1 + threadIdx.x] = atomicAdd(a, 1); }";
  EXPECT_MENTIONS(load_experiment(gpu, experiment).check_output(60s).text, "order of threads");
}

TEST(Gpu, EveryLayoutHoldsItsContentsAndRealPointers) {
  GpuClient gpu({make_mock_worker_command()});
  for (const Entry& layout : get_entries(Group::layout)) {
    CatalogueSelection selection{.layout = layout.id};
    selection.shape = Dim3{37, 9, get_shape_rank(selection) == 3 ? 3 : 1};
    const GpuProfiler profiler = load_experiment(gpu, compose_experiment(selection));
    const Launch& launch = profiler.get_prepared().launch;
    for (int array = 0; array < std::ssize(launch.arrays); ++array) {
      std::vector<u8> expected(launch.arrays[array].get_storage_bytes());
      generate_contents(launch, array, 0, expected, [&](int of, i64 row) {
        return profiler.get_placement().get_row_address(launch, of, row);
      });
      EXPECT_TRUE(
          gpu.send_request<ByteBuffer>(OutputRequest{.spans = {{array, 0, std::ssize(expected)}}})
              .data == expected)
          << layout.id;
    }
  }
}

TEST(Gpu, AFaultGivesTheDriversErrorAndCostsOnlyThatKernel) {
  GpuClient gpu({make_mock_worker_command()});
  EXPECT_MENTIONS(
      get_error_message([&] {
        load_experiment(gpu, make_doubling_experiment("crash")).measure_time(CacheMode::cold);
      }),
      "CUDA_ERROR_ILLEGAL_ADDRESS");
  EXPECT_TRUE(gpu.is_connected());
  EXPECT_EQ(load_experiment(gpu, make_doubling_experiment()).check_output(60s).kind, Kind::matches);
}

TEST(Gpu, AKernelThatRunsTooLongIsCancelled) {
  GpuClient gpu({make_mock_worker_command()});
  EXPECT_MENTIONS(
      get_error_message([&] {
        load_experiment(gpu, make_doubling_experiment("slow")).measure_time(CacheMode::cold);
      }),
      "was cancelled");
  EXPECT_EQ(load_experiment(gpu, make_doubling_experiment()).check_output(60s).kind, Kind::matches);
}

TEST(Gpu, RunningOutOfMemoryOffersAShapeThatFits) {
  GpuClient gpu({make_mock_worker_command(8 << 20)});
  const CatalogueSelection large{.shape = Dim3{1000, 4000}};
  EXPECT_MENTIONS(get_error_message([&] { load_experiment(gpu, compose_experiment(large)); }),
                  "this needs 32 MB");
  const CatalogueSelection smaller = suggest_smaller_shape(large, gpu, get_pipeline())->selection;
  EXPECT_EQ(get_array_shape(smaller).x, 1000);
  EXPECT_GT(get_array_shape(smaller).y, 490);  // of the 524 rows that 4 MiB hold
  EXPECT_EQ(get_error_message([&] { load_experiment(gpu, compose_experiment(smaller)); }), "");
}

TEST(Timing, IsTheMedianAndHalfTheMiddleHalf) {
  const GpuTiming time = summarize_samples({1000, 10, 14, 12, 11});
  EXPECT_EQ(time.median_us, 12);
  EXPECT_EQ(time.spread_us, 1.5);
}

TEST(Timing, DiffersOnlyBeyondBothSpreads) {
  EXPECT_FALSE(has_significant_difference({60, 1}, {62.5, 2}));
  EXPECT_TRUE(has_significant_difference({60, 1}, {63.5, 2}));
}

TEST(Timing, NoisySamplesTakeMoreBatches) {
  const auto count_samples = [](const std::vector<double>& batch) {
    return sample_until_stable([&] { return batch; }).size();
  };
  EXPECT_EQ(count_samples({100, 100, 100, 100, 100}), 5);
  EXPECT_EQ(count_samples({80, 90, 100, 110, 120}), 25);
  EXPECT_EQ(count_samples({2e6}), 1);
}

TEST(Timing, MovedBytesAreTheDistinctOnes) {
  for (const char* mapping : {"along-row", "down-column"}) {
    const Analysis copy =
        analyze_experiment(make_catalogue_experiment({{"mapping", mapping}, {"shape", "100x50"}}));
    EXPECT_EQ(compute_moved_bytes(copy.prepared->launch, copy.totals), 2 * 100 * 50 * 4);
  }
}

TimingContext make_evidence(double us, i64 moved_bytes, i64 requested_bytes) {
  return {.time = {.median_us = us, .memcpy_us = 50, .moved_bytes = moved_bytes},
          .l2_bytes = 50'000'000,
          .traffic = Traffic{.requested_sectors = requested_bytes / 32,
                             .block_sectors = moved_bytes / 32}};
}

std::string format_notes(const TimingContext& evidence) {
  return join_strings(make_timing_notes(evidence), " ");
}

TEST(Notes, APlainTimeNeedsNone) {
  EXPECT_EQ(format_notes(make_evidence(60, 128'000'000, 128'000'000)), "");
}

TEST(Notes, ASmallKernelIsFlaggedAndALargerShapeOffered) {
  const TimingContext small = make_evidence(4, 80'000, 80'000);
  EXPECT_MENTIONS(format_notes(small), "Too short");
  EXPECT_MENTIONS(format_notes(small), "fit in the 50 MB L2");
  EXPECT_GT(get_array_shape(suggest_larger_shape({.shape = Dim3{100, 100}}, small)->selection)
                    .get_count() *
                8,
            small.l2_bytes);
  EXPECT_FALSE(suggest_larger_shape({}, make_evidence(60, 128'000'000, 128'000'000)));
}

TEST(Notes, TimeThatDoesNotFollowSectorsIsExplainedByTraffic) {
  TimingContext evidence = make_evidence(70, 128'000'000, 512'000'000);
  EXPECT_MENTIONS(format_notes(evidence), "(emulated)");
  evidence.counters = {.sectors = 16'000'000, .l2_bytes = 300'000'000, .dram_bytes = 130'000'000};
  EXPECT_MENTIONS(format_notes(evidence), "300 MB reached L2 and 130 MB reached DRAM (measured)");
}

TEST(Notes, SlowAtomicsAreNotBlamedOnTheCache) {
  const Analysis histogram =
      analyze_experiment(make_catalogue_experiment({{"classic", "histogram"}, {"shape", "65536"}}));
  TimingContext evidence = make_evidence(4000, 65536 * 4, 0);
  evidence.set_emulated_counts(*histogram.prepared, histogram.totals);
  EXPECT_MENTIONS(format_notes(evidence), "Atomics are done in the L2 cache");
}

TEST(Notes, ABusyGpuIsFlagged) {
  TimingContext evidence = make_evidence(60, 128'000'000, 128'000'000);
  evidence.health = {.throttle_reason = "heat", .other_process_count = 2};
  EXPECT_MENTIONS(format_notes(evidence), "shared with 2 other programs");
  EXPECT_MENTIONS(format_notes(evidence), "held down by heat");
}

TEST(Verify, GlobalCountsMustBeExactAndSharedOnesMayRunALittleOver) {
  const Analysis tiled = analyze_experiment(
      make_catalogue_experiment({{"classic", "transpose-tiled"}, {"shape", "64x64"}}));
  const auto verdict = [&](Space space, i64 excess) {
    const Cost cost = tiled.sum_cost(space, AccessKind::load);
    const i64 pieces = space == Space::shared ? cost.wavefronts : cost.sectors;
    return compare_counts(*tiled.prepared, tiled.totals,
                          {{"load", space, AccessKind::load, cost.requests, pieces + excess}})
        .kind;
  };
  EXPECT_EQ(verdict(Space::global, 0), Kind::matches);
  EXPECT_EQ(verdict(Space::global, 1), Kind::differs);
  EXPECT_EQ(verdict(Space::shared, 40), Kind::matches);
  EXPECT_EQ(verdict(Space::shared, 400), Kind::differs);
  EXPECT_EQ(verdict(Space::shared, -1), Kind::differs);
}

TEST(Verify, OnlyAtomicsOnSeveralLinesMayRunALittleOver) {
  const auto verdict = [](const char* bins, i64 percent) {
    const Analysis histogram = analyze_experiment(make_catalogue_experiment(
        {{"classic", "histogram"}, {"shape", "65536"}, {"spread", bins}}));
    const Cost cost = histogram.sum_cost(Space::global, AccessKind::atomic);
    return compare_counts(*histogram.prepared, histogram.totals,
                          {{"atomic", Space::global, AccessKind::atomic, cost.requests,
                            cost.get_hardware_sectors() * (100 + percent) / 100}})
        .kind;
  };
  EXPECT_EQ(verdict("256", 2), Kind::matches);
  EXPECT_EQ(verdict("256", 4), Kind::differs);
  EXPECT_EQ(verdict("32", 0), Kind::matches);
  EXPECT_EQ(verdict("32", 2), Kind::differs);
}

TEST(GpuCommands, ExitWithThreeWhereThereIsNoGpu) {
  for (const char* command : {"time", "verify", "record"}) {
    const ProcessResult result = run_warpglass({command, "--gpu-via", make_mock_worker_command(0)});
    EXPECT_EQ(result.status, 3) << command;
    EXPECT_MENTIONS(result.output, "has no GPU");
  }
}

TEST(GpuCommands, TimeRunsAFaultyKernelOnlyWhenAsked) {
  std::vector<std::string> arguments{"time",     "--gpu-via",   make_mock_worker_command(),
                                     "--layout", "plane-table", "--shape",
                                     "8x8x2",    "--set",       "host_table=1"};
  const ProcessResult refused = run_warpglass(arguments);
  EXPECT_EQ(refused.status, 1);
  EXPECT_MENTIONS(refused.output, "--anyway");
  arguments.insert(arguments.end(), {"--anyway", "--json"});
  EXPECT_MENTIONS(run_warpglass(arguments).output, "\"median_us\"");
}

TEST(GpuCommands, VerifyFailsAGpuThatComputesNothing) {
  const ProcessResult result =
      run_warpglass({"verify", "--gpu-via", make_mock_worker_command(), "--shape", "40x3"});
  EXPECT_EQ(result.status, 1);
  EXPECT_MENTIONS(result.output, "missing on the GPU");
}

TEST(GpuCommands, DoctorListsTheDevices) {
  EXPECT_MENTIONS(run_warpglass({"doctor", "--gpu-via", make_mock_worker_command()}).output,
                  "0: Mock GPU 0, 1: Mock GPU 1");
}

TEST(RealGpu, AgreesWithTheEmulatorOnEveryCounterCase) {
  if (const auto gpu = try_invoke([] { GpuClient({}); }); !gpu) GTEST_SKIP() << gpu.error().message;
  for (const char* cases : {"counters/cases.json", "counters/more/cases.json"}) {
    const ProcessResult result = run_warpglass({"verify", "--cases", get_data_path(cases)});
    EXPECT_EQ(result.status, 0) << result.output;
  }
}

}  // namespace
}  // namespace wg::test
