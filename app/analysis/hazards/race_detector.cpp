#include "analysis/hazards/race_detector.hpp"

#include <algorithm>
#include <bit>

#include "analysis/hazards/access_ranges.hpp"

namespace wg {
namespace {

// Calls `visit` with the mask of the lanes of each distinct address.
template <class Visit>
void for_each_lane_group(const RequestEvent& event, u32 lanes, const Visit& visit) {
  const i64 bytes = get_access_bytes(event.op);
  if (event.pattern.used_bytes == bytes * event.pattern.lane_count) {
    for_each_lane(lanes, [&](int lane) { visit(1U << lane); });
    return;
  }
  if (event.pattern.used_bytes == bytes) {
    visit(lanes);
    return;
  }
  constexpr u64 kBucketCount = 128;
  std::array<u8, kBucketCount> first_lanes{};  // plus 1
  std::array<u32, kWarpSize> groups{};
  for_each_lane(lanes, [&](int lane) {
    const u64 address = event.addresses[lane];
    u64 bucket = address * 0x9e3779b97f4a7c15 >> 57;
    while (first_lanes[bucket] != 0 && event.addresses[first_lanes[bucket] - 1] != address)
      bucket = (bucket + 1) % kBucketCount;
    if (first_lanes[bucket] == 0) first_lanes[bucket] = lane + 1;
    groups[first_lanes[bucket] - 1] |= 1U << lane;
  });
  for (const u32 group : groups) {
    if (group != 0) visit(group);
  }
}

}  // namespace

RaceDetector::RaceDetector(const Program& program, const Launch& launch,
                           const std::vector<SiteTraits>& sites, RaceDetail detail)
    : program_(program),
      launch_(launch),
      sites_(sites),
      has_output_bits_(detail == RaceDetail::output_bits),
      has_values_(detail == RaceDetail::values),
      has_fences_(has_fences(program)),
      required_detail_(detail),
      global_(sites.size()),
      store_counts_(launch.arrays.size()) {
  for (const SiteTraits& site : sites) {
    const bool is_needed = site.may_race_in_global || site.may_race_in_shared ||
                           (has_fences_ && site.access_class.is_strong());
    is_site_skipped_.push_back(is_needed ? 0 : 1);
  }
}

bool RaceDetector::should_skip_request(int site, int /*warp*/) {
  return is_site_skipped_[site] != 0;
}

void RaceDetector::handle_block_start(i64 block) {
  Block& state = blocks_.add_block(block, sites_.size());
  state.order.start_block(static_cast<u32>(block), launch_.get_warps_per_block());
  state.shared.clear_history();
  state.shared_releases.clear();
}

void RaceDetector::handle_barrier(const BarrierEvent& event) {
  Block& block = blocks_.get_state(event.block);
  block.order.apply_barrier();
  block.shared.clear_history();
}

void RaceDetector::handle_warp_sync(const WarpSyncEvent& event) {
  blocks_.get_state(event.block).order.apply_warp_sync(event.warp, event.mask);
}

void RaceDetector::handle_fence(const FenceEvent& event) {
  blocks_.get_state(event.block).order.apply_fence(event.warp, event.mask, event.semantics.scope);
}

void RaceDetector::handle_block_end(i64 block) { blocks_.remove_block(block); }

i64 RaceDetector::handle_request(const RequestEvent& event) {
  const SiteTraits& site = sites_[event.site];
  const u32 lanes = event.pattern.mask & ~event.faulted;
  const bool is_shared = event.space == Space::shared;
  if (lanes == 0 || (!is_shared && event.space != Space::global)) return 0;
  if (is_shared ? site.may_race_in_shared : site.may_race_in_global) {
    if (!is_shared && has_output_bits_ && site.is_pure_output) {
      record_output(event);
    } else {
      record_history(event, blocks_.get_state(event.block), lanes);
    }
  }
  if (has_fences_ && site.access_class.is_strong())
    synchronize_lanes(event, blocks_.get_state(event.block), lanes);
  return 0;
}

void RaceDetector::record_output(const RequestEvent& event) {
  bool is_rewritten =
      event.pattern.used_bytes < get_access_bytes(event.op) * event.pattern.lane_count;
  for_each_access_range(event, [&](u64 address, i64 bytes) {
    const auto begin = static_cast<i64>(address);
    is_rewritten = output_bits_.add_range({begin, begin + bytes}) || is_rewritten;
    store_counts_[get_address_array(address)].add_store(event, bytes, true);
  });
  if (is_rewritten) required_detail_ = std::max(required_detail_, RaceDetail::history);
}

void RaceDetector::record_history(const RequestEvent& event, Block& block, u32 lanes) {
  ShadowMemory& shadow = event.space == Space::shared ? block.shared : global_;
  Access access{event, sites_[event.site], block.order, shadow,
                shadow.add_record(block.order.make_record(event.warp, event.site))};
  if (!record_contiguous_request(access)) {
    for_each_lane_group(event, lanes, [&](u32 group) {
      access.lanes = group;
      access.lane = std::bit_width(group) - 1;
      check_lanes(access);
    });
  }
}

// The usual request: a full warp on consecutive elements of one page, each of which has no history
// but that of its own thread. Returns false, and changes nothing, for any other.
bool RaceDetector::record_contiguous_request(Access& access) {
  const RequestEvent& event = access.event;
  const auto bytes = static_cast<u64>(get_access_bytes(event.op));
  const u64 key = get_address_key(event.space, event.first);
  if (event.pattern.mask != ~0U || event.faulted != 0 || access.record >= kMaxInlineRecords ||
      key % ShadowMemory::kPageBytes + kWarpSize * bytes > ShadowMemory::kPageBytes)
    return false;
  u64 irregular_bits = 0;
  for (u64 lane = 0; lane < kWarpSize; ++lane)
    irregular_bits |= event.pattern.deltas[lane] ^ lane * bytes;
  if (irregular_bits != 0) return false;
  const bool is_write = event.kind != AccessKind::load;
  const ShadowMemory::Page& page = access.shadow.get_page(key, get_element_shift(bytes), is_write);
  if (u64{1} << page.element_shift != bytes) return false;

  const u64 index = page.get_slot_index(key);
  const auto has_own_history = [&](const ShadowSlot* slots) {
    if (slots == nullptr) return true;
    const ShadowSlot first = slots[index];
    const u32 step = first != 0 ? ~0U : 0;
    u32 differing_bits = first & (kListFlag | (kWarpSize - 1));
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      differing_bits |= slots[index + lane] ^ (first + (lane & step));
    if (differing_bits != 0 || first == 0) return differing_bits == 0;
    const AccessRecord& record = access.shadow.get_record(first >> 5);
    return record.block == event.block && record.warp == event.warp;
  };
  if (!has_own_history(page.writes) || !has_own_history(page.reads)) return false;
  ShadowSlot* slots = (is_write ? page.writes : page.reads) + index;
  const bool is_first = slots[0] == 0;
  if (!is_first && ((is_write && has_values_) ||
                    access.site.access_class.strength != AccessClass::Strength::plain))
    return false;
  for (int lane = 0; lane < kWarpSize; ++lane) slots[lane] = make_shadow_slot(access.record, lane);
  if (is_write && event.space == Space::global)
    store_counts_[get_address_array(event.first)].add_store(event, kWarpSize * bytes, is_first);
  return true;
}

void RaceDetector::check_lanes(Access& access) {
  const RequestEvent& event = access.event;
  const auto bytes = static_cast<u64>(get_access_bytes(event.op));
  const bool is_write = event.kind != AccessKind::load;
  const u64 address = event.addresses[access.lane];
  const u64 key = get_address_key(event.space, address);
  const ShadowMemory::Page& page = access.shadow.get_page(key, get_element_shift(bytes), is_write);
  access.element_bytes = i64{1} << page.element_shift;
  const bool is_single = std::has_single_bit(access.lanes) && access.record < kMaxInlineRecords;
  for (u64 offset = 0; offset < bytes; offset += access.element_bytes) {
    const u64 index = page.get_slot_index(key + offset);
    ShadowSlot* writes = page.writes != nullptr ? page.writes + index : nullptr;
    ShadowSlot* reads = page.reads != nullptr ? page.reads + index : nullptr;
    const bool has_writes = writes != nullptr && *writes != 0;
    if (is_write && event.space == Space::global) {
      StoreCount& count = store_counts_[get_address_array(address)];
      count.add_store(event, access.element_bytes, !has_writes);
      count.stored_bytes += (std::popcount(access.lanes) - 1) * access.element_bytes;
    }
    if (is_single && !has_writes && (reads == nullptr || *reads == 0)) {
      *(is_write ? writes : reads) = make_shadow_slot(access.record, access.lane);
      continue;
    }
    access.offset_bytes = static_cast<i64>(offset);
    check_element(access, writes, reads);
  }
}

// An atomic continues the releases of its address, and a store replaces them.
void RaceDetector::synchronize_lanes(const RequestEvent& event, Block& block, u32 lanes) {
  ReleasesByAddress& releases =
      event.space == Space::shared ? block.shared_releases : global_releases_;
  const MemorySemantics semantics = event.semantics;
  const bool is_write = event.kind != AccessKind::load;
  if (is_write && semantics.order >= MemoryOrder::release)
    block.order.apply_fence(event.warp, lanes, semantics.scope);
  if (releases.empty() && !block.order.has_clocks()) return;
  for_each_lane(lanes, [&](int lane) {
    const u64 key = get_address_key(event.space, event.addresses[lane]);
    const int thread = event.warp * kWarpSize + lane;
    if (const auto found = releases.find(key); found != releases.end()) {
      if (event.kind == AccessKind::store) {
        releases.erase(found);
      } else if (sites_[event.site].used_items != 0) {
        block.order.apply_acquire(thread, semantics.scope, found->second);
      }
    }
    if (is_write && block.order.has_fenced(thread))
      block.order.apply_release(thread, semantics.scope, releases[key]);
  });
}

i64 RaceDetector::find_global_byte(ByteInterval range, bool is_written) const {
  const int site = store_counts_[get_address_array(range.begin)].site;
  if (has_output_bits_ && site >= 0 && sites_[site].is_pure_output)
    return output_bits_.find_byte(range, is_written);
  for (i64 address = range.begin; address < range.end;) {
    const ShadowMemory::Page& page = global_.find_page(address);
    const i64 page_end = std::min<i64>((address | (ShadowMemory::kPageBytes - 1)) + 1, range.end);
    if (page.writes == nullptr && !is_written) return address;
    const i64 element_mask = (i64{1} << page.element_shift) - 1;
    for (; page.writes != nullptr && address < page_end; address = (address | element_mask) + 1) {
      if ((page.writes[page.get_slot_index(address)] != 0) == is_written) return address;
    }
    address = page_end;
  }
  return range.end;
}

}  // namespace wg
