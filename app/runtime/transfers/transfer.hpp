// Every copy and memset, as one box of bytes: its checks, its execution and its place in a stream.
#pragma once

#include "runtime/runtime.hpp"

namespace wg {

// One side of a transfer. The pitches matter only if there is more than one row or plane.
struct TransferSide {
  u64 address = 0;
  i64 pitch_bytes = 0;
  i64 plane_bytes = 0;
};

// Whether the call takes a stream, and may return before the transfer has completed.
struct Submission {
  bool is_async = false;
  u64 stream = 0;
};

struct CopyRequest {
  TransferSide destination;
  TransferSide source;
  Dim3 extent;  // x is in bytes
  int direction = cudaMemcpyDefault;
  bool is_linear = false;  // the call takes no pitch
};

struct SetRequest {
  TransferSide destination;
  Dim3 extent;
  u8 value = 0;
  bool is_linear = false;
};

// Sizes come from `clamp_size`. A mistake is recorded as an incident; one that CUDA detects is also
// thrown.
void submit_transfer(Runtime& runtime, const CopyRequest& request, Submission submission);
void submit_transfer(Runtime& runtime, const SetRequest& request, Submission submission);

}  // namespace wg
