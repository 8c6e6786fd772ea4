#include "session/analysis_session.hpp"

#include <algorithm>

#include "analysis/hazards/check_hazards.hpp"
#include "analysis/hazards/race_replay.hpp"
#include "base/limits.hpp"
#include "diagnostics/advice_gain.hpp"
#include "diagnostics/hazard_findings.hpp"
#include "diagnostics/verdict.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

constexpr auto kHazardCheckTimeout = 60s;

bool is_small_launch(const Launch& launch) {
  return launch.grid.get_count() * launch.block.get_count() <= 16384 &&
         std::ranges::any_of(launch.arrays, [](const Array& array) {
           return !array.internal && array.shape.get_count() <= 1024;
         });
}

}  // namespace

// Computes the trace, the selected request and the headline. If `deadline` expires, the trace is
// partial.
AnalysisSnapshot AnalysisSession::compute_snapshot(
    const std::shared_ptr<const PreparedLaunch>& prepared, Selection selection,
    const Deadline& deadline) {
  const Launch& launch = prepared->launch;
  if (selection.warp)
    selection.warp = std::clamp(*selection.warp, 0, launch.get_warps_per_block() - 1);
  constexpr i64 kHalfPage = limits::kMaxTraceRequestsPerWarp / 2;
  const i64 first_request =
      std::max<i64>((selection.request.value_or(0) - kHalfPage / 2) / kHalfPage * kHalfPage, 0);
  const i64 block = std::clamp<i64>(selection.block, 0, launch.grid.get_count() - 1);
  AnalysisSnapshot snapshot{
      .prepared = prepared,
      .trace = std::make_shared<BlockTrace>(trace_block(
          prepared->plan, block, {first_request, selection.warp.value_or(0), deadline}))};
  snapshot.request_id = select_representative_request(*prepared, *snapshot.trace, selection.warp);
  if (selection.request)
    snapshot.request_id.request =
        snapshot.trace->finished ? std::clamp<i64>(*selection.request, 0,
                                                   std::max<i64>(snapshot.get_warp().count - 1, 0))
                                 : *selection.request;
  snapshot.headline = qualify_verdict(
      explain_request(*prepared, *snapshot.trace, snapshot.request_id, {}), launch, nullptr);
  return snapshot;
}

void AnalysisSession::invalidate_snapshot() {
  if (!std::exchange(requested_, std::nullopt)) return;
  is_current_ = false;
  for (Job* job :
       {&prepare_job_, &trace_job_, &count_job_, &hazard_job_, &access_map_job_, &cell_job_})
    job->cancel_work();
}

void AnalysisSession::set_experiment(const Experiment& experiment, const CompileTarget& target,
                                     const std::shared_ptr<const LaunchSource>& source) {
  if (requested_ == std::pair{experiment, target} && requested_source_ == source) return;
  if (requested_ && requested_->first.source != experiment.source) selection_ = {};
  invalidate_snapshot();
  requested_ = {experiment, target};
  requested_source_ = source;
  has_new_request_ = true;
  prepare_job_.start_work([this, experiment, target, source, requested = selection_](
                              const Deadline& deadline, const Job::Deliver& deliver) {
    const auto snapshot = try_invoke_with_diagnostics([&] {
      const auto prepared = source ? (*source)() : pipeline_.prepare_launch(experiment, target);
      AnalysisSnapshot initial =
          compute_snapshot(prepared, requested, deadline.limit_duration(6ms));
      initial.placement = std::make_shared<Placement>(generate_placement(initial.get_launch()));
      return initial;
    });
    deliver([this, snapshot, requested] {
      diagnostics_ = snapshot.error_or({});
      if (!snapshot) return;
      snapshot_ = *snapshot;
      is_current_ = true;
      areas_.clear();
      count_findings_.clear();
      hazard_findings_.clear();
      selected_hazard_ = 0;
      if (!snapshot->trace->finished || requested != selection_)
        start_trace(requested != selection_);
      start_count();
    });
  });
}

