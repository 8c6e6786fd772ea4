// malloc and free in a kernel, and the check of an access against the heap's blocks.
#include <algorithm>

#include "emulator/device_heap.hpp"
#include "emulator/executor.hpp"
#include "emulator/lanewise.hpp"

namespace wg {

// in[0] is the size or the pointer, in[1] the heap's address, and `target` its array.
void Executor::execute_heap_op(Warp& warp, const Op& op, u32 mask) {
  u32* registers = warp.storage->registers.data();
  const u64 base = get_lane(registers, op.in[1], 0);
  const u64 emulated_base = get_emulated_row_address(launch_, op.target, 0);
  const i64 variable_bytes = launch_.arrays[op.target].get_storage_bytes();
  const auto get_byte = [&](i64 offset, PageAccess access) {
    return get_host_pointer(warp, 0, emulated_base + offset, access);
  };
  DeviceHeap heap(variable_bytes, get_byte);
  for_each_lane(mask, [&](int lane) {
    const u64 value = get_lane(registers, op.in[0], lane);
    Fault fault{.thread = warp.index * kWarpSize + lane, .line = op.line};
    std::optional<DeviceHeap::Error> error;
    if (op.kind == Op::Kind::allocate) {
      const auto alignment = std::max<i64>(get_lane(registers, op.in[2], lane), 1);
      const std::optional<i64> offset = heap.allocate_block(value, alignment);
      set_lane(registers, op.out[0], lane, offset ? base + *offset : 0);
    } else if (op.kind == Op::Kind::deallocate) {
      if (value == 0) return;
      error = heap.free_block(value - base);
      if (!error) return;
      fault.kind = FaultKind::trap;
      fault.detail = error == DeviceHeap::Error::freed
                         ? "It frees a block that has already been freed."
                         : "It frees a pointer that did not come from malloc or new in a kernel.";
      record_fault(std::move(fault));
    } else {
      const Op& access = (&op)[1];
      const u64 offset = value + access.immediate - base;
      if (offset >= static_cast<u64>(variable_bytes)) return;
      error =
          heap.check_access(static_cast<i64>(offset), i64{access.item_bytes} * access.item_count);
      if (!error) return;
      fault.kind =
          error == DeviceHeap::Error::freed ? FaultKind::use_after_free : FaultKind::out_of_bounds;
      fault.site = access.target;
      fault.address = emulated_base + offset;
      record_fault(std::move(fault));
    }
  });
}

}  // namespace wg
