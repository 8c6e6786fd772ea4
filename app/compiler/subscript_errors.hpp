// Recognises the compile errors that come from indexing a flat or pitched array with several
// subscripts. NVRTC and nvcc share a front end, and so the wording.
#pragma once

#include "base/error.hpp"

namespace wg {

enum class SubscriptError : std::uint8_t { none, on_scalar, on_pitched_pointer };

// The message must include the compiler's "operand types are" line, if it printed one.
SubscriptError classify_subscript_error(const Diagnostic& diagnostic);

// Appends the correct indexing to the message of a subscript error.
void add_subscript_hint(Diagnostic& diagnostic);

}  // namespace wg