void AnalysisSession::publish_trace(AnalysisSnapshot snapshot) {
  if (snapshot.trace->block != snapshot_.trace->block) {
    std::erase_if(snapshot_.access_maps, [&](const auto& entry) {
      return snapshot_.get_launch().arrays[entry.first].space == Space::shared;
    });
    areas_.clear();
  }
  snapshot_.trace = std::move(snapshot.trace);
  snapshot_.request_id = snapshot.request_id;
  update_headline();
}

void AnalysisSession::update_findings() {
  snapshot_.findings = merge_hazard_findings(count_findings_, hazard_findings_);
  for (Finding& finding : snapshot_.findings)
    finding = qualify_verdict(std::move(finding), snapshot_.get_launch(), snapshot_.hazards.get());
  if (snapshot_.prediction) {
    rank_advice(snapshot_.findings, snapshot_.prepared->get_program(), *snapshot_.prediction,
                is_warm_ ? L2State::warm : L2State::clean);
  }
  update_headline();
}

// Unless the user has selected a warp, selects the request of the most severe finding.
void AnalysisSession::select_first_finding() {
  if (snapshot_.findings.empty()) return;
  const Finding first = *std::ranges::min_element(snapshot_.findings, {}, is_hazard);
  const Finding& headline = snapshot_.headline;
  const bool is_outranked = snapshot_.prediction && headline.severity == Severity::advice &&
                            first.severity == Severity::advice && headline.kind != first.kind;
  const bool can_replace_headline =
      headline.severity >= Severity::note || is_outranked ||
      (is_fault_report(first) && first.request_id != snapshot_.request_id);
  if (first.request_id && !selection_.warp && can_replace_headline &&
      (first.severity <= Severity::advice || is_fault_report(first))) {
    select_request(first.request_id->block, first.request_id->warp, first.request_id->request);
    selection_ = {};
    update_headline();
  }
}

void AnalysisSession::apply_prediction(const std::shared_ptr<const Prediction>& prediction,
                                       bool is_warm) {
  if (!is_current_ || (prediction == snapshot_.prediction && is_warm == is_warm_)) return;
  snapshot_.prediction = prediction;
  is_warm_ = is_warm;
  update_findings();
  select_first_finding();
}

// A hazard belongs to no request. It yields only to the explanation of one that the user selected.
void AnalysisSession::update_headline() {
  const std::vector<Finding>& findings = snapshot_.findings;
  Finding& headline = snapshot_.headline;
  headline = explain_request(*snapshot_.prepared, *snapshot_.trace, snapshot_.request_id, findings);
  const bool is_replaceable = !has_selection() || is_verdict(headline);
  if (is_replaceable && selected_hazard_ < std::ssize(findings) &&
      is_hazard(findings[selected_hazard_]))
    headline = findings[selected_hazard_];
  headline = qualify_verdict(std::move(headline), snapshot_.get_launch(), snapshot_.hazards.get());
  if (snapshot_.prediction) {
    headline = add_predicted_gain(std::move(headline), snapshot_.prepared->get_program(),
                                  *snapshot_.prediction, is_warm_ ? L2State::warm : L2State::clean);
  }
}

void AnalysisSession::select_hazard(int index) {
  selection_ = {};
  selected_hazard_ = index;
  if (is_current_) update_headline();
}

// It starts after the first findings, so that it delays neither them nor the picture.
void AnalysisSession::start_hazard_check() {
  hazard_job_.start_work(
      [this, prepared = snapshot_.prepared](const Deadline& deadline, const Job::Deliver& deliver) {
        const auto report = std::make_shared<HazardReport>();
        const auto findings = try_invoke([&] {
          *report = check_hazards(*prepared, deadline.limit_duration(kHazardCheckTimeout));
          replay_races(*report, prepared->launch, deadline.limit_duration(2s));
          return diagnose_hazards(*prepared, *report, deadline);
        });
        if (!findings) *report = {.coverage = HazardReport::Coverage::memory_limit};
        if (findings && !prepared->launch.captured &&
            !std::ranges::contains(*findings, FindingKind::unwritten_output, &Finding::kind))
          report->unwritten_outputs.clear();  // it depends on guessed sizes
        deliver([this, report, findings] {
          snapshot_.hazards = report;
          hazard_findings_ = findings.value_or(std::vector<Finding>());
          update_findings();
        });
      });
}

