#include "diagnostics/gpu_block_reason.hpp"

#include "base/text.hpp"

namespace wg {

std::string describe_gpu_block_reason(const Fault& fault) {
  if (fault.is_certain())
    return "the emulator found a fault: " +
           replace_all(std::string(to_string(fault.kind)), "_", " ");
  return fault.is_fatal() ? "the emulator could not check that the launch ends"
                          : "its recursion may overflow the default cudaLimitStackSize";
}

}  // namespace wg
