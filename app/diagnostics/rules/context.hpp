// What a rule examines: a fault, one request or a whole launch.
#pragma once

#include <set>

#include "analysis/traffic/stride_analyzer.hpp"
#include "diagnostics/findings.hpp"

namespace wg {

struct FaultContext {
  const PreparedLaunch& prepared;
  const Fault& fault;
  std::string thread_name;  // "Thread 3 of block 0"
  // Set only for an access fault.
  BlockTrace trace;
  std::optional<RequestId> request_id;
  std::optional<ArrayLocation> location;  // nullopt if the address is in no allocation of an array

  [[nodiscard]] const Site& get_site() const { return prepared.get_program().sites[fault.site]; }
  // "Thread 3 of block 0 reads " followed by `target`.
  [[nodiscard]] std::string describe_access(std::string_view target) const;
  // Whether the faulting request's stride along x or y is `stride_bytes`.
  [[nodiscard]] bool has_stride(i64 stride_bytes) const;
  [[nodiscard]] Finding make_finding(std::string headline = "", std::string cause = "") const;
};

// A request that has excess and no faulting lane.
struct RequestContext {
  const PreparedLaunch& prepared;
  const BlockTrace& trace;
  const RequestId& request_id;
  StrideAnalyzer& strides;
  const WarpTrace& warp = trace.warps[request_id.warp];
  const Request& request = *warp.find_request(request_id.request);
  const Site& site = prepared.get_program().sites[request.site];
  ArrayLocation location =
      locate_address(prepared.launch, request.addresses[request.get_first_lane()]);
  const Array& array = prepared.launch.arrays[location.array];
  Cost cost = compute_traced_cost(prepared.get_program(), request);
  mutable std::optional<std::optional<i64>> cached_stride;  // computing it may trace another block

  // The stride between neighbouring lanes; nullopt if it is irregular.
  [[nodiscard]] std::optional<i64> get_lane_stride() const {
    if (!cached_stride)
      cached_stride.emplace(strides.get_stride(request_id, strides.get_lane_axis()));
    return *cached_stride;
  }
  // A finding whose headline compares the bytes transferred with the bytes used.
  [[nodiscard]] Finding make_finding(FindingKind kind, std::string cause,
                                     Severity severity = Severity::advice) const;
};

struct LaunchContext {
  const PreparedLaunch& prepared;
  const Totals& totals;
  Cost total_cost;                // of global and shared requests
  std::set<int> wasteful_sites;   // those for which a traced request has excess
  std::set<int> dependent_sites;  // those whose address was loaded
  std::vector<Finding> findings;

  [[nodiscard]] Cost get_site_cost(int site) const;  // of its global and shared requests
  // Merges `finding` with an equal one: an unrolled loop has many sites for one access in the
  // source.
  void add_finding(Finding finding, double waste = 0);
};

// Sectors or wavefronts beyond what the same number of contiguous lanes would need. It is 0 for a
// broadcast, but not for a serialised atomic.
i64 compute_excess(const Cost& cost);

// A few partial warps at an edge are not significant.
bool has_significant_excess(const Cost& cost);

// The absolute value of `stride`; 0 for nullopt.
i64 get_stride_magnitude(std::optional<i64> stride);

// A finding for `request_id`, with an empty headline and cause.
Finding make_request_finding(const PreparedLaunch& prepared, const BlockTrace& trace,
                             const RequestId& request_id, FindingKind kind, Severity severity);

}  // namespace wg
