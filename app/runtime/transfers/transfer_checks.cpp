#include "runtime/transfers/transfer_checks.hpp"

namespace wg {
namespace {

CopyMistake describe_side(CopyProblem problem, const TransferSide& side, Dim3 extent,
                          const DeviceAllocation* allocation, bool is_destination) {
  return {.problem = problem,
          .is_destination = is_destination,
          .address = side.address,
          .allocation = allocation != nullptr ? static_cast<int>(allocation->id) : -1,
          .extent = extent,
          .pitch_bytes = side.pitch_bytes};
}

}  // namespace

i64 get_span_bytes(const TransferSide& side, Dim3 extent) {
  return multiply_sizes(extent.z - 1, side.plane_bytes) +
         multiply_sizes(extent.y - 1, side.pitch_bytes) + extent.x;
}

const DeviceAllocation* resolve_side(Runtime& runtime, const TransferSide& side, Dim3 extent,
                                     bool is_destination) {
  const DeviceAllocation* allocation = runtime.memory.find_allocation(side.address);
  const auto reject = [&](CopyProblem problem, cudaError_t error = cudaErrorInvalidValue) {
    runtime.recorder.add_incident(describe_side(problem, side, extent, allocation, is_destination));
    throw CudaError(error);
  };
  if (runtime.recorder.record.classify_address(side.address) == AddressRegion::null)
    reject(CopyProblem::null_pointer);
  if ((extent.y > 1 || extent.z > 1) && extent.x > side.pitch_bytes)
    reject(CopyProblem::width_exceeds_pitch, cudaErrorInvalidPitchValue);
  require_condition(extent.z == 1 ||
                    multiply_sizes(extent.y, side.pitch_bytes) <= side.plane_bytes);
  const bool fits = allocation != nullptr && !allocation->is_freed &&
                    allocation->contains_range(side.address, get_span_bytes(side, extent));
  if (fits) return allocation;
  if (!is_device_address(side.address)) {
    const i64 block_bytes = clamp_size(runtime.program.find_block_bytes(side.address));
    if (block_bytes > 0 && block_bytes < get_span_bytes(side, extent)) {
      CopyMistake mistake =
          describe_side(CopyProblem::outside_host_block, side, extent, nullptr, is_destination);
      mistake.capacity = {block_bytes};
      runtime.recorder.add_incident(mistake);
    }
    return nullptr;
  }
  reject(allocation != nullptr && allocation->is_freed ? CopyProblem::freed
                                                       : CopyProblem::too_large);
  return nullptr;
}

void check_direction(Runtime& runtime, const CopyRequest& request,
                     const DeviceAllocation* destination, const DeviceAllocation* source) {
  const int direction = request.direction;
  if (direction == cudaMemcpyDefault) return;
  // Pinned and managed memory may be given as either side.
  const auto contradicts = [](const DeviceAllocation* allocation, bool is_said_device) {
    return is_said_device ? allocation == nullptr
                          : allocation != nullptr && !allocation->is_host_visible();
  };
  const bool is_destination_wrong = contradicts(
      destination, direction == cudaMemcpyHostToDevice || direction == cudaMemcpyDeviceToDevice);
  const bool is_source_wrong = contradicts(
      source, direction == cudaMemcpyDeviceToHost || direction == cudaMemcpyDeviceToDevice);
  if (!is_destination_wrong && !is_source_wrong) return;

  // Pageable memory given as device memory is the side that CUDA rejects.
  const bool is_destination = is_destination_wrong && (destination == nullptr || !is_source_wrong);
  const DeviceAllocation* allocation = is_destination ? destination : source;
  const bool is_swapped =
      is_destination_wrong && is_source_wrong && (destination == nullptr) != (source == nullptr);
  CopyMistake mistake = describe_side(is_swapped              ? CopyProblem::swapped_direction
                                      : allocation == nullptr ? CopyProblem::host_as_device
                                                              : CopyProblem::device_as_host,
                                      is_destination ? request.destination : request.source,
                                      request.extent, allocation, is_destination);
  mistake.direction = direction;
  runtime.recorder.add_incident(mistake);
  require_condition(allocation != nullptr);
}

void check_pitch(Runtime& runtime, const TransferSide& side, Dim3 extent, bool is_linear,
                 const DeviceAllocation* allocation, bool is_destination) {
  if (allocation == nullptr || allocation->kind != AllocationKind::pitched) return;
  const i64 row_bytes = allocation->extent.x;
  const i64 row_count = allocation->extent.y * allocation->extent.z;
  if (allocation->pitch_bytes == row_bytes || row_count == 1) return;
  // Other lengths and pitches may be deliberate: a single row, every other row, or the whole
  // allocation with its padding.
  const bool is_flat =
      is_linear && side.address == allocation->address && extent.x == row_bytes * row_count;
  const bool has_wrong_pitch = !is_linear && extent.y > 1 &&
                               side.pitch_bytes < allocation->pitch_bytes &&
                               get_span_bytes(side, extent) > row_bytes;
  if (!is_flat && !has_wrong_pitch) return;
  runtime.recorder.add_incident(
      describe_side(is_flat ? CopyProblem::flat_as_pitched : CopyProblem::wrong_pitch, side, extent,
                    allocation, is_destination));
}

}  // namespace wg
