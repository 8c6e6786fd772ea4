#include "lesson/grading/step_budget.hpp"

#include "emulator/executor.hpp"

namespace wg {
namespace {

constexpr i64 kSampledBlockCount = 8;
constexpr i64 kStepsPerSlice = 4096;

class NullObserver : public Observer {
 public:
  i64 handle_request(const RequestEvent& /*event*/) override { return 0; }
};

}  // namespace

BlockSteps count_block_steps(const Plan& plan, i64 max_step_count, const Deadline& deadline) {
  // A block that waits for another would never end on its own.
  if (plan.has_block_interaction) return {};
  MemoryImage memory = plan.fork_memory();
  NullObserver observer;
  Executor executor(plan, memory, observer, deadline);
  const i64 last_block = plan.launch->grid.get_count() - 1;
  const i64 last_sample = std::min(last_block, kSampledBlockCount - 1);
  BlockSteps longest;
  for (i64 sample = 0; sample <= last_sample && longest.step_count < max_step_count; ++sample) {
    BlockSteps steps{sample == 0 ? 0 : last_block * sample / last_sample, kStepsPerSlice};
    Executor::BlockState state = executor.start_block(steps.block);
    while (executor.resume_block(state, kStepsPerSlice) == Executor::Status::suspended &&
           steps.step_count < max_step_count)
      steps.step_count += kStepsPerSlice;
    if (!executor.get_faults().empty()) return {};  // the count reports it
    if (steps.step_count > longest.step_count) longest = steps;
  }
  return longest;
}

}  // namespace wg
