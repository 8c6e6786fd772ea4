#include "program/view/timeline_builder.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "runtime/record.hpp"

namespace wg {
namespace {

constexpr i64 kMaxPeriod = 64;  // calls in one iteration of a folded loop
constexpr int kMaxStreamRows = 8;

struct Repetition {
  i64 period = 1;
  i64 iteration_count = 1;
};

// The repetition that covers the most of `keys` from their start; the shortest period on a tie.
Repetition find_longest_repetition(std::span<const int> keys) {
  Repetition best;
  for (i64 period = 1; period <= std::min(kMaxPeriod, std::ssize(keys) / 2); ++period) {
    if (best.iteration_count > 1 && period % best.period == 0 &&
        2 * period <= best.period * best.iteration_count)
      continue;  // it would only cover the same calls again
    const i64 matching_count = std::ranges::mismatch(keys, keys.subspan(period)).in1 - keys.begin();
    const i64 iteration_count = 1 + matching_count / period;
    if (iteration_count > 1 && period * iteration_count > best.period * best.iteration_count)
      best = {period, iteration_count};
  }
  return best;
}

std::string format_kind(FindingKind kind) {
  return replace_all(std::string(to_string(kind)), "_", " ");
}

std::string describe_call(const ProgramRecord& record, const CallRecord& call) {
  if (call.launch >= 0) {
    const KernelCall& configuration = record.launches[call.launch].configuration;
    return std::format("A grid of {} and blocks of {}.", format_dim3(configuration.grid, " × "),
                       format_dim3(configuration.block, " × "));
  }
  if (call.allocation >= 0) return format_bytes(record.allocations[call.allocation].bytes) + ".";
  return call.bytes > 0 ? format_bytes(call.bytes) + "." : "";
}

class TimelineBuilder {
 public:
  TimelineBuilder(const ProgramResult& result, const std::string& file)
      : result_(result), record_(*result.record), file_(file) {
    timeline_.omitted_call_count = record_.omitted_call_count;
    for (const ProgramFinding& finding : result.findings) {
      if (finding.call >= 0 && finding.severity == Severity::fault)
        fault_by_call_.try_emplace(std::min(finding.call, std::ssize(record_.calls)), &finding);
    }
  }

  CallTimeline build_timeline() && {
    assign_rows();
    assign_launches();
    const std::vector<int> keys = compute_fold_keys();
    timeline_.entry_by_call.resize(keys.size());
    for (i64 call = 0; call < std::ssize(keys);) {
      const Repetition repetition = find_longest_repetition(std::span(keys).subspan(call));
      if (repetition.period > 1)
        timeline_.loops.push_back({std::ssize(timeline_.entries), repetition.period});
      for (i64 offset = 0; offset < repetition.period; ++offset)
        add_entry(call + offset, repetition);
      call += repetition.period * repetition.iteration_count;
    }
    add_crash_entry();
    for (const auto [index, entry] : timeline_.entries | std::views::enumerate) {
      if (entry.severity == Severity::fault) timeline_.fault_entries.push_back(index);
    }
    return std::move(timeline_);
  }

 private:
  void assign_rows() {
    for (const CallRecord& call : record_.calls) {
      if (call.stream >= 0) row_by_stream_[call.stream] = 0;
    }
    timeline_.row_names = {"host"};
    for (auto& [stream, row] : row_by_stream_) {
      if (std::ssize(timeline_.row_names) > kMaxStreamRows) {
        timeline_.row_names.back() = "others";
      } else {
        timeline_.row_names.push_back(std::format("stream {}", stream));
      }
      row = static_cast<int>(timeline_.row_names.size()) - 1;
    }
  }

  void assign_launches() {
    std::vector<int> by_record_launch(record_.launches.size(), -1);
    for (int launch = 0; launch < std::ssize(result_.launches); ++launch) {
      for (const int record_launch : result_.launches[launch].record_launches)
        by_record_launch[record_launch] = launch;
    }
    for (const CallRecord& call : record_.calls)
      timeline_.launch_by_call.push_back(call.launch >= 0 ? by_record_launch[call.launch] : -1);
  }

