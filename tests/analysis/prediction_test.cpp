// The model's mechanisms, one at a time. tests/profiling/prediction_accuracy_test.cpp has its
// error.
#include "analysis/performance/sector_sources.hpp"
#include "analysis/performance/warp_timeline.hpp"
#include "diagnostics/advice_gain.hpp"
#include "formats/gpu_profile_file.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

Prediction predict_on_h100(const Experiment& experiment, int register_count = 16) {
  return predict_launch(*prepare_launch(experiment), load_gpu_profile("h100"), register_count);
}

Prediction predict_selection(const Settings& changes) {
  return predict_on_h100(make_catalogue_experiment(changes));
}

// `body` runs in 4,096 blocks of 256 threads, with `i` as the thread's index.
Experiment make_million_threads(const std::string& body, const std::string& in = "[1048576]") {
  return {.source =
              "__global__ void run(float* out, const float* in, int n) {\n"
              "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n" +
              body + "\n}\n",
          .grid = Dim3{4096},
          .block = Dim3{256},
          .arguments = {{"out", "[1048576]"}, {"in", in}, {"n", "1000"}}};
}

Occupancy compute_h100_occupancy(i64 threads, int register_count, i64 shared_bytes) {
  return compute_occupancy({.grid = {100'000}, .block = {threads}, .shared_bytes = shared_bytes},
                           register_count, load_gpu_profile("h100"));
}

TEST(Occupancy, EachResourceCanBeTheLimit) {
  using enum SmResource;
  for (const auto& [occupancy, block_count, limit] :
       {std::tuple{compute_h100_occupancy(256, 32, 0), 8, warps},
        std::tuple{compute_h100_occupancy(256, 33, 0), 6, registers},
        std::tuple{compute_h100_occupancy(128, 16, 16384), 13, shared_memory},
        std::tuple{compute_h100_occupancy(32, 16, 0), 32, blocks},
        std::tuple{compute_h100_occupancy(1024, 72, 0), 0, registers}}) {
    EXPECT_EQ(occupancy.blocks_per_sm, block_count);
    EXPECT_EQ(occupancy.limit, limit);
  }
}

TEST(Prediction, ABlockThatDoesNotFitIsAnError) {
  Experiment experiment = make_million_threads("out[i] = in[i];");
  experiment.block = Dim3{1024};
  experiment.grid = Dim3{1024};
  EXPECT_TRUE(get_error_message([&] { predict_on_h100(experiment, 128); }).contains("registers"));
}

TEST(Prediction, L1ServesRepeatedLoadsAndPassesStoresOn) {
  constexpr double kElementCount = 4096 * 4096;
  const Prediction prediction =
      predict_selection({{"mapping", "down-column"}, {"shape", "4096x4096"}});
  const MemoryWork& memory = prediction.workload.memory;
  EXPECT_NEAR(memory.read_sectors / kElementCount, 1, 0.01);
  EXPECT_NEAR(memory.l2_read_sectors / kElementCount, 0.125, 0.01);
  EXPECT_NEAR(memory.l2_write_sectors / kElementCount, 1, 0.01);
  EXPECT_NEAR(prediction.cold.dram_read_bytes / kElementCount, 4, 0.2);
  EXPECT_EQ(prediction.cold.bottleneck, Limit::l2_writes);
}

TEST(Prediction, NeighbouringBlocksShareTheirEdgesInL2) {
  const Prediction stencil = predict_selection({{"operation", "stencil"}, {"shape", "4096x4096"}});
  EXPECT_GT(stencil.workload.memory.l2_read_sectors * kSectorBytes, 1.3 * 4096 * 4096 * 4);
  EXPECT_NEAR(stencil.cold.dram_read_bytes / (4096 * 4096 * 4), 1, 0.05);
}

TEST(Prediction, AWarmL2HelpsOnlyDataThatFits) {
  const Prediction small = predict_selection({{"shape", "1024x1024"}});
  EXPECT_LT(small.warm.dram_read_bytes, 0.01 * small.cold.dram_read_bytes);
  const Prediction large = predict_selection({{"shape", "8192x8192"}});
  EXPECT_NEAR(large.warm.dram_read_bytes / large.cold.dram_read_bytes, 1, 0.01);
}

TEST(Prediction, NamesEachBottleneck) {
  for (const auto& [changes, limit] : std::vector<std::pair<Settings, Limit>>{
           {{{"mapping", "chunks-float4"}}, Limit::dram},
           {{{"mapping", "gather"}, {"window", "32768"}}, Limit::l2_reads},
           {{{"classic", "histogram"}}, Limit::atomics},
           {{{"classic", "product-naive"}}, Limit::l1_wavefronts},
           {{{"classic", "product-tiled"}}, Limit::shared_wavefronts},
           {{{"mapping", "column-per-thread"}}, Limit::latency},
           {{{"mapping", "1d"}, {"block", "32"}}, Limit::block_launch},
           {{{"shape", "32x32"}}, Limit::launch_overhead}}) {
    const PredictedTime time = predict_selection(changes).cold;
    EXPECT_STREQ(get_limit_title(time.bottleneck), get_limit_title(limit));
    EXPECT_TRUE(time.low_us < time.time_us && time.time_us < time.high_us);
  }
}

TEST(Prediction, CountsTheArithmeticThatSlicingDrops) {
  const Prediction prediction = predict_on_h100(make_million_threads(
      "float x = in[i], y = 0; for (int k = 0; k < n; ++k) y = y * x + 1; out[i] = y;"));
  EXPECT_EQ(prediction.workload.flop_count, 2.0 * 1000 * 1048576);
  EXPECT_EQ(prediction.cold.bottleneck, Limit::arithmetic);
}

TEST(Prediction, IndependentLoadsOverlapAndDependentOnesDoNot) {
  const auto count_waits = [](const std::string& body) {
    return predict_on_h100(make_million_threads(body, "[2097152]")).workload.block_path.miss_waits;
  };
  EXPECT_NEAR(count_waits("out[i] = in[i] + in[i + 1048576];"), 1, 0.05);
  EXPECT_NEAR(count_waits("out[i] = in[i + 1048576 + (int)in[i]];"), 2, 0.05);
  EXPECT_NEAR(count_waits("out[i] = in[i]; out[i ^ 32] = in[i + 1048576];"), 2, 0.05);
}

TEST(Prediction, AShortenedLoopIsExtrapolated) {
  const Prediction prediction =
      predict_selection({{"mapping", "column-per-thread"}, {"shape", "256x65536"}});
  EXPECT_NEAR(prediction.workload.block_path.dram_waits / 65536, 1, 0.02);
  EXPECT_NEAR(prediction.cold.dram_read_bytes / (256 * 65536 * 4), 1, 0.02);
}

TEST(Prediction, WhatIsNotModelledWidensTheRange) {
  const auto get_width = [](const Prediction& prediction) {
    return prediction.cold.high_us / prediction.cold.low_us;
  };
  const Prediction plain = predict_on_h100(make_million_threads("out[i] = in[i];"));
  EXPECT_TRUE(plain.caveats.empty());
  for (const auto& [body, reason] :
       {std::pair{"out[i] = in[i + 5000000];", "faults"},
        std::pair{"out[i] = 1; while (*(volatile const float*)(out + 1048575) == 0) {}", "waits"},
        std::pair{
            "float a[64]; for (int k = 0; k < 64; ++k) a[k] = in[k]; out[i] = a[(i + n) % 64];",
            "Local memory"}}) {
    const Prediction prediction = predict_on_h100(make_million_threads(body));
    ASSERT_FALSE(prediction.caveats.empty()) << body;
    EXPECT_TRUE(prediction.caveats[0].text.contains(reason)) << prediction.caveats[0].text;
    EXPECT_GT(get_width(prediction), 1.4 * get_width(plain));
  }
}

TEST(Prediction, AKernelThatDoesNothingTakesALaunch) {
  const Prediction prediction =
      predict_on_h100({.source = "__global__ void run() {}", .grid = Dim3{1}, .block = Dim3{1}});
  EXPECT_NEAR(prediction.cold.time_us, prediction.profile.cold_launch_us, 0.1);
}

TEST(SectorSources, NameTheWarpOrBlockThatFetchedFirst) {
  const auto find_sources = [](const Settings& changes, RequestId request_id) {
    const Experiment experiment = make_catalogue_experiment(changes);
    return find_sector_sources(*prepare_launch(experiment), predict_on_h100(experiment),
                               request_id);
  };
  const Settings column{{"mapping", "down-column"}, {"shape", "4096x4096"}};
  EXPECT_EQ(find_sources(column, {0, 0, 0}), std::vector(32, SectorSource{MemoryLevel::dram}));
  const auto hits = find_sources(column, {0, 3, 0});
  ASSERT_EQ(hits.size(), 32);
  EXPECT_EQ(hits[0].level, MemoryLevel::l1);
  EXPECT_EQ(hits[0].fetcher->warp, 0);
  EXPECT_TRUE(find_sources(column, {0, 0, 1}).empty());  // the store
  const auto straddling = find_sources({{"mapping", "offset"}}, {5, 0, 0});
  ASSERT_EQ(straddling.size(), 5);
  EXPECT_EQ(straddling[0].level, MemoryLevel::l2);
  EXPECT_EQ(straddling[0].fetcher->block, 4);
}

TEST(WarpTimeline, MoreWarpsKeepTheSchedulerBusier) {
  using enum WarpInterval::Wait;
  const std::vector<WarpInterval> warp{{10, 90, dram}, {10, 0, none}};
  EXPECT_NEAR(schedule_warps(std::vector(1, warp)).busy_fraction, 20.0 / 110, 0.001);
  EXPECT_EQ(schedule_warps(std::vector(10, warp)).busy_fraction, 1);
}

TEST(AdviceGain, RanksTheCostlyStoreAboveTheCheapLoad) {
  const Experiment experiment{.source = R"(__global__ void run(float* out, const float* in) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  __shared__ float tile[8][64];
  tile[threadIdx.y][2 * threadIdx.x] = in[y * 2048 + x];
  __syncwarp();
  out[x * 2048 + y] = tile[threadIdx.y][2 * (threadIdx.x ^ 1)];
})",
                              .grid = Dim3{64, 256},
                              .block = Dim3{32, 8},
                              .arguments = {{"out", "[2048][2048]"}, {"in", "[2048][2048]"}}};
  const Analysis analysis = analyze_experiment(experiment);
  const Program& program = analysis.prepared->get_program();
  const Prediction prediction = predict_on_h100(experiment);
  std::vector<Finding> findings = analysis.findings;
  std::ranges::reverse(findings);
  rank_advice(findings, program, prediction, L2State::clean);
  const Finding first = *std::ranges::find(findings, Severity::advice, &Finding::severity);
  EXPECT_NE(first.kind, FindingKind::bank_conflict);
  EXPECT_TRUE(
      add_predicted_gain(first, program, prediction, L2State::clean).cause.contains("gain: up to"));
  const Finding* conflict = analysis.find_finding("bank_conflict");
  ASSERT_NE(conflict, nullptr);
  EXPECT_TRUE(add_predicted_gain(*conflict, program, prediction, L2State::clean)
                  .cause.ends_with("little or none; the limit is L2 writes."));
}

}  // namespace
}  // namespace wg::test
