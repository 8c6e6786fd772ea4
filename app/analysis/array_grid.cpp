#include "analysis/array_grid.hpp"

#include <numeric>

#include "analysis/element_names.hpp"

namespace wg {

CellIndex ArrayGrid::get_cell(const ArrayLocation& location) const {
  const i64 row = wrap_bytes > 0 ? floor_div(location.byte, wrap_bytes) : location.row;
  const i64 column = floor_div(location.byte - row * wrap_bytes, cell_bytes);
  return transposed ? CellIndex{column, row} : CellIndex{row, column};
}

ArrayLocation ArrayGrid::get_location(CellIndex cell) const {
  if (transposed) std::swap(cell.row, cell.column);
  return {array, wrap_bytes > 0 ? 0 : cell.row, cell.row * wrap_bytes + cell.column * cell_bytes};
}

int get_array_index(const Launch& launch, const Request& request) {
  return locate_address(launch, request.addresses[request.get_first_lane()]).array;
}

ArrayGrid make_array_grid(const Program& program, const Launch& launch, const BlockTrace& trace,
                          int array) {
  const Array& descriptor = launch.arrays[array];
  ArrayGrid grid{.array = array,
                 .cell_bytes = descriptor.element.bytes,
                 .row_count = descriptor.get_row_count()};
  for (const WarpTrace& warp :
       std::span(trace.warps).first(std::min<std::size_t>(trace.warps.size(), 2))) {
    for (const Request& request :
         std::span(warp.requests).first(std::min<std::size_t>(warp.requests.size(), 64))) {
      if (get_array_index(launch, request) == array && !descriptor.column_major)
        grid.cell_bytes = std::gcd(grid.cell_bytes, program.sites[request.site].bytes);
    }
  }
  i64 row_bytes = descriptor.get_row_bytes();
  if (descriptor.rank == 1) {
    const i64 width = infer_row_width(launch, descriptor);
    const i64 per_line = descriptor.space == Space::shared ? kLineBytes : 64 * grid.cell_bytes;
    const i64 elements = width > 0 ? width : std::max<i64>(per_line / descriptor.element.bytes, 1);
    grid.wrap_is_width = width > 0;
    row_bytes = grid.wrap_bytes =
        std::clamp<i64>(descriptor.shape.x, 1, elements) * descriptor.element.bytes;
    grid.row_count = std::max<i64>(ceil_div(descriptor.get_row_bytes(), grid.wrap_bytes), 1);
  }
  grid.data_column_count = row_bytes / grid.cell_bytes;
  grid.column_count =
      grid.data_column_count +
      (descriptor.rank == 1 ? 0 : ceil_div(descriptor.get_padding_bytes(), grid.cell_bytes));
  grid.transposed = descriptor.column_major && descriptor.rank == 2 &&
                    descriptor.get_padding_bytes() == 0 && descriptor.table < 0;
  if (grid.transposed)
    grid.data_column_count = grid.column_count = std::exchange(grid.row_count, grid.column_count);
  return grid;
}

}  // namespace wg
