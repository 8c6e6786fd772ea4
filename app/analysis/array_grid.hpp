// An array as a table of cells, which is how it is drawn. A cell is an element, or a member of one.
#pragma once

#include "analysis/trace.hpp"

namespace wg {

struct CellIndex {
  i64 row = 0;
  i64 column = 0;
  bool operator==(const CellIndex&) const = default;
};

struct ArrayGrid {
  int array = 0;
  i64 cell_bytes = 1;
  i64 row_count = 1;
  i64 column_count = 1;        // including padding
  i64 data_column_count = 1;   // excluding padding
  i64 wrap_bytes = 0;          // a 1D array wraps into lines of this length
  bool wrap_is_width = false;  // the launch treats those lines as rows
  bool transposed = false;     // column-major: what is a row in memory is drawn as a column
  bool operator==(const ArrayGrid&) const = default;

  [[nodiscard]] CellIndex get_cell(const ArrayLocation& location) const;
  [[nodiscard]] ArrayLocation get_location(CellIndex cell) const;
};

// `trace` determines whether the kernel accesses entire elements or individual members.
ArrayGrid make_array_grid(const Program& program, const Launch& launch, const BlockTrace& trace,
                          int array);

int get_array_index(const Launch& launch, const Request& request);

}  // namespace wg
