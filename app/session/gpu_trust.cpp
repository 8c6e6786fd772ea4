#include "session/gpu_trust.hpp"

#include "diagnostics/gpu_block_reason.hpp"

namespace wg {

void GpuTrust::confirm_run(const Setup& setup) {
  if (std::exchange(is_trusted_, true)) forced_setup_ = setup;
}

std::optional<std::string> GpuTrust::get_block_reason(const Setup& setup,
                                                      const Totals* totals) const {
  if (forced_setup_ == setup) return std::nullopt;
  if (totals != nullptr && !totals->faults.empty())
    return std::format("This kernel was not run, since {}.",
                       describe_gpu_block_reason(totals->faults[0]));
  if (!is_trusted_) return "This kernel came from a file, so it runs only if you say so.";
  // Catalogue kernels are known to be fault-free, so an estimate is sufficient for them.
  if (totals != nullptr && !totals->exact && setup.custom)
    return "The emulator has not yet checked the whole launch for faults.";
  return std::nullopt;
}

}  // namespace wg
