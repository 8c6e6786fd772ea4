#include "analysis/element_names.hpp"

#include <algorithm>
#include <format>

#include "base/text.hpp"

namespace wg {

ElementIndex get_element_index(const Array& array, i64 row, i64 byte) {
  const i64 plane = array.rank == 3 ? floor_div(row, array.shape.y) : 0;
  const i64 column = floor_div(byte, array.element.bytes);
  return {plane, row - plane * array.shape.y, column, byte - column * array.element.bytes};
}

std::string_view get_row_label(const Array& array) { return array.column_major ? "column" : "row"; }
std::string_view get_column_label(const Array& array) {
  return array.column_major ? "row" : "column";
}

std::string format_element_count(const Element& element, i64 count) {
  if (element.name == "unsigned") return format_count(count, "unsigned int");
  if (element.name.ends_with('*')) return format_count(count, "pointer");
  if (element.name == "void") return format_count(count, "byte");
  const bool is_pluralizable = !element.name.empty() && element.name.back() > '9' &&
                               !contains_any(element.name, {"half", "Complex", "_"});
  return is_pluralizable ? format_count(count, element.name)
                         : std::format("{} × {}", format_integer(count), element.name);
}

std::string format_location(const Launch& launch, const ArrayLocation& location) {
  if (location.array < 0) return "an address that no array holds";
  const Array& array = launch.arrays[location.array];
  const ElementIndex index = get_element_index(array, location.row, location.byte);
  const Field* field = array.element.find_field(index.byte);
  const bool whole_element = index.byte == 0 && make_builtin_element(array.element.name);
  const std::string member =
      field == nullptr || field->name.empty() || whole_element ? "" : "." + field->name;
  if (array.rank > 1 && (array.table >= 0 || !array.symbol.empty())) {
    return std::format("{}{}[{}][{}]{}", array.name,
                       array.rank == 3 ? std::format("[{}]", index.plane) : "", index.row,
                       index.column, member);
  }
  if (array.get_padding_bytes() == 0 || array.get_row_bytes() == 0)
    return std::format("{}[{}]{}", array.name, location.row * array.shape.x + index.column, member);
  return std::format("{}row {}, column {} of {}",
                     array.rank == 3 ? std::format("slice {}, ", index.plane) : "", index.row,
                     index.column, array.name);
}

std::vector<std::string> format_address_calculation(const Launch& launch,
                                                    const Placement& placement,
                                                    const ArrayLocation& location) {
  const Array& array = launch.arrays[location.array];
  const ElementIndex index = get_element_index(array, location.row, location.byte);
  const i64 size = array.element.bytes;
  const std::string member = index.byte == 0 ? "" : std::format(" + {}", index.byte);
  const std::string column_term =
      std::format("{} × {}{}", format_integer(index.column), size, member);
  const std::string row = array.rank == 3 ? std::format("({} × {} + {})", index.plane,
                                                        format_integer(array.shape.y), index.row)
                                          : format_integer(index.row);
  std::vector<std::string> lines;
  if (array.table >= 0) {
    const Array& table = launch.arrays[array.table];
    const ArrayLocation pointer{array.table, location.row / table.shape.x,
                                location.row % table.shape.x * table.element.bytes};
    lines = {std::format("{} holds {:#x}", format_location(launch, pointer),
                         placement.get_row_address(launch, location.array, location.row)),
             std::format("+ {} bytes", column_term)};
  } else {
    if (array.rank == 1) {
      lines = {column_term + " bytes"};
    } else if (array.get_padding_bytes() == 0 && array.row_layout != RowLayout::pitched) {
      lines = {std::format("({} × {} + {}) × {}{} bytes", row, format_integer(array.shape.x),
                           format_integer(index.column), size, member)};
    } else {
      lines = {
          std::format("{} × pitch {} + {}", row, format_integer(array.pitch_bytes), column_term)};
    }
    lines.push_back(
        std::format("= {} + {}", array.name,
                    format_count(location.row * array.pitch_bytes + location.byte, "byte")));
  }
  const u64 address =
      placement.get_row_address(launch, location.array, location.row) + location.byte;
  if (array.space == Space::shared) {
    lines.push_back(std::format("= word {}, in bank {}",
                                format_integer(static_cast<i64>(address / 4)),
                                address / 4 % kWarpSize));
  } else {
    lines.push_back(
        std::format("= {:#x} ({})", address, placement.from_gpu ? "on the GPU" : "made-up base"));
  }
  return lines;
}

i64 infer_row_width(const Launch& launch, const Array& array) {
  if (array.rank > 1 || array.space == Space::shared || array.element.is_pointer()) return 0;
  const bool is_1d_launch = launch.grid.get_rank() == 1 && launch.block.get_rank() == 1;
  const auto is_valid_width = [&](i64 width) {
    return width > 1 && width < array.shape.x && array.shape.x % width == 0;
  };
  i64 width = 0;
  for (const Argument& argument : launch.arguments) {
    if (argument.scalar != Scalar::sint && argument.scalar != Scalar::uint) continue;
    const auto value = static_cast<i64>(argument.bits);
    const std::string name = to_lower(argument.name);
    if (!is_valid_width(value)) continue;
    if (contains_any(name, {"width", "col"}) || is_one_of(name, {"w", "nx"})) return value;
    if (!is_1d_launch && (value * value == array.shape.x || (width == 0 && value >= 16)))
      width = value;
  }
  const i64 threads = launch.grid.x * launch.block.x;
  return width == 0 && !is_1d_launch && is_valid_width(threads) ? threads : width;
}

}  // namespace wg
