#include "analysis/hazards/initialisation_checker.hpp"

#include <algorithm>

#include "analysis/hazards/access_ranges.hpp"

namespace wg {
namespace {

ByteInterval make_shared_range(u64 address, i64 bytes) {
  const auto offset = static_cast<i64>(get_address_key(Space::shared, address));
  return {offset, offset + bytes};
}

// A struct is copied with its padding, in vectors of integers.
bool may_copy_struct(const ptx::Instruction& load, const Op& op) {
  return op.item_count > 1 && !load.has_modifier("f32") && !load.has_modifier("f64");
}

}  // namespace

InitialisationChecker::InitialisationChecker(const Program& program, const Launch& launch,
                                             const std::vector<SiteTraits>& sites,
                                             DeviceInitialisation* device)
    : program_(program), launch_(launch), sites_(sites), device_(device) {
  std::vector<u64> array_masks;
  for (int index = 0; index < std::ssize(launch.arrays); ++index) {
    const Array& array = launch.arrays[index];
    const bool is_shared = array.space == Space::shared;
    const bool is_tracked = is_shared || (array.space == Space::global && device != nullptr &&
                                          device->has_unwritten_bytes(index));
    is_array_tracked_.push_back(is_tracked ? 1 : 0);
    array_masks.push_back(is_tracked ? kAlwaysChecked : 0);
    if (!is_shared) continue;
    const ByteInterval range{array.start_bytes, array.start_bytes + array.get_storage_bytes()};
    shared_bytes_ = std::max(shared_bytes_, range.end);
    if (shared_ranges_.size() == 63) continue;
    array_masks.back() = u64{1} << shared_ranges_.size();
    shared_ranges_.push_back(range);
  }
  for (const SiteTraits& site : sites) {
    u64& mask = site_masks_.emplace_back(site.may_access_local ? kAlwaysChecked : 0);
    for (const int array : site.arrays) mask |= array_masks[array];
  }
}

bool InitialisationChecker::should_skip_request(int site, int /*warp*/) {
  const Block* block = blocks_.find_only_state();
  return (site_masks_[site] & (block != nullptr ? block->incomplete_arrays : ~u64{0})) == 0;
}

void InitialisationChecker::handle_block_start(i64 block) {
  Block& state = blocks_.add_block(block);
  state.shared.reset_bits(shared_bytes_);
  state.incomplete_arrays = ~u64{0};
  state.stack.resize(launch_.get_warps_per_block());
  for (std::vector<u32>& stack : state.stack) stack.clear();
}

void InitialisationChecker::handle_barrier(const BarrierEvent& event) {
  Block& block = blocks_.get_state(event.block);
  for (std::size_t index = 0; index < shared_ranges_.size(); ++index) {
    const ByteInterval range = shared_ranges_[index];
    if ((block.incomplete_arrays >> index & 1) != 0 &&
        block.shared.find_bit(range, false) == range.end)
      block.incomplete_arrays &= ~(u64{1} << index);
  }
}

i64 InitialisationChecker::handle_request(const RequestEvent& event) {
  if (event.space == Space::constant || site_masks_[event.site] == 0) return 0;
  Block& block = blocks_.get_state(event.block);
  if ((site_masks_[event.site] & block.incomplete_arrays) == 0) return 0;
  if (event.space == Space::local) {
    handle_local_request(event, block);
    return 0;
  }
  const auto is_tracked = [&](u64 address) {
    return is_array_tracked_[get_address_array(address)] != 0;
  };
  if (event.kind != AccessKind::store) {
    bool has_unwritten_byte = false;
    for_each_access_range(event, [&](u64 address, i64 bytes) {
      has_unwritten_byte = has_unwritten_byte ||
                           (is_tracked(address) && has_byte(event, block, address, bytes, false));
    });
    if (!has_unwritten_byte) return 0;
    check_read(event, block);
  }
  if (event.kind == AccessKind::load) return 0;
  for_each_access_range(event, [&](u64 address, i64 bytes) {
    if (event.space == Space::shared) {
      block.shared.set_bits(make_shared_range(address, bytes));
    } else if (is_tracked(address)) {
      device_->mark_written(address, bytes);
    }
  });
  return 0;
}

bool InitialisationChecker::has_byte(const RequestEvent& event, const Block& block, u64 address,
                                     i64 bytes, bool is_written) const {
  if (event.space == Space::global) return device_->has_byte(address, bytes, is_written);
  const ByteInterval range = make_shared_range(address, bytes);
  return block.shared.find_bit(range, is_written) != range.end;
}

// Only a value that is used, and of which no byte was written, counts: the compiler widens copies
// over padding. Library code such as CUB's reads past the end of a partial tile on purpose.
void InitialisationChecker::check_read(const RequestEvent& event, const Block& block) {
  const ptx::Instruction& instruction = program_.sites[event.site].instruction;
  const bool is_load = event.kind == AccessKind::load;
  if (reads_.contains(event.site) ||
      (is_load && instruction.is_library && event.space == Space::shared))
    return;
  const u32 used_items =
      is_load || instruction.has_modifier("exch") ? sites_[event.site].used_items : ~0U;
  // The members of a struct in shared memory are not known, so a partly written one passes.
  const auto is_struct_padding = [&](int lane, u64 address) {
    const ArrayLocation location = locate_address(launch_, address);
    const Element& element = launch_.arrays[location.array].element;
    const i64 offset = location.byte % element.bytes;
    if (!element.fields.empty()) return element.find_field(offset) == nullptr;
    return has_byte(event, block, address - offset, element.bytes, true) ||
           (may_copy_struct(instruction, event.op) &&
            has_byte(event, block, event.addresses[lane], get_access_bytes(event.op), true));
  };
  for_each_lane(event.pattern.mask & ~event.faulted, [&](int lane) {
    for (i64 item = 0; item < event.op.item_count; ++item) {
      const u64 address = event.addresses[lane] + item * event.op.item_bytes;
      const int array = get_address_array(address);
      if ((used_items >> item & 1) != 0 && is_array_tracked_[array] != 0 &&
          !launch_.arrays[array].internal &&
          !has_byte(event, block, address, event.op.item_bytes, true) &&
          !is_struct_padding(lane, address))
        report_read(event, lane, address);
    }
  });
}

// Only the source's variables are checked: arguments reach a frame without a store.
void InitialisationChecker::handle_local_request(const RequestEvent& event, Block& block) {
  std::vector<u32>& stack = block.stack[event.warp];
  const i64 item_bytes = event.op.item_bytes;
  const bool is_struct_copy = may_copy_struct(program_.sites[event.site].instruction, event.op);
  const auto visit_lanes = [&](u32 lanes) {
    const u64 first = event.addresses[std::countr_zero(lanes)];
    const u64 offset = get_address_key(Space::local, first);
    stack.resize(std::max<u64>(stack.size(), offset + get_access_bytes(event.op)));
    for (i64 item = 0; item < event.op.item_count; ++item) {
      const std::span bytes = is_struct_copy
                                  ? std::span(&stack[offset], get_access_bytes(event.op))
                                  : std::span(&stack[offset + item * item_bytes], item_bytes);
      if (event.kind != AccessKind::load) {
        for (u32& written_lanes : bytes) written_lanes |= lanes;
        continue;
      }
      const u32 unwritten = lanes & ~std::ranges::fold_left(bytes, 0U, std::bit_or());
      if (unwritten != 0 && (sites_[event.site].used_items >> item & 1) != 0 &&
          decode_local_address(first).variable != 0 &&
          !program_.sites[event.site].instruction.is_library)
        report_read(event, std::countr_zero(unwritten), first + item * item_bytes);
    }
  };
  const u32 lanes = event.pattern.mask & ~event.faulted;
  if (lanes != 0 && event.pattern.used_bytes == get_access_bytes(event.op)) {
    visit_lanes(lanes);
  } else {
    for_each_lane(lanes, [&](int lane) { visit_lanes(1U << lane); });
  }
}

void InitialisationChecker::report_read(const RequestEvent& event, int lane, u64 address) {
  const auto [entry, is_new] = reads_.try_emplace(event.site);
  if (!is_new) return;
  entry->second = {.access = {event.block, event.warp * kWarpSize + lane, event.site,
                              program_.sites[event.site].line, event.kind},
                   .space = event.space,
                   .address = address};
  if (event.space != Space::local) {
    entry->second.location = locate_address(launch_, address);
    return;
  }
  const LocalAddress local = decode_local_address(address);
  entry->second.location.byte =
      local.stack_offset - local.frame - program_.local_variables[local.variable].begin;
}

}  // namespace wg
