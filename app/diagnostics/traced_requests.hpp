// Iterates over the requests of a trace that diagnostics examine.
#pragma once

#include <algorithm>

#include "analysis/trace.hpp"

namespace wg {

constexpr int kMaxAnalyzedRequests = 48;  // of each instruction in each warp

template <class Visit>
void for_each_request(const BlockTrace& trace, const Visit& visit) {
  for (int warp = 0; warp < std::ssize(trace.warps); ++warp) {
    const WarpTrace& warp_trace = trace.warps[warp];
    std::vector<int> site_counts;
    for (i64 index = 0; index < std::ssize(warp_trace.requests); ++index) {
      const Request& request = warp_trace.requests[index];
      site_counts.resize(std::max<std::size_t>(site_counts.size(), request.site + 1));
      if (++site_counts[request.site] <= kMaxAnalyzedRequests)
        visit(RequestId{trace.block, warp, warp_trace.first + index}, request);
    }
  }
}

}  // namespace wg