void AnalysisSession::stop_counting() {
  count_job_.cancel_work();
  hazard_job_.cancel_work();
  if (!is_current_ || snapshot_.hazards) return;
  snapshot_.hazards =
      std::make_shared<HazardReport>(HazardReport{.coverage = HazardReport::Coverage::timeout});
  update_findings();
}

// With `preview_first`, a long-running block is published twice: a partial trace at once, then the
// complete one.
void AnalysisSession::start_trace(bool preview_first) {
  has_new_request_ = preview_first;
  trace_job_.start_work([this, prepared = snapshot_.prepared, requested = selection_,
                         preview_first](const Deadline& deadline, const Job::Deliver& deliver) {
    for (bool is_preview = preview_first;; is_preview = false) {
      const auto snapshot = try_invoke([&] {
        return compute_snapshot(prepared, requested,
                                is_preview ? deadline.limit_duration(6ms) : deadline);
      });
      if (snapshot) deliver([this, snapshot] { publish_trace(*snapshot); });
      if (!snapshot || !is_preview || snapshot->trace->finished) return;
    }
  });
}

void AnalysisSession::start_count() {
  progress_.reset();
  count_job_.start_work([this, prepared = snapshot_.prepared, is_brief = snapshot_.trace->finished](
                            const Deadline& deadline, const Job::Deliver& deliver) {
    const auto publish_totals = [&](std::optional<Totals> new_totals) {
      if (!new_totals) return false;
      const auto totals = std::make_shared<const Totals>(std::move(*new_totals));
      // Publish the first totals before the findings, which replay several blocks.
      deliver([this, totals] {
        if (!snapshot_.totals) snapshot_.totals = totals;
      });
      deliver([this, totals, findings = collect_findings(*prepared, *totals, deadline)] {
        snapshot_.totals = totals;
        if (std::exchange(count_findings_, findings).empty()) start_hazard_check();
        update_findings();
        select_first_finding();
      });
      return totals->exact || !totals->complete;
    };
    const auto result = try_invoke([&] {
      const Plan& plan = prepared->plan;
      const bool is_small =
          is_brief &&
          prepared->launch.grid.get_count() * prepared->launch.get_warps_per_block() <= 32768;
      const std::optional<Totals> first_totals = count_or_estimate(
          plan, {.count_timeout = is_small ? 30ms : 0ms, .sample_duration = 10ms}, deadline);
      if (!publish_totals(first_totals)) {
        std::atomic<int> percent = 0;
        const auto report_progress = [&](double fraction) {
          if (const int new_percent = static_cast<int>(100 * fraction);
              new_percent > percent.exchange(new_percent))
            deliver([this, fraction] { progress_ = fraction; });
        };
        publish_totals(count_launch(
            plan, {.deadline = deadline,
                   .progress = report_progress,
                   .expected_requests = first_totals ? first_totals->count_requests() : 0}));
      }
      if (!is_small_launch(prepared->launch) || deadline.is_expired()) return;
      deliver([this, values = std::make_shared<Outputs>(prepared->get_program(), prepared->launch,
                                                        deadline.limit_duration(200ms))] {
        if (values->is_complete()) snapshot_.values = values;
      });
    });
    if (!result) deliver([this, result] { diagnostics_ = {result.error()}; });
  });
}

void AnalysisSession::collect_results() {
  // Most snapshots take less than this, so the frame that requested one can show it.
  const auto timeout = std::exchange(has_new_request_, false) ? 8ms : 0ms;
  const bool awaits_trace = is_current_;
  prepare_job_.collect_results(timeout);
  trace_job_.collect_results(awaits_trace ? timeout : 0ms);
  for (Job* job : {&count_job_, &hazard_job_, &access_map_job_, &cell_job_}) job->collect_results();
}

bool AnalysisSession::is_busy() const {
  return prepare_job_.is_busy() || trace_job_.is_busy() || count_job_.is_busy() ||
         hazard_job_.is_busy() || access_map_job_.is_busy() || cell_job_.is_busy();
}

