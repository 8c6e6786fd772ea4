// Compiles in a sandboxed worker process, so that a compile reads only the toolkit's headers, and
// one that hangs or crashes costs only that process.
#pragma once

#include <stop_token>

#include "compiler/kernel.hpp"

namespace wg {

// Precompiled headers speed up edits, and need a temporary directory.
enum class Precompile : u8 { no, yes };

// The worker starts on first use, is reused and is restarted if it dies. The backend is not
// thread-safe. Once `shutdown` is requested, every compile throws `cancelled`.
KernelCompiler::Backend make_worker_backend(std::stop_token shutdown = {},
                                            Precompile precompile = Precompile::yes);

}  // namespace wg
