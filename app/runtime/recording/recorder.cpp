#include "runtime/recording/recorder.hpp"

#include "runtime/limits.hpp"
#include "runtime/recording/call_text.hpp"

namespace wg {
namespace {

bool can_fold(const CallRecord& first, const CallRecord& second) {
  const auto get_key = [](const CallRecord& call) {
    return std::tie(call.location, call.name, call.thread, call.stream, call.error, call.allocation,
                    call.launch, call.destination, call.source, call.bytes, call.pointers);
  };
  return get_key(first) == get_key(second);
}

}  // namespace

int Recorder::intern_location(const protocol::Backtrace& backtrace) {
  std::vector stack(std::from_range, std::span(backtrace.addresses, backtrace.frame_count));
  if (const auto found = locations_by_stack_.find(stack); found != locations_by_stack_.end())
    return found->second;
  const int index = static_cast<int>(record.locations.size());
  if (index > limits::kMaxCallStacks) return 0;
  record.locations.emplace_back();
  locations_by_stack_.emplace(std::move(stack), index);
  return index;
}

int Recorder::get_call_index() const {
  return std::ssize(record.calls) < limits::kMaxRecordedCalls
             ? static_cast<int>(record.calls.size())
             : -1;
}

void Recorder::commit_call() {
  CallRecord finished = std::exchange(call, {});
  const bool has_incident = std::exchange(has_incident_, false);
  if (!has_incident && finished.kind == CallKind::other && finished.error == 0) return;
  if (!has_incident && record.omitted_call_count == 0 && !record.calls.empty() &&
      can_fold(record.calls.back(), finished)) {
    ++record.calls.back().count;
    record.calls.back().end_us = finished.end_us;
  } else if (has_incident || get_call_index() >= 0) {
    record.calls.push_back(std::move(finished));
  } else {
    ++record.omitted_call_count;
  }
}

Incident* Recorder::add_incident(decltype(Incident::evidence) evidence) {
  Incident* added = add_incident(Incident{.evidence = std::move(evidence),
                                          .location = call.location,
                                          .call = static_cast<int>(record.calls.size()),
                                          .call_name = call.name});
  has_incident_ = has_incident_ || added != nullptr;
  return added;
}

Incident* Recorder::add_incident(Incident incident) {
  const bool ends_program = std::holds_alternative<HostCrash>(incident.evidence) ||
                            std::holds_alternative<UnsupportedCall>(incident.evidence);
  if (!ends_program &&
      (std::ssize(record.incidents) >= limits::kMaxIncidents ||
       !incident_keys_.emplace(incident.evidence.index(), incident.location).second))
    return nullptr;
  return &record.incidents.emplace_back(std::move(incident));
}

void Recorder::note_write(DeviceAllocationId id) {
  int& first_write_call = get_allocation(id).first_write_call;
  if (first_write_call < 0) first_write_call = get_call_index();
}

ProgramRecord Recorder::finish_record(const ServerOptions& options) {
  if (options.locate_call) {
    for (const auto& [stack, index] : locations_by_stack_)
      record.locations[index] = options.locate_call(stack);
  }
  std::map<int, std::string> names_by_location;
  for (AllocationRecord& allocation : record.allocations) {
    if (allocation.is_symbol) continue;
    const auto [entry, is_new] = names_by_location.try_emplace(allocation.location);
    if (is_new) entry->second = find_allocated_name(record.locations[allocation.location].text);
    allocation.name = entry->second;
  }
  return std::move(record);
}

}  // namespace wg
