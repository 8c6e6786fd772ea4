// The bytes that a request touches. This is all that the hazard check knows of the address
// encoding.
#pragma once

#include "analysis/hazards/hazard_report.hpp"
#include "emulator/request.hpp"
#include "launch/lanes.hpp"

namespace wg {

// The index in Launch::arrays of a valid global or shared address.
inline int get_address_array(u64 address) { return get_array_index(get_allocation_id(address)); }

// Equal for the addresses of one byte. Dynamic shared arrays overlay each other, so a shared
// address becomes an offset in the block's shared memory; a local one, an offset in the thread's
// stack.
inline u64 get_address_key(Space space, u64 address) {
  return space == Space::shared  ? address - get_allocation_base(get_allocation_id(address))
         : space == Space::local ? decode_local_address(address).stack_offset
                                 : address;
}

inline i64 get_access_bytes(const Op& op) { return i64{op.item_bytes} * op.item_count; }

// Calls `visit(address, bytes)` for ranges that together are the bytes of the valid lanes.
template <class Visit>
void for_each_access_range(const RequestEvent& event, const Visit& visit) {
  const AccessPattern& pattern = event.pattern;
  const AccessPattern::Run run = pattern.runs[0];
  if (event.faulted == 0 && pattern.run_count == 1 && run.end - run.first == pattern.used_bytes) {
    visit(event.first + run.first, pattern.used_bytes);
    return;
  }
  const i64 bytes = get_access_bytes(event.op);
  for_each_lane(pattern.mask & ~event.faulted,
                [&](int lane) { visit(event.addresses[lane], bytes); });
}

}  // namespace wg
