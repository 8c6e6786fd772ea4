// The result type that the views read.
#pragma once

#include "analysis/outputs.hpp"
#include "analysis/traffic/access_map.hpp"
#include "diagnostics/findings.hpp"

namespace wg {

struct HazardReport;
struct Prediction;

// The results for one experiment: the last that compiled, which may not be the latest requested.
struct AnalysisSnapshot {
  std::shared_ptr<const PreparedLaunch> prepared;
  std::shared_ptr<const Placement> placement;
  std::shared_ptr<const BlockTrace> trace;
  RequestId request_id;
  Finding headline;
  std::shared_ptr<const Totals> totals;  // null, then possibly an estimate, then exact
  std::vector<Finding> findings;
  std::map<int, AccessMap> access_maps;  // keyed by array index
  std::shared_ptr<const Outputs>
      values;  // memory contents after the launch; only for small launches
  std::shared_ptr<const HazardReport> hazards;  // null until the check has ended
  std::shared_ptr<const Prediction> prediction;

  [[nodiscard]] const Launch& get_launch() const { return prepared->launch; }
  [[nodiscard]] const WarpTrace& get_warp() const { return trace->warps[request_id.warp]; }
  [[nodiscard]] const Request* get_request() const {
    return get_warp().find_request(request_id.request);
  }
};

}  // namespace wg
