#include "analysis/traffic/access_map.hpp"

#include "analysis/traffic/accumulate.hpp"
#include "emulator/executor.hpp"
#include "launch/lanes.hpp"

namespace wg {
namespace {

using RequestCounts = std::array<i64, kWarpSize>;  // by warp

i64 get_tile_index(const AccessMapRegion& region, CellIndex cell) {
  if (cell.row < region.first.row || cell.column < region.first.column) return -1;
  const i64 row = (cell.row - region.first.row) / region.tile.row;
  const i64 column = (cell.column - region.first.column) / region.tile.column;
  return row < region.tiles.row && column < region.tiles.column ? row * region.tiles.column + column
                                                                : -1;
}

class AccessMapBuilder : public Observer {
 public:
  AccessMapBuilder(const Plan& plan, AccessMap& map) : plan_(plan), map_(map) {
    const AccessMapRegion& region = map.region;
    const auto get_address = [&](CellIndex cell) {
      const ArrayLocation location = region.grid.get_location(cell);
      return get_emulated_row_address(*plan.launch, location.array, location.row) + location.byte;
    };
    low = get_address(region.first);
    end = get_address({std::min(region.first.row + region.tile.row * region.tiles.row,
                                region.grid.row_count) -
                           1,
                       std::min(region.first.column + region.tile.column * region.tiles.column,
                                region.grid.column_count) -
                           1}) +
          region.grid.cell_bytes;
  }

  void begin_block(i64 block) {
    block_ = block;
    const auto started = other_request_counts_.extract(block);
    request_counts_ = started ? started.mapped() : RequestCounts{};
  }

  i64 handle_request(const RequestEvent& event) override {
    if (event.space == Space::local) return 0;
    RequestCounts& counts =
        event.block == block_ ? request_counts_ : other_request_counts_[event.block];
    const RequestId request_id{event.block, event.warp, counts[event.warp]++};
    const AccessPattern& pattern = event.pattern;
    if (event.first + pattern.runs[0].first >= end ||
        event.first + pattern.runs[pattern.run_count - 1].end <= low)
      return 0;
    const ArrayGrid& grid = map_.region.grid;
    const i64 bytes = plan_.program->sites[event.site].bytes;
    const Cost cost = compute_pattern_cost(pattern, event.first, bytes, event.space);
    ++map_.request_count;
    i64 last = -1;
    // When zoomed out, a warp's contiguous run usually lies in one tile, so one lane identifies it.
    u32 lanes = pattern.mask & ~event.faulted;
    if (pattern.run_count == 1 &&
        is_one_tile(event.first + pattern.runs[0].first, event.first + pattern.runs[0].end - 1))
      lanes &= 0 - lanes;
    for_each_lane(lanes, [&](int lane) {
      ArrayLocation location = locate_address(*plan_.launch, event.addresses[lane]);
      for (i64 byte_offset = 0; location.array == grid.array && byte_offset < bytes;
           byte_offset += grid.cell_bytes, location.byte += grid.cell_bytes) {
        const i64 index = get_tile_index(map_.region, grid.get_cell(location));
        if (index < 0 || std::exchange(last, index) == index) continue;
        FirstAccess& tile = map_.tiles[index];
        if (tile.request_id.block < 0) tile = {request_id, lane, map_.request_count};
        tile.used_bytes += cost.used_bytes;
        tile.fetched_bytes += std::max(cost.get_fetched_bytes(), cost.used_bytes);
      }
    });
    return 0;
  }

  u64 low = 0;
  u64 end = 0;

 private:
  [[nodiscard]] bool is_one_tile(u64 first, u64 last) const {
    const ArrayGrid& grid = map_.region.grid;
    const CellIndex from = grid.get_cell(locate_address(*plan_.launch, first));
    const CellIndex to = grid.get_cell(locate_address(*plan_.launch, last));
    const i64 tile = get_tile_index(map_.region, from);
    return (grid.transposed ? from.column == to.column : from.row == to.row) && tile >= 0 &&
           tile == get_tile_index(map_.region, to);
  }

