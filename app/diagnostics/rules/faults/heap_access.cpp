// An access to the device heap that lies in no live block.
#include "diagnostics/rules/rules.hpp"
#include "ptx/symbols.hpp"

namespace wg {

std::optional<Finding> diagnose_heap_access(const FaultContext& context) {
  if (!context.location || context.fault.kind == FaultKind::misaligned ||
      context.prepared.launch.arrays[context.location->array].symbol != ptx::kHeapSymbol)
    return std::nullopt;
  if (context.fault.kind == FaultKind::use_after_free) {
    return context.make_finding(
        context.describe_access("a block that has been freed"),
        "A kernel released this block with free or delete, so it may hold other data by now. Free "
        "it only after its last use by any thread.");
  }
  return context.make_finding(context.describe_access("outside its block from malloc or new"),
                              "Check the index against the size of the block. malloc takes bytes, "
                              "as in n * sizeof(float).");
}

}  // namespace wg
