#include "support/gpu_support.hpp"

namespace wg::test {
namespace {

using State = GpuView::State;

Setup make_small_copy() { return {.selection = {.layout = "pitched", .shape = Dim3{100, 20}}}; }

TEST(LiveGpu, FillsInTimePlacementAndBars) {
  const LocalMock mock;
  LiveGpu gpu(get_pipeline(), {}, {});
  const ProfileRequest request = make_profile_request(gpu, make_small_copy());
  const auto view = wait_for_view(gpu, request);
  EXPECT_EQ(view->state, State::ready);
  EXPECT_EQ(view->prepared, request.prepared);
  ASSERT_TRUE(view->time) << view->message;
  EXPECT_NEAR(view->time->median_us, kMockColdUs, 0.01);
  EXPECT_NEAR(view->time->memcpy_us, kMockCopyUs, 0.01);
  EXPECT_EQ(view->time->source, TimeSource::measured);
  EXPECT_TRUE(view->placement->from_gpu);
  EXPECT_TRUE(view->check_failed);  // the mock copies nothing
  EXPECT_EQ(view->bars.size(), list_related_selections(*request.selection).size() + 1);
  EXPECT_TRUE(std::ranges::all_of(view->bars,
                                  [](const ComparisonBar& bar) { return bar.time.has_value(); }));
  EXPECT_EQ(std::ranges::count(view->bars, true, &ComparisonBar::is_current), 1);
}

TEST(LiveGpu, StreamsSamplesUnlessPaused) {
  const LocalMock mock;
  LiveGpu gpu(get_pipeline(), {}, {});
  ProfileRequest request = make_profile_request(gpu, {.custom = make_doubling_experiment()});
  request.paused = true;
  EXPECT_TRUE(wait_for_view(gpu, request)->samples.empty());
  request.paused = false;
  const double last_s = wait_for_view(gpu, request)->samples.back().time_s;
  EXPECT_TRUE(wait_until([&] { return gpu.get_view()->samples.back().time_s > last_s; }));
  request.cache = CacheMode::warm;
  for (const auto view = wait_for_view(gpu, request); const GpuView::Sample& sample : view->samples)
    EXPECT_NEAR(sample.duration_us, kMockWarmUs, 0.01);
}

TEST(LiveGpu, RunsNothingThatIsNotAllowed) {
  const LocalMock mock;
  LiveGpu gpu(get_pipeline(), {}, {});
  Experiment faulty = make_doubling_experiment("crash");
  faulty.arguments["a"] = "[900]";
  ProfileRequest request = make_profile_request(gpu, {.custom = faulty});
  request.is_allowed = false;
  EXPECT_MENTIONS(wait_for_view(gpu, request)->message, "Not run");
  request.is_allowed = true;
  EXPECT_MENTIONS(wait_for_view(gpu, request)->message, "CUDA_ERROR_ILLEGAL_ADDRESS");

  const auto next =
      wait_for_view(gpu, make_profile_request(gpu, {.custom = make_doubling_experiment()}));
  EXPECT_EQ(next->message, "");
  EXPECT_EQ(next->check_message, "output matches the emulator's");
}

TEST(LiveGpu, AWorkerThatKeepsDyingIsReportedAndReplaced) {
  const LocalMock mock;
  LiveGpu gpu(get_pipeline(), {}, {});
  const auto dead =
      wait_for_view(gpu, make_profile_request(gpu, {.custom = make_doubling_experiment("die")}));
  EXPECT_MENTIONS(dead->message, "ended with status 137");
  EXPECT_FALSE(dead->time);
  EXPECT_EQ(dead->state, State::ready);
  EXPECT_TRUE(
      wait_for_view(gpu, make_profile_request(gpu, {.custom = make_doubling_experiment()}))->time);
}

TEST(LiveGpu, OffersTheLargestShapeThatFits) {
  const LocalMock mock(8 << 20);
  LiveGpu gpu(get_pipeline(), {}, {});
  const auto view = wait_for_view(gpu, make_profile_request(gpu, {}));
  EXPECT_MENTIONS(view->message, "out of memory");
  ASSERT_TRUE(view->suggestion);
  EXPECT_TRUE(
      wait_for_view(gpu, make_profile_request(gpu, {.selection = *view->suggestion}))->time);
}

TEST(LiveGpu, ChangesDevice) {
  const LocalMock mock;
  LiveGpu gpu(get_pipeline(), {}, {});
  const ProfileRequest request = make_profile_request(gpu, {.custom = make_doubling_experiment()});
  EXPECT_EQ(wait_for_view(gpu, request)->devices.size(), 2);
  gpu.connect_device({.device = 1});
  EXPECT_EQ(wait_for_view(gpu, request)->time->gpu, "Mock GPU 1");
}

TEST(LiveGpu, TheLastOfManyRequestsIsTheOneShown) {
  const LocalMock mock;
  LiveGpu gpu(get_pipeline(), {}, {});
  ProfileRequest request;
  for (int n = 1; n <= 40; ++n) {
    Experiment experiment = make_doubling_experiment();
    experiment.arguments["n"] = std::to_string(8 * n);
    gpu.set_request(request = make_profile_request(gpu, {.custom = experiment}));
  }
  const auto view = wait_for_view(gpu, request);
  EXPECT_EQ(view->prepared, request.prepared);
  EXPECT_EQ(view->time->moved_bytes, 2 * 320 * 4);
}

TEST(LiveGpu, AWaitInAQueueIsShownAndCanBeCancelled) {
  const LocalMock mock;
  LiveGpu gpu(get_pipeline(), {"sh -c 'echo job 7 is queued >&2; exec sleep 600'"}, {});
  EXPECT_TRUE(wait_until([&] { return gpu.get_view()->message == "job 7 is queued"; }));
  EXPECT_EQ(gpu.get_view()->state, State::connecting);
  gpu.connect_device({});
  gpu.wait_for_target({});
  EXPECT_EQ(gpu.get_view()->name, "Mock GPU 0");
}

}  // namespace
}  // namespace wg::test
