// Suspending, resuming and interleaving blocks.
#include "emulator/observer_group.hpp"
#include "support/event_log.hpp"

namespace wg::test {
namespace {

using Status = Executor::Status;

struct Execution {
  explicit Execution(std::shared_ptr<const PreparedLaunch> launch,
                     EventLogOptions options = {.records_addresses = true}, Deadline deadline = {})
      : prepared(std::move(launch)),
        plan(
            make_plan(prepared->get_program(), prepared->launch, ValueMode::all, SyncEvents::kept)),
        log(options),
        executor(plan, memory, group, std::move(deadline)) {}

  // Starts every block, then gives each `max_steps` in turn. Returns the number of suspensions.
  i64 interleave_blocks(i64 max_steps) {
    std::vector<Executor::BlockState> blocks;
    blocks.reserve(plan.launch->grid.get_count());
    for (i64 block = 0; block < plan.launch->grid.get_count(); ++block)
      blocks.push_back(executor.start_block(block));
    i64 suspension_count = 0;
    for (i64 previous_count = -1; previous_count != suspension_count;) {
      previous_count = suspension_count;
      for (Executor::BlockState& block : blocks)
        suspension_count += executor.resume_block(block, max_steps) == Status::suspended ? 1 : 0;
    }
    return suspension_count;
  }

  std::shared_ptr<const PreparedLaunch> prepared;
  Plan plan;
  MemoryImage memory = plan.fork_memory();
  EventLog log;
  ObserverGroup group{{&log}};
  Executor executor;
};

// Shared and local memory, barriers, divergent loops, a shuffle, recursion and the clock.
constexpr const char* kMixedBody = R"(
    struct Math { static __device__ __noinline__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } };
    __shared__ int tile[80];
    int history[8] = {};
    const int start = clock();
    tile[t] = in[blockIdx.x * 80 + t];
    __syncthreads();
    for (int i = 0; i < t % 7; ++i) history[tile[79 - t - i / 8] % 8] += tile[i] + Math::fib(i);
    const int sum = __syncthreads_count(t % 3) + __shfl_xor_sync(__activemask(), history[t % 8], 1);
    out[blockIdx.x * 160 + t] = sum;
    out[blockIdx.x * 160 + 80 + t] = clock() - start;)";

// The lanes of each warp wait for each other.
constexpr const char* kLockBody = R"(
    __shared__ int lock;
    if (t == 0) lock = 0;
    __syncthreads();
    for (bool done = false; !done;) {
      if (atomicCAS(&lock, 0, 1) != 0) continue;
      out[blockIdx.x] = out[blockIdx.x] * 3 + t;
      __threadfence_block();
      done = atomicExch(&lock, 0);
    })";

TEST(Resume, InterleavedBlocksGiveTheSameEventsAndValuesForAnyStepBudget) {
  for (const auto& prepared :
       {prepare_kernel_body(kMixedBody, 80, 3), prepare_kernel_body(kLockBody, 40, 2)}) {
    Execution expected(prepared);
    for (i64 block = 0; block < prepared->launch.grid.get_count(); ++block)
      ASSERT_EQ(expected.executor.run_block(block), Status::finished);
    for (const i64 max_steps : {1, 2, 7, 100}) {
      Execution actual(prepared);
      EXPECT_GT(actual.interleave_blocks(max_steps), 0);
      EXPECT_EQ(actual.log.events, expected.log.events) << max_steps;
      EXPECT_EQ(read_output(actual.plan, actual.memory),
                read_output(expected.plan, expected.memory));
      EXPECT_TRUE(actual.executor.get_faults().empty());
    }
  }
}

TEST(Resume, ABlockExecutesExactlyItsStepBudget) {
  const auto prepared = prepare_kernel_body("out[t] = in[t] + 1;", 64);
  Execution execution(prepared);
  // Two warps, and no suspension after the last operation.
  const i64 exit_index =
      std::ranges::find(execution.plan.ops, Op::Kind::exit, &Op::kind) - execution.plan.ops.begin();
  EXPECT_EQ(execution.interleave_blocks(1), 2 * (exit_index + 1) - 1);
}

TEST(Resume, AnObserverSuspendsTheBlockAfterItsEvent) {
  Execution execution(prepare_kernel_body("out[t] = 5; __syncthreads(); out[t] = in[t];"),
                      {.suspends_at_events = true});
  Executor::BlockState block = execution.executor.start_block(0);
  const std::vector<std::string>& events = execution.log.events[0];
  for (const char* event : {"store", "barrier", "load", "store"}) {
    const std::size_t event_count = events.size();
    ASSERT_EQ(execution.executor.resume_block(block), Status::suspended);
    ASSERT_EQ(events.size(), event_count + 1);
    EXPECT_TRUE(events.back().starts_with(event)) << events.back();
  }
  EXPECT_EQ(execution.executor.resume_block(block), Status::finished);
  EXPECT_EQ(execution.executor.resume_block(block), Status::finished);
  EXPECT_EQ(std::ranges::count(events, std::string("end")), 1);
  EXPECT_EQ(execution.executor.run_block(0), Status::finished);
}

TEST(Resume, ABlockMayWaitLongForASuspendedBlock) {
  const auto prepared = prepare_kernel_body(
      "volatile int* flag = out; if (blockIdx.x == 0) { while (*flag == 0) {} out[1] = 2; } else "
      "*flag = 1;",
      1, 2);
  // Block 0 spins past the first search for a repeated state.
  Execution interleaved(prepared, {});
  interleaved.interleave_blocks(300'000);
  EXPECT_TRUE(interleaved.executor.get_faults().empty());
  EXPECT_EQ(read_output(interleaved.plan, interleaved.memory)[1], 2);

  Execution sequential(prepared, {});
  sequential.executor.disable_awaited_blocks();
  ASSERT_EQ(sequential.executor.run_block(0), Status::fatal_fault);
  EXPECT_EQ(sequential.executor.get_faults()[0].limit_cause, LimitCause::unscheduled_thread);
}

TEST(Resume, AnInfiniteLoopInOneBlockIsStillDetected) {
  Execution execution(
      prepare_kernel_body("__shared__ volatile int flag; flag = blockIdx.x; while (flag == 1) {}",
                          1, 2),
      {});
  execution.interleave_blocks(50);
  ASSERT_EQ(execution.executor.get_faults().size(), 1);
  EXPECT_EQ(execution.executor.get_faults()[0].limit_cause, LimitCause::repeated_state);
  EXPECT_EQ(execution.executor.get_faults()[0].block, 1);
}

TEST(Resume, AStopRequestCancelsASuspendedBlock) {
  std::stop_source stop;
  Execution execution(prepare_kernel_body("out[t] = in[t] + 1;", 64), {}, {stop.get_token()});
  Executor::BlockState block = execution.executor.start_block(0);
  ASSERT_EQ(execution.executor.resume_block(block, 1), Status::suspended);
  stop.request_stop();
  EXPECT_EQ(execution.executor.resume_block(block), Status::cancelled);
}

}  // namespace
}  // namespace wg::test
