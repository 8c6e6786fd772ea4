// What the emulator can find wrong. The names are the `kind` values of `--json` and of lessons.
#pragma once

#include <cstdint>
#include <string_view>

namespace wg {

enum class FaultKind : std::uint8_t {
  out_of_bounds,
  in_padding,
  misaligned,
  host_pointer,
  divergent_barrier,
  step_limit,
  stack_overflow,
  assert_failed,
  trap,
  emulation_limit,
  stack_size,
  use_after_free,
};
std::string_view to_string(FaultKind kind);

}  // namespace wg
