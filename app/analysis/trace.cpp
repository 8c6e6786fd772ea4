#include "analysis/trace.hpp"

#include "base/limits.hpp"
#include "emulator/executor.hpp"

namespace wg {
namespace {

class TraceRecorder : public Observer {
 public:
  explicit TraceRecorder(BlockTrace& trace) : trace_(trace) {}

  [[nodiscard]] bool should_track_dependencies() const override { return true; }

  i64 handle_request(const RequestEvent& event) override {
    if (event.space == Space::local || event.block != trace_.block) return -1;
    WarpTrace& warp = trace_.warps[event.warp];
    if (warp.count >= warp.first && std::ssize(warp.requests) < limits::kMaxTraceRequestsPerWarp) {
      Request& request = warp.requests.emplace_back(
          event.site, event.space, event.pattern.mask, event.faulted,
          get_dependency_request(event.dependency), get_dependency_depth(event.dependency));
      for (int lane = 0; lane < kWarpSize; ++lane)
        request.addresses[lane] = request.is_active(lane) ? event.addresses[lane] : 0;
    }
    warp.max_hops = std::max(warp.max_hops, get_dependency_depth(event.dependency));
    return warp.count++;
  }

 private:
  BlockTrace& trace_;
};

}  // namespace

BlockTrace trace_block(const Plan& plan, i64 block, const TraceOptions& options) {
  BlockTrace trace{.block = block};
  trace.warps.assign(plan.launch->get_warps_per_block(), {.first = options.first_request});
  MemoryImage memory = plan.fork_memory();
  TraceRecorder recorder(trace);
  Executor executor(plan, memory, recorder, options.deadline);
  trace.finished = executor.run_block(block, options.first_warp) != Executor::Status::cancelled;
  trace.faults = executor.get_faults();
  return trace;
}

Cost compute_traced_cost(const Program& program, const Request& request) {
  return compute_request_cost(program.sites[request.site], request.space, request.addresses,
                              request.mask);
}

}  // namespace wg
