// Per-thread counting: accumulates an executor's requests into totals.
#pragma once

#include "analysis/traffic/accumulate.hpp"
#include "analysis/traffic/sector_set.hpp"
#include "emulator/access/request_batch.hpp"

namespace wg {

class RequestCounter final : public Observer {
 public:
  explicit RequestCounter(const Plan& plan)
      : totals_(make_empty_totals(plan)),
        sites_(plan.program->sites),
        site_caches_(sites_.size()) {}

  i64 handle_request(const RequestEvent& event) override {
    add_batch({event.op, event.space, event.pattern, event.first, 0, 1, event.faulted});
    return 0;
  }

  void add_batch(const RequestBatch& batch) {
    // A pattern's cost depends only on its start offset within a cache line, which is periodic.
    const i64 period = kLineBytes >> std::countr_zero<u64>(batch.stride | kLineBytes);
    for (i64 index = 0; index < std::min(period, batch.count); ++index) {
      get_cached_cost(batch, batch.get_first_address(index)).pending_count +=
          ((batch.count - 1 - index) >> std::countr_zero<u64>(period)) + 1;
    }
    if (batch.space == Space::global) record_batch_sectors(batch);
    request_count_ += batch.count;
    if (request_count_ >= kProgressInterval && on_requests)
      on_requests(std::exchange(request_count_, 0));
  }

  // Counts the site's last request again.
  void repeat_last_request(int site) { ++site_caches_[site].last->pending_count; }

  // Returns the totals since the last call, and resets them.
  Totals take_totals(const Plan& plan) {
    for (int site = 0; site < std::ssize(site_caches_); ++site) {
      for (CachedCost& cached : site_caches_[site].costs) flush_cost(site, cached);
    }
    return std::exchange(totals_, make_empty_totals(plan));
  }

  // `address_ranges`, if not null, is indexed by array and then `chunk`.
  void end_block(std::vector<std::vector<AddressRange>>* address_ranges = nullptr, i64 chunk = 0) {
    ++block_count_;
    for (const int direction : {0, 1}) {
      // Consecutive groups are mostly of one allocation, and are summed in registers.
      AllocationId id{};
      i64 sectors = 0;
      AddressRange range;
      const auto flush_sums = [&] {
        Traffic* traffic = totals_.find_traffic(id, direction);
        if (traffic == nullptr) return;
        traffic->block_sectors += sectors;
        if (address_ranges == nullptr) return;
        AddressRange& total = (*address_ranges)[get_array_index(id)][chunk];
        total = {std::min(total.low, range.low), std::max(total.end, range.end)};
      };
      touched[direction].end_block([&](SectorSet::Group group) {
        const u64 address = group.index * SectorSet::kGroupBytes;
        if (get_allocation_id(address) != id) {
          flush_sums();
          id = get_allocation_id(address);
          sectors = 0;
          range = {};
        }
        sectors += group.count_sectors();
        range = {std::min(range.low, address),
                 std::max(range.end, address + SectorSet::kGroupBytes)};
      });
      flush_sums();
    }
  }

  std::array<SectorSet, 2> touched;      // read, then written
  std::function<void(i64)> on_requests;  // called with each kProgressInterval or more

 private:
  static constexpr i64 kProgressInterval = 1 << 16;

  // A cost, and the number of its occurrences not yet added to the totals.
  struct CachedCost {
    u64 version = 0;
    u64 start = 0;
    int allocation_id = 0;
    Space space = Space::global;
    i64 pending_count = 0;
    Cost cost;
  };
  struct SiteCache {
    std::array<CachedCost, 32> costs{};
    CachedCost* last = nullptr;
    // The first and last sector of each run of the site's last request, and its block.
    std::array<std::pair<u64, u64>, kWarpSize> sectors{};
    std::pair<u64, u64> position_key;  // its pattern's version and its first lane's sector
    int run_count = 0;
    i64 block = -1;
    std::array<u64, 5> batch_key{};  // of the last batch of several requests
  };

