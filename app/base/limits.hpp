// All documented limits. docs/limits.md lists them for users.
#pragma once

#include <chrono>
#include <cstdint>

namespace wg::limits {

// Limits set by CUDA.
constexpr std::int64_t kMaxBlockThreads = 1024;
constexpr std::int64_t kMaxBlockDepth = 64;
constexpr std::int64_t kMaxGridWidth = 2'147'483'647;
constexpr std::int64_t kMaxGridHeight = 65'535;
constexpr std::int64_t kMaxSharedBytes = 232'448;
constexpr std::int64_t kMaxStaticSharedBytes = 49'152;
constexpr std::int64_t kDefaultStackBytes = 1024;  // cudaLimitStackSize, for each thread

// Limits set by warpglass.
constexpr std::int64_t kMaxSourceBytes = 1 << 20;
constexpr std::int64_t kMaxInlinedSourceBytes = 8 << 20;  // with its headers
constexpr std::int64_t kMaxIncludeDepth = 32;
constexpr std::int64_t kMaxNamespaceBytes = 256;  // `outer::inner::`
constexpr std::int64_t kMaxTemplateParameters = 64;
constexpr std::int64_t kMaxExpressionTokens = 2048;
constexpr std::int64_t kMaxTypeDepth = 256;
constexpr std::int64_t kMaxSavedFileBytes = 16 << 20;
constexpr std::int64_t kMaxPtxBytes = 16 << 20;
constexpr std::int64_t kMaxMessageBytes = 128 << 20;
constexpr std::int64_t kMaxCompileMemoryBytes = 4LL << 30;
constexpr std::int64_t kMaxCompileFileBytes = 1 << 30;
constexpr std::chrono::seconds kCompileTimeout{20};
constexpr std::int64_t kMaxShapeElements = 1 << 30;  // built-in kernels index with int
constexpr std::int64_t kMaxArrayBytes = 64LL << 30;
constexpr std::int64_t kMaxSeparateRows = 1 << 20;
constexpr std::int64_t kMaxArrays = 250;
constexpr std::int64_t kMaxLaunchThreads = 1LL << 40;
constexpr std::int64_t kMaxWarpSteps = 1 << 29;
constexpr std::int64_t kMaxTouchedBytes = 4LL << 30;
constexpr std::int64_t kMaxThreadStackBytes = 64 << 10;
constexpr std::int64_t kMaxCallDepth = 256;
constexpr std::int64_t kMaxTraceRequestsPerWarp = 4096;
constexpr std::int64_t kMaxPrintedBytes = 64 << 10;
constexpr std::int64_t kMaxImageSide = 8192;

}  // namespace wg::limits
