// Checks an access against the history of one element, and updates that history. An entry is
// dropped once every later access that would race with it would also race with one that is kept.
#include <algorithm>
#include <cstring>

#include "analysis/hazards/access_ranges.hpp"
#include "analysis/hazards/race_detector.hpp"
#include "emulator/lanewise.hpp"

namespace wg {
namespace {

using Strength = AccessClass::Strength;

// Whether two accesses, of which one writes, need no order.
bool are_exempt(const AccessClass& first, const AccessClass& second, Space space,
                bool is_same_block) {
  const auto is_validated_by = [](const AccessClass& load, const AccessClass& write) {
    return load.strength == Strength::compare_seed && write.kind == AccessKind::atomic;
  };
  if (is_validated_by(first, second) || is_validated_by(second, first)) return true;
  if (!first.is_strong() || !second.is_strong()) return false;
  if (space == Space::shared)
    return first.strength == Strength::atomic || second.strength == Strength::atomic;
  return is_same_block || (!first.is_block_scoped && !second.is_block_scoped);
}

// Whether whatever conflicts with an access of class `covered` conflicts with `covering` too. Both
// are reads, or both are writes.
bool covers_class(const AccessClass& covering, const AccessClass& covered) {
  return covering.strength == Strength::plain || covering == covered;
}

u64 read_element(const u8* data, i64 bytes) {
  u64 value = 0;
  std::memcpy(&value, data, bytes);
  return value;
}

void add_entry(ShadowEntries& entries, const ShadowEntry& added) {
  for (ShadowEntry& entry : entries) {
    if (entry.record != added.record || entry.overwritten_value != added.overwritten_value)
      continue;
    entry.lanes |= added.lanes;
    return;
  }
  if (entries.size() == kMaxShadowEntries) entries.erase(entries.begin());
  entries.push_back(added);
}

}  // namespace

u64 RaceDetector::Access::get_stored_value(int storing_lane) const {
  std::array<u8, 40> bytes{};
  for (i64 item = 0; item < event.op.item_count; ++item) {
    const u64 value = get_lane(event.registers, event.op.in[item + 1], storing_lane);
    std::memcpy(&bytes[item * event.op.item_bytes], &value, sizeof value);
  }
  return read_element(&bytes[offset_bytes], element_bytes);
}

void RaceDetector::check_element(Access& access, ShadowSlot* writes, ShadowSlot* reads) {
  const RequestEvent& event = access.event;
  const bool is_write = event.kind != AccessKind::load;
  if (is_write && has_values_) {
    access.old_value =
        read_element(event.get_memory(access.lane) + access.offset_bytes, access.element_bytes);
  }
  ShadowEntries entries;
  if (is_write && reads != nullptr) {
    access.shadow.load_entries(*reads, entries);
    check_entries(access, entries);
  }
  access.shadow.load_entries(writes != nullptr ? *writes : 0, entries);
  check_entries(access, entries);

  // A thread that tests an atomic's result, or polls, has observed the earlier atomic writes: it
  // may then reset the counter or the flag with a plain store.
  ShadowEntry added{access.record, access.lanes};
  if (!entries.empty() && (is_write ? event.kind == AccessKind::atomic && access.site.is_tested
                                    : access.site.is_polled)) {
    erase_if(entries,
             [&](const ShadowEntry& entry) { return get_class(access, entry).is_strong(); });
    // An empty history would mean that the element was never written.
    if (!is_write && entries.empty()) entries.push_back({access.record, 0});
    if (!is_write) access.shadow.store_entries(*writes, entries);
  }
  if (event.kind == AccessKind::atomic && access.site.is_tested) added.lanes = 1U << access.lane;
  if (!is_write) access.shadow.load_entries(*reads, entries);
  remove_superseded_entries(access, entries);
  if (event.kind == AccessKind::store) added.lanes = check_stores_of_request(access, entries);
  if (has_fences_ || !is_redundant(access, entries)) add_entry(entries, added);
  access.shadow.store_entries(is_write ? *writes : *reads, entries);
}

void RaceDetector::check_entries(const Access& access, const ShadowEntries& entries) {
  const RequestEvent& event = access.event;
  for (const ShadowEntry& entry : entries) {
    const AccessRecord& record = access.shadow.get_record(entry.record);
    const AccessClass& earlier = sites_[record.site].access_class;
    if (access.order.precedes_barrier(record) ||
        are_exempt(earlier, access.site.access_class, event.space, record.block == event.block))
      continue;
    const bool are_stores = earlier.kind == AccessKind::store && event.kind == AccessKind::store;
    const std::optional<u64> earlier_value =
        entry.overwritten_value ? entry.overwritten_value : access.old_value;
    for (u32 lanes = access.lanes; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      const u32 unordered =
          access.order.find_unordered_lanes(record, entry.lanes, event.warp, lane);
      if (unordered == 0) continue;
      if (are_stores && !has_values_) {
        required_detail_ = RaceDetail::values;
        return;
      }
      if (are_stores && access.get_stored_value(lane) == earlier_value) continue;
      report_race(access, record, std::countr_zero(unordered), lane);
      break;
    }
  }
}

// Of the lanes that store to the element in one request, the last one's value remains. Returns the
// lanes that store that value.
u32 RaceDetector::check_stores_of_request(const Access& access, ShadowEntries& entries) {
  if (std::has_single_bit(access.lanes)) return access.lanes;
  const AccessClass& access_class = access.site.access_class;
  const bool is_exempt = are_exempt(access_class, access_class, access.event.space, true);
  if (!is_exempt) required_detail_ = RaceDetail::values;
  if (!has_values_) return access.lanes;
  const u64 last_value = access.get_stored_value(access.lane);
  u32 overwritten = 0;
  for_each_lane(access.lanes, [&](int lane) {
    const u64 value = access.get_stored_value(lane);
    if (value == last_value) return;
    if (is_exempt) add_entry(entries, {access.record, 1U << lane, value});
    overwritten |= 1U << lane;
  });
  if (overwritten != 0 && !is_exempt)
    report_race(access, access.shadow.get_record(access.record), std::countr_zero(overwritten),
                access.lane);
  return access.lanes & ~overwritten;
}

// Stores of equal values do not race, so a store supersedes an earlier one of another value only
// when the value changes again.
void RaceDetector::remove_superseded_entries(const Access& access, ShadowEntries& entries) const {
  const RequestEvent& event = access.event;
  const AccessClass& access_class = access.site.access_class;
  const bool compares_values = has_values_ && event.kind == AccessKind::store;
  const bool changes_value =
      !compares_values || access.get_stored_value(access.lane) != access.old_value;
  const auto keeps_value_history = [&](const ShadowEntry& entry) {
    if (!changes_value)
      return entry.overwritten_value || get_class(access, entry).kind != event.kind;
    return !entry.overwritten_value || std::ranges::none_of(entries, [&](const ShadowEntry& other) {
      return !other.overwritten_value &&
             covers_class(get_class(access, other), get_class(access, entry));
    });
  };
  const bool is_plain_store =
      event.kind == AccessKind::store && access_class.strength == Strength::plain;
  for (ShadowEntry& entry : entries) {
    const AccessRecord& record = access.shadow.get_record(entry.record);
    if (!covers_class(access_class, get_class(access, entry)) ||
        (compares_values && keeps_value_history(entry)))
      continue;
    if (access.order.precedes_barrier(record)) {
      entry.lanes = 0;
    } else if (is_plain_store) {
      entry.lanes = access.order.find_unordered_lanes(record, entry.lanes, event.warp, access.lane);
    } else if (record.block == event.block && record.warp == event.warp) {
      entry.lanes &= ~access.lanes;
    }
  }
  erase_if(entries, [](const ShadowEntry& entry) { return entry.lanes == 0; });
  for (ShadowEntry& entry : entries) {
    if (changes_value && !entry.overwritten_value) entry.overwritten_value = access.old_value;
  }
}

// Without fences, an access of a block that has ended precedes nothing, and no thread follows the
// accesses of two warps before the next barrier.
bool RaceDetector::is_redundant(const Access& access, const ShadowEntries& entries) const {
  u32 warps = 0;
  const bool compares_values = has_values_ && access.event.kind == AccessKind::store;
  for (const ShadowEntry& entry : entries) {
    const AccessRecord& record = access.shadow.get_record(entry.record);
    if (!covers_class(get_class(access, entry), access.site.access_class) ||
        (compares_values && entry.overwritten_value))
      continue;
    if (!blocks_.is_running(record.block)) return true;
    if (record.block == access.event.block && !access.order.precedes_barrier(record))
      warps |= 1U << record.warp;
  }
  return std::popcount(warps) >= 2;
}

void RaceDetector::report_race(const Access& access, const AccessRecord& earlier, int earlier_lane,
                               int lane) {
  const RequestEvent& event = access.event;
  const auto earlier_site = static_cast<int>(earlier.site);
  const RaceScope scope = earlier.block != event.block ? RaceScope::grid
                          : earlier.warp != event.warp ? RaceScope::block
                                                       : RaceScope::warp;
  const u64 address = event.addresses[lane] + access.offset_bytes;
  if (launch_.arrays[get_address_array(address)].internal) return;
  const auto [entry, is_new] = races_.try_emplace({earlier_site, event.site, scope});
  if (!is_new) return;
  const auto make_access = [&](i64 block, int thread, int site) {
    return ThreadAccess{block, thread, site, program_.sites[site].line, program_.sites[site].kind};
  };
  entry->second = {
      .first = make_access(earlier.block, static_cast<int>(earlier.warp) * kWarpSize + earlier_lane,
                           earlier_site),
      .second = make_access(event.block, event.warp * kWarpSize + lane, event.site),
      .location = locate_address(launch_, address),
      .address = address,
      .scope = scope,
      .assumes_lockstep = scope == RaceScope::warp && event.space == Space::shared &&
                          (access.site.access_class.strength == Strength::volatile_access ||
                           sites_[earlier_site].access_class.strength == Strength::volatile_access),
      .barrier_count = scope == RaceScope::grid ? 0 : access.order.get_barrier_count()};
}

}  // namespace wg
