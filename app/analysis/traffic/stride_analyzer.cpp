#include "analysis/traffic/stride_analyzer.hpp"

#include <algorithm>

#include "launch/lanes.hpp"

namespace wg {

const Request* find_matching_request(const WarpTrace& source_warp, i64 request_index,
                                     const WarpTrace& warp) {
  const int site = source_warp.find_request(request_index)->site;
  auto earlier_count =
      std::ranges::count(std::span(source_warp.requests).first(request_index - source_warp.first),
                         site, &Request::site);
  const auto found = std::ranges::find_if(warp.requests, [&](const Request& request) {
    return request.site == site && earlier_count-- == 0;
  });
  return found == warp.requests.end() ? nullptr : &*found;
}

int StrideAnalyzer::get_lane_axis() const {
  const Dim3 block = prepared_.launch.block;
  return block.x > 1 || block.get_count() == 1 ? 0 : block.y > 1 ? 1 : 2;
}

const BlockTrace& StrideAnalyzer::get_next_block(int axis) {
  auto& cached = next_blocks_[axis];
  if (cached) return *cached;
  const Dim3 grid = prepared_.launch.grid;
  Dim3 position = grid.get_position(trace_.block);
  if (++position[axis] >= grid[axis]) return cached.emplace();
  return cached.emplace(
      trace_block(prepared_.plan, grid.get_linear_index(position),
                  {.first_request = trace_.warps[0].first,
                   .deadline = Deadline{}.limit_duration(std::chrono::milliseconds(20))}));
}

std::optional<i64> StrideAnalyzer::get_stride(const RequestId& request_id, int axis) {
  const Dim3 block = prepared_.launch.block;
  const WarpTrace& source_warp = trace_.warps[request_id.warp];
  const Request& request = *source_warp.find_request(request_id.request);
  const BlockTrace& other = block[axis] > 1 ? trace_ : get_next_block(axis);
  if (other.warps.empty()) return std::nullopt;
  std::map<i64, int> stride_counts;
  std::map<i64, const Request*> matches;
  int pair_count = 0;
  for_each_lane(request.mask, [&](int lane) {
    Dim3 position = block.get_position(i64{request_id.warp} * kWarpSize + lane);
    // The last thread along `axis` is compared with the previous thread.
    const int direction = block[axis] == 1 ? 0 : position[axis] + 1 < block[axis] ? 1 : -1;
    position[axis] += direction;
    const i64 thread = block.get_linear_index(position);
    const auto [entry, is_new] = matches.try_emplace(thread / kWarpSize);
    if (is_new)
      entry->second =
          find_matching_request(source_warp, request_id.request, other.warps[entry->first]);
    if (entry->second == nullptr || !entry->second->is_active(static_cast<int>(thread % kWarpSize)))
      return;
    const u64 stride = entry->second->addresses[thread % kWarpSize] - request.addresses[lane];
    ++stride_counts[static_cast<i64>(direction < 0 ? 0 - stride : stride)];
    ++pair_count;
  });
  // A 1D launch occasionally wraps to a new row, so use the most common stride.
  const auto most_common =
      std::ranges::max_element(stride_counts, {}, [](const auto& entry) { return entry.second; });
  return most_common != stride_counts.end() && 4 * most_common->second >= 3 * pair_count
             ? std::optional(most_common->first)
             : std::nullopt;
}

i64 StrideAnalyzer::count_sectors_if_swapped(const RequestId& request_id, int axis) {
  Request request = *trace_.warps[request_id.warp].find_request(request_id.request);
  const auto lane_stride = get_stride(request_id, get_lane_axis());
  const auto other_stride = get_stride(request_id, axis);
  if (lane_stride && other_stride) {
    const Dim3 block = prepared_.launch.block;
    const Dim3 first =
        block.get_position(i64{request_id.warp} * kWarpSize + request.get_first_lane());
    for_each_lane(request.mask, [&](int lane) {
      const Dim3 position = block.get_position(i64{request_id.warp} * kWarpSize + lane);
      const u64 displacement =
          (position[get_lane_axis()] - first[get_lane_axis()]) - (position[axis] - first[axis]);
      request.addresses[lane] +=
          displacement * (static_cast<u64>(*other_stride) - static_cast<u64>(*lane_stride));
    });
  }
  return compute_traced_cost(prepared_.get_program(), request).sectors;
}

bool StrideAnalyzer::does_swap_worsen_other_request(const RequestId& request_id, int axis) {
  const WarpTrace& warp = trace_.warps[request_id.warp];
  std::set<int> visited_sites{warp.find_request(request_id.request)->site};
  for (i64 index = 0; index < std::ssize(warp.requests); ++index) {
    const Request& request = warp.requests[index];
    if (request.space == Space::global && visited_sites.insert(request.site).second &&
        count_sectors_if_swapped({request_id.block, request_id.warp, warp.first + index}, axis) >
            compute_traced_cost(prepared_.get_program(), request).sectors)
      return true;
  }
  return false;
}

const LayoutSearch& StrideAnalyzer::get_layout_search(int array_index) {
  const auto [entry, is_new] = layout_searches_.try_emplace(array_index);
  if (is_new) entry->second = search_tile_layouts(prepared_, trace_, array_index);
  return entry->second;
}

std::optional<int> StrideAnalyzer::find_better_axis(const RequestId& request_id) {
  const WarpTrace& warp = trace_.warps[request_id.warp];
  std::map<int, std::pair<i64, i64>> sites;  // the first request of each, and how many it makes
  for (i64 index = 0; index < std::ssize(warp.requests); ++index) {
    if (warp.requests[index].space == Space::global)
      ++sites.try_emplace(warp.requests[index].site, warp.first + index, 0).first->second.second;
  }
  const Launch& launch = prepared_.launch;
  for (int axis = 0; axis < 3; ++axis) {
    if (axis == get_lane_axis() || launch.block[axis] * launch.grid[axis] == 1) continue;
    if (3 * count_sectors_if_swapped(request_id, axis) >
        2 * compute_traced_cost(prepared_.get_program(), *warp.find_request(request_id.request))
                .sectors)
      continue;
    i64 before = 0;
    i64 after = 0;
    for (const auto& [site, requests] : sites) {
      before +=
          requests.second *
          compute_traced_cost(prepared_.get_program(), *warp.find_request(requests.first)).sectors;
      after += requests.second *
               count_sectors_if_swapped({request_id.block, request_id.warp, requests.first}, axis);
    }
    if (4 * after <= 3 * before) return axis;
  }
  return std::nullopt;
}

}  // namespace wg
