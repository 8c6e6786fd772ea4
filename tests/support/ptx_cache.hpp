// A compiler backend that keeps NVRTC's replies on disk, where all test processes share them.
#pragma once

#include <filesystem>

#include "compiler/kernel.hpp"

namespace wg::test {

// Only a cache miss starts the compile worker. The build empties `directory` whenever the compiler
// or the prelude changes.
KernelCompiler::Backend make_cached_backend(const std::filesystem::path& directory);

}  // namespace wg::test
