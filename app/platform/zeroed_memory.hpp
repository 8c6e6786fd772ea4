// Large blocks of zeroes that cost nothing until they are written.
#pragma once

#include <memory>

#include "base/numbers.hpp"

namespace wg {

// Aligned to a cache line. Null if the system refuses the size.
std::shared_ptr<u8> allocate_zeroed(i64 bytes);

}  // namespace wg
