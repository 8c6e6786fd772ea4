// The bytes of a program's memory that one worker's blocks have read and written.
#pragma once

#include <unordered_map>

#include "analysis/execution/run_launch.hpp"
#include "emulator/access/request_batch.hpp"

namespace wg {

class Footprint final : public BatchObserver {
 public:
  // Each allocation's ranges are recorded, and for `compared_arrays` the bytes too.
  Footprint(const Launch& launch, const AllocationSet& compared_arrays);

  void handle_batch(const RequestBatch& batch) override;
  void stop_comparing() { compared_arrays_.reset(); }

  // Whether one of `footprints` has written a byte of the compared arrays that another has
  // accessed. A short gap between two lanes' bytes counts as accessed.
  static bool has_conflict(std::span<const Footprint* const> footprints);
  static std::vector<AllocationUse> collect_uses(std::span<const Footprint* const> footprints);

 private:
  static constexpr u64 kPageBytes = 4096;
  using Bits = std::array<u64, kPageBytes / 64>;  // one for each byte
  using Page = std::array<Bits, 2>;               // read, then written

  void add_range(u64 begin, u64 end, AccessKind access);
  Page& get_page(u64 page_index);

  const Launch& launch_;
  AllocationSet compared_arrays_;
  std::vector<std::vector<std::array<ByteRange, 2>>> ranges_;  // by array, then allocation
  std::unordered_map<u64, Page> pages_;                        // by emulated address / kPageBytes
  std::array<std::pair<u64, Page*>, 1024> recent_pages_{};
};

}  // namespace wg
