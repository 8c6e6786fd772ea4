// The shim as get_shim_source assembles it, so that the warnings and the linter cover it. The
// program itself only embeds its text.
#define WG_FOR_EACH_CALL(X) X("cudaMalloc")
#include "runtime/protocol.hpp"
#include "shim/heap_blocks.cpp"  // NOLINT(bugprone-suspicious-include)
#include "shim/shim.cpp"         // NOLINT(bugprone-suspicious-include)
