// What a program's allocations hold after one of its calls, replayed from the record.
#pragma once

#include <map>

#include "runtime/record.hpp"

namespace wg {

struct AllocationState {
  bool is_freed = false;
  i64 write_call = -1;          // the latest call that is known to have written it
  std::map<i64, u64> pointers;  // by offset: the first words that may be addresses
};

struct MemoryState {
  std::map<int, AllocationState> allocations;  // those made so far, by index in the record
  std::map<u64, int> allocation_by_address;
  // By host address: the latest of those allocations whose address was stored there.
  std::map<u64, int> pointer_variables;
  std::map<int, i64> copy_by_location;  // the latest copy from each place in the source
};

MemoryState replay_calls(const ProgramRecord& record, i64 last_call);

// The allocation in `state` whose bytes contain `address`; -1 if there is none.
int find_pointee(const ProgramRecord& record, const MemoryState& state, u64 address);

}  // namespace wg
