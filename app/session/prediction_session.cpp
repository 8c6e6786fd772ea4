#include "session/prediction_session.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "formats/gpu_profile_file.hpp"
#include "platform/process.hpp"
#include "worker/predictor.hpp"

namespace wg {

void PredictionSession::update_state(AnalysisSession& analysis, const CompileTarget& target,
                                     CacheMode cache) {
  if (std::exchange(target_, target) != target) setup_predictions_.clear();
  const AnalysisSnapshot* snapshot = analysis.get_current_snapshot();
  const auto prepared = snapshot != nullptr ? snapshot->prepared : nullptr;
  if (prepared != prepared_) set_launch(prepared);
  for (Job* job : {&launch_job_, &setup_job_, &sources_job_}) job->collect_results();
  start_pending_launch();
  start_next_subject();
  analysis.apply_prediction(prediction_, cache == CacheMode::warm);
}

bool PredictionSession::is_busy() const {
  return is_launch_pending_ || launch_job_.is_busy() || setup_job_.is_busy() ||
         sources_job_.is_busy();
}

void PredictionSession::set_launch(const std::shared_ptr<const PreparedLaunch>& prepared) {
  prepared_ = prepared;
  prediction_ = nullptr;
  error_message_.clear();
  sources_request_.reset();
  pending_subjects_.clear();
  is_launch_pending_ = prepared != nullptr;
  setup_job_.cancel_work();
  sources_job_.cancel_work();
}

// A recent prediction may finish first, so that the time keeps moving while a slider is dragged.
void PredictionSession::start_pending_launch() {
  constexpr std::chrono::milliseconds kCancellationDelay{100};
  const auto now = Deadline::Clock::now();
  if (!is_launch_pending_ || (launch_job_.is_busy() && now - launch_start_ < kCancellationDelay))
    return;
  is_launch_pending_ = false;
  launch_start_ = now;
  launch_job_.start_work(
      [this, prepared = prepared_](const Deadline& deadline, const Job::Deliver& deliver) {
        const auto prediction = try_invoke([&] {
          return std::make_shared<const Prediction>(
              pipeline_.get_predictor()->predict_time(*prepared, deadline));
        });
        deliver([this, prepared, prediction] {
          latest_ = prediction.value_or(nullptr);
          if (prepared != prepared_) return;
          prediction_ = latest_;
          if (!prediction) error_message_ = prediction.error().message;
        });
      });
}

std::shared_ptr<const Prediction> PredictionSession::request_prediction(const Subject& subject) {
  const auto cached = std::ranges::find(setup_predictions_, subject,
                                        &decltype(setup_predictions_)::value_type::first);
  if (cached != setup_predictions_.end()) return cached->second;
  if (!std::ranges::contains(pending_subjects_, subject)) pending_subjects_.push_back(subject);
  start_next_subject();
  return nullptr;
}

void PredictionSession::start_next_subject() {
  constexpr std::size_t kMaxCacheEntries = 64;
  if (!prediction_ || pending_subjects_.empty() || setup_job_.is_busy()) return;
  setup_job_.start_work([this, subject = pending_subjects_.front(), target = target_](
                            const Deadline& deadline, const Job::Deliver& deliver) {
    const auto prediction = try_invoke([&] {
      const auto* setup = std::get_if<Setup>(&subject);
      const auto prepared = setup != nullptr
                                ? pipeline_.prepare_launch(setup->make_experiment(), target)
                                : std::get<1>(subject);
      return std::make_shared<const Prediction>(
          pipeline_.get_predictor()->predict_time(*prepared, deadline));
    });
    deliver([this, subject, prediction] {
      if (setup_predictions_.size() == kMaxCacheEntries) setup_predictions_.pop_front();
      setup_predictions_.emplace_back(subject, prediction.value_or(nullptr));
      pending_subjects_.pop_front();
    });
  });
}

std::span<const SectorSource> PredictionSession::request_sector_sources(
    const AnalysisSnapshot& snapshot) {
  if (!prediction_ || snapshot.prepared != prepared_) return {};
  if (std::exchange(sources_request_, snapshot.request_id) == snapshot.request_id) return sources_;
  sources_.clear();
  sources_job_.start_work(
      [this, prepared = prepared_, prediction = prediction_, request_id = snapshot.request_id](
          const Deadline& deadline, const Job::Deliver& deliver) {
        deliver([this, sources = try_invoke([&] {
                         return find_sector_sources(*prepared, *prediction, request_id, deadline);
                       })] { sources_ = sources.value_or(std::vector<SectorSource>()); });
      });
  return {};
}

void PredictionSession::reset_predictions() {
  setup_predictions_.clear();
  launch_job_.cancel_work();
  set_launch(prepared_);
}

void PredictionSession::select_profile(const GpuProfile& profile) {
  is_profile_chosen_ = true;
  pipeline_.set_gpu_profile(profile);
  reset_predictions();
}

void PredictionSession::match_gpu(const std::string& gpu_name) {
  if (std::exchange(matched_gpu_name_, gpu_name) == gpu_name || is_profile_chosen_ ||
      !get_environment_variable("WARPGLASS_GPU_PROFILE").empty())
    return;
  for (const std::string& name : list_builtin_gpu_profiles()) {
    if (!to_lower(gpu_name).contains(name)) continue;
    pipeline_.set_gpu_profile(load_gpu_profile(name));
    reset_predictions();
  }
}

}  // namespace wg
