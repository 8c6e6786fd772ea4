// A race in the window: its view, the switch to the warp, and its fix.
#include "analysis/hazards/hazard_report.hpp"
#include "support/screen_support.hpp"

namespace wg::test {
namespace {

TEST(Screen, ShowsBothOrdersOfARaceAndAddsTheBarrier) {
  Screen screen;
  screen.session.experiment.edit_experiment(
      [](Experiment& experiment) {
        experiment = {
            .source =
                "__global__ void mirror(float* a) {\n  __shared__ float s[256];\n"
                "  s[threadIdx.x] = a[threadIdx.x];\n  a[threadIdx.x] = s[255 - threadIdx.x];\n}\n",
            .grid = Dim3{1},
            .block = Dim3{256},
            .arguments = {{"a", "[256]:iota"}}};
      },
      "");
  screen.wait_until_idle();
  ASSERT_EQ(screen.get_snapshot().headline.kind, FindingKind::race);
  const Race& race = screen.get_snapshot().hazards->races.at(0);
  EXPECT_TRUE(race.orders[0] && race.orders[1]);

  const AnalysisSession& analysis = screen.session.experiment.analysis;
  screen.click_control("race switch");
  EXPECT_TRUE(analysis.has_selection());
  EXPECT_EQ(screen.get_snapshot().request_id.warp, race.second.get_warp());
  screen.click_control("race switch");
  EXPECT_FALSE(analysis.has_selection());

  screen.click_control("fix");
  screen.click_control("accept");
  EXPECT_TRUE(screen.get_snapshot().prepared->experiment.source.contains("\n  __syncthreads();\n"));
  EXPECT_EQ(screen.get_snapshot().headline.kind, FindingKind::fine);
}

}  // namespace
}  // namespace wg::test
