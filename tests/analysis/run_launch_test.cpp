#include "analysis/execution/run_launch.hpp"

#include <cstring>
#include <ranges>

#include "support/support.hpp"

namespace wg::test {
namespace {

using enum AllocationKind;

// A kernel, the memory that it runs on, and its last launch.
class KernelRunner {
 public:
  explicit KernelRunner(const std::string& source)
      : compiled(prepare_launch({.source = source, .grid = Dim3{}, .block = Dim3{}})->compiled) {}

  template <class T>
  u64 upload_values(const std::vector<T>& values, AllocationKind kind = device) {
    const std::span bytes(reinterpret_cast<const u8*>(values.data()), values.size() * sizeof(T));
    const u64 address = memory.allocate_linear(kind, std::ssize(bytes))->address;
    memory.write_range(address, bytes);
    return address;
  }

  std::vector<int> download_values(u64 address, i64 count) const {
    std::vector<int> values(count);
    std::memcpy(values.data(), memory.get_range(address, 4 * count).data(), 4 * count);
    return values;
  }

  template <class... Values>
  const LaunchRun& run_kernel(Dim3 grid, Dim3 block, Values... values) {
    const KernelCall call{.grid = grid,
                          .block = block,
                          .parameters = {std::bit_cast<std::array<u8, sizeof values>>(values) |
                                         std::ranges::to<std::vector>()...},
                          .variable_addresses = variable_addresses};
    launch = capture_launch(call, compiled->kernel.signature, memory,
                            {may_follow_stored_pointers(compiled->program)});
    memory.take_snapshot(launch);
    return run = run_launch(compiled->program, launch, memory, options);
  }

  [[nodiscard]] std::vector<FaultKind> get_fault_kinds() const {
    return run.totals.faults | std::views::transform(&Fault::kind) | std::ranges::to<std::vector>();
  }

  // The launch again, from its snapshot, as the window counts it.
  void expect_same_replay() const {
    const Totals replayed = *count_launch(make_plan(compiled->program, launch, ValueMode::needed));
    EXPECT_EQ(replayed.sites, run.totals.sites);
    EXPECT_EQ(replayed.traffic, run.totals.traffic);
    EXPECT_EQ(replayed.faults.size(), run.totals.faults.size());
  }

  std::shared_ptr<const CompiledKernel> compiled;
  DeviceMemory memory;
  std::vector<u64> variable_addresses;
  RunOptions options;
  Launch launch;
  LaunchRun run;
};

std::vector<int> make_sequence(int count, int first = 0) {
  return std::views::iota(first, first + count) | std::ranges::to<std::vector>();
}

constexpr const char* kCopy = R"(__global__ void copy(int* out, const int* in) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] + 1;
})";
constexpr const char* kTable = R"(__global__ void sum(int* out, int** rows, int width) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < width; ++k) out[i] += rows[i][k];
})";

TEST(RunLaunch, ComputesCountsAndReportsTheBytesUsed) {
  KernelRunner runner(kCopy);
  const u64 in = runner.upload_values(make_sequence(1024));
  const u64 out = runner.upload_values(std::vector<int>(1024));
  const LaunchRun& run = runner.run_kernel({4}, {128}, out, in + 400);
  EXPECT_EQ(runner.download_values(out, 512), make_sequence(512, 101));
  EXPECT_EQ(run.totals.sum_traffic().requested_sectors, 16 * (5 + 4));
  ASSERT_EQ(run.uses.size(), 2);
  EXPECT_EQ(run.uses[0].read, (ByteRange{400, 2448}));
  EXPECT_EQ(run.uses[1].written, (ByteRange{0, 2048}));
  runner.expect_same_replay();
}

