#include "emulator/fault.hpp"

#include <algorithm>

namespace wg {

void add_fault(std::vector<Fault>& faults, Fault fault) {
  const auto is_stack_fault = [](const Fault& candidate) {
    return candidate.limit_cause >= LimitCause::stack_estimate;
  };
  if (const auto existing = std::ranges::find_if(faults, is_stack_fault);
      existing != faults.end() && is_stack_fault(fault)) {
    if (existing->limit_cause >= fault.limit_cause) return;
    faults.erase(existing);
  }
  if (!std::ranges::contains(faults, fault.kind, &Fault::kind)) faults.push_back(std::move(fault));
}

}  // namespace wg
