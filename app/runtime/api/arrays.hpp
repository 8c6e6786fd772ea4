// CUDA arrays, which are stored as packed device allocations.
#pragma once

#include "runtime/transfers/transfer.hpp"

namespace wg {

struct CudaArray {
  DeviceAllocationId allocation{};
  u64 address = 0;
  cudaChannelFormatDesc format{};
  cudaExtent extent{};  // in elements, as the program gave it: 0 for an absent dimension
  unsigned flags = 0;
  i64 element_bytes = 0;

  [[nodiscard]] Dim3 get_size() const;  // in elements; 1 for an absent dimension
  [[nodiscard]] i64 get_row_bytes() const { return get_size().x * element_bytes; }
};

// Throws cudaErrorInvalidChannelDescriptor.
i64 get_element_bytes(const cudaChannelFormatDesc& format);

// Throws cudaErrorInvalidResourceHandle.
const CudaArray& get_cuda_array(Runtime& runtime, u64 handle);

// The side of a copy of `extent` at `offset`; x is in bytes in both. Records and throws if the box
// leaves the array.
TransferSide get_array_side(Runtime& runtime, const CudaArray& array, Dim3 offset, Dim3 extent,
                            bool is_destination);

}  // namespace wg
