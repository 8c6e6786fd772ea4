// A launch that a GPU refuses.
#include "base/limits.hpp"
#include "base/text.hpp"
#include "runtime/rules/rules.hpp"

namespace wg {
namespace {

std::string describe_cause(const LaunchRefusal& refusal, const KernelCall& call) {
  const char axis = "xyz"[refusal.axis];
  const std::string value = format_integer(refusal.value);
  const std::string limit = format_integer(refusal.limit);
  switch (refusal.problem) {
    case LaunchProblem::empty:
      return std::format(
          "The grid is {} and the block is {}, and no size may be 0. Integer division rounds down: "
          "use (n + block - 1) / block, and skip the launch when n is 0.",
          format_dim3(call.grid), format_dim3(call.block));
    case LaunchProblem::block_size:
      return std::format(
          "A block of {} has {} threads, and the limit is {}. Use a smaller block and more blocks; "
          "the grid comes first in <<<grid, block>>>.",
          format_dim3(call.block), value, limit);
    case LaunchProblem::block_axis:
      return std::format("The block's {} size is {}, and the limit is {}.", axis, value, limit);
    case LaunchProblem::grid_axis:
      return std::format("The grid's {} size is {}, and the limit is {}. {}", axis, value, limit,
                         refusal.axis == 0 ? "A negative count becomes such a number."
                                           : "Put the long axis in x, or loop in the kernel.");
    case LaunchProblem::launch_bounds:
      return std::format(
          "The block has {} threads, but the kernel's __launch_bounds__ allows {}. Use a smaller "
          "block, or raise the bound.",
          value, limit);
    case LaunchProblem::shared_memory:
      return std::format(
          "It asks for {} bytes of dynamic shared memory, and the kernel may have {}. Up to {} "
          "bytes in all need cudaFuncSetAttribute with "
          "cudaFuncAttributeMaxDynamicSharedMemorySize.",
          value, limit, format_integer(limits::kMaxSharedBytes));
    case LaunchProblem::cooperative_grid:
      return std::format(
          "A cooperative launch needs all {} blocks resident at once, and an H100 holds {}. Size "
          "the "
          "grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor.",
          value, limit);
  }
  return {};
}

}  // namespace

std::optional<HostFinding> diagnose_bad_launch(const IncidentContext& context) {
  const auto* refusal = context.find_evidence<LaunchRefusal>();
  if (refusal == nullptr) return std::nullopt;
  const LaunchRecord& launch = context.record.launches[refusal->launch];
  HostFinding finding = context.make_finding(
      FindingKind::bad_launch,
      std::format("A GPU refuses this launch, so '{}' never runs", launch.kernel),
      describe_cause(*refusal, launch.configuration));
  finding.launch = refusal->launch;
  return finding;
}

}  // namespace wg
