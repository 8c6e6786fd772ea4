// The stride of a request's address from one thread to the next, along each axis of the launch.
#pragma once

#include "analysis/prepared_launch.hpp"
#include "analysis/trace.hpp"
#include "analysis/traffic/tile_layout.hpp"

namespace wg {

class StrideAnalyzer {
 public:
  StrideAnalyzer(const PreparedLaunch& prepared, const BlockTrace& trace)
      : prepared_(prepared), trace_(trace) {}

  // In bytes of emulated address; nullopt if the stride is irregular or no neighbour made the
  // request. If the block's size along `axis` is 1, the neighbour is in the next block.
  std::optional<i64> get_stride(const RequestId& request_id, int axis);

  // The axis on which a warp's neighbouring lanes differ.
  [[nodiscard]] int get_lane_axis() const;

  // The axis to swap with get_lane_axis(), if that would improve both this request and the warp's
  // requests in total.
  std::optional<int> find_better_axis(const RequestId& request_id);

  // Whether exchanging get_lane_axis() and `axis` would cost another request of the warp more
  // sectors.
  bool does_swap_worsen_other_request(const RequestId& request_id, int axis);

  // search_tile_layouts() for this trace, computed once for each array.
  const LayoutSearch& get_layout_search(int array_index);

 private:
  const BlockTrace& get_next_block(int axis);
  i64 count_sectors_if_swapped(const RequestId& request_id, int axis);

  const PreparedLaunch& prepared_;
  const BlockTrace& trace_;
  std::array<std::optional<BlockTrace>, 3> next_blocks_;
  std::map<int, LayoutSearch> layout_searches_;
};

// The request in `warp` with the same site and occurrence number as `request_index` in
// `source_warp`.
const Request* find_matching_request(const WarpTrace& source_warp, i64 request_index,
                                     const WarpTrace& warp);

}  // namespace wg
