// Finds the end of a host-code expression, and the variable that it refers to.
#pragma once

#include "base/tokens.hpp"

namespace wg {

// Up to the comma, semicolon or closing bracket that ends an initialiser.
Tokens take_expression(Tokens rest);

// Reduces both `(float*)d_in` and `&d_in` to `d_in`.
Tokens strip_wrappers(Tokens expression);

}  // namespace wg
