// Builds the ProgramRecord, within its limits, as calls arrive.
#pragma once

#include <set>

#include "runtime/protocol.hpp"
#include "runtime/server.hpp"

namespace wg {

class Recorder {
 public:
  ProgramRecord record;
  CallRecord call;  // the call in progress; handlers fill it in

  // Returns the index in ProgramRecord::locations.
  int intern_location(const protocol::Backtrace& backtrace);

  // The index that the call in progress will have; -1 beyond the limit.
  [[nodiscard]] int get_call_index() const;
  // Appends the call in progress, unless it is a query that succeeded, and clears it.
  void commit_call();

  // For the call in progress. Keeps the first of each type from each call stack; null for the rest.
  Incident* add_incident(decltype(Incident::evidence) evidence);
  Incident* add_incident(Incident incident);

  AllocationRecord& get_allocation(DeviceAllocationId id) {
    return record.allocations[std::to_underlying(id)];
  }
  void note_write(DeviceAllocationId id);

  // Resolves the locations, and names the allocations after their source text.
  ProgramRecord finish_record(const ServerOptions& options);

 private:
  std::map<std::vector<u64>, int> locations_by_stack_;
  std::set<std::pair<std::size_t, int>> incident_keys_;  // the type's index, and the location
  bool has_incident_ = false;
};

}  // namespace wg