void AnalysisSession::select_request(i64 block, int warp, std::optional<i64> request) {
  selection_ = {block, warp, request};
  if (!is_current_) return;
  const BlockTrace& trace = *snapshot_.trace;
  const bool is_in_trace = block == trace.block && trace.finished && warp >= 0 &&
                           warp < std::ssize(trace.warps) &&
                           (request ? trace.warps[warp].find_request(*request) != nullptr
                                    : trace.warps[warp].first == 0);
  if (!is_in_trace) {
    start_trace(true);
    return;
  }
  trace_job_.cancel_work();
  snapshot_.request_id = request ? RequestId{block, warp, *request}
                                 : select_representative_request(*snapshot_.prepared, trace, warp);
  update_headline();
}

void AnalysisSession::clear_selection() {
  if (std::exchange(selection_, {}) != selection_ && is_current_) start_trace(true);
}

void AnalysisSession::step_request(i64 delta) {
  if (!is_current_) return;
  const RequestId request_id = snapshot_.request_id;
  const auto& warps = snapshot_.trace->warps;
  if (request_id.request + delta >= 0 && request_id.request + delta < snapshot_.get_warp().count) {
    select_request(request_id.block, request_id.warp, request_id.request + delta);
    return;
  }
  const auto next_warp =
      static_cast<int>((request_id.warp + (delta > 0 ? 1 : warps.size() - 1)) % warps.size());
  select_request(request_id.block, next_warp,
                 delta > 0 ? 0 : std::max<i64>(warps[next_warp].count - 1, 0));
}

void AnalysisSession::step_warp(i64 delta) {
  if (!is_current_) return;
  const i64 warps_per_block = snapshot_.get_launch().get_warps_per_block();
  const i64 warp = std::clamp<i64>(
      snapshot_.request_id.block * warps_per_block + snapshot_.request_id.warp + delta, 0,
      snapshot_.get_launch().grid.get_count() * warps_per_block - 1);
  select_request(warp / warps_per_block, static_cast<int>(warp % warps_per_block),
                 snapshot_.request_id.request);
}

void AnalysisSession::select_cell(const ArrayGrid& grid, CellIndex cell) {
  if (!is_current_) return;
  cell_job_.start_work([this, prepared = snapshot_.prepared, totals = snapshot_.totals,
                        block = snapshot_.request_id.block, grid,
                        cell](const Deadline& deadline, const Job::Deliver& deliver) {
    const auto access_map =
        try_invoke([&] {
          return compute_access_map(prepared->plan, totals.get(), {grid, cell}, block, deadline);
        }).value_or(std::nullopt);
    if (const FirstAccess* first_access =
            access_map ? access_map->find_first_access(cell) : nullptr) {
      deliver([this, request_id = first_access->request_id] {
        select_request(request_id.block, request_id.warp, request_id.request);
      });
    }
  });
}

void AnalysisSession::request_access_maps(const std::vector<AccessMapRegion>& areas) {
  if (!is_current_ || areas == areas_) return;
  areas_ = areas;
  access_map_job_.start_work([this, prepared = snapshot_.prepared, totals = snapshot_.totals,
                              block = snapshot_.request_id.block,
                              areas](const Deadline& deadline, const Job::Deliver& deliver) {
    for (const AccessMapRegion& area : areas) {
      auto access_map =
          try_invoke([&] {
            return compute_access_map(prepared->plan, totals.get(), area, block, deadline);
          }).value_or(std::nullopt);
      if (access_map)
        deliver([this, made = std::move(*access_map)] {
          snapshot_.access_maps[made.region.grid.array] = made;
        });
    }
  });
}

void AnalysisSession::apply_gpu_results(const std::shared_ptr<const Placement>& placement,
                                        const std::shared_ptr<const BlockTrace>& trace) {
  if (!is_current_) return;
  if (placement) snapshot_.placement = placement;
  if (!trace || trace == snapshot_.trace || trace->block != snapshot_.request_id.block ||
      trace_job_.is_busy() || trace->warps.size() != snapshot_.trace->warps.size() ||
      trace->warps[snapshot_.request_id.warp].find_request(snapshot_.request_id.request) ==
          nullptr) {
    return;
  }
  snapshot_.trace = trace;
  update_headline();
}

}  // namespace wg