TEST(RunLaunch, EachKindOfBadPointerIsToldApart) {
  KernelRunner runner(kCopy);
  const u64 valid = runner.upload_values(make_sequence(256));
  const u64 freed = runner.upload_values(make_sequence(256));
  runner.memory.free_allocation(runner.memory.find_allocation(freed)->id);
  for (const auto& [pointer, kind, fault_address] :
       {std::tuple{freed, FaultKind::use_after_free, freed},
        {valid + 4, FaultKind::out_of_bounds, valid + 1024},
        {0, FaultKind::out_of_bounds, 0},
        {reinterpret_cast<u64>(&runner), FaultKind::host_pointer, reinterpret_cast<u64>(&runner)},
        {0x404040, FaultKind::host_pointer, 0x404040}}) {
    const LaunchRun& run = runner.run_kernel({1}, {256}, valid, pointer);
    ASSERT_EQ(runner.get_fault_kinds(), std::vector{kind}) << pointer;
    EXPECT_EQ(get_real_address(runner.launch, run.totals.faults[0].address), fault_address);
    runner.expect_same_replay();
  }
  runner.run_kernel({4200}, {256}, u64{0}, u64{0});
  EXPECT_EQ(runner.get_fault_kinds(), std::vector{FaultKind::out_of_bounds});
}

TEST(RunLaunch, AStoreToPaddingIsReportedAndTakesEffect) {
  KernelRunner runner(kCopy);
  const u64 out = runner.memory.allocate_pitched({400, 2}, 512)->address;
  runner.run_kernel({1}, {256}, out, runner.upload_values(make_sequence(256)));
  EXPECT_EQ(runner.get_fault_kinds(), std::vector{FaultKind::in_padding});
  EXPECT_EQ(runner.download_values(out, 256), make_sequence(256, 1));
}

TEST(RunLaunch, ATableMayHaveAHundredThousandRows) {
  constexpr int kRowCount = 100'000;
  KernelRunner runner(kTable);
  std::vector<u64> rows;
  for (const int row : make_sequence(kRowCount))
    rows.push_back(runner.upload_values<int>({row, 5}));
  const u64 out = runner.upload_values(std::vector<int>(kRowCount));
  runner.run_kernel({kRowCount / 100}, {100}, out, runner.upload_values(rows), 2);
  EXPECT_TRUE(runner.run.totals.faults.empty());
  EXPECT_EQ(runner.download_values(out, kRowCount), make_sequence(kRowCount, 5));
}

TEST(RunLaunch, ATablesRowsAreCheckedOneByOne) {
  KernelRunner runner(kTable);
  const u64 out = runner.upload_values(std::vector<int>(2));
  const u64 row = runner.upload_values(make_sequence(40));
  const u64 short_row = runner.upload_values(make_sequence(39), managed);
  const u64 freed = runner.upload_values(make_sequence(40));
  runner.memory.free_allocation(runner.memory.find_allocation(freed)->id);
  for (const auto& [pointer, kind] : {std::pair{short_row, FaultKind::out_of_bounds},
                                      {freed, FaultKind::use_after_free},
                                      {reinterpret_cast<u64>(&runner), FaultKind::host_pointer}}) {
    runner.run_kernel({1}, {2}, out, runner.upload_values<u64>({row, pointer}), 40);
    ASSERT_EQ(runner.get_fault_kinds(), std::vector{kind});
    EXPECT_EQ(runner.run.totals.faults[0].thread, 1);
    runner.expect_same_replay();
  }
}

TEST(RunLaunch, PointersThatAKernelStoresAreRealAndVariablesPersist) {
  KernelRunner runner(R"(__device__ int* previous;
    __global__ void link(int* next) {
      if (previous) { *next = *previous + 1; printf("%d,", *next); }
      previous = next;
    })");
  for (const Variable& variable : runner.compiled->kernel.signature.variables)
    runner.variable_addresses.push_back(variable.internal ? 0 : runner.upload_values<u64>({0}));
  runner.run_kernel({1}, {1}, runner.upload_values<int>({41}));
  const u64 second = runner.upload_values<int>({0});
  EXPECT_EQ(runner.run_kernel({1}, {1}, second).totals.printf_output, "42,");
  const std::vector<int> words =
      runner.download_values(std::ranges::max(runner.variable_addresses), 2);
  EXPECT_EQ(std::bit_cast<u64>(std::array{words[0], words[1]}), second);
}