  const Plan& plan_;
  AccessMap& map_;
  i64 block_ = 0;
  RequestCounts request_counts_{};
  std::map<i64, RequestCounts> other_request_counts_;  // of blocks that `block_` waits for
};

// Maps the blocks from `first` to `end`. Returns nullopt if `deadline` expired.
std::optional<AccessMap> map_blocks(const Plan& plan, MemoryImage& memory, const Totals* totals,
                                    const AccessMapRegion& region, i64 first, i64 end,
                                    const Deadline& deadline) {
  AccessMap result{region, std::vector<FirstAccess>(region.tiles.row * region.tiles.column)};
  AccessMapBuilder builder(plan, result);
  Executor executor(plan, memory, builder, deadline);
  for (i64 block = first; block < end; ++block) {
    if (totals != nullptr) {
      const i64 chunk = block / totals->chunk_blocks;
      const AddressRange& range = totals->address_ranges[region.grid.array][chunk];
      if (range.low >= builder.end || range.end <= builder.low) {
        block = (chunk + 1) * totals->chunk_blocks - 1;
        continue;
      }
    }
    builder.begin_block(block);
    const Executor::Status status = executor.run_block(block);
    if (status == Executor::Status::cancelled) return std::nullopt;
    if (status == Executor::Status::fatal_fault ||
        (result.tiles.size() == 1 && result.tiles[0].request_id.block >= 0))
      break;
  }
  return result;
}

void append_access_map(AccessMap& map, const AccessMap& later) {
  for (std::size_t index = 0; index < map.tiles.size(); ++index) {
    FirstAccess& tile = map.tiles[index];
    const FirstAccess& later_tile = later.tiles[index];
    if (tile.request_id.block < 0)
      tile = {later_tile.request_id, later_tile.lane, map.request_count + later_tile.order};
    tile.used_bytes += later_tile.used_bytes;
    tile.fetched_bytes += later_tile.fetched_bytes;
  }
  map.request_count += later.request_count;
}

}  // namespace

const FirstAccess* AccessMap::find_first_access(CellIndex cell) const {
  const i64 index = get_tile_index(region, cell);
  return index < 0 || tiles[index].request_id.block < 0 ? nullptr : &tiles[index];
}

std::optional<AccessMap> compute_access_map(const Plan& plan, const Totals* totals,
                                            const AccessMapRegion& region, i64 block,
                                            const Deadline& deadline) {
  MemoryImage memory = plan.fork_memory();
  const Space space = plan.launch->arrays[region.grid.array].space;
  if (space == Space::shared)
    return map_blocks(plan, memory, nullptr, region, block, block + 1, deadline);
  const bool is_indexed = totals != nullptr && !totals->address_ranges.empty() &&
                          !plan.is_sequential && space == Space::global;
  const i64 blocks = plan.launch->grid.get_count();
  // The search for one cell ends at its first access, so it runs on one thread.
  constexpr i64 kMaxParts = 8;  // each part allocates all the tiles
  const i64 count = choose_thread_count(plan, region.tiles == CellIndex{1, 1} ? 1 : 0,
                                        std::min(ceil_div(blocks, 64), kMaxParts));
  std::vector<std::optional<AccessMap>> parts(count);
  std::atomic<i64> next = 0;
  run_on_threads(count, [&] {
    const i64 part = next++;
    parts[part] = map_blocks(plan, memory, is_indexed ? totals : nullptr, region,
                             blocks * part / count, blocks * (part + 1) / count, deadline);
  });
  if (!std::ranges::all_of(parts, [](const auto& part) { return part.has_value(); }))
    return std::nullopt;
  for (const auto& later : std::span(parts).subspan(1)) append_access_map(*parts[0], *later);
  return std::move(parts[0]);
}

}  // namespace wg
