// The limits of the runtime server. docs/programs.md lists them for users.
#pragma once

#include "base/numbers.hpp"

namespace wg::limits {

constexpr i64 kMaxRecordedCalls = 20'000;
constexpr i64 kMaxCallStacks = 50'000;
constexpr i64 kMaxIncidents = 1000;
constexpr i64 kMaxLaunchRecords = 2048;
constexpr i64 kMaxLaunchRecordsPerStack = 64;
constexpr i64 kMaxArgumentVariants = 8;     // records of one configuration from one call stack
constexpr i64 kMaxCachedExecutions = 32;    // of each kernel, to recognise a repeated launch
constexpr i64 kMaxPendingOperations = 256;  // that a new one is checked against for races
constexpr i64 kMaxHandles = 1 << 20;        // live streams, events, graphs and so on
constexpr i64 kMaxGraphNodes = 1 << 20;     // in a program's whole run
constexpr i64 kMaxModuleBytes = 256 << 20;  // of all fat binaries
constexpr i64 kMaxSymbolBytes = 64 << 10;   // of a mangled name

}  // namespace wg::limits
