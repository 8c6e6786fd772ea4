// The kinds of findings. The names are the `kind` values of `--json` and the keys of `[cures]`.
#pragma once

#include "emulator/fault_kind.hpp"

namespace wg {

enum class FindingKind : std::uint8_t {
  // One for each FaultKind.
  out_of_bounds,
  in_padding,
  misaligned,
  host_pointer,
  divergent_barrier,
  step_limit,
  stack_overflow,
  assert_failed,
  trap,
  emulation_limit,
  stack_size,
  // Hazards.
  race,
  warp_race,
  uninitialised,
  unwritten_output,
  stream_race,
  // A program's host code.
  device_pointer,
  bad_copy,
  bad_launch,
  use_after_free,
  unsupported_call,
  ignored_error,
  leak,
  host_crash,
  program_limit,
  // Advice, notes and verdicts.
  swapped_xy,
  strided,
  scattered,
  unaligned_start,
  narrow_block,
  partial_struct,
  split_struct,
  pointer_chase,
  bank_conflict,
  atomic_contention,
  idle_lanes,
  few_blocks,
  reread,
  global_sum,
  local_memory,
  barrier_after_exit,
  count_may_differ,
  no_access,
  unexplained_waste,
  partly_checked,
  checking,  // the verdict while the hazard check runs
  fine,
  idle_warp,
  error,  // the headline of an experiment that cannot run
};
std::string_view to_string(FindingKind kind);
FindingKind to_finding_kind(FaultKind kind);

}  // namespace wg
