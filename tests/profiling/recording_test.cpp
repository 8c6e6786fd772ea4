#include "formats/recording.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "lesson/lesson.hpp"
#include "profiling/recording_plan.hpp"
#include "support/gpu_support.hpp"

namespace wg::test {
namespace {

TEST(Recorded, AnyChangeToSourceLaunchOrArgumentsChangesTheKey) {
  const std::vector<std::function<void(Experiment&)>> changes = {
      [](Experiment& e) { e.source += " "; },       [](Experiment& e) { e.kernel = "other"; },
      [](Experiment& e) { e.defines["N"] = "1"; },  [](Experiment& e) { e.grid->x += 1; },
      [](Experiment& e) { e.block->y = 2; },        [](Experiment& e) { e.shared_bytes = 4; },
      [](Experiment& e) { e.arguments["n"] = "9"; }};
  for (const auto& change : changes) {
    Experiment other = make_doubling_experiment();
    change(other);
    EXPECT_NE(compute_recording_key(other), compute_recording_key(make_doubling_experiment()));
  }
  Experiment retargeted = make_doubling_experiment();
  retargeted.arch = "compute_90";
  EXPECT_EQ(compute_recording_key(retargeted), compute_recording_key(make_doubling_experiment()));
}

TEST(Recorded, TheFirstScreenShowsTimesAndTheirSource) {
  const LocalMock no_gpu(0);
  LiveGpu gpu(get_pipeline(), {}, {});
  const auto view = wait_for_view(gpu, make_profile_request(gpu, {}));
  EXPECT_EQ(view->state, GpuView::State::absent);
  EXPECT_MENTIONS(view->message, "no GPU");
  ASSERT_TRUE(view->time);
  EXPECT_MENTIONS(view->time->gpu, "NVIDIA");
  EXPECT_EQ(view->time->source, TimeSource::recorded);
  EXPECT_NE(view->time->recorded_on, "");
  EXPECT_EQ(view->bars.size(), list_related_selections({}).size() + 1);
  EXPECT_TRUE(view->samples.empty());
}

TEST(Recorded, AnUnrecordedShapeHasNoTime) {
  const LocalMock no_gpu(0);
  LiveGpu gpu(get_pipeline(), {}, {});
  const auto view =
      wait_for_view(gpu, make_profile_request(gpu, {.selection = {.layout = "pitched",
                                                                  .mapping = "down-column",
                                                                  .shape = Dim3{1000, 1000}}}));
  EXPECT_FALSE(view->time);
}

// When this fails, a kernel has changed: docs/gpu.md says how to record again.
TEST(Recorded, EveryStandardExperimentHasATime) {
  const Recordings recordings;
  for (const wg::Setup& setup : collect_standard_setups(get_pipeline(), {}, {})) {
    const Experiment experiment = setup.custom ? prepare_launch(setup.make_experiment())->experiment
                                               : setup.make_experiment();
    if (recordings.find_recording(compute_recording_key(experiment)) != nullptr) continue;
    EXPECT_FALSE(compute_totals_within(prepare_launch(experiment)->plan, {}).faults.empty())
        << format_selection_title(setup.selection);
    if (HasFailure()) break;
  }
}

TEST(Recorded, AUsersOwnCardIsFoundAndADamagedFileIsNamed) {
  const TemporaryDirectory state;
  const auto run_in_state_directory = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {"env", "XDG_STATE_HOME=" + state.get_path().string(), "MOCK_GPU_BYTES=0",
                      std::string("LD_LIBRARY_PATH=") + get_mock_driver_directory().string(),
                      get_program_path()});
    return run_process(arguments).output;
  };
  const auto source = state.get_path() / "double.cu";
  write_file_atomically(source, make_doubling_experiment().source);
  for (const char* n : {"n=64", "n=96"})
    run_in_state_directory({"record", "--gpu-via", make_mock_worker_command(), source, "--arg", n});
  const auto file = state.get_path() / "warpglass/recorded/mock-gpu-0.json";
  const Recording recording = parse_recording(read_text_file(file, limits::kMaxSavedFileBytes), "");
  EXPECT_EQ(recording.timings.size(), 2);
  EXPECT_MENTIONS(
      run_in_state_directory({"sweep", source, "--over", "n", "--values", "64", "--warm"}),
      "50.00,0.00,0.0,warm,recorded " + recording.date + ",Mock GPU 0");
  EXPECT_MENTIONS(run_in_state_directory({"record", "--gpu-via", make_mock_worker_command(),
                                          "--device", "1", "-o", file, source}),
                  "holds the times of Mock GPU 0");

  write_file_atomically(file, "{\"format\": 1");
  EXPECT_MENTIONS(run_in_state_directory({"doctor"}), "mock-gpu-0.json is not a recording");
}

TEST(Recorded, AnAddedTimeHasItsOwnDateAndOutlastsRecordingAgain) {
  const TemporaryDirectory directory;
  const auto file = directory.get_path() / "card.json";
  const auto source = directory.get_path() / "double.cu";
  write_file_atomically(source, make_doubling_experiment().source);
  Recording old = Recordings().get_recordings().back();
  old.gpu = "Mock GPU 0";
  old.date = "2020-01-01";
  for (auto& [key, timing] : old.timings) timing.has_dirty_flush = false;
  const std::string standard = old.timings.begin()->first;
  old.timings["stale"] = old.timings[standard];
  write_file_atomically(file, serialize_recording(old));
  for (const std::string& argument : {source.string(), std::string("--missing")})
    EXPECT_EQ(
        run_warpglass({"record", "--gpu-via", make_mock_worker_command(), "-o", file, argument})
            .status,
        0);

  const Recording now = parse_recording(read_text_file(file, limits::kMaxSavedFileBytes), "");
  const auto added =
      std::ranges::find_if(now.timings, [](const auto& timing) { return timing.second.is_added; });
  ASSERT_NE(added, now.timings.end());
  EXPECT_GT(now.find(added->first, CacheMode::cold)->recorded_on, old.date);
  EXPECT_EQ(now.find(standard, CacheMode::cold)->recorded_on, old.date);
  EXPECT_FALSE(now.timings.contains("stale"));
}

}  // namespace
}  // namespace wg::test
