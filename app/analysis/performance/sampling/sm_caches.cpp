#include "analysis/performance/sampling/sm_caches.hpp"

#include <algorithm>
#include <cmath>

namespace wg::sampling {
namespace {

// A store can merge with an earlier one while that still waits in L1's queue to L2.
constexpr double kMergeWindowCycles = 30;
constexpr double kMergeChance = 0.85;

constexpr int count_sectors(u32 sector_mask) { return 0x4332322132212110 >> 4 * sector_mask & 7; }

}  // namespace

L1Cache::L1Cache(i64 capacity_bytes)
    : sets_(std::max<i64>(capacity_bytes / kLineBytes / kWayCount, 1)) {}

L1Cache::Line& L1Cache::access_line(u64 line) {
  const u64 hash = hash_index(0, line);
  Set& set = sets_[(hash >> 32) * sets_.size() >> 32];
  const u32 tag = static_cast<u32>(hash) | 1;
  auto way = std::ranges::find(set.tags, tag) - set.tags.begin();
  if (way == kWayCount) {
    way = std::ranges::min_element(set.use_numbers) - set.use_numbers.begin();
    set.tags[way] = tag;
    set.lines[way] = {};
  }
  set.use_numbers[way] = ++use_count_;
  return set.lines[way];
}

SmCaches::SmCaches(const GpuProfile& profile, const Occupancy& occupancy,
                   std::span<const ArraySharing> sharing)
    : profile_(profile),
      sharing_(sharing),
      l1_(occupancy.l1_bytes),
      l2_capacity_lines_(profile.l2_private_fraction *
                         compute_ratio(profile.l2_bytes, kLineBytes * occupancy.active_sm_count)) {}

// L2's replacement lies between random, whose exponent would be 1, and least recently used.
double SmCaches::get_eviction_chance(float last_use) const {
  const double age = std::max(allocation_count_ - last_use, 0.0) / l2_capacity_lines_;
  return age < 0.01 ? 0 : 1 - std::exp(-age * std::sqrt(age));
}

// The footprint covers each block's first access to a line, so this tracks only the later ones. A
// line that several SMs share takes a fraction of each one's capacity.
SmCaches::L2Line& SmCaches::access_l2(i64 block, u64 line) {
  L2Line& entry = l2_lines_[line];
  const double miss_chance = entry.line_use < 0 ? 1 : get_eviction_chance(entry.line_use);
  allocation_count_ += miss_chance * sharing_[get_line_array(line)].line_fraction;
  if (entry.block != block) entry = {.block = block};
  entry.line_use = static_cast<float>(allocation_count_);
  return entry;
}

// Returns the chance that the read waits for DRAM.
double SmCaches::read_l2(i64 block, u64 line, u32 sector_mask, MemoryWork& work) {
  L2Line& entry = access_l2(block, line);
  const ArraySharing& sharing = sharing_[get_line_array(line)];
  double dram_chance = 0;
  for (int granule = 0; granule < 2; ++granule) {
    if ((sector_mask >> 2 * granule & 3) == 0) continue;
    const float last_read = std::exchange(entry.granule_reads[granule], entry.line_use);
    const double miss_chance = last_read < 0 ? 1 : get_eviction_chance(last_read);
    work.refetched_granules += last_read < 0 ? 0 : miss_chance * sharing.read_fraction;
    dram_chance = std::max(dram_chance, miss_chance * sharing.wait_fraction);
  }
  return dram_chance;
}

LoadResult SmCaches::make_result(double issue_cycles, double dram_chance) const {
  return {issue_cycles +
              std::lerp(profile_.l2_latency_cycles, profile_.dram_latency_cycles, dram_chance),
          1, static_cast<float>(dram_chance)};
}

LoadResult SmCaches::load_lines(const Request& request, bool bypasses_l1, MemoryWork& work,
                                std::span<u8> missed_masks) {
  LoadResult result{request.issue_cycles + profile_.l1_latency_cycles};
  double l2_hit_chance = 1;
  bool has_missed = false;
  for (std::size_t index = 0; index < request.lines.size(); ++index) {
    const LineAccess& access = request.lines[index];
    L1Cache::Line uncached;
    L1Cache::Line& line = bypasses_l1 ? uncached : l1_.access_line(access.line);
    const u8 missed_mask = missed_masks[index] = access.sector_mask & ~line.sector_mask;
    work.read_sectors += count_sectors(access.sector_mask);
    if (missed_mask != 0) {
      const double dram_chance = read_l2(request.block, access.line, missed_mask, work);
      l2_hit_chance *= 1 - dram_chance;
      has_missed = true;
      work.l2_read_lines += 1;
      work.l2_read_sectors += count_sectors(missed_mask);
      line = {static_cast<u8>(line.sector_mask | missed_mask), static_cast<float>(dram_chance),
              make_result(request.issue_cycles, dram_chance).ready_cycles};
    } else if (line.ready_cycles > result.ready_cycles) {
      // Another request's fill is under way, so this waits for the rest of it.
      const auto fraction = static_cast<float>((line.ready_cycles - request.issue_cycles) /
                                               make_result(0, line.dram_chance).ready_cycles);
      result = {line.ready_cycles, fraction, fraction * line.dram_chance};
    }
  }
  if (!has_missed) return result;
  return std::ranges::max(result, make_result(request.issue_cycles, 1 - l2_hit_chance), {},
                          &LoadResult::ready_cycles);
}

// Returns the sectors of `access` that an earlier store in the queue already sends.
u32 SmCaches::merge_store(const LineAccess& access, double issue_cycles) {
  auto* queued = std::ranges::find(store_queue_, access.line, &QueuedStore::line);
  if (queued == store_queue_.end()) {
    queued = &store_queue_[store_count_++ % store_queue_.size()];
    *queued = {access.line};
  }
  if (std::abs(issue_cycles - std::exchange(queued->issue_cycles, issue_cycles)) >
      kMergeWindowCycles)
    queued->sector_mask = 0;
  return std::exchange(queued->sector_mask, queued->sector_mask | access.sector_mask) &
         access.sector_mask;
}

void SmCaches::store_lines(const Request& request, MemoryWork& work) {
  for (const LineAccess& access : request.lines) {
    l1_.access_line(access.line).sector_mask |= access.full_sector_mask;
    const u32 merged_mask = merge_store(access, request.issue_cycles);
    const auto count_sent = [&](u32 sector_mask) {
      return count_sectors(sector_mask) - kMergeChance * count_sectors(sector_mask & merged_mask);
    };
    work.write_sectors += count_sectors(access.sector_mask);
    work.l2_write_lines += merged_mask != 0 ? 1 - kMergeChance : 1;
    work.l2_write_sectors += count_sent(access.sector_mask);
    work.l2_partial_sectors += count_sent(access.sector_mask & ~access.full_sector_mask);
    L2Line& entry = access_l2(request.block, access.line);
    for (int sector = 0; sector < 4; ++sector) {
      if ((access.sector_mask >> sector & 1) == 0) continue;
      const float last_write = std::exchange(entry.sector_writes[sector], entry.line_use);
      if (last_write >= 0) work.rewritten_sectors += get_eviction_chance(last_write);
    }
  }
}

LoadResult SmCaches::update_lines(const Request& request, MemoryWork& work) {
  double l2_hit_chance = 1;
  for (const LineAccess& access : request.lines) {
    l2_hit_chance *= 1 - read_l2(request.block, access.line, access.sector_mask, work);
    work.write_sectors += count_sectors(access.sector_mask);
    work.l2_write_lines += 1;
    work.l2_write_sectors += count_sectors(access.sector_mask);
    work.l2_partial_sectors += count_sectors(access.sector_mask);
  }
  return make_result(request.issue_cycles, 1 - l2_hit_chance);
}

}  // namespace wg::sampling
