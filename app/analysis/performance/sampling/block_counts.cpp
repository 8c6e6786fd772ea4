#include "analysis/performance/sampling/block_counts.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "analysis/performance/sampling/marked_plan.hpp"
#include "base/error.hpp"
#include "emulator/executor.hpp"

namespace wg::sampling {
namespace {

constexpr i64 kMaxSampledBlocks = 256;
constexpr double kCountWorkBudget = 600'000;  // no further block or warp is started after this
constexpr i64 kMaxCountedSteps = 20'000'000;

class BlockCounter : public Observer {
 public:
  BlockCounter(const MachineCode& code, const Plan& plan)
      : code_(code),
        launch_(*plan.launch),
        can_skip_warps_(std::ranges::none_of(
            plan.ops,
            [](const Op& op) { return op.kind == Op::Kind::barrier || op.is_spin_loop; })),
        site_work_(code.program.sites.size()) {
    counts_.executions.resize(code.blocks.size());
    counts_.lane_executions.resize(code.blocks.size());
    counts_.requests.resize(code.program.sites.size());
    counts_.ranges.resize(launch_.arrays.size());
  }

  [[nodiscard]] bool should_receive_sync_events() const override { return true; }

  void handle_fence(const FenceEvent& event) override {
    const int index = get_marked_block(event);
    if (index < 0 || event.block != block_) return;
    // With no barrier, warps run one after another, so those before this one are complete.
    if (index == 0 && can_skip_warps_ && started_warp_count_ > 0 && work_ > kCountWorkBudget &&
        sampled_block_count_ == 0) {
      has_skipped_warps_ = true;
      request_suspension();
      return;
    }
    const MachineBlock& block = code_.blocks[index];
    WarpCounts& warp = warps_[event.warp];
    started_warp_count_ += warp.instructions == 0 ? 1 : 0;
    warp.instructions += block.issue_count;
    warp.iterations += block.is_back_edge ? 1 : 0;
    counts_.executions[index] += 1;
    counts_.lane_executions[index] += std::popcount(event.mask);
    work_ += kMarkerWork + block.issue_count / 4;
  }

  // Addresses only feed `ranges` and `site_work_`, so a sample of a long warp's is enough.
  bool should_skip_request(int site, int warp) override {
    constexpr i64 kExactRequests = 64;
    constexpr i64 kSamplePeriod = 61;
    if (site < 0) return true;
    const i64 index = warps_[warp].request_count++;
    if (index < kExactRequests || index % kSamplePeriod == 0 || site_work_[site] == 0) return false;
    count_request(site);
    return true;
  }

  i64 handle_request(const RequestEvent& event) override {
    if (event.block != block_) return 0;
    const std::span runs(event.pattern.runs.data(), event.pattern.run_count);
    const bool is_global = event.space == Space::global && event.faulted == 0;
    if (is_global) {
      for (const i64 offset : {runs.front().first, runs.back().end - 1}) {
        const u64 line = flatten_address(launch_, event.first + offset) / kLineBytes;
        counts_.ranges[get_line_array(line)].add_line(line);
      }
    }
    site_work_[event.site] = count_request_work(is_global ? event.pattern.run_count : 0);
    work_ += site_work_[event.site];
    count_request(event.site);
    return 0;
  }

  void run_block(Executor& executor, i64 block) {
    block_ = block;
    started_warp_count_ = 0;
    warps_.assign(launch_.get_warps_per_block(), {});
    Executor::BlockState state = executor.start_block(block);
    const Executor::Status status = executor.resume_block(state, kMaxCountedSteps);
    if (status == Executor::Status::cancelled)
      throw_error(ErrorKind::cancelled, "the prediction was stopped");
    counts_.is_complete = status == Executor::Status::finished || has_skipped_warps_;
    counts_.has_fault = std::ranges::any_of(executor.get_faults(), &Fault::is_certain);
    const bool is_partial = can_skip_warps_ && status != Executor::Status::finished;
    sampled_block_count_ +=
        is_partial ? compute_ratio(std::max<i64>(started_warp_count_, 1), std::ssize(warps_)) : 1;
    const WarpCounts longest = std::ranges::max(warps_, {}, &WarpCounts::instructions);
    if (longest_instructions_.empty() || longest.instructions > 2 * busy_instructions_) {
      counts_.busy_block = block;
      busy_instructions_ = longest.instructions;
    }
    longest_instructions_.push_back(longest.instructions);
    counts_.longest_warp_iterations += longest.iterations;
  }

  [[nodiscard]] bool should_continue() const {
    return work_ < kCountWorkBudget && counts_.is_complete;
  }

  BlockCounts take_counts() {
    const auto run_count = static_cast<double>(longest_instructions_.size());
    counts_.longest_warp_instructions =
        std::reduce(longest_instructions_.begin(), longest_instructions_.end()) / run_count;
    counts_.longest_block_ratio =
        std::ranges::max(longest_instructions_) / counts_.longest_warp_instructions;
    counts_.longest_warp_iterations /= run_count;
    for (auto* sums : {&counts_.executions, &counts_.lane_executions, &counts_.requests}) {
      for (double& sum : *sums) sum /= sampled_block_count_;
    }
    counts_.recording_work /= sampled_block_count_;
    for (std::size_t index = 0; index < code_.blocks.size(); ++index) {
      counts_.recording_work +=
          counts_.executions[index] * (kMarkerWork + code_.blocks[index].issue_count / 2);
    }
    return std::move(counts_);
  }

 private:
  struct WarpCounts {
    double instructions = 0;
    double iterations = 0;
    i64 request_count = 0;
  };

  void count_request(int site) {
    counts_.requests[site] += 1;
    counts_.recording_work += site_work_[site];
  }

  const MachineCode& code_;
  const Launch& launch_;
  bool can_skip_warps_;
  std::vector<double> site_work_;  // of each site's last request
  BlockCounts counts_;
  std::vector<double> longest_instructions_;  // by sampled block
  double busy_instructions_ = 0;
  double sampled_block_count_ = 0;
  double work_ = 0;
  i64 block_ = 0;
  std::vector<WarpCounts> warps_;
  i64 started_warp_count_ = 0;
  bool has_skipped_warps_ = false;
};

}  // namespace

// Multiples of the golden ratio leave no large gap, and match no row length.
i64 get_spread_index(i64 index, i64 count) {
  auto step = static_cast<i64>(static_cast<double>(count) / std::numbers::phi);
  while (std::gcd(step, count) != 1) ++step;
  return (count / 2 + index * step) % count;
}

BlockCounts count_blocks(const MachineCode& code, const Launch& launch, const Deadline& deadline) {
  const MarkedPlan marked(code, launch, std::nullopt);
  MemoryImage memory = marked.plan.fork_memory();
  BlockCounter counter(code, marked.plan);
  Executor executor(marked.plan, memory, counter, deadline);
  const i64 block_count = launch.grid.get_count();
  for (i64 index = 0; index < std::min(block_count, kMaxSampledBlocks) && counter.should_continue();
       ++index)
    counter.run_block(executor, get_spread_index(index, block_count));
  BlockCounts counts = counter.take_counts();
  counts.skips_waits = marked.skips_waits;
  return counts;
}

}  // namespace wg::sampling
