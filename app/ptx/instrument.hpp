// Rewrites PTX so that each thread of one block logs its memory accesses on a GPU. Threads log
// independently and without branching, so the added code causes no divergence or reconvergence.
#pragma once

#include <array>
#include <span>

#include "base/limits.hpp"
#include "ptx/module.hpp"

namespace wg::ptx {

// The variable that the host sets before the launch.
constexpr const char* kLogControlSymbol = "warpglass_log";
struct LogControl {
  u64 log = 0;       // device address of the log
  u64 block = 0;     // the linear index of the block that logs
  u64 capacity = 0;  // records for each thread
};

// The log is a header, then every thread's first record, then every thread's second, and so on. It
// is zero-initialised. All addresses are generic.
struct LogHeader {
  std::array<u64, limits::kMaxArrays> symbols{};       // address of each symbol used
  std::array<u32, limits::kMaxBlockThreads> counts{};  // may exceed the capacity
};
struct LogRecord {
  u64 address = 0;
  u32 site = 0;
  u32 mask = 0;  // of the lanes that made the access together
};
constexpr i64 kMaxLogRecords = 1 << 20;

// `module` is `text` parsed. Each site is logged under its index, before the statement at its
// text_offset; local memory is excluded. An empty name in `symbols` is skipped.
std::string instrument_ptx(std::string_view text, const Module& module,
                           std::span<const Instruction> sites,
                           std::span<const std::string> symbols);

}  // namespace wg::ptx
