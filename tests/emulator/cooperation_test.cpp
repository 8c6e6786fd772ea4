// Threads that wait for each other through memory: grid barriers, barriers in shared memory, and
// asynchronous copies.
#include <numeric>

#include "analysis/trace.hpp"
#include "support/event_log.hpp"

namespace wg::test {
namespace {

Analysis analyze_cooperating_kernel(const std::string& source, i64 block_count, i64 block_size,
                                    int mode = 0) {
  return analyze_experiment(
      {.source = source,
       .arch = "compute_90",
       .grid = Dim3{block_count},
       .block = Dim3{block_size},
       .arguments = {
           {"out", "[1024]:zeros"}, {"in", "[1024]:iota"}, {"mode", std::to_string(mode)}}});
}

void expect_output(const Analysis& analysis, int count,
                   const std::function<int(int)>& get_expected) {
  ASSERT_TRUE(analysis.totals.faults.empty()) << analysis.findings[0].format_message();
  EXPECT_NE(analysis.findings[0].severity, Severity::fault)
      << analysis.findings[0].format_message();
  std::vector<double> expected(1024);
  for (int index = 0; index < count; ++index) expected[index] = get_expected(index);
  EXPECT_EQ(get_final_values(*analysis.prepared, "out"), expected);
}

constexpr const char* kGroupsSource = R"(#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
__global__ void k(int* out, int* in, int mode) {
  const auto grid = cg::this_grid();
  const int i = grid.thread_rank();
  if (mode == 0) {
    for (int step = 1; step < grid.size(); step *= 2) {
      const int sum = in[i] + (i >= step ? in[i - step] : 0);
      grid.sync();
      out[i] = in[i] = sum;
      grid.sync();
    }
  } else {
    out[i] = cg::reduce(cg::tiled_partition<128>(cg::this_thread_block()), in[i], cg::plus<int>());
  }
})";

TEST(GridSync, OrdersTheStepsOfAScan) {
  const Analysis analysis = analyze_cooperating_kernel(kGroupsSource, 16, 64);
  expect_output(analysis, 1024, [](int i) { return i * (i + 1) / 2; });
  // The other blocks run too, but only the selected one is traced.
  const BlockTrace trace = trace_block(analysis.prepared->plan, 5);
  EXPECT_TRUE(trace.finished && trace.faults.empty());
  EXPECT_EQ(trace.warps[1].count, 10 * 3 + 9);  // its last step has no second load
  const std::optional<Totals> estimate = estimate_launch(analysis.prepared->plan, {});
  EXPECT_TRUE(estimate && estimate->faults.empty());
}

TEST(GridSync, TrapsUnlessTheLaunchIsCooperative) {
  const auto prepared = analyze_cooperating_kernel(kGroupsSource, 2, 32).prepared;
  Launch launch = prepared->launch;
  launch.is_cooperative = false;
  const Totals totals =
      *count_launch(make_plan(prepared->get_program(), launch, ValueMode::needed));
  ASSERT_NE(totals.find_fatal_fault(), nullptr);
  EXPECT_TRUE(totals.find_fatal_fault()->detail.contains("cudaLaunchCooperativeKernel"));
}

TEST(Tiles, OfSeveralWarpsReduceThroughReservedSharedMemory) {
  expect_output(analyze_cooperating_kernel(kGroupsSource, 4, 256, 1), 1024,
                [](int i) { return i / 128 * 128 * 128 + 64 * 127; });
}

constexpr const char* kWaitingSource = R"(
__global__ void k(int* out, int* in, int mode) {
  volatile int* flags = out;
  const int block = blockIdx.x;
  if (threadIdx.x == 0 && mode == 0) {
    while (block + 1 < gridDim.x && flags[block + 1] == 0) {}
    flags[block] = block + 1 < gridDim.x ? flags[block + 1] + 1 : 1;
  } else if (threadIdx.x == 0 && mode == 1) {
    atomicAdd(out, 1);
    while (atomicAdd(out, 0) < gridDim.x) {}
  } else if (threadIdx.x == 0 && mode == 2) {
    while (flags[1 - block] == 0) {}
    flags[block] = 1;
  } else if (threadIdx.x == 0) {
    // Block 1 reads one value again and again, but is not waiting.
    if (block == 0) while (flags[0] == 0) {}
    int sum = 0;
    while (block == 1 && sum < 50000) sum += flags[1] + 1;
    flags[0] = 7;
  }
  __syncthreads();
})";