  CachedCost& get_cached_cost(const RequestBatch& batch, u64 first) {
    const int site = batch.op.target;
    SiteCache& cache = site_caches_[site];
    // For shared memory only the offset within a word matters: shifting every address by whole
    // words rotates the banks and changes no conflict.
    const u64 start = first & ((batch.space == Space::shared ? kBankBytes : kLineBytes) - 1);
    CachedCost& cached = cache.costs[(start / 4 + start % 4 * 8) % cache.costs.size()];
    if (cached.version != batch.pattern.version || cached.start != start ||
        cached.allocation_id != get_allocation_id(first)) {
      flush_cost(site, cached);
      LaneAddresses addresses;
      for (int lane = 0; lane < kWarpSize; ++lane)
        addresses[lane] = first + batch.pattern.deltas[lane];
      cached = {batch.pattern.version,
                start,
                get_allocation_id(first),
                batch.space,
                0,
                compute_request_cost(sites_[site], batch.space, addresses, batch.pattern)};
    }
    return *(cache.last = &cached);
  }

  void record_batch_sectors(const RequestBatch& batch) {
    SiteCache& cache = site_caches_[batch.op.target];
    SectorSet& set = touched[batch.op.access == AccessKind::load ? 0 : 1];
    if (batch.count == 1) {
      record_sectors(batch, cache, set);
      return;
    }
    // The warps of a block often repeat each other's loops.
    const std::array<u64, 5> key{batch.pattern.version, batch.first, static_cast<u64>(batch.stride),
                                 static_cast<u64>(batch.count), static_cast<u64>(block_count_)};
    if (std::exchange(cache.batch_key, key) == key) return;
    batch.for_each_range(kSectorBytes, [&](u64 begin, u64 end) { set.add_bytes(begin, end - 1); });
  }

  void flush_cost(int site, CachedCost& cached) {
    if (cached.pending_count == 0) return;
    const Cost cost = cached.pending_count == 1
                          ? cached.cost
                          : cached.cost.scale_by(static_cast<double>(cached.pending_count));
    cached.pending_count = 0;
    totals_.sites[site][static_cast<int>(cached.space)] += cost;
    Traffic* traffic =
        totals_.find_traffic(cached.allocation_id, sites_[site].kind == AccessKind::load ? 0 : 1);
    if (traffic != nullptr && cached.space == Space::global)
      *traffic += {cost.requested_bytes, cost.get_hardware_sectors(), 0, 0};
  }

  // The next warp or iteration usually accesses the same sectors, which are already in `set`.
  void record_sectors(const RequestBatch& request, SiteCache& cache, SectorSet& set) const {
    const int runs = request.pattern.run_count;
    const int cached_run_count =
        std::exchange(cache.block, block_count_) == block_count_ ? cache.run_count : 0;
    cache.run_count = runs;
    // Lanes that are whole sectors apart all change sector together.
    const std::pair position_key{request.pattern.version, request.first / kSectorBytes};
    if (std::exchange(cache.position_key, position_key) == position_key && cached_run_count > 0 &&
        request.pattern.low_bits % kSectorBytes == 0 && request.dropped_lanes == 0)
      return;
    SectorSet::Group group;
    for (int index = 0; index < runs; ++index) {
      const u64 first = (request.first + request.pattern.runs[index].first) / kSectorBytes;
      const u64 last = (request.first + request.pattern.runs[index].end - 1) / kSectorBytes;
      if (index < cached_run_count && cache.sectors[index].first == first &&
          cache.sectors[index].second == last)
        continue;
      cache.sectors[index] = {first, last};
      if (first / 64 != last / 64) {
        set.add_bytes(first * kSectorBytes, last * kSectorBytes);
        continue;
      }
      if (group.index != first / 64 && group.sectors != 0) set.add_group(std::exchange(group, {}));
      group = {first / 64, group.sectors | (~u64{0} << first % 64 & ~u64{0} >> (63 - last % 64))};
    }
    if (group.sectors != 0) set.add_group(group);
  }

  Totals totals_;
  const std::vector<Site>& sites_;
  std::vector<SiteCache> site_caches_;
  i64 block_count_ = 0;
  i64 request_count_ = 0;
};

}  // namespace wg
