// Linear, pitched, pinned and managed allocations, and queries of pointers.
#include "runtime/api/api.hpp"
#include "runtime/device_model.hpp"
#include "runtime/ordering/streams.hpp"

namespace wg {
namespace {

using enum AllocationKind;

u64 note_allocation(Runtime& runtime, AllocationRecord& allocation, u64 pointer_address) {
  allocation.pointer_address = pointer_address;
  runtime.get_call().allocation = static_cast<int>(allocation.id);
  return runtime.get_call().destination = allocation.address;
}

template <AllocationKind Kind>
void allocate_linear(Runtime& runtime, Out<u64> pointer, u64 bytes) {
  require_condition(pointer.address != 0);
  runtime.get_call().bytes = clamp_size(bytes);
  if (bytes == 0) return pointer.write_value(runtime, 0);
  AllocationRecord& allocation = runtime.allocate_memory(Kind, clamp_size(bytes));
  pointer.write_value(runtime, note_allocation(runtime, allocation, pointer.address));
}

void allocate_managed(Runtime& runtime, Out<u64> pointer, u64 bytes, unsigned flags) {
  require_condition(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
  allocate_linear<managed>(runtime, pointer, bytes);
}

cudaPitchedPtr allocate_rows(Runtime& runtime, cudaExtent size, u64 pointer_address) {
  require_condition(pointer_address != 0);
  const Dim3 extent{clamp_size(size.width), clamp_size(size.height), clamp_size(size.depth)};
  const i64 pitch_bytes = round_up(extent.x, device_model::kPitchAlignmentBytes);
  const i64 bytes = multiply_sizes(multiply_sizes(pitch_bytes, extent.y), extent.z);
  runtime.get_call().bytes = bytes;
  if (bytes == 0) return {nullptr, 0, size.width, size.height};
  require_condition(bytes <= runtime.memory.get_capacity_bytes(), cudaErrorMemoryAllocation);
  AllocationRecord& allocation =
      runtime.record_allocation(runtime.memory.allocate_pitched(extent, pitch_bytes));
  return {std::bit_cast<void*>(note_allocation(runtime, allocation, pointer_address)),
          static_cast<std::size_t>(pitch_bytes), size.width, size.height};
}

void allocate_pitched(Runtime& runtime, Out<void*> pointer, Out<u64> pitch, u64 width, u64 height) {
  require_condition(pitch.address != 0);
  const cudaPitchedPtr rows = allocate_rows(runtime, {width, height, 1}, pointer.address);
  pointer.write_value(runtime, rows.ptr);
  pitch.write_value(runtime, rows.pitch);
}

void allocate_3d(Runtime& runtime, Out<cudaPitchedPtr> pointer, cudaExtent extent) {
  pointer.write_value(runtime, allocate_rows(runtime, extent, pointer.address));
}

// The allocation that starts at `address`, if it is live and of one of `kinds`.
DeviceAllocationId find_freeable(Runtime& runtime, u64 address,
                                 std::initializer_list<AllocationKind> kinds) {
  runtime.get_call().destination = address;
  const DeviceAllocation* allocation = runtime.memory.find_allocation(address);
  if (allocation == nullptr || allocation->is_freed || allocation->address != address ||
      !std::ranges::contains(kinds, allocation->kind) ||
      runtime.recorder.get_allocation(allocation->id).is_symbol) {
    runtime.recorder.add_incident(
        InvalidFree{address, allocation != nullptr ? static_cast<int>(allocation->id) : -1,
                    allocation != nullptr && allocation->is_freed});
    throw CudaError(cudaErrorInvalidValue);
  }
  runtime.get_call().allocation = static_cast<int>(allocation->id);
  runtime.get_call().bytes = allocation->bytes;
  return allocation->id;
}

template <AllocationKind... Kinds>
void free_linear(Runtime& runtime, u64 address) {
  if (address == 0) return;
  const DeviceAllocationId id = find_freeable(runtime, address, {Kinds...});
  runtime.synchronize_device();
  runtime.free_memory(id);
}

void allocate_async(Runtime& runtime, Out<u64> pointer, u64 bytes, u64 stream) {
  get_stream(runtime, stream);
  allocate_linear<device>(runtime, pointer, bytes);
  // A graph owns it, and reuses it in each of its launches.
  if (const int index = runtime.get_call().allocation; index >= 0 && find_capture(runtime, stream))
    runtime.recorder.record.allocations[index].is_owned_by_graph = true;
}

void allocate_from_pool(Runtime& runtime, Out<u64> pointer, u64 bytes, u64 /*pool*/, u64 stream) {
  allocate_async(runtime, pointer, bytes, stream);
}

void free_async(Runtime& runtime, u64 address, u64 stream) {
  get_stream(runtime, stream);
  if (address == 0) return;
  const DeviceAllocationId id = find_freeable(runtime, address, {device, pitched});
  if (!runtime.recorder.get_allocation(id).is_owned_by_graph) runtime.free_memory(id);
}

void get_default_pool(Runtime& runtime, Out<u64> pool, int device_index) {
  constexpr u64 kDefaultPoolHandle = 0x0d00'0000'0000;
  check_device(device_index);
  pool.write_value(runtime, kDefaultPoolHandle);
}

void register_host_memory(Runtime& runtime, u64 address, u64 bytes) {
  constexpr i64 kPageBytes = protocol::kPageBytes;
  const i64 size = clamp_size(bytes);
  require_condition(size > 0 && is_host_address(address) && is_host_address(address + size - 1));
  require_condition(size <= runtime.memory.get_capacity_bytes(), cudaErrorMemoryAllocation);
  const DeviceAllocation* allocation = runtime.memory.register_host_range(address, size);
  require_condition(allocation != nullptr, cudaErrorHostMemoryAlreadyRegistered);
  runtime.get_call().bytes = size;
  note_allocation(runtime, runtime.record_allocation(allocation), 0);
  const u64 first_page = address / kPageBytes * kPageBytes;
  const u64 page_bytes = round_up(static_cast<i64>(address - first_page) + size, kPageBytes);
  if (!runtime.program.execute_command({protocol::CommandKind::share, 0, first_page, page_bytes})) {
    runtime.free_memory(allocation->id);
    throw CudaError(cudaErrorInvalidValue);
  }
}

const DeviceAllocation* find_live_allocation(const Runtime& runtime, u64 address) {
  const DeviceAllocation* allocation = runtime.memory.find_allocation(address);
  return allocation != nullptr && !allocation->is_freed && allocation->contains_range(address, 1)
             ? allocation
             : nullptr;
}

void unregister_host_memory(Runtime& runtime, u64 address) {
  const DeviceAllocation* allocation = find_live_allocation(runtime, address);
  require_condition(allocation != nullptr && allocation->kind == registered,
                    cudaErrorHostMemoryNotRegistered);
  free_linear<registered>(runtime, address);
}

void require_host_visible(const Runtime& runtime, u64 address) {
  const DeviceAllocation* allocation = find_live_allocation(runtime, address);
  require_condition(allocation != nullptr && allocation->is_host_visible());
}

void get_device_pointer(Runtime& runtime, Out<u64> pointer, u64 address) {
  require_host_visible(runtime, address);
  pointer.write_value(runtime, address);
}

void get_host_flags(Runtime& runtime, Out<unsigned> flags, u64 address) {
  require_host_visible(runtime, address);
  flags.write_value(runtime, cudaHostAllocMapped);
}

// The fields of cudaPointerAttributes that all versions have.
struct PointerAttributes {
  int type = cudaMemoryTypeUnregistered;
  int device = cudaInvalidDeviceId;
  u64 device_pointer = 0;
  u64 host_pointer = 0;
};

void get_pointer_attributes(Runtime& runtime, Out<PointerAttributes> attributes, u64 address) {
  const DeviceAllocation* allocation = find_live_allocation(runtime, address);
  if (allocation == nullptr) return attributes.write_value(runtime, {.host_pointer = address});
  const bool is_visible = allocation->is_host_visible();
  attributes.write_value(runtime, {allocation->kind == managed ? cudaMemoryTypeManaged
                                   : is_visible                ? cudaMemoryTypeHost
                                                               : cudaMemoryTypeDevice,
                                   0, address, is_visible ? address : 0});
}

void get_memory_info(Runtime& runtime, Out<i64> free_bytes, Out<i64> total_bytes) {
  const i64 capacity_bytes = runtime.memory.get_capacity_bytes();
  free_bytes.write_unless_null(runtime, capacity_bytes - runtime.memory.get_used_bytes());
  total_bytes.write_unless_null(runtime, capacity_bytes);
}

// Managed memory never migrates here, so advice and prefetches are only validated.
void check_managed_range(Runtime& runtime, u64 address, u64 bytes) {
  const DeviceAllocation* allocation = find_live_allocation(runtime, address);
  require_condition(allocation != nullptr && allocation->kind == managed &&
                    allocation->contains_range(address, clamp_size(bytes)));
}

void attach_memory(Runtime& runtime, u64 stream, u64 address, u64 bytes) {
  get_stream(runtime, stream);
  check_managed_range(runtime, address, bytes);
}

}  // namespace

std::span<const ApiEntry> get_allocation_calls() {
  constexpr CallKind kAllocate = CallKind::allocate;
  static constexpr std::array kCalls = {
      make_entry<allocate_linear<device>>("cudaMalloc", kAllocate),
      make_entry<allocate_linear<pinned>>("cudaMallocHost", kAllocate),
      make_entry<allocate_linear<pinned>>("cudaHostAlloc", kAllocate),
      make_entry<allocate_managed>("cudaMallocManaged", kAllocate),
      make_entry<allocate_pitched>("cudaMallocPitch", kAllocate),
      make_entry<allocate_3d>("cudaMalloc3D", kAllocate),
      make_entry<allocate_async>("cudaMallocAsync", kAllocate),
      make_entry<allocate_from_pool>("cudaMallocFromPoolAsync", kAllocate),
      make_entry<register_host_memory>("cudaHostRegister", kAllocate),
      make_entry<free_linear<device, pitched, managed>>("cudaFree", CallKind::free),
      make_entry<free_linear<pinned>>("cudaFreeHost", CallKind::free),
      make_entry<free_async>("cudaFreeAsync", CallKind::free),
      make_entry<unregister_host_memory>("cudaHostUnregister", CallKind::free),
      make_entry<get_default_pool>("cudaDeviceGetDefaultMemPool"),
      make_entry<get_default_pool>("cudaDeviceGetMemPool"),
      make_entry<ignore_call>("cudaMemPoolSetAttribute"),
      make_entry<ignore_call>("cudaMemPoolTrimTo"),
      make_entry<get_device_pointer>("cudaHostGetDevicePointer"),
      make_entry<get_host_flags>("cudaHostGetFlags"),
      make_entry<get_pointer_attributes>("cudaPointerGetAttributes"),
      make_entry<get_memory_info>("cudaMemGetInfo"),
      make_entry<check_managed_range>("cudaMemAdvise"),
      make_entry<check_managed_range>("cudaMemAdvise_v2"),
      make_entry<check_managed_range>("cudaMemPrefetchAsync"),
      make_entry<check_managed_range>("cudaMemPrefetchAsync_v2"),
      make_entry<attach_memory>("cudaStreamAttachMemAsync"),
  };
  return kCalls;
}

}  // namespace wg