  [[nodiscard]] int get_row(const CallRecord& call) const {
    return call.stream >= 0 ? row_by_stream_.at(call.stream) : 0;
  }

  [[nodiscard]] std::string_view get_label(const CallRecord& call) const {
    return call.launch >= 0 ? record_.launches[call.launch].kernel : call.name;
  }

  // Calls with equal keys may be folded. A call that has a fault is never folded.
  [[nodiscard]] std::vector<int> compute_fold_keys() const {
    std::map<std::tuple<std::string_view, int, int, int, i64>, int> known_keys;
    std::vector<int> keys;
    keys.reserve(record_.calls.size());
    for (const CallRecord& call : record_.calls) {
      const i64 index = std::ssize(keys);
      const std::tuple key{get_label(call), record_.locations[call.location].line, get_row(call),
                           call.error, fault_by_call_.contains(index) ? index : -1};
      keys.push_back(known_keys.try_emplace(key, known_keys.size()).first->second);
    }
    return keys;
  }

  // Keeps the more severe of the entry's status and that of `launch`.
  static void merge_launch_status(TimelineEntry& entry, const ProgramLaunch& launch) {
    if (launch.findings.empty()) return;
    const Finding& finding = *std::ranges::min_element(launch.findings, {}, &Finding::severity);
    const bool is_fine = std::ranges::contains(launch.findings, FindingKind::fine, &Finding::kind);
    const Severity severity =
        is_fine && finding.severity == Severity::note ? Severity::fine : finding.severity;
    if (entry.severity && *entry.severity <= severity) return;
    entry.severity = severity;
    entry.status = severity == Severity::fine ? "fine" : format_kind(finding.kind);
  }

  void add_entry(i64 first_call, Repetition repetition) {
    const CallRecord& call = record_.calls[first_call];
    const HostLocation& location = record_.locations[call.location];
    TimelineEntry entry{.first_call = first_call,
                        .period = repetition.period,
                        .iteration_count = repetition.iteration_count,
                        .call_count = 0,
                        .row = get_row(call),
                        .line = location.file == file_ ? location.line : 0,
                        .is_launch = call.launch >= 0,
                        .label = std::string(get_label(call)),
                        .detail = describe_call(record_, call)};
    for (i64 iteration = 0; iteration < entry.iteration_count; ++iteration) {
      const i64 index = entry.get_call(iteration);
      entry.call_count += record_.calls[index].count;
      timeline_.entry_by_call[index] = std::ssize(timeline_.entries);
      if (const int launch = timeline_.launch_by_call[index]; launch >= 0 && call.error == 0)
        merge_launch_status(entry, result_.launches[launch]);
    }
    if (const auto fault = fault_by_call_.find(first_call); fault != fault_by_call_.end()) {
      entry.severity = Severity::fault;
      entry.status = format_kind(fault->second->kind);
    } else if (call.error != 0) {
      entry.severity = Severity::advice;
      entry.status = get_error_name(call.error);
    }
    timeline_.entries.push_back(std::move(entry));
  }

  void add_crash_entry() {
    const i64 call = std::ssize(record_.calls);
    const auto fault = fault_by_call_.find(call);
    if (fault == fault_by_call_.end()) return;
    const auto incident = std::ranges::find(record_.incidents, call, &Incident::call);
    const bool is_in_call = incident != record_.incidents.end() && !incident->call_name.empty();
    timeline_.entry_by_call.push_back(std::ssize(timeline_.entries));
    timeline_.launch_by_call.push_back(-1);
    timeline_.entries.push_back({.first_call = call,
                                 .line = fault->second->line,
                                 .label = is_in_call ? incident->call_name : "host code",
                                 .status = format_kind(fault->second->kind),
                                 .detail = "The program ends here.",
                                 .severity = Severity::fault});
  }

  const ProgramResult& result_;
  const ProgramRecord& record_;
  const std::string& file_;
  std::map<i64, const ProgramFinding*> fault_by_call_;
  std::map<int, int> row_by_stream_;
  CallTimeline timeline_;
};

}  // namespace

CallTimeline make_call_timeline(const ProgramResult& result, const std::string& file) {
  return TimelineBuilder(result, file).build_timeline();
}

}  // namespace wg
