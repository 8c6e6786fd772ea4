// The executor's memory accesses. Every emulated address is checked before it is used.
#include <algorithm>

#include "emulator/access/lane_transfer.hpp"
#include "emulator/executor.hpp"
#include "launch/captured/captured_memory.hpp"

namespace wg {
namespace {

[[gnu::always_inline]] inline void compute_addresses(const u32* registers, const Op& op,
                                                     LaneAddresses& addresses) {
  const u32* row = registers + op.in[0].word;
  const u64 offset = op.immediate;
  if (!op.shared_address) {
#pragma GCC ivdep
    for (int l = 0; l < kWarpSize; ++l) addresses[l] = read_lane<u64>(row, l) + offset;
  } else if (op.in[0].bits == 64) {
#pragma GCC ivdep
    for (int l = 0; l < kWarpSize; ++l)
      addresses[l] = convert_shared_to_generic(static_cast<u32>(read_lane<u64>(row, l) + offset));
  } else {
    for (int l = 0; l < kWarpSize; ++l)
      addresses[l] = convert_shared_to_generic(static_cast<u32>(row[l] + offset));
  }
}

[[gnu::target("avx2")]] void compute_addresses_avx2(const u32* registers, const Op& op,
                                                    LaneAddresses& addresses) {
  compute_addresses(registers, op, addresses);
}

void translate_addresses(const CapturedMemory& captured, LaneAddresses& addresses, u32 mask) {
  AddressTranslation translation;
  for_each_lane(mask, [&](int lane) {
    u64& address = addresses[lane];
    if (address - translation.begin >= translation.end - translation.begin) {
      const AddressTranslation* found =
          get_allocation_id(address) == 0 ? captured.find_translation(address) : nullptr;
      if (found == nullptr) return;
      translation = *found;
    }
    address += translation.shift;
  });
}

}  // namespace

Space Executor::get_space(u64 address) const { return bounds_[get_allocation_id(address)].space; }

bool Executor::is_freed_row(const ArrayLocation& location) const {
  if (!is_captured_array(launch_, location.array)) return false;
  const auto& allocations = launch_.captured->arrays[location.array].allocations;
  const bool has_row = location.row >= 0 && location.row < std::ssize(allocations);
  return (has_row || allocations.size() == 1) && allocations[has_row ? location.row : 0].is_freed;
}

// The kind of fault that accessing `bytes` bytes at `address` causes, or null.
std::optional<FaultKind> Executor::check_bounds(const Warp& warp, u64 address, i64 bytes) const {
  const Bounds& bounds = bounds_[get_allocation_id(address)];
  const auto is_in_range = [&](u64 offset, i64 size) {
    return bytes <= size && offset <= static_cast<u64>(size - bytes);
  };
  if (is_in_range(address - bounds.start, bounds.bytes)) return std::nullopt;
  if (bounds.space == Space::local) {
    const LocalAddress local = decode_local_address(address);
    const std::vector<FrameRange>& variables = plan_.program->local_variables;
    if (local.variable < 0 || local.variable >= std::ssize(variables) ||
        !is_in_range(local.stack_offset, warp.frame_end))
      return FaultKind::out_of_bounds;
    const auto [begin, end] = variables[local.variable];
    const bool is_inside = local.variable == 0
                               ? local.frame == 0
                               : is_in_range(local.stack_offset - local.frame - begin, end - begin);
    return is_inside ? std::nullopt : std::optional(FaultKind::out_of_bounds);
  }
  if (launch_.captured && is_host_address(address)) return FaultKind::host_pointer;
  if (bounds.array == nullptr || bounds.bytes > 0) return FaultKind::out_of_bounds;
  const Array& array = *bounds.array;
  if (array.on_host) return FaultKind::host_pointer;
  const ArrayLocation location = locate_address(launch_, address);
  if (is_freed_row(location)) return FaultKind::use_after_free;
  if (location.row < 0 || location.row >= array.get_row_count()) return FaultKind::out_of_bounds;
  if (is_in_range(location.byte, array.get_row_bytes(location.row))) return std::nullopt;
  const bool allocated =
      is_in_range(location.row * array.pitch_bytes + location.byte, array.get_storage_bytes());
  return !array.has_separate_rows() && array.get_row_bytes() > 0 && allocated
             ? FaultKind::in_padding
             : FaultKind::out_of_bounds;
}

u8* Executor::get_host_pointer(const Warp& warp, int lane, u64 address, PageAccess access) {
  const AllocationId allocation_id = get_allocation_id(address);
  const Bounds& bounds = bounds_[allocation_id];
  if (bounds.space == Space::local)
    return warp.get_stack_pointer(lane, decode_local_address(address).stack_offset);
  if (bounds.space == Space::shared)
    return &block_.shared_memory[address - get_allocation_base(allocation_id)];
  return memory_.get_pointer(allocation_id, get_storage_offset(address), access);
}

i64 Executor::get_storage_offset(u64 address) const {
  const Bounds& bounds = bounds_[get_allocation_id(address)];
  if (!bounds.array->has_separate_rows()) return static_cast<i64>(address - bounds.start);
  const ArrayLocation location = locate_address(launch_, address);
  return location.row * bounds.array->pitch_bytes + location.byte;
}

void Executor::execute_access(Warp& warp, const Op& op, u32 mask) {
  if (!op.transfers_data && options_.observer != nullptr &&
      observer_.should_skip_request(op.target, warp.index))
    return;
  if (op.target >= 0 && !block_.cycle_search && execute_cached_access(warp, op, mask)) return;
  LaneAddresses addresses;
  const u32* registers = warp.storage->registers.data();
  if (has_avx2()) {
    compute_addresses_avx2(registers, op, addresses);
  } else {
    compute_addresses(registers, op, addresses);
  }
  if (launch_.captured && !op.shared_address)
    translate_addresses(*launch_.captured, addresses, mask);
  access_lanes(warp, op, addresses, mask);
}

// Records the lanes' faults. Returns those lanes; `dropped` gets the ones that must move no data.
u32 Executor::check_lanes(const Warp& warp, const Op& op, const LaneAddresses& addresses, u32 mask,
                          u32& dropped) {
  const i64 bytes = i64{op.item_bytes} * op.item_count;
  // The unused bytes of a load that ptxas merged may be out of bounds; that is not a kernel fault.
  const auto [before, after] = op.target < 0
                                   ? std::array<i64, 2>{}
                                   : plan_.program->sites[op.target].instruction.unused_bytes;
  u32 faulted = 0;
  for_each_lane(mask, [&](int lane) {
    std::optional<FaultKind> kind =
        check_bounds(warp, addresses[lane] + before, bytes - before - after);
    const bool is_aligned = addresses[lane] % bytes == 0;
    if (!kind && !is_aligned) kind = FaultKind::misaligned;
    if (!kind) return;
    faulted |= 1U << lane;
    // A program's padding is memory like any other, and its output must be that of a GPU.
    if (kind != FaultKind::in_padding || !is_aligned || !launch_.captured) dropped |= 1U << lane;
    if (std::ranges::contains(faults_, *kind, &Fault::kind)) return;
    record_fault({.kind = *kind,
                  .thread = warp.index * kWarpSize + lane,
                  .line = op.line,
                  .site = op.target,
                  .address = addresses[lane]});
  });
  return faulted;
}

i64 Executor::report_request(const Warp& warp, const Op& op, Space space,
                             const LaneAddresses& addresses, u32 faulted) {
  const AccessPattern& pattern = patterns_[op.target + 1];
  const auto get_memory = [&](int lane) -> const u8* {
    return get_host_pointer(warp, lane, addresses[lane], PageAccess::read);
  };
  return observer_.handle_request(
      {op.target, warp.index, space, faulted, addresses[std::countr_zero(pattern.mask)], addresses,
       pattern, tracks_dependencies_ ? warp.storage->dependencies[op.in[0].word] : 0, block_.index,
       op.access, op.semantics, op, warp.storage->registers.data(), get_memory});
}

// A value keeps its load dependency across a call or a spill. The dependencies of arguments and
// results follow those of the registers, by stack offset, and the rest of local memory shares one.
void Executor::track_dependencies(Warp& warp, const Op& op, u64 first, u32 faulted,
                                  i64 request_index) {
  auto& dependencies = warp.storage->dependencies;
  const i64 depth = get_dependency_depth(dependencies[op.in[0].word]);
  const bool is_local = get_space(first) == Space::local;
  const bool is_call_value = op.target < 0 && is_local && faulted == 0;
  for (i64 item = 0; item < op.item_count; ++item) {
    LoadDependency& stack_dependency =
        is_call_value
            ? dependencies[plan_.registers.size() + decode_local_address(first).stack_offset +
                           item * op.item_bytes]
            : warp.stack_dependency;
    if (op.access != AccessKind::store) {
      dependencies[op.out[item].word] =
          is_local ? stack_dependency : make_load_dependency(depth + 1, request_index);
    } else if (is_local) {
      stack_dependency =
          std::max(is_call_value ? 0 : stack_dependency, dependencies[op.in[item + 1].word]);
    }
  }
}

void Executor::access_lanes(Warp& warp, const Op& op, const LaneAddresses& addresses, u32 mask) {
  const i64 bytes = i64{op.item_bytes} * op.item_count;
  AccessPattern& pattern = patterns_[op.target + 1];
  AccessCache* cache = op.target >= 0 ? &access_caches_[op.target] : nullptr;
  const bool is_repeated = cache != nullptr && pattern.matches_addresses(addresses, mask);
  if (!is_repeated) {
    if (cache != nullptr && cache->mask != 0) {
      report_batch(*cache);
      cache->clear_pattern();
    }
    pattern.set_addresses(addresses, mask, bytes);
  }
  const u64 first = addresses[std::countr_zero(mask)];
  const Space space = get_space(first);
  const std::span runs(pattern.runs.data(), pattern.run_count);

  // Most requests pass the bounds check as one range, or one run at a time.
  const u64 low = first + runs.front().first;
  const i64 span = runs.back().end - runs.front().first;
  const bool is_one_allocation = get_allocation_id(low) == get_allocation_id(low + span) &&
                                 span < (i64{1} << kAllocationShift);
  const auto is_valid = [&](const AccessPattern::Run& run) {
    return !check_bounds(warp, first + run.first, run.end - run.first);
  };
  u32 faulted = 0;
  u32 dropped = 0;
  if (((first | pattern.low_bits) & (bytes - 1)) != 0 || !is_one_allocation ||
      !(is_valid({runs.front().first, runs.back().end}) || std::ranges::all_of(runs, is_valid))) {
    u32 other_space_mask = 0;
    for_each_lane(mask, [&](int lane) {
      other_space_mask |= get_space(addresses[lane]) != space ? 1U << lane : 0;
    });
    if (other_space_mask != 0) {
      access_lanes(warp, op, addresses, mask & ~other_space_mask);
      access_lanes(warp, op, addresses, other_space_mask);
      return;
    }
    faulted = check_lanes(warp, op, addresses, mask, dropped);
  } else if (is_repeated && cache->mask == 0 && space != Space::local && !tracks_dependencies_) {
    cache_pattern(warp, op);
  }

  if (options_.batch_observer != nullptr && (op.target >= 0 || space == Space::global))
    options_.batch_observer->handle_batch({op, space, pattern, first, 0, 1, dropped});
  i64 request_index = -1;
  if (op.target >= 0) {
    block_.last_block_by_site[op.target] = block_.index;
    if (options_.observer != nullptr)
      request_index = report_request(warp, op, space, addresses, faulted);
  }
  if (!op.transfers_data) return;
  if (tracks_dependencies_) track_dependencies(warp, op, first, faulted, request_index);
  for_each_lane(dropped, [&](int lane) {
    for (const Register output : op.out) set_lane(warp.storage->registers.data(), output, lane, 0);
  });
  if (op.polls) warp.polling_lanes |= mask;
  if (block_.cycle_search) [[unlikely]] {
    record_access(warp, op, addresses, mask, dropped);
    return;
  }
  transfer_data(warp, op, addresses, mask & ~dropped);
}

void Executor::transfer_data(Warp& warp, const Op& op, const LaneAddresses& addresses, u32 mask) {
  u32* registers = warp.storage->registers.data();
  const AccessPattern& pattern = patterns_[op.target + 1];
  const u64 first = addresses[std::countr_zero(pattern.mask)];
  const Space space = get_space(first);
  if (space == Space::local) {
    transfer_lanes(registers, op, mask, [&](int lane, i64 offset) {
      return warp.get_stack_pointer(lane,
                                    decode_local_address(addresses[lane]).stack_offset + offset);
    });
    return;
  }
  const PageAccess access = get_page_access(op);
  if (space == Space::global) block_.steps_until_check -= kPageSteps * pattern.run_count;

  // A request that is contiguous in host memory needs just one look-up.
  const u64 low = first + pattern.runs[0].first;
  const i64 span = pattern.runs[pattern.run_count - 1].end - pattern.runs[0].first;
  u8* base = nullptr;
  if (mask == pattern.mask && get_allocation_id(low) == get_allocation_id(low + span)) {
    if (space == Space::shared) {
      base = get_host_pointer(warp, 0, low, access);
    } else {
      const i64 offset = get_storage_offset(low);
      const MemoryImage::Segment segment =
          memory_.get_segment(get_allocation_id(low), offset, access);
      if (offset + span <= segment.end) base = segment.data + (offset - segment.begin);
    }
  }
  if (base != nullptr) {
    transfer_lanes(registers, op, mask,
                   [&](int lane, i64 offset) { return base + (addresses[lane] - low) + offset; });
    return;
  }
  // The widest vectors may lie in two pages.
  transfer_lanes(registers, op, mask, [&](int lane, i64 offset) {
    return get_host_pointer(warp, lane, addresses[lane] + offset, access);
  });
}

}  // namespace wg
