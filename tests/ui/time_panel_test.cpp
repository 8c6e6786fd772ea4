#include "session/prediction_session.hpp"
#include "support/screen_support.hpp"

namespace wg::test {
namespace {

TEST(Screen, AnUnrecordedShapeGetsAPredictionThatIsNeverSaved) {
  Screen screen;
  ExperimentSession& experiment = screen.session.experiment;
  experiment.apply_settings({{"mapping", "down-column"}, {"shape", "1000x1000"}});
  screen.wait_until_idle();
  ASSERT_TRUE(screen.get_snapshot().prediction);
  EXPECT_FALSE(experiment.get_timing());
  EXPECT_TRUE(experiment.make_saved_state().measurements.empty());
  EXPECT_TRUE(screen.get_snapshot().headline.cause.contains("Predicted gain: up to"));

  screen.click_control("bottleneck");
  EXPECT_EQ(screen.session.view.lower_view, "caches");
  EXPECT_EQ(experiment.get_predictions().request_sector_sources(screen.get_snapshot()).size(), 32);

  const double before_us = screen.get_snapshot().prediction->cold.time_us;
  screen.click_control("bar Flat, x along a row");
  EXPECT_LT(screen.get_snapshot().prediction->cold.time_us, before_us);
}

}  // namespace
}  // namespace wg::test
