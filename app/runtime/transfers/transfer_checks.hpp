// What each side of a transfer refers to, and whether the transfer fits it.
#pragma once

#include "runtime/transfers/transfer.hpp"

namespace wg {

// From the first byte of a side to just past its last.
i64 get_span_bytes(const TransferSide& side, Dim3 extent);

// Returns the live allocation that holds the side, or null for pageable host memory. Records and
// throws for a null or freed pointer, a row wider than its pitch, and a side that does not fit.
const DeviceAllocation* resolve_side(Runtime& runtime, const TransferSide& side, Dim3 extent,
                                     bool is_destination);

// `destination` and `source` come from `resolve_side`.
void check_direction(Runtime& runtime, const CopyRequest& request,
                     const DeviceAllocation* destination, const DeviceAllocation* source);

// Records a transfer that ignores the pitch of its allocation. CUDA carries it out.
void check_pitch(Runtime& runtime, const TransferSide& side, Dim3 extent, bool is_linear,
                 const DeviceAllocation* allocation, bool is_destination);

}  // namespace wg
