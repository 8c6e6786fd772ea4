// Finds reads of shared, local and device memory that nothing has written.
#pragma once

#include <map>
#include <ranges>

#include "analysis/hazards/address_set.hpp"
#include "analysis/hazards/block_table.hpp"
#include "analysis/hazards/site_traits.hpp"
#include "emulator/observer.hpp"

namespace wg {

// The written bytes of the global arrays, which outlive a launch.
class DeviceInitialisation {
 public:
  DeviceInitialisation() = default;
  virtual ~DeviceInitialisation() = default;
  DeviceInitialisation(const DeviceInitialisation&) = delete;
  DeviceInitialisation& operator=(const DeviceInitialisation&) = delete;

  [[nodiscard]] virtual bool has_unwritten_bytes(int array) const = 0;
  // The ranges are of emulated addresses, and each lies in one allocation.
  [[nodiscard]] virtual bool has_byte(u64 address, i64 bytes, bool is_written) const = 0;
  virtual void mark_written(u64 address, i64 bytes) = 0;
};

class InitialisationChecker final : public Observer {
 public:
  // With no `device`, global memory counts as written. The arguments must outlive this.
  InitialisationChecker(const Program& program, const Launch& launch,
                        const std::vector<SiteTraits>& sites, DeviceInitialisation* device);

  i64 handle_request(const RequestEvent& event) override;
  bool should_skip_request(int site, int warp) override;
  [[nodiscard]] bool should_receive_sync_events() const override { return true; }
  void handle_block_start(i64 block) override;
  void handle_barrier(const BarrierEvent& event) override;
  void handle_block_end(i64 block) override { blocks_.remove_block(block); }

  [[nodiscard]] bool is_site_ignored(int site) const { return site_masks_[site] == 0; }
  // The first of each site.
  [[nodiscard]] std::vector<UninitialisedRead> list_reads() const {
    return {std::from_range, reads_ | std::views::values};
  }

 private:
  struct Block {
    Bitmap shared;
    u64 incomplete_arrays = 0;            // one bit for each shared array, as of the last barrier
    std::vector<std::vector<u32>> stack;  // by warp, then byte: the lanes that have written it
  };
  static constexpr u64 kAlwaysChecked = u64{1} << 63;

  [[nodiscard]] bool has_byte(const RequestEvent& event, const Block& block, u64 address, i64 bytes,
                              bool is_written) const;
  void check_read(const RequestEvent& event, const Block& block);
  void handle_local_request(const RequestEvent& event, Block& block);
  void report_read(const RequestEvent& event, int lane, u64 address);

  const Program& program_;
  const Launch& launch_;
  const std::vector<SiteTraits>& sites_;
  DeviceInitialisation* device_;
  std::vector<ByteInterval> shared_ranges_;  // of the first 63 shared arrays, by bit
  i64 shared_bytes_ = 0;
  std::vector<u8> is_array_tracked_;
  std::vector<u64> site_masks_;  // a site is checked while one of these bits is incomplete
  BlockTable<Block> blocks_;
  std::map<int, UninitialisedRead> reads_;  // by site
};

}  // namespace wg
