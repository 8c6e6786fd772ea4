// Generates and decodes the bytes of an array.
#pragma once

#include "launch/launch.hpp"

namespace wg {

// Fills `bytes` with the array's storage from `offset` on. Storage is the rows, `pitch_bytes`
// apart; padding is zero.
void generate_contents(const Launch& launch, int array, i64 offset, std::span<u8> bytes,
                       const RowAddress& address);

u64 encode_scalar(Scalar scalar, i64 bytes, double value);
double decode_scalar(Scalar scalar, i64 bytes, const u8* data);

}  // namespace wg
