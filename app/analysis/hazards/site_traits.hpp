// What static analysis knows about each memory instruction, for the hazard check.
#pragma once

#include "emulator/program.hpp"

namespace wg {

// Two accesses of equal class race with the same later accesses.
struct AccessClass {
  enum class Strength : u8 {
    plain,
    compare_seed,  // a plain load whose value an atomicCAS validates, as in a retry loop
    volatile_access,
    atomic,  // also a load or a store with a memory order, and a volatile load that is polled
  };
  AccessKind kind = AccessKind::load;
  Strength strength = Strength::plain;
  bool is_block_scoped = false;
  bool operator==(const AccessClass&) const = default;

  [[nodiscard]] bool is_strong() const { return strength >= Strength::volatile_access; }
};

struct SiteTraits {
  AccessClass access_class;
  int op = 0;                         // index into Program::ops
  u8 used_items = 0;                  // one bit for each item whose value an operation reads
  bool is_tested = false;             // a comparison depends on the value
  bool is_polled = false;             // a loop's exit depends on the value
  bool has_computed_address = false;  // no loaded integer is part of the address
  // Whether another site, or this one, may conflict with it: in shared memory, between the same
  // barriers.
  bool may_race_in_shared = false;
  bool may_race_in_global = false;
  bool may_see_global_writes = false;  // the kernel may write a global array that this accesses
  bool is_pure_output = false;         // every global array that it may access is only stored to
  std::vector<int> arrays;             // those that it may access
  bool may_access_local = false;
};

// By site.
std::vector<SiteTraits> compute_site_traits(const Program& program, const Launch& launch);

// Whether any instruction can release accesses to a thread that it has no barrier with.
bool has_fences(const Program& program);

// By operation: those that may execute after `start`, with no block barrier in between.
std::vector<bool> find_ops_before_next_barrier(const Program& program, int start);

// By operation: those whose results `operand` is computed from, within registers.
std::vector<bool> find_source_ops(const Program& program, Register operand);

}  // namespace wg
