// What the hazard check says, the two orders of a race, and the fixes. tests/races has the
// detection.
#include "analysis/hazards/check_hazards.hpp"
#include "analysis/hazards/race_replay.hpp"
#include "base/text.hpp"
#include "diagnostics/fixes/automatic_fix.hpp"
#include "diagnostics/hazard_findings.hpp"
#include "diagnostics/order_dependence.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

Experiment make_block_experiment(const std::string& body, i64 block_size = 64, i64 grid_size = 1) {
  return {
      .source = "__global__ void k(int* out, const int* in, int n) {\n  int t = threadIdx.x;\n" +
                body + "}\n",
      .grid = Dim3{grid_size},
      .block = Dim3{block_size},
      .arguments = {{"out", "[64]:zeros"}, {"in", "[256]:iota"}, {"n", "256"}}};
}

constexpr const char* kMirrorBody =
    "  __shared__ int s[64];\n  s[t] = in[t];  // stage\n  out[t] = s[63 - t];\n";

Race replay_first_race(const Experiment& experiment) {
  const auto prepared = prepare_launch(experiment);
  HazardReport report = check_hazards(*prepared);
  replay_races(report, prepared->launch);
  return report.races.at(0);
}

// The edited source; empty if no fix is offered.
std::string fix_race(const Experiment& experiment) {
  const Analysis analysis = analyze_experiment(experiment);
  EXPECT_EQ(analysis.findings[0].kind, FindingKind::race) << experiment.source;
  const auto fix = find_verified_fix(*analysis.prepared, analysis.totals, analysis.findings[0],
                                     prepare_launch, {});
  return fix ? fix->experiment.source : "";
}

TEST(Hazards, ARaceNamesBothLinesBothThreadsAndTheElement) {
  const Analysis analysis = analyze_experiment(make_block_experiment(kMirrorBody));
  EXPECT_EQ(
      analysis.findings[0].format_message(),
      "Thread 32 may read s[31] before thread 31 has written it. They are in different warps, and "
      "nothing between line 4 and line 5 makes one wait for the other. Add __syncthreads() after "
      "line 4, where all threads reach it.");
  EXPECT_EQ(analysis.find_finding("uninitialised"), nullptr);
  EXPECT_EQ(analysis.find_finding("fine"), nullptr);
  EXPECT_TRUE(analysis.totals.exact);
}

TEST(Hazards, TheRemedyFollowsTheShapeOfTheCode) {
  const std::pair<std::string, Remedy> cases[] = {
      {"if (in[t] > *out) *out = in[t];", Remedy::atomic},
      {"__shared__ int first;\n if (t == 0) first = in[1];\n out[t] = first;", Remedy::barrier},
      {"out[t] = out[(t + 1) % 64];", Remedy::second_array},
      {"out[t / 2] = t;", Remedy::distinct_elements}};
  for (const auto& [body, remedy] : cases)
    EXPECT_EQ(check_hazards(*prepare_launch(make_block_experiment(body))).races.at(0).remedy,
              remedy)
        << body;
}

TEST(Hazards, ARaceThatNeedsTheGuessedGridIsANote) {
  Experiment experiment = make_block_experiment("  out[t] += in[(blockIdx.x * 64 + t) % n];\n");
  experiment.grid.reset();
  const Analysis analysis = analyze_experiment(experiment);
  ASSERT_GT(analysis.prepared->launch.grid.x, 1);
  EXPECT_EQ(analysis.findings[0].kind, FindingKind::race);
  EXPECT_EQ(analysis.findings[0].severity, Severity::note);
  EXPECT_TRUE(analysis.findings[0].cause.contains("the grid (guessed)"));
}

TEST(Hazards, AVerdictClaimsOnlyTheBlocksThatWereChecked) {
  const auto prepared = prepare_launch(make_catalogue_experiment({{"shape", "256x256"}}));
  const Totals totals = count_launch(prepared->plan).value();
  const Finding fine = collect_findings(*prepared, totals, check_hazards(*prepared)).back();
  EXPECT_EQ(fine.kind, FindingKind::fine);
  EXPECT_EQ(qualify_verdict(fine, prepared->launch, nullptr).kind, FindingKind::checking);

  const HazardReport cut_short = check_hazards(decode_hazard_kernel(prepared->get_kernel()),
                                               prepared->launch, {.max_shadow_bytes = 1});
  const Finding partial = collect_findings(*prepared, totals, cut_short).back();
  EXPECT_EQ(partial.kind, FindingKind::partly_checked);
  EXPECT_TRUE(partial.cause.contains("races and uninitialised reads in 255 of 256 blocks"))
      << partial.cause;
}

TEST(Hazards, ShadowMemoryFollowsWhatIsWritten) {
  const auto get_shadow_bytes = [](const std::string& statement) {
    return check_hazards(
               *prepare_launch({.source = "__global__ void k(float* out, const float* in) {\n"
                                          "  int i = blockIdx.x * 256 + threadIdx.x;\n" +
                                          statement + "}",
                                .grid = Dim3{1024},
                                .block = Dim3{256},
                                .arguments = {{"out", "[1000000000]"}, {"in", "[1000000000]"}}}))
        .shadow_bytes;
  };
  constexpr i64 kTouchedBytes = 1 << 20;
  EXPECT_LT(get_shadow_bytes("if (i == 0) out[i] = in[i]; else if (in[i] < 0) out[i] = 0;"), 4096);
  EXPECT_LT(get_shadow_bytes("out[i] = in[i];"), kTouchedBytes / 4);
  EXPECT_LT(get_shadow_bytes("out[i] += in[i];"), 5 * kTouchedBytes);
}

