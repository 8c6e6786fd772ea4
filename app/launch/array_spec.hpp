// The text form of an array, as `--arg` takes it: `[768][1025]:pitched:iota`.
#pragma once

#include "base/expression.hpp"
#include "launch/array.hpp"

namespace wg {

struct ArraySpec {
  std::vector<i64> dimensions;  // outermost first
  Contents contents;
  bool has_explicit_contents = false;  // anything but plain `random`
  i64 pitch_bytes = 0;
  i64 offset_elements = 0;
  i64 pointer_element = 0;         // `at=`: the kernel gets a pointer to this element
  std::optional<Element> element;  // `as=`
  bool pitched = false;
  bool one_block = false;
  bool scattered = false;
  bool ragged = false;
  bool column_major = false;
  bool on_host = false;
};

// Sizes may be expressions of the names that `lookup` resolves. `name` seeds the contents.
ArraySpec parse_array_spec(std::string_view text, const std::string& name, const Lookup& lookup);

}  // namespace wg
