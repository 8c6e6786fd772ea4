#include "analysis/inference/probe.hpp"

#include <algorithm>
#include <set>

#include "emulator/executor.hpp"
#include "launch/lanes.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

class ExtentObserver : public Observer {
 public:
  explicit ExtentObserver(const Plan& plan) : ends(plan.launch->arrays.size()), plan_(plan) {}

  i64 handle_request(const RequestEvent& event) override {
    ++request_count;
    const auto record_access = [&](u64 last_byte) {
      const ArrayLocation location = locate_address(*plan_.launch, last_byte);
      if (location.array < 0) return;
      const Array& array = plan_.launch->arrays[location.array];
      Dim3& end = ends[location.array];
      const i64 plane = array.rank == 3 ? location.row / array.shape.y : 0;
      end = {std::max(end.x, location.byte / array.element.bytes + 1),
             std::max(end.y, location.row - plane * array.shape.y + 1), std::max(end.z, plane + 1)};
    };
    if (event.faulted != 0) {
      const i64 bytes = plan_.program->sites[event.site].bytes;
      for_each_lane(event.pattern.mask & ~event.faulted,
                    [&](int lane) { record_access(event.addresses[lane] + bytes - 1); });
    } else {
      for (const AccessPattern::Run& run :
           std::span(event.pattern.runs.data(), event.pattern.run_count))
        record_access(event.first + run.end - 1);
    }
    return 0;
  }

  std::vector<Dim3> ends;
  i64 request_count = 0;

 private:
  const Plan& plan_;
};

// A reduction's idle block still stores its zero, so stores count only where nothing is loaded.
class ActivityObserver : public Observer {
 public:
  explicit ActivityObserver(const Plan& plan) : plan_(plan) {
    for (int array = 0; array < std::ssize(plan.launch->arrays); ++array) {
      has_global_loads_ = has_global_loads_ || (plan.launch->arrays[array].space == Space::global &&
                                                plan.loaded.has_array(array));
    }
  }

  i64 handle_request(const RequestEvent& event) override {
    is_active = is_active ||
                (event.space == Space::global &&
                 (!has_global_loads_ || plan_.program->sites[event.site].kind == AccessKind::load));
    return 0;
  }

  bool is_active = false;

 private:
  const Plan& plan_;
  bool has_global_loads_ = false;
};

}  // namespace

ProbeResult probe_launch(const Plan& plan, i64 min_requests) {
  constexpr i64 kMaxBlocks = 1024;
  constexpr double kSlowRequests = 4e6;
  const Dim3 grid = plan.launch->grid;
  MemoryImage memory = plan.fork_memory();
  ExtentObserver extents(plan);
  Executor executor(plan, memory, extents, Deadline{}.limit_duration(500ms));
  auto status = Executor::Status::finished;
  std::set<i64> executed;
  const auto run_once = [&](i64 block) {
    if (status == Executor::Status::finished && executed.insert(block).second)
      status = executor.run_block(block);
  };
  for (const i64 corner : {i64{0}, grid.get_count() - 1, grid.x - 1, grid.get_count() - grid.x})
    run_once(corner);
  for (i64 step = 0; step < std::min(grid.get_count(), kMaxBlocks) &&
                     extents.request_count < min_requests && executor.get_faults().empty();
       ++step) {
    run_once(step % 2 == 0 ? step / 2 : grid.get_count() - 1 - step / 2);
  }
  // Smaller guessed sizes shorten a loop or a recursion, and another block shape does not.
  const bool reached_limit = std::ranges::any_of(executor.get_faults(), [](const Fault& fault) {
    return fault.limit_cause != LimitCause::none;
  });
  const bool is_slow = status == Executor::Status::cancelled ||
                       compute_ratio(extents.request_count, std::ssize(executed)) *
                               static_cast<double>(grid.get_count()) >
                           kSlowRequests;
  using enum ProbeResult::Outcome;
  return {!executor.get_faults().empty() && !reached_limit ? faulted
          : is_slow || reached_limit                       ? slow
                                                           : clean,
          std::move(extents.ends)};
}

std::optional<i64> count_active_blocks(const Plan& plan, int axis) {
  MemoryImage memory = plan.fork_memory();
  ActivityObserver activity(plan);
  Executor executor(plan, memory, activity, Deadline{}.limit_duration(200ms));
  bool finished = true;
  const auto is_block_active = [&](i64 index) {
    Dim3 position{0, 0, 0};
    position[axis] = index;
    activity.is_active = false;
    finished = finished && executor.run_block(plan.launch->grid.get_linear_index(position)) ==
                               Executor::Status::finished;
    return activity.is_active;
  };
  i64 last_active = 0;
  i64 first_idle = plan.launch->grid[axis] - 1;
  if (is_block_active(first_idle) || !is_block_active(last_active)) return std::nullopt;
  while (first_idle - last_active > 1) {
    const i64 middle = (last_active + first_idle) / 2;
    (is_block_active(middle) ? last_active : first_idle) = middle;
  }
  return finished ? std::optional(first_idle) : std::nullopt;
}

}  // namespace wg
