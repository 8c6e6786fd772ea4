#include "runtime/transfers/transfer.hpp"

#include <cstring>

#include "runtime/device_model.hpp"
#include "runtime/hazard_tracker.hpp"
#include "runtime/ordering/streams.hpp"
#include "runtime/transfers/transfer_checks.hpp"

namespace wg {
namespace {

// A side, with the allocation that holds it; null for pageable host memory.
struct ResolvedSide : TransferSide {
  const DeviceAllocation* allocation = nullptr;

  [[nodiscard]] bool is_device_only() const {
    return allocation != nullptr && !allocation->is_host_visible();
  }
  [[nodiscard]] u64 get_address(Dim3 position) const {
    return address + static_cast<u64>(position.z) * plane_bytes +
           static_cast<u64>(position.y) * pitch_bytes + position.x;
  }
};

bool is_empty(Dim3 extent) { return extent.x == 0 || extent.y == 0 || extent.z == 0; }

i64 count_bytes(Dim3 extent) {
  return multiply_sizes(multiply_sizes(extent.x, extent.y), extent.z);
}

// Splits the box into pieces that one command can transfer: whole rows of a plane, or part of a
// row.
void for_each_piece(Dim3 extent,
                    std::function_ref<void(Dim3 position, i64 row_bytes, i64 row_count)> visit) {
  const i64 max_row_bytes = std::min(extent.x, ProgramConnection::kMaxTransferBytes);
  const i64 max_row_count = ProgramConnection::kMaxTransferBytes / max_row_bytes;
  for (i64 z = 0; z < extent.z; ++z) {
    for (i64 y = 0; y < extent.y; y += max_row_count) {
      for (i64 x = 0; x < extent.x; x += max_row_bytes)
        visit({x, y, z}, std::min(max_row_bytes, extent.x - x),
              std::min(max_row_count, extent.y - y));
    }
  }
}

// Most data that resembles a host address is not readable. Only the first pointer is probed.
bool is_likely_host_pointer(Runtime& runtime, u64 value) {
  if (!is_host_address(value) || value % alignof(int) != 0) return false;
  std::array<u8, 1> byte{};
  return runtime.get_call().pointer_count > 0 || runtime.program.try_read_bytes(value, byte);
}

void record_pointers(Runtime& runtime, u64 address, i64 row_bytes) {
  constexpr i64 kMaxTableBytes = 1 << 20;
  const auto bytes = runtime.memory.get_range(address, std::min(row_bytes, kMaxTableBytes));
  constexpr std::size_t kMaxListedPointers = 64;
  // Data that resembles an address is common, so only data that starts like a table or a struct
  // is searched to its end.
  constexpr std::size_t kSearchBytes = 256;
  CallRecord& call = runtime.get_call();
  const std::size_t first = -address % sizeof(u64);
  for (std::size_t offset = first; offset + sizeof(u64) <= bytes.size(); offset += sizeof(u64)) {
    if (call.pointer_count == 0 && offset >= kSearchBytes) return;
    u64 value = 0;
    std::memcpy(&value, &bytes[offset], sizeof value);
    const bool is_pointer = is_device_address(value) ? runtime.memory.find_pointee(value) != nullptr
                                                     : is_likely_host_pointer(runtime, value);
    if (!is_pointer) continue;
    ++call.pointer_count;
    if (call.pointers.size() < kMaxListedPointers)
      call.pointers.push_back({static_cast<i64>(offset), value});
  }
}

// Returns whether the destination changed; true for pageable memory, which is not compared.
bool copy_box(Runtime& runtime, const ResolvedSide& destination, const ResolvedSide& source,
              Dim3 extent) {
  DeviceMemory& memory = runtime.memory;
  bool has_changed = destination.allocation == nullptr;
  for_each_piece(extent, [&](Dim3 position, i64 row_bytes, i64 row_count) {
    if (runtime.options.deadline.is_expired()) throw ProgramEnded(RunEnd::deadline);
    const u64 from = source.get_address(position);
    const u64 to = destination.get_address(position);
    std::span<const u8> received;
    if (source.allocation == nullptr) {
      const auto rows = runtime.program.read_rows({from, row_bytes, row_count, source.pitch_bytes});
      if (!rows) runtime.crash_program(from);
      received = *rows;
    }
    const auto get_row = [&](i64 row) {
      return source.allocation == nullptr
                 ? received.subspan(row * row_bytes, row_bytes)
                 : memory.get_range(from + row * source.pitch_bytes, row_bytes);
    };
    if (destination.allocation == nullptr) {
      // Between two host buffers, this may overlap `received`.
      const std::span<u8> sent =
          runtime.program.write_rows({to, row_bytes, row_count, destination.pitch_bytes});
      if (source.allocation == nullptr) {
        std::memmove(sent.data(), received.data(), sent.size());
        return;
      }
      for (i64 row = 0; row < row_count; ++row)
        std::ranges::copy(get_row(row), sent.begin() + row * row_bytes);
      return;
    }
    for (i64 row = 0; row < row_count; ++row) {
      const u64 address = to + row * destination.pitch_bytes;
      const std::span<const u8> bytes = get_row(row);
      has_changed = has_changed || std::memcmp(memory.get_range(address, row_bytes).data(),
                                               bytes.data(), row_bytes) != 0;
      if (has_changed) memory.write_range(address, bytes);
    }
  });
  return has_changed;
}

bool fill_box(Runtime& runtime, const ResolvedSide& destination, Dim3 extent, u8 value) {
  bool has_changed = false;
  for (i64 z = 0; z < extent.z; ++z) {
    for (i64 y = 0; y < extent.y; ++y) {
      if (y % 4096 == 0 && runtime.options.deadline.is_expired())
        throw ProgramEnded(RunEnd::deadline);
      const u64 address = destination.get_address({0, y, z});
      const std::span<const u8> row = runtime.memory.get_range(address, extent.x);
      has_changed = has_changed || row[0] != value ||
                    std::memcmp(row.data(), row.data() + 1, row.size() - 1) != 0;
      if (has_changed) runtime.memory.fill_range(address, extent.x, value);
    }
  }
  return has_changed;
}

// Pageable memory is left out: CUDA is done with it when the call returns.
std::shared_ptr<OperationFootprint> make_footprint(const ResolvedSide& destination,
                                                   const ResolvedSide& source, Dim3 extent) {
  const std::array sides = {std::pair(destination, true), std::pair(source, false)};
  std::vector<AccessHull> hulls;
  for (const auto& [side, is_write] : sides) {
    if (side.allocation != nullptr)
      hulls.push_back({side.address, side.address + get_span_bytes(side, extent), is_write});
  }
  return std::make_shared<OperationFootprint>(std::move(hulls), [=] {
    TouchedBytes bytes;
    for (const auto& [side, is_write] : sides) {
      for (i64 row = 0; side.allocation != nullptr && row < extent.y * extent.z; ++row) {
        bytes.add_access(side.get_address({0, row % extent.y, row / extent.y}), extent.x, is_write);
      }
    }
    return bytes;
  });
}

bool is_host_side(const ResolvedSide& side) {
  return !side.is_device_only() &&
         (side.allocation == nullptr || side.allocation->kind != AllocationKind::managed);
}

Operation describe_copy(const ResolvedSide& destination, const ResolvedSide& source, Dim3 extent) {
  using namespace device_model;
  const bool is_pageable = destination.allocation == nullptr || source.allocation == nullptr;
  const bool crosses_bus = is_host_side(destination) || is_host_side(source);
  const double bytes_per_us = is_pageable   ? kPageableBytesPerUs
                              : crosses_bus ? kPinnedBytesPerUs
                                            : kDramBytesPerUs / 2;
  return {.engine = !crosses_bus                ? Engine::compute
                    : is_host_side(destination) ? Engine::copy_to_host
                                                : Engine::copy_to_device,
          .duration_us = kOperationLatencyUs + count_bytes(extent) / bytes_per_us,
          .footprint = make_footprint(destination, source, extent)};
}

ResolvedSide resolve(Runtime& runtime, const TransferSide& side, Dim3 extent, bool is_destination) {
  return {side, resolve_side(runtime, side, extent, is_destination)};
}

void track_rows(Runtime& runtime, const ResolvedSide& destination, const ResolvedSide& source,
                Dim3 extent) {
  for (i64 row = 0; row < extent.y * extent.z; ++row) {
    const Dim3 position{0, row % extent.y, row / extent.y};
    track_transfer(runtime, destination.get_address(position),
                   source.allocation != nullptr ? source.get_address(position) : 0, extent.x);
  }
}

// The sides are resolved again here, since a graph may outlive its allocations.
void execute_copy(Runtime& runtime, Stream& stream, const CopyRequest& request) {
  const ResolvedSide destination = resolve(runtime, request.destination, request.extent, true);
  const ResolvedSide source = resolve(runtime, request.source, request.extent, false);
  Operation operation = describe_copy(destination, source, request.extent);
  operation.changes_memory = copy_box(runtime, destination, source, request.extent);
  operation.is_tracked = true;
  track_rows(runtime, destination, source, request.extent);
  if (destination.allocation != nullptr) runtime.recorder.note_write(destination.allocation->id);
  if (destination.is_device_only() && !source.is_device_only())
    record_pointers(runtime, destination.address, request.extent.x);
  runtime.append_operation(stream, std::move(operation));
}

void execute_set(Runtime& runtime, Stream& stream, const SetRequest& request) {
  using namespace device_model;
  const ResolvedSide destination = resolve(runtime, request.destination, request.extent, true);
  require_condition(destination.allocation != nullptr);
  const bool has_changed = fill_box(runtime, destination, request.extent, request.value);
  track_rows(runtime, destination, {}, request.extent);
  runtime.recorder.note_write(destination.allocation->id);
  runtime.append_operation(
      stream, {.engine = Engine::compute,
               .duration_us = kOperationLatencyUs + count_bytes(request.extent) / kDramBytesPerUs,
               .footprint = make_footprint(destination, {}, request.extent),
               .is_tracked = true,
               .changes_memory = has_changed});
}

}  // namespace

void submit_transfer(Runtime& runtime, const CopyRequest& request, Submission submission) {
  CallRecord& call = runtime.get_call();
  call.destination = request.destination.address;
  call.source = request.source.address;
  call.bytes = count_bytes(request.extent);
  require_condition(
      request.direction >= cudaMemcpyHostToHost && request.direction <= cudaMemcpyDefault,
      cudaErrorInvalidMemcpyDirection);
  get_stream(runtime, submission.stream);
  if (is_empty(request.extent)) return;
  const ResolvedSide destination = resolve(runtime, request.destination, request.extent, true);
  const ResolvedSide source = resolve(runtime, request.source, request.extent, false);
  check_direction(runtime, request, destination.allocation, source.allocation);
  if (destination.is_device_only() != source.is_device_only()) {
    const bool is_destination = destination.is_device_only();
    const ResolvedSide& side = is_destination ? destination : source;
    check_pitch(runtime, side, request.extent, request.is_linear, side.allocation, is_destination);
  }

  submit_work(runtime, submission.stream,
              [request](Runtime& owner, Stream& stream) { execute_copy(owner, stream, request); });
  // See "API synchronization behavior" in the CUDA Runtime API manual.
  const bool blocks_host =
      submission.is_async
          ? destination.allocation == nullptr || (is_host_side(destination) && is_host_side(source))
          : !destination.is_device_only() || !source.is_device_only();
  if (blocks_host && find_capture(runtime, submission.stream) == nullptr)
    synchronize_stream(runtime, submission.stream);
}

void submit_transfer(Runtime& runtime, const SetRequest& request, Submission submission) {
  CallRecord& call = runtime.get_call();
  call.destination = request.destination.address;
  call.bytes = count_bytes(request.extent);
  get_stream(runtime, submission.stream);
  if (is_empty(request.extent)) return;
  const ResolvedSide destination = resolve(runtime, request.destination, request.extent, true);
  check_direction(
      runtime, {request.destination, {}, request.extent, cudaMemcpyHostToDevice, request.is_linear},
      destination.allocation, nullptr);
  check_pitch(runtime, destination, request.extent, request.is_linear, destination.allocation,
              true);
  submit_work(runtime, submission.stream,
              [request](Runtime& owner, Stream& stream) { execute_set(owner, stream, request); });
  if (!submission.is_async && !destination.is_device_only())
    synchronize_stream(runtime, submission.stream);
}

}  // namespace wg