TEST(RunLaunch, APointerThatCannotBeFollowedIsAnErrorAndNoFault) {
  KernelRunner runner("__global__ void k(long key) { *(int*)~key = 1; }");
  const u64 hidden = ~runner.upload_values<int>({0});
  EXPECT_TRUE(
      get_error_message([&] { runner.run_kernel({1}, {1}, hidden); }).contains("cannot follow"));
}

class BlockRecorder : public Observer {
 public:
  i64 handle_request(const RequestEvent& /*event*/) override { return 0; }
  [[nodiscard]] bool should_receive_sync_events() const override { return true; }
  void handle_block_start(i64 /*block*/) override { ++block_count; }
  i64 block_count = 0;
};

TEST(RunLaunch, BlocksRunInParallelUnlessTheyConflict) {
  KernelRunner runner(R"(__global__ void step(char* data, int distance) {
    int i = 3 + blockIdx.x * blockDim.x + threadIdx.x;
    data[i] += data[i - distance] + 1;
    if (i % 1000 == 0) printf("%d ", data[i]);
  })");
  runner.options.make_observer = [](const Plan&) { return std::make_unique<BlockRecorder>(); };
  for (const int distance : {0, 3}) {
    std::vector<std::pair<std::vector<int>, Totals>> results;
    for (const int threads : {1, 4}) {
      runner.options.threads = threads;
      const u64 data = runner.upload_values(std::vector<int>(2000));
      const LaunchRun& run = runner.run_kernel({2000}, {3}, data, distance);
      EXPECT_EQ(run.observers.size() > 1, threads > 1 && distance == 0);
      i64 block_count = 0;
      for (const auto& observer : run.observers)
        block_count += static_cast<const BlockRecorder&>(*observer).block_count;
      EXPECT_EQ(block_count, 2000);
      results.emplace_back(runner.download_values(data, 2000), run.totals);
    }
    EXPECT_EQ(results[0].first, results[1].first);
    EXPECT_EQ(results[0].second.traffic, results[1].second.traffic);
    EXPECT_EQ(results[0].second.printf_output, results[1].second.printf_output);
  }
}

TEST(RunLaunch, ALaunchRepeatsOnlyOnUnchangedMemory) {
  KernelRunner runner(kCopy);
  for (const AllocationKind kind : {device, managed}) {
    const u64 in = runner.upload_values(std::vector<int>(64), kind);
    const u64 out = runner.upload_values(std::vector<int>(64), kind);
    for (const u64 changed : {in, out}) {
      const LaunchRun& run = runner.run_kernel({1}, {64}, out, in);
      runner.memory.fill_range(in + 4, 4, 0);
      EXPECT_TRUE(is_repeated_launch(run, runner.memory));
      runner.memory.fill_range(changed, 1, 9);
      EXPECT_FALSE(is_repeated_launch(run, runner.memory));
    }
    EXPECT_FALSE(is_repeated_launch(runner.run_kernel({1}, {64}, in, in), runner.memory));
    runner.run_kernel({1}, {64}, out, in);
    runner.memory.free_allocation(runner.memory.find_allocation(in)->id);
    EXPECT_FALSE(is_repeated_launch(runner.run, runner.memory));
  }
}

TEST(RunLaunch, ACancelledLaunchIsUnfinished) {
  KernelRunner runner(kCopy);
  std::stop_source stop;
  runner.options = {.deadline = {stop.get_token()},
                    .progress = [&](double) { stop.request_stop(); }};
  const u64 data = runner.memory.allocate_linear(device, 1 << 26)->address;
  const LaunchRun& run = runner.run_kernel({1 << 16}, {256}, data, data);
  EXPECT_FALSE(run.is_finished);
  EXPECT_FALSE(run.totals.complete);
  EXPECT_FALSE(is_repeated_launch(run, runner.memory));
}

}  // namespace
}  // namespace wg::test
