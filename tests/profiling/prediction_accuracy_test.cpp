// Predicted against measured times. Each test prints its figures beside a roofline's; with
// WARPGLASS_ALL_TIMES=1, the recorded times are all used and not one in kRecordedSamplePeriod.
#include <nlohmann/json.hpp>
#include <print>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/gpu_profile_file.hpp"
#include "formats/recording.hpp"
#include "lesson/lesson.hpp"
#include "platform/files.hpp"
#include "support/support.hpp"
#include "worker/predictor.hpp"

namespace wg::test {
namespace {

constexpr int kRecordedSamplePeriod = 40;

class ErrorSummary {
 public:
  void add_time(const std::string& name, const Prediction& prediction, L2State l2_state,
                double measured_us) {
    const PredictedTime time = solve_time(prediction, l2_state);
    const GpuProfile& profile = prediction.profile;
    const Workload& workload = prediction.workload;
    const double roofline_us = std::max(
        (workload.dram.read_bytes + workload.dram.written_bytes) / profile.dram_gb_per_s / 1000,
        workload.flop_count /
            (2 * profile.fp32_lanes * profile.clock_mhz * static_cast<double>(profile.sm_count)));
    const double error = std::abs(time.time_us / measured_us - 1);
    errors_.emplace(
        error, std::format("{} ({:.1f} us, measured {:.1f})", name, time.time_us, measured_us));
    error_sum_ += error;
    roofline_error_sum_ += std::abs(roofline_us / measured_us - 1);
    close_count_ += error <= 0.25 ? 1 : 0;
    in_range_count_ += time.low_us <= measured_us && measured_us <= time.high_us ? 1 : 0;
  }

  void print_figures(const std::string& title) const {
    const auto count = static_cast<double>(errors_.size());
    std::println(
        "{}: {} times, mean error {:.1f}% (roofline {:.0f}%), {:.0f}% within 25%, {:.0f}% in range",
        title, errors_.size(), 100 * error_sum_ / count, 100 * roofline_error_sum_ / count,
        100 * close_count_ / count, 100 * in_range_count_ / count);
    for (const auto& [error, text] : errors_ | std::views::take(3))
      std::println("  {:.0f}% {}", 100 * error, text);
  }

  void expect_targets(const std::string& title) const {
    print_figures(title);
    const auto count = static_cast<double>(errors_.size());
    EXPECT_GE(count, 10);
    EXPECT_LE(error_sum_ / count, 0.10);
    EXPECT_GE(close_count_ / count, 0.9);
    EXPECT_GE(in_range_count_ / count, 0.85);
  }

 private:
  std::multimap<double, std::string, std::greater<>> errors_;
  double error_sum_ = 0;
  double roofline_error_sum_ = 0;
  double close_count_ = 0;
  double in_range_count_ = 0;
};

// The families of recorded kernels that the profiles' constants were not fitted to.
bool is_held_out(const Settings& selection) {
  if (selection.empty()) return true;
  if (selection.contains("classic"))
    return contains_any(selection.at("classic"), {"transpose", "reduce"});
  return is_one_of(selection.at("mapping"), {"strip-per-thread", "chunks-staged", "offset",
                                             "warp-per-row", "across-slices", "broadcast"});
}

nlohmann::json read_timed_cases(const std::string& directory) {
  return nlohmann::json::parse(
      read_text_file(get_data_path(directory) / "cases.json", limits::kMaxSourceBytes));
}

Prediction predict_timed_case(Predictor& predictor, const std::string& directory,
                              const nlohmann::json& entry) {
  const auto read_size = [&](const char* key) {
    return Dim3{entry[key][0], entry[key][1], entry[key][2]};
  };
  return predictor.predict_time(*prepare_launch(
      {.source = read_text_file(get_data_path(directory) / entry["file"].get<std::string>(),
                                limits::kMaxSourceBytes),
       .kernel = entry["kernel"],
       .grid = read_size("grid"),
       .block = read_size("block"),
       .shared_bytes = entry["shared_bytes"].get<i64>(),
       .arguments = entry["args"].get<Settings>()}));
}

class PredictionAccuracy : public testing::TestWithParam<std::string> {
 protected:
  Predictor predictor{load_gpu_profile(GetParam())};
};

TEST_P(PredictionAccuracy, OnLaunchesWithCounters) {
  const nlohmann::json cases = read_timed_cases("timings");
  ErrorSummary summary;
  double traffic_error = 0;
  for (const nlohmann::json& entry : cases) {
    const nlohmann::json& measured = entry["measured"][GetParam()];
    const Prediction prediction = predict_timed_case(predictor, "timings", entry);
    summary.add_time(entry["name"], prediction, L2State::clean,
                     measured.value("time_us", measured["ncu_ns"].get<double>() / 1000));
    EXPECT_EQ(prediction.occupancy.get_warps_per_sm(), measured["warps_per_sm"]) << entry["name"];
    // Errors below the floors are noise.
    for (const auto& [key, predicted, floor] :
         {std::tuple{"l2_read_sectors", prediction.workload.memory.l2_read_sectors, 25e4},
          std::tuple{"dram_read_bytes", prediction.cold.dram_read_bytes, 8e6}}) {
      const double counted = measured[key];
      traffic_error += std::abs(predicted - counted) / std::max(counted, floor) / 2 /
                       static_cast<double>(cases.size());
    }
  }
  summary.expect_targets(GetParam());
  std::println("traffic error {:.1f}%", 100 * traffic_error);
  EXPECT_LE(traffic_error, 0.10);
}

TEST_P(PredictionAccuracy, OnRecordedTimes) {
  const Recording recording = parse_recording(
      GetParam() == "h200" ? std::string(get_embedded_file("assets/recorded/nvidia-h200.json"))
                           : read_text_file(get_data_path("timings/h100.recording.json"),
                                            limits::kMaxSavedFileBytes),
      GetParam());
  const bool uses_all = !get_environment_variable("WARPGLASS_ALL_TIMES").empty();
  std::map<std::string, Experiment> lesson_kernels;  // by key
  for (const auto& setup : uses_all ? collect_lesson_setups() : std::vector<wg::Setup>()) {
    if (!setup.custom) continue;
    if (const auto prepared = try_invoke([&] { return prepare_launch(setup.make_experiment()); }))
      lesson_kernels[compute_recording_key((*prepared)->experiment)] = (*prepared)->experiment;
  }
  ErrorSummary all;
  ErrorSummary held_out;
  for (const auto& [key, timing] :
       recording.timings | std::views::stride(uses_all ? 1 : kRecordedSamplePeriod)) {
    if (timing.selection.empty() && !lesson_kernels.contains(key)) continue;
    const Prediction prediction = predictor.predict_time(
        *prepare_launch(timing.selection.empty() ? lesson_kernels[key]
                                                 : make_catalogue_experiment(timing.selection)));
    const std::string name = timing.title + " " + nlohmann::json(timing.selection).dump();
    for (ErrorSummary* summary : {&all, &held_out}) {
      if (summary == &held_out && !is_held_out(timing.selection)) continue;
      summary->add_time(name, prediction, timing.has_dirty_flush ? L2State::dirty : L2State::clean,
                        timing.cold.median_us);
      summary->add_time(name + " warm", prediction, L2State::warm, timing.warm.median_us);
    }
  }
  all.expect_targets(GetParam());
  if (uses_all) held_out.print_figures("held out");
}

INSTANTIATE_TEST_SUITE_P(Profiles, PredictionAccuracy, testing::Values("h100", "h200"),
                         [](const auto& profile) { return profile.param; });

}  // namespace
}  // namespace wg::test
