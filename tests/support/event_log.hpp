// An observer that records every event as text, and a small launch to observe.
#pragma once

#include <magic_enum/magic_enum.hpp>

#include "emulator/executor.hpp"
#include "support/support.hpp"

namespace wg::test {

// `body` starts on line 2. `in` holds 0, 1, 2 and so on.
inline std::shared_ptr<const PreparedLaunch> prepare_kernel_body(const std::string& body,
                                                                 i64 block_size = 32,
                                                                 i64 grid_size = 1,
                                                                 const std::string& arch = "") {
  return prepare_launch(
      {.source = std::format(
           "__global__ void k(int* out, int* in) {{ int t = threadIdx.x;\n{}\n}}\n", body),
       .arch = arch,
       .grid = Dim3{grid_size},
       .block = Dim3{block_size},
       .arguments = {{"out", "[1024]:zeros"}, {"in", "[1024]:iota"}}});
}

inline std::vector<i32> read_output(const Plan& plan, MemoryImage& memory) {
  std::vector<i32> values(1024);
  memory.read_bytes(get_array_allocation_id(plan.launch->find_array("out")), 0,
                    {reinterpret_cast<u8*>(values.data()), values.size() * sizeof(i32)});
  return values;
}

struct EventLogOptions {
  bool receives_sync_events = true;
  bool tracks_dependencies = false;
  bool records_addresses = false;
  bool suspends_at_events = false;
  int skipped_warp = -1;
  i64 first_request_index = 0;
};

class EventLog : public Observer {
 public:
  explicit EventLog(EventLogOptions options = {}) : options_(options) {}

  i64 handle_request(const RequestEvent& event) override {
    std::string text =
        std::format("{} {}", magic_enum::enum_name(event.kind), format_semantics(event.semantics));
    if (options_.records_addresses)
      text += std::format(" {:x} {:x} warp {}", event.first, event.pattern.mask, event.warp);
    if (event.dependency != 0) {
      text += std::format(" depth {} after {}", get_dependency_depth(event.dependency),
                          get_dependency_request(event.dependency));
    }
    record_event(event.block, std::move(text));
    return options_.first_request_index + request_count_++;
  }
  bool should_skip_request(int /*site*/, int warp) override {
    return warp == options_.skipped_warp;
  }
  [[nodiscard]] bool should_track_dependencies() const override {
    return options_.tracks_dependencies;
  }
  [[nodiscard]] bool should_receive_sync_events() const override {
    return options_.receives_sync_events;
  }
  void handle_block_start(i64 block) override { record_event(block, "start"); }
  void handle_barrier(const BarrierEvent& event) override {
    record_event(event.block, std::format("barrier line {} {::x}", event.line, event.lane_masks));
  }
  void handle_warp_sync(const WarpSyncEvent& event) override {
    record_event(event.block, std::format("warp_sync {} {:x}", event.warp, event.mask));
  }
  void handle_fence(const FenceEvent& event) override {
    record_event(event.block, std::format("fence {} {} {:x}", format_semantics(event.semantics),
                                          event.warp, event.mask));
  }
  void handle_block_end(i64 block) override { record_event(block, "end"); }

  std::map<i64, std::vector<std::string>> events;  // by block

 private:
  static std::string format_semantics(MemorySemantics semantics) {
    return std::format("{}.{}", magic_enum::enum_name(semantics.order),
                       magic_enum::enum_name(semantics.scope));
  }
  void record_event(i64 block, std::string text) {
    events[block].push_back(std::move(text));
    if (options_.suspends_at_events) request_suspension();
  }

  EventLogOptions options_;
  i64 request_count_ = 0;
};

}  // namespace wg::test
