#include "diagnostics/verdict.hpp"

#include <algorithm>

#include "analysis/inference/assumptions.hpp"
#include "base/text.hpp"
#include "compiler/errors.hpp"
#include "compiler/source/kernel_selector.hpp"

namespace wg {
namespace {

std::vector<std::string> list_other_kernels(const Kernel& kernel) {
  const std::string analyzed_name = get_declared_name(kernel.name);
  std::vector<std::string> names;
  for (const KernelName& other : kernel.code.kernels) {
    if (other.name != analyzed_name) names.push_back(other.name);
  }
  return names;
}

}  // namespace

std::vector<std::string> list_unchecked_inputs(const PreparedLaunch& prepared) {
  std::vector<std::string> unchecked;
  if (prepared.launch.captured) return unchecked;  // its program has a verdict of its own
  if (const auto names = list_other_kernels(prepared.get_kernel()); !names.empty()) {
    unchecked.push_back(
        std::format("the kernel{} {}", names.size() > 1 ? "s" : "", join_truncated(names, ", ")));
  }
  if (const Assumptions assumptions = list_assumptions(prepared); !assumptions.empty())
    unchecked.push_back("other values of " + format_assumptions(prepared, assumptions));
  return unchecked;
}

std::vector<std::string> list_unchecked(const PreparedLaunch& prepared, const Totals& totals) {
  std::vector<std::string> unchecked = list_unchecked_inputs(prepared);
  if (!totals.complete) {
    unchecked.emplace_back("the rest of the launch, which was stopped");
  } else if (!totals.exact) {
    unchecked.emplace_back("the blocks and warps outside the sample");
  }
  return unchecked;
}

std::string format_unchecked(const std::vector<std::string>& unchecked) {
  return unchecked.empty() ? "" : std::format("Not checked: {}.", join_strings(unchecked, "; "));
}

Finding make_verdict(const PreparedLaunch& prepared, const Totals& totals, bool has_requests) {
  const std::string unchecked = format_unchecked(list_unchecked(prepared, totals));
  if (!has_requests) {
    return {.kind = FindingKind::no_access,
            .severity = Severity::note,
            .headline = "This launch touches no global or shared memory",
            .cause =
                "No thread reaches an access, or the compiler removed them because nothing "
                "uses their result." +
                (unchecked.empty() ? "" : " " + unchecked)};
  }
  if (!unchecked.empty()) {
    return {
        .kind = FindingKind::partly_checked,
        .severity = Severity::note,
        .headline = "Nothing to fix was found in the part that was checked",
        .cause =
            unchecked +
            (list_assumptions(prepared).empty()
                 ? ""
                 : " State your own under Launch, or with --kernel, --grid, --block and --arg.")};
  }
  return {.kind = FindingKind::fine,
          .severity = Severity::fine,
          .headline = "There is nothing to fix in how this kernel's warps touch memory",
          .cause = "Caches, latency and occupancy are not modelled: only a timing shows them."};
}

bool is_verdict(const Finding& finding) {
  return is_one_of(finding.kind,
                   {FindingKind::no_access, FindingKind::partly_checked, FindingKind::fine});
}

bool is_fault_report(const Finding& finding) {
  return finding.severity == Severity::fault ||
         is_one_of(finding.kind,
                   {FindingKind::out_of_bounds, FindingKind::in_padding, FindingKind::misaligned,
                    FindingKind::host_pointer, FindingKind::divergent_barrier,
                    FindingKind::step_limit, FindingKind::stack_overflow, FindingKind::stack_size,
                    FindingKind::emulation_limit, FindingKind::assert_failed, FindingKind::trap});
}

}  // namespace wg
