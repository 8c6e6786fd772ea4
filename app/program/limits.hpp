// The limits of a program's run. docs/programs.md lists them for users.
#pragma once

#include <chrono>

#include "base/numbers.hpp"

namespace wg::limits {

constexpr std::chrono::seconds kAnalyzeTimeLimit{20};
constexpr i64 kMaxProgramMemoryBytes = 8LL << 30;  // resident; at most half of the machine's
constexpr i64 kMaxProgramDiskBytes = 2LL << 30;
constexpr i64 kMaxStoredOutputBytes = 16 << 20;
constexpr i64 kMaxMirroredEntries = 2000;  // besides the files that the program names
constexpr i64 kMaxCopiedFileBytes = 64 << 20;
constexpr i64 kMaxDiagnosesPerKernel = 32;  // besides the launches that fault
constexpr i64 kMaxPredictedLaunches = 256;  // later ones take bytes moved over bandwidth

}  // namespace wg::limits