TEST(RaceOrders, AMissingBarrierGivesTheValueOrWhateverWasThere) {
  const Race race = replay_first_race(make_block_experiment(kMirrorBody));
  ASSERT_TRUE(race.orders[0] && race.orders[1]);
  EXPECT_EQ(race.orders[0]->element_values, (std::array<RaceValue, 3>{std::nullopt, 31, 31}));
  EXPECT_EQ(race.orders[0]->result, 31);
  EXPECT_EQ(race.orders[0]->result_location.byte, 32 * 4);
  EXPECT_EQ(race.orders[1]->element_values,
            (std::array<RaceValue, 3>{std::nullopt, std::nullopt, 31}));
  EXPECT_EQ(race.orders[1]->result, std::nullopt);
}

TEST(RaceOrders, AnUpdateIsLostBetweenLanesWarpsAndBlocks) {
  for (const Experiment& experiment : {make_block_experiment("  out[0] += 1;\n", 2),
                                       make_block_experiment("  if (t % 32 == 0) out[0] += 1;\n"),
                                       make_block_experiment("  out[0] += 1;\n", 1, 2)}) {
    const Race race = replay_first_race(experiment);
    EXPECT_EQ(race.remedy, Remedy::atomic);
    ASSERT_TRUE(race.orders[0] && race.orders[1]) << experiment.source;
    EXPECT_EQ(race.orders[0]->result, 1);
    EXPECT_EQ(race.orders[1]->result, 2);
  }
}

constexpr const char* kTileLoopBody = R"(  __shared__ int s[64];
  int sum = 0;
  for (int start = 0; start < n; start += 64) {
    if (start + t < n) {
      s[t] = in[start + t];
    } else {
      s[t] = 0;
    }
    @for (int k = 0; k < 64; ++k)
      sum += s[k];
  @}
  out[t] = sum;
)";

TEST(RaceFix, AddsEachMissingBarrierWhereAllThreadsReachIt) {
  EXPECT_EQ(
      fix_race(make_block_experiment(kMirrorBody)),
      make_block_experiment(replace_all(kMirrorBody, "stage\n", "stage\n  __syncthreads();\n"))
          .source);
  EXPECT_EQ(fix_race(make_block_experiment(replace_all(kTileLoopBody, "@", ""))),
            make_block_experiment(
                replace_all(replace_all(kTileLoopBody, "@for", "__syncthreads();\n    for"), "@}",
                            "  __syncthreads();\n  }"))
                .source);
}

TEST(RaceFix, TurnsAnUpdateIntoAtomicAdd) {
  const std::pair<std::string, std::string> cases[] = {
      {"out[0] += in[t];", "atomicAdd(&out[0], in[t]);"},
      {"if (t > 3) out[in[t] % 4]++;", "if (t > 3) atomicAdd(&out[in[t] % 4], 1);"},
      {"*out = *out + 2 * t;", "atomicAdd(out, 2 * t);"},
      {"(*out)--;", "atomicAdd(out, -1);"},
      {"out[1] -= t + 1;", "atomicAdd(&out[1], -(t + 1));"}};
  for (const auto& [statement, expected] : cases)
    EXPECT_EQ(fix_race(make_block_experiment(statement)), make_block_experiment(expected).source);
}

TEST(RaceFix, IsNotOfferedUnlessItIsMechanical) {
  // With a smaller n, only some threads would reach a barrier.
  EXPECT_EQ(fix_race(make_block_experiment(std::format("if (t < n) {{\n{}}}\n", kMirrorBody))), "");
  EXPECT_EQ(fix_race(make_block_experiment("  out[0] *= in[t];\n")), "");
  EXPECT_EQ(fix_race(make_block_experiment("  out[t] = out[(t + 1) % 64];\n")), "");
}

TEST(OrderDependence, ComesFromHazardsAndFromAtomicsWhoseResultsAreUsed) {
  const auto find_dependence = [](const std::string& body) {
    return find_order_dependence(*prepare_launch(make_block_experiment(body))).value_or("none");
  };
  EXPECT_EQ(find_dependence(kMirrorBody),
            "the order of threads, which race on s[31] at line 4 and line 5");
  EXPECT_EQ(find_dependence("out[1 + atomicAdd(out, 1) % 63] = 1;"), "the order of threads");
  EXPECT_EQ(find_dependence("atomicAdd(out, in[t]);"), "none");
  EXPECT_EQ(find_dependence("if (out[t] == 0) out[t] = in[t];"), "none");
}

TEST(Hazards, AChallengeIsToldWhichHazardItHas) {
  EXPECT_TRUE(describe_first_hazard(*prepare_launch(make_block_experiment(kMirrorBody)))
                  .value_or("")
                  .starts_with("Line 5 has a race. Thread 32 may read s[31]"));
  EXPECT_EQ(describe_first_hazard(*prepare_launch(make_block_experiment("out[t] = in[t];"))),
            std::nullopt);
}

}  // namespace
}  // namespace wg::test
