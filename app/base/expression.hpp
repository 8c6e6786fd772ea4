// Evaluates C constant expressions: in `--arg`, in catalogue files and in pasted host code.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/tokens.hpp"

namespace wg {

struct Number {
  i64 integer = 0;
  double floating = 0;
  bool is_float = false;

  static Number from_integer(i64 value) { return {value, static_cast<double>(value), false}; }
  static Number from_float(double value);
  [[nodiscard]] std::string to_string() const;
};

// Returns the value of a name (`n`, `block.x`) or of a call that is not built in (`pitch(in)`).
using Lookup = std::function<std::optional<Number>(const std::string&)>;

// Returns nullopt if the text is not an expression, a name is unknown, or the arithmetic overflows.
// Built in: casts, sizeof of scalar and vector types, min, max, ceil, floor, sqrt and ceil_div.
std::optional<Number> evaluate_expression(Tokens tokens, const Lookup& lookup);
std::optional<Number> evaluate_expression(std::string_view text, const Lookup& lookup = {});

// The size in bytes of a built-in type such as `float`, `unsigned long`, `float4` or any pointer.
std::optional<i64> get_builtin_type_bytes(std::string_view name);

}  // namespace wg
