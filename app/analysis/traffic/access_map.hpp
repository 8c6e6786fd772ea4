// Which request accesses which part of an array: for colouring it, and for finding the warp under a
// click.
#pragma once

#include "analysis/array_grid.hpp"
#include "analysis/prepared_launch.hpp"
#include "analysis/trace.hpp"
#include "analysis/traffic/totals.hpp"

namespace wg {

// A rectangle of an ArrayGrid, divided into tiles of `tile` cells.
struct AccessMapRegion {
  ArrayGrid grid;
  CellIndex first;
  CellIndex tile{1, 1};
  CellIndex tiles{1, 1};
  bool operator==(const AccessMapRegion&) const = default;
};

// The first request that accesses a tile.
struct FirstAccess {
  RequestId request_id{.block = -1};
  int lane = 0;
  i64 order = 0;       // among all requests to the region
  i64 used_bytes = 0;  // these two are summed over every request to the tile
  i64 fetched_bytes = 0;
};

struct AccessMap {
  AccessMapRegion region;
  std::vector<FirstAccess> tiles;
  i64 request_count = 0;

  [[nodiscard]] const FirstAccess* find_first_access(
      CellIndex cell) const;  // null if outside or untouched
};

// Exact `totals`, if not null, identify blocks that can be skipped. A shared array is mapped for
// `block` only. Returns nullopt if `deadline` expired.
std::optional<AccessMap> compute_access_map(const Plan& plan, const Totals* totals,
                                            const AccessMapRegion& region, i64 block,
                                            const Deadline& deadline);

}  // namespace wg
