// One block replayed in full: each warp's requests, in order, with every lane's address.
#pragma once

#include "analysis/traffic/cost.hpp"
#include "base/deadline.hpp"
#include "emulator/fault.hpp"
#include "emulator/observer.hpp"
#include "emulator/slicing/plan.hpp"

namespace wg {

struct Request {
  int site = 0;
  Space space = Space::global;
  u32 mask = 0;
  u32 faulted = 0;
  i64 parent = -1;            // the index of this warp's load that produced the address
  i64 dependency_depth = 0;   // the number of serially dependent loads before this
  LaneAddresses addresses{};  // emulated; see locate_address()

  [[nodiscard]] int get_first_lane() const { return std::countr_zero(mask); }
  [[nodiscard]] bool is_active(int lane) const { return (mask >> lane & 1) != 0; }
};

// A long-running warp keeps a window of its requests. Local memory is left out.
struct WarpTrace {
  i64 first = 0;  // the index of requests[0]
  i64 count = 0;  // of all its requests
  std::vector<Request> requests;
  i64 max_hops = 0;  // of all its requests

  [[nodiscard]] const Request* find_request(i64 index) const {
    return index >= first && index - first < std::ssize(requests) ? &requests[index - first]
                                                                  : nullptr;
  }
};

struct BlockTrace {
  i64 block = 0;
  bool finished = true;  // false if the deadline expired
  bool from_gpu = false;
  std::vector<WarpTrace> warps;
  std::vector<Fault> faults;
};

// One request of one warp.
struct RequestId {
  i64 block = 0;
  int warp = 0;
  i64 request = 0;
  bool operator==(const RequestId&) const = default;
};

struct TraceOptions {
  i64 first_request = 0;
  int first_warp = 0;
  Deadline deadline;
};

// The block runs on fresh memory, as if it were the first of the launch.
BlockTrace trace_block(const Plan& plan, i64 block, const TraceOptions& options = {});

Cost compute_traced_cost(const Program& program, const Request& request);

}  // namespace wg