TEST(WaitingBlocks, RunInTheOrderThatTheirFlagsImpose) {
  expect_output(analyze_cooperating_kernel(kWaitingSource, 200, 32), 200,
                [](int i) { return 200 - i; });
  expect_output(analyze_cooperating_kernel(kWaitingSource, 2, 32, 3), 1, [](int) { return 7; });
}

TEST(WaitingBlocks, DeadlockAtABarrierOnlyIfTheyCannotAllBeResident) {
  constexpr int kResidentCount = 2 * 132;
  expect_output(analyze_cooperating_kernel(kWaitingSource, kResidentCount, 1024, 1), 1,
                [](int) { return kResidentCount; });
  const Analysis analysis = analyze_cooperating_kernel(kWaitingSource, kResidentCount + 1, 1024, 1);
  ASSERT_NE(analysis.find_finding("step_limit"), nullptr);
  EXPECT_TRUE(analysis.find_finding("step_limit")->headline.ends_with("the grid deadlocks"));
  EXPECT_EQ(analysis.find_finding("step_limit")->line, 10);
}

TEST(WaitingBlocks, ThatWaitForEachOtherAreEndless) {
  const Analysis analysis = analyze_cooperating_kernel(kWaitingSource, 2, 32, 2);
  ASSERT_NE(analysis.find_finding("step_limit"), nullptr);
  EXPECT_TRUE(analysis.find_finding("step_limit")->cause.contains("has repeated"));
}

constexpr const char* kAsyncSource = R"(#include <cuda/barrier>
#include <cuda/pipeline>
#include <cooperative_groups.h>
#pragma nv_diag_suppress static_var_with_dynamic_init
__global__ void k(int* out, int* in, int mode) {
  __shared__ __align__(16) int tile[2][128];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const auto block = cooperative_groups::this_thread_block();
  const int t = threadIdx.x;
  if (t == 0) init(&barrier, 128 + (mode == 2));
  block.sync();
  if (mode != 1) {
    for (int i = 0; i < 1024; i += 128) {
      cuda::memcpy_async(block, tile[0], in + i, cuda::aligned_size_t<16>(512), barrier);
      barrier.arrive_and_wait();
      out[i + t] = tile[0][127 - t];
      barrier.wait(barrier.arrive());
    }
    return;
  }
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int i = 0; i <= 8; ++i) {
    if (i < 8) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tile[i % 2], in + 128 * i, 512, pipeline);
      pipeline.producer_commit();
    }
    if (i == 0) continue;
    pipeline.consumer_wait();
    out[128 * (i - 1) + t] = tile[(i - 1) % 2][127 - t];
    pipeline.consumer_release();
  }
})";

TEST(AsyncCopies, CompleteAtABarrierOrInAPipeline) {
  for (const int mode : {0, 1})
    expect_output(analyze_cooperating_kernel(kAsyncSource, 1, 128, mode), 1024,
                  [](int i) { return i ^ 127; });
}

TEST(AsyncCopies, FillWhatTheyDoNotReadWithZeros) {
  expect_output(analyze_cooperating_kernel(R"(__global__ void k(int* out, int* in, int mode) {
    __shared__ int4 tile[32];
    const int t = threadIdx.x;
    tile[t] = {-1, -1, -1, -1};
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2; cp.async.wait_all;"
        :: "r"(unsigned(__cvta_generic_to_shared(tile + t))), "l"(t % 5 ? in + 4 * t : nullptr), "r"(t % 5 * 4) : "memory");
    ((int4*)out)[t] = tile[t]; })",
                                           1, 32),
                128, [](int i) { return i % 4 < i / 4 % 5 ? i : 0; });
}

TEST(NamedBarriers, LetOneWarpConsumeWhatAnotherProduces) {
  expect_output(analyze_cooperating_kernel(R"(__global__ void k(int* out, int* in, int mode) {
    __shared__ int tile[32];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    for (int i = 0; i < 1024 && warp < 2; i += 32) {
      if (warp == 1) {
        tile[lane] = in[i + lane];
        asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
      } else {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        out[i + lane] = tile[31 - lane];
        asm volatile("bar.arrive 2, 64;" ::: "memory");
      }
    }})",
                                           1, 96),
                1024, [](int i) { return i ^ 31; });
}

TEST(Clock, NeverRunsBackwardsAndReachesAFarDeadlineQuickly) {
  expect_output(analyze_cooperating_kernel(R"(__global__ void k(int* out, int* in, int mode) {
    const long long start = clock64();
    bool is_monotonic = true;
    for (long long now, previous = start; (now = clock64()) - start < 4000000000; previous = now)
      is_monotonic &= now > previous;
    out[0] = is_monotonic; })",
                                           1, 1),
                1, [](int) { return 1; });
}

}  // namespace
}  // namespace wg::test
