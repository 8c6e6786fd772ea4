#include "profiling/sweep.hpp"

#include "base/text.hpp"
#include "support/gpu_support.hpp"

namespace wg::test {
namespace {

SweepView run_sweep(const SweepPlan& plan, i64 gpu_bytes) {
  const LocalMock mock(gpu_bytes);
  LiveGpu gpu(get_pipeline(), {}, {});
  Sweep sweep(get_pipeline(), gpu, plan, {});
  sweep.wait_until_done();
  return *sweep.get_view();
}

std::vector<SweepAxis> get_axes(const Setup& setup) {
  return list_sweep_axes(setup, *prepare_launch(setup.make_experiment()));
}

Setup make_small_setup(const Settings& changes) {
  return {.selection = apply_selection_changes({.shape = Dim3{256, 32}}, changes)};
}

TEST(Sweep, CountsSectorsWithNoGpu) {
  const SweepView view = run_sweep(
      {.base = make_small_setup({{"mapping", "offset"}}), .x = {"offset", "", {"0", "1", "8"}}}, 0);
  EXPECT_EQ(view.completed_count, 3);
  EXPECT_TRUE(std::ranges::all_of(view.points, &SweepPoint::exact));
  EXPECT_EQ(view.points[0].get_sectors_per_request(), 4);
  EXPECT_GT(view.points[1].get_sectors_per_request(), 4.4);
  EXPECT_NEAR(view.points[2].get_sectors_per_request(), 4, 0.01);
  EXPECT_TRUE(view.points[1].is_current);
  EXPECT_EQ(view.points[2].setup.selection.parameters.at("offset"), 8);
  EXPECT_TRUE(view.is_predicted);
  EXPECT_EQ(view.points[0].time->source, TimeSource::predicted);
}

TEST(Sweep, OneUnrecordedPointMakesAllTimesPredicted) {
  const auto list_sources = [](std::vector<std::string> offsets) {
    const SweepView view = run_sweep(
        {.base = {.selection = {.mapping = "offset"}}, .x = {"offset", "", std::move(offsets)}}, 0);
    return view.get_times() | std::views::transform(&GpuTiming::source) |
           std::ranges::to<std::vector>();
  };
  EXPECT_EQ(list_sources({"1"}), std::vector(1, TimeSource::recorded));
  EXPECT_EQ(list_sources({"1", "77"}), std::vector(2, TimeSource::predicted));
}

TEST(Sweep, TimesEachPointThatIsNotAtFault) {
  const SweepView view = run_sweep(
      {.base = {.custom = make_doubling_experiment()}, .x = {"arg.n", "", {"512", "1024", "x"}}},
      1 << 30);
  EXPECT_NEAR(view.points[0].time->median_us, kMockColdUs, 0.01);
  EXPECT_EQ(view.points[0].time->moved_bytes, 4096);
  EXPECT_MENTIONS(view.points[1].error_message, "out of bounds");
  EXPECT_FALSE(view.points[1].time);
  EXPECT_FALSE(view.points[2].is_counted);
}

TEST(Sweep, CanBeCancelledWhileItWaits) {
  LiveGpu gpu(get_pipeline(), {"sh -c 'exec sleep 600'"}, {});
  Sweep sweep(get_pipeline(), gpu, make_heat_map_plan({}), {});
  sweep.cancel_sweep();
  sweep.wait_until_done();
  EXPECT_FALSE(sweep.get_view()->is_running);
  EXPECT_EQ(sweep.get_view()->completed_count, 0);
}

TEST(Sweep, EveryOfferedValueMakesAnotherExperiment) {
  for (const wg::Setup& setup : {make_small_setup({{"layout", "pitched"}, {"shape", "100x9"}}),
                                 make_small_setup({{"mapping", "stride"}}),
                                 wg::Setup{.custom = make_doubling_experiment()}}) {
    for (const SweepAxis& axis : get_axes(setup)) {
      std::vector<Launch> launches;
      for (const SweepPoint& point : make_sweep_points({.base = setup, .x = axis})) {
        const Launch launch = prepare_launch(point.setup.make_experiment())->launch;
        EXPECT_FALSE(std::ranges::contains(launches, launch))
            << axis.name << ' ' << axis.values[point.x];
        launches.push_back(launch);
      }
      EXPECT_GT(launches.size(), 3) << axis.name;
    }
  }
}

TEST(Sweep, APitchReachesBothTheArrayAndTheKernel) {
  const Analysis run = analyze_experiment(
      apply_sweep_value(make_small_setup({{"layout", "pitched"}}), "pitch", "1028")
          .make_experiment());
  EXPECT_EQ(run.prepared->launch.arrays.back().pitch_bytes, 1028);
  EXPECT_TRUE(run.totals.faults.empty());
}

TEST(Sweep, AnotherBlockKeepsTheThreadsOfAUsersKernel) {
  EXPECT_EQ(apply_sweep_value({.custom = make_doubling_experiment()}, "block", "32").custom->grid,
            Dim3{32});
}

TEST(Sweep, TheHeatMapSaysWhyACellIsEmpty) {
  const auto points = make_sweep_points(make_heat_map_plan({}));
  EXPECT_EQ(std::ranges::count(points, true, &SweepPoint::is_current), 1);
  for (const SweepPoint& point : points)
    EXPECT_EQ(point.error_message.empty(), !find_incompatibility(point.setup.selection));
}

TEST(Sweep, CsvKeepsTextAsText) {
  const SweepView view{.plan = {.x = {"arg.n", "", {"-1", "=1+1"}}},
                       .points = {{.x = 0, .error_message = "a \"b\", c"}, {.x = 1}}};
  const auto lines = split_string(format_sweep_csv(view), '\n');
  EXPECT_EQ(lines[1], R"(-1,,,,,,,,,,,"a ""b"", c")");
  EXPECT_EQ(lines[2], "'=1+1,,,,,,,,,,,");
}

TEST(Sweep, TheCommandPrintsCsvOrSaysWhatItTakes) {
  const auto sweep = [](const char* over, const char* values) {
    return run_warpglass({"sweep", "--gpu-via", make_mock_worker_command(), "--shape", "64x8",
                          "--over", over, "--values", values});
  };
  EXPECT_MENTIONS(sweep("width", "32..33").output,
                  "32,16,64,0,emulated,60.00,0.00,0.0,cold,measured,Mock GPU 0,\n33,");
  EXPECT_MENTIONS(sweep("colour", "1").output, "one of: width, block");
  EXPECT_EQ(sweep("width", "1..99999999999").status, 2);
  EXPECT_EQ(sweep("width", "0").status, 2);
}

}  // namespace
}  // namespace wg::test
