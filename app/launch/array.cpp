#include "launch/array.hpp"

#include "base/expression.hpp"
#include "base/text.hpp"

namespace wg {

const Field* Element::find_field(i64 byte) const {
  for (const Field& field : fields) {
    if (byte >= field.offset_bytes && byte < field.offset_bytes + field.bytes * field.count)
      return &field;
  }
  return nullptr;
}

std::optional<Element> make_builtin_element(const std::string& name) {
  const auto bytes = get_builtin_type_bytes(name);
  if (!bytes || name.ends_with('*')) return std::nullopt;
  const i64 count =
      name.contains("Complex") ? 2 : parse_integer(name.substr(name.size() - 1)).value_or(1);
  const bool is_float = contains_any(name, {"float", "double", "half", "Complex"});
  const Scalar scalar = is_float                ? Scalar::floating
                        : name.starts_with('u') ? Scalar::uint
                                                : Scalar::sint;
  Element element{name, *bytes, {}};
  for (i64 i = 0; i < count; ++i) {
    element.fields.push_back({.name = count == 1 ? "" : std::string(1, "xyzw"[i]),
                              .scalar = scalar,
                              .offset_bytes = i * *bytes / count,
                              .bytes = *bytes / count});
  }
  return element;
}

i64 get_ragged_length(i64 row, i64 max_length) {
  return row == 0 ? max_length
                  : max_length - static_cast<i64>(hash_index(0, row) % (max_length / 2 + 1));
}

i64 Array::get_row_bytes(i64 row) const {
  if (row >= 0 && row < std::ssize(ragged_row_bytes)) return ragged_row_bytes[row];
  return ragged ? get_ragged_length(row, shape.x) * element.bytes : get_row_bytes();
}

i64 get_allocated_row(const Array& array, i64 allocation_index) {
  return array.row_layout == RowLayout::scattered
             ? permute_index(array.contents.seed, allocation_index, array.get_row_count())
             : allocation_index;
}

}  // namespace wg
