// What a load, a store and an atomic do to each lane's registers and memory.
#pragma once

#include "emulator/lanewise.hpp"

namespace wg {

template <class Item>
[[gnu::always_inline]] inline void transfer_items(u32* registers, const Op& op, u32 mask,
                                                  const auto& get_pointer) {
  const auto load_item = [is_signed = op.is_signed](const u8* data) -> u64 {
    Item value;
    std::memcpy(&value, data, sizeof value);
    return is_signed ? static_cast<u64>(static_cast<std::make_signed_t<Item>>(value)) : value;
  };
  const auto store_item = [](u8* data, u64 value) { std::memcpy(data, &value, sizeof(Item)); };
  // An output may be the register of the address, so `get_pointer` must not read the registers.
  for (int item = 0; item < op.item_count; ++item) {
    const i64 offset = item * i64{sizeof(Item)};
    const Register output = op.out[item];
    const Register input = op.in[item + 1];
    if (op.access == AccessKind::load) {
      for_each_lane(mask, [&](int lane) {
        set_lane(registers, output, lane, load_item(get_pointer(lane, offset)));
      });
    } else if (op.access == AccessKind::store) {
      for_each_lane(mask, [&](int lane) {
        store_item(get_pointer(lane, offset), get_lane(registers, input, lane));
      });
    } else {
      for_each_lane(mask, [&](int lane) {
        u8* data = get_pointer(lane, offset);
        const u64 old = load_item(data);
        store_item(data, op.combine(old, get_lane(registers, input, lane),
                                    get_lane(registers, op.in[2], lane)));
        set_lane(registers, output, lane, old);
      });
    }
  }
}

// get_pointer(lane, offset) returns the host address of the byte at `offset` in the lane's access.
void transfer_lanes(u32* registers, const Op& op, u32 mask, const auto& get_pointer) {
  switch (op.item_bytes) {
    case 1: transfer_items<u8>(registers, op, mask, get_pointer); break;
    case 2: transfer_items<u16>(registers, op, mask, get_pointer); break;
    case 4: transfer_items<u32>(registers, op, mask, get_pointer); break;
    default: transfer_items<u64>(registers, op, mask, get_pointer);
  }
}

}  // namespace wg
