// Finds pairs of conflicting accesses that happens-before does not order. Every reported pair is
// two accesses that ran, so a finding is never an artefact of the summaries that bound the history.
#pragma once

#include <map>
#include <ranges>

#include "analysis/hazards/address_set.hpp"
#include "analysis/hazards/block_table.hpp"
#include "analysis/hazards/shadow_memory.hpp"
#include "analysis/hazards/site_traits.hpp"
#include "emulator/observer.hpp"

namespace wg {

// How much a run records. Most launches need only the first, and each costs more than the last.
enum class RaceDetail : u8 {
  output_bits,  // for arrays that are only stored to, one bit a byte: enough if none is written
                // twice
  history,      // the accesses of every element
  values,       // those, and the values of stores; the plan must compute all values
};

class RaceDetector final : public Observer {
 public:
  // The arguments must outlive this.
  RaceDetector(const Program& program, const Launch& launch, const std::vector<SiteTraits>& sites,
               RaceDetail detail);

  i64 handle_request(const RequestEvent& event) override;
  bool should_skip_request(int site, int warp) override;
  [[nodiscard]] bool should_receive_sync_events() const override { return true; }
  void handle_block_start(i64 block) override;
  void handle_barrier(const BarrierEvent& event) override;
  void handle_warp_sync(const WarpSyncEvent& event) override;
  void handle_fence(const FenceEvent& event) override;
  void handle_block_end(i64 block) override;

  [[nodiscard]] bool is_site_ignored(int site) const { return is_site_skipped_[site] != 0; }
  // If this exceeds the constructor's `detail`, the results are void and the launch must run again.
  [[nodiscard]] RaceDetail get_required_detail() const { return required_detail_; }
  // The first of each pair of sites and scope. `first` ran first, and the remedy is not set.
  [[nodiscard]] std::vector<Race> list_races() const {
    return {std::from_range, races_ | std::views::values};
  }
  [[nodiscard]] i64 get_shadow_bytes() const {
    return global_.get_allocated_bytes() + output_bits_.get_allocated_bytes();
  }

  // Of a global array: the bytes of all writes, and the distinct bytes among them.
  struct StoreCount {
    i64 stored_bytes = 0;
    i64 distinct_bytes = 0;
    int site = -1;  // of the last write

    void add_store(const RequestEvent& event, i64 bytes, bool is_first) {
      stored_bytes += bytes;
      distinct_bytes += is_first ? bytes : 0;
      site = event.site;
    }
  };
  [[nodiscard]] const StoreCount& get_store_count(int array) const { return store_counts_[array]; }
  // The first address in `range` that was written, or was not; `range.end` if there is none.
  [[nodiscard]] i64 find_global_byte(ByteInterval range, bool is_written) const;

 private:
  using ReleasesByAddress = std::unordered_map<u64, ReleasedClocks>;
  struct Block {
    explicit Block(std::size_t site_count) : shared(site_count) {}
    BlockOrder order;
    ShadowMemory shared;  // since the last barrier
    ReleasesByAddress shared_releases;
  };
  // The lanes of a request that access one element.
  struct Access {
    const RequestEvent& event;
    const SiteTraits& site;
    const BlockOrder& order;
    ShadowMemory& shadow;
    u32 record = 0;
    u32 lanes = 0;
    int lane = 0;          // the last of `lanes`
    i64 offset_bytes = 0;  // of the element, from the lanes' address
    i64 element_bytes = 0;
    std::optional<u64> old_value;  // of the element, if this is a write and values are computed

    [[nodiscard]] u64 get_stored_value(int storing_lane) const;
  };

  // race_detector.cpp: from requests to elements. A value that is compared has at most 8 bytes.
  [[nodiscard]] int get_element_shift(u64 access_bytes) const {
    return std::min(std::countr_zero(access_bytes), has_values_ ? 3 : 5);
  }
  void record_output(const RequestEvent& event);
  void record_history(const RequestEvent& event, Block& block, u32 lanes);
  bool record_contiguous_request(Access& access);
  void check_lanes(Access& access);
  void synchronize_lanes(const RequestEvent& event, Block& block, u32 lanes);

  // race_history.cpp: one element's history.
  void check_element(Access& access, ShadowSlot* writes, ShadowSlot* reads);
  void check_entries(const Access& access, const ShadowEntries& entries);
  u32 check_stores_of_request(const Access& access, ShadowEntries& entries);
  void remove_superseded_entries(const Access& access, ShadowEntries& entries) const;
  [[nodiscard]] const AccessClass& get_class(const Access& access, const ShadowEntry& entry) const {
    return sites_[access.shadow.get_record(entry.record).site].access_class;
  }
  [[nodiscard]] bool is_redundant(const Access& access, const ShadowEntries& entries) const;
  void report_race(const Access& access, const AccessRecord& earlier, int earlier_lane, int lane);

  const Program& program_;
  const Launch& launch_;
  const std::vector<SiteTraits>& sites_;
  bool has_output_bits_;
  bool has_values_;
  bool has_fences_;
  RaceDetail required_detail_;
  std::vector<u8> is_site_skipped_;
  AddressSet output_bits_;
  ShadowMemory global_;
  ReleasesByAddress global_releases_;
  BlockTable<Block> blocks_;
  std::vector<StoreCount> store_counts_;  // by array
  std::map<std::tuple<int, int, RaceScope>, Race> races_;
};

}  // namespace wg
