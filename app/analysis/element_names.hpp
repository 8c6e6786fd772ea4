// Formats array locations as the kernel's author would write them.
#pragma once

#include "launch/address.hpp"

namespace wg {

// The position of a byte, in elements.
struct ElementIndex {
  i64 plane = 0;
  i64 row = 0;  // within its plane
  i64 column = 0;
  i64 byte = 0;  // within the element
};
ElementIndex get_element_index(const Array& array, i64 row, i64 byte);

// Two subscripts only where the code can have them: `in[7][3]` behind a pointer table or in a
// declared array, `in[28682]` in a flat one, and `row 7, column 3 of in` in a padded one.
std::string format_location(const Launch& launch, const ArrayLocation& location);

// "4097 floats", "1 Particle"
std::string format_element_count(const Element& element, i64 count);

// The matrix term for a row in memory: "row", or "column" if `array` is column-major.
std::string_view get_row_label(const Array& array);
std::string_view get_column_label(const Array& array);

// The address calculation with concrete values, one step per line.
std::vector<std::string> format_address_calculation(const Launch& launch,
                                                    const Placement& placement,
                                                    const ArrayLocation& location);

// For a 1D array, the row length inferred from the launch; 0 if there is none.
i64 infer_row_width(const Launch& launch, const Array& array);

}  // namespace wg
