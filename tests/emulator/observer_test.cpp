// The events that observers receive, alone and in a group.
#include "emulator/observer_group.hpp"
#include "support/event_log.hpp"

namespace wg::test {
namespace {

using Events = std::vector<std::string>;

Plan make_sync_plan(const PreparedLaunch& prepared) {
  return make_plan(prepared.get_program(), prepared.launch, ValueMode::needed, SyncEvents::kept);
}

void run_observer(const Plan& plan, Observer& observer) {
  MemoryImage memory = plan.fork_memory();
  EXPECT_EQ(Executor(plan, memory, observer).run_block(0), Executor::Status::finished);
}

// The events between the block's start and its end.
Events collect_events(const std::string& body, i64 block_size = 32) {
  const auto prepared = prepare_kernel_body(body, block_size);
  EventLog log;
  run_observer(make_sync_plan(*prepared), log);
  const Events& events = log.events[0];
  EXPECT_EQ(events.front(), "start");
  EXPECT_EQ(events.back(), "end");
  return {events.begin() + 1, events.end() - 1};
}

TEST(Observers, ABarrierComesAfterEveryWarpsAccessesAndNamesItsLanes) {
  EXPECT_EQ(collect_events("out[t] = 1;\n__syncthreads();\nout[t + 64] = 2;", 40),
            (Events{"store weak.none", "store weak.none", "barrier line 3 [ffffffff, ff]",
                    "store weak.none", "store weak.none"}));
}

TEST(Observers, AtomicsAndFencesHaveAScopeAndAnOrder) {
  EXPECT_EQ(collect_events(R"(
      atomicAdd(out + t, 1); atomicAdd_block(out + t, 1); atomicAdd_system(out + t, 1);
      __threadfence_block(); __threadfence(); __threadfence_system();
      *(volatile int*)out = t;
      asm volatile("fence.acq_rel.gpu;");
      asm volatile("ld.acquire.cta.b32 %0, [%1];" : "=r"(t) : "l"(in));
      asm volatile("st.release.sys.b32 [%0], %1;" : : "l"(out), "r"(t));
      asm volatile("atom.acq_rel.cta.exch.b32 %0, [%1], 1;" : "=r"(t) : "l"(out));)"),
            (Events{"atomic relaxed.device", "atomic relaxed.block", "atomic relaxed.system",
                    "fence seq_cst.block 0 ffffffff", "fence seq_cst.device 0 ffffffff",
                    "fence seq_cst.system 0 ffffffff", "store volatile_access.system",
                    "fence acq_rel.device 0 ffffffff", "load acquire.block", "store release.system",
                    "atomic acq_rel.block"}));
}

TEST(Observers, AWarpSyncNamesTheLanesThatItOrders) {
  EXPECT_EQ(
      collect_events("__syncwarp(t < 16 ? 0xffff : 0xffff0000); out[t] = __shfl_sync(~0u, t, 0);"),
      (Events{"warp_sync 0 ffff", "warp_sync 0 ffff0000", "store weak.none"}));
  // The two sides of the branch wait for each other at different instructions.
  const Events events = collect_events(R"(
      if (t < 8) { out[t] = 1; __syncwarp(); atomicAdd(in + t, 1); }
      else { __threadfence(); __syncwarp(); __threadfence_block(); })");
  ASSERT_EQ(events.size(), 5);
  EXPECT_EQ(events[2], "warp_sync 0 ffffffff");
}

TEST(Observers, OnlyAPlanForSyncEventsKeepsAFenceAndItsGuard) {
  const auto prepared = prepare_kernel_body(
      R"(asm volatile("{ .reg .pred p; setp.gt.s32 p, %0, 27; @p membar.gl; }" : : "r"(in[t]));)");
  const int input = prepared->launch.find_array("in");
  const Plan plan = make_sync_plan(*prepared);
  EventLog log;
  run_observer(plan, log);
  EXPECT_EQ(log.events[0],
            (Events{"start", "load weak.none", "fence seq_cst.device 0 f0000000", "end"}));
  EXPECT_TRUE(plan.control_dependencies.has_array(input));

  EXPECT_FALSE(std::ranges::contains(prepared->plan.ops, Op::Kind::fence, &Op::kind));
  EXPECT_FALSE(prepared->plan.control_dependencies.has_array(input));
  EXPECT_THROW(run_observer(prepared->plan, log), std::invalid_argument);
}

TEST(Observers, EachMemberOfAGroupSeesWhatItSeesAlone) {
  const auto prepared = prepare_kernel_body(
      "out[in[in[t]]] = 1; __syncthreads(); __threadfence(); __syncwarp(); out[t + 64] = 2;", 96);
  const Plan plan = make_sync_plan(*prepared);
  const std::vector<EventLogOptions> options = {
      {.receives_sync_events = false, .records_addresses = true, .skipped_warp = 1},
      {.tracks_dependencies = true, .records_addresses = true, .first_request_index = 100},
      {.records_addresses = true, .skipped_warp = 2}};
  std::array logs = {EventLog(options[0]), EventLog(options[1]), EventLog(options[2])};
  ObserverGroup group({&logs[0], &logs[1], &logs[2]});
  run_observer(plan, group);
  for (std::size_t index = 0; index < logs.size(); ++index) {
    EventLog expected(options[index]);
    run_observer(plan, expected);
    EXPECT_EQ(logs[index].events, expected.events) << index;
  }
  EXPECT_EQ(logs[0].events[0].size(), 3 * 4 - 2);  // warp 1's two stores are skipped
}

TEST(Observers, ASecondDependencyTrackerGetsDepthsButNoRequestIndices) {
  const auto prepared = prepare_kernel_body("out[in[t]] = 1;");
  EventLog first(
      {.receives_sync_events = false, .tracks_dependencies = true, .first_request_index = 7});
  EventLog second({.receives_sync_events = false, .tracks_dependencies = true});
  ObserverGroup group({&first, &second});
  run_observer(prepared->plan, group);
  EXPECT_EQ(first.events[0].back(), "store weak.none depth 1 after 7");
  EXPECT_EQ(second.events[0].back(), "store weak.none depth 1 after -1");
}

}  // namespace
}  // namespace wg::test
