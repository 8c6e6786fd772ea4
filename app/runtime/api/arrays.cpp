#include "runtime/api/arrays.hpp"

#include "runtime/api/api.hpp"

namespace wg {
namespace {

using ArrayTable = HandleTable<CudaArray>;

void allocate_3d_array(Runtime& runtime, Out<u64> handle, In<cudaChannelFormatDesc> format,
                       cudaExtent extent, unsigned flags) {
  CudaArray array{.format = format.read_value(runtime), .extent = extent, .flags = flags};
  array.element_bytes = get_element_bytes(array.format);
  require_condition(handle.address != 0 && extent.width > 0);
  const Dim3 size = array.get_size();
  CallRecord& call = runtime.get_call();
  call.bytes = multiply_sizes(multiply_sizes(array.get_row_bytes(), size.y), size.z);
  AllocationRecord& allocation = runtime.allocate_memory(AllocationKind::device, call.bytes);
  allocation.is_array = true;
  allocation.pointer_address = handle.address;
  call.allocation = static_cast<int>(allocation.id);
  array.allocation = allocation.id;
  array.address = call.destination = allocation.address;
  handle.write_value(runtime, runtime.get_state<ArrayTable>().add_object(runtime, array));
}

void allocate_array(Runtime& runtime, Out<u64> handle, In<cudaChannelFormatDesc> format, u64 width,
                    u64 height, unsigned flags) {
  allocate_3d_array(runtime, handle, format, {width, height, 0}, flags);
}

void free_array(Runtime& runtime, u64 handle) {
  if (handle == 0) return;
  const DeviceAllocationId id = get_cuda_array(runtime, handle).allocation;
  runtime.get_call().allocation = static_cast<int>(id);
  runtime.synchronize_device();
  runtime.free_memory(id);
  runtime.get_state<ArrayTable>().remove_object(handle);
}

void get_array_info(Runtime& runtime, Out<cudaChannelFormatDesc> format, Out<cudaExtent> extent,
                    Out<unsigned> flags, u64 handle) {
  const CudaArray& array = get_cuda_array(runtime, handle);
  format.write_unless_null(runtime, array.format);
  extent.write_unless_null(runtime, array.extent);
  flags.write_unless_null(runtime, array.flags);
}

void get_channel_format(Runtime& runtime, Out<cudaChannelFormatDesc> format, u64 handle) {
  format.write_value(runtime, get_cuda_array(runtime, handle).format);
}

// The ABI returns a large struct through a hidden first parameter, and returns that pointer.
u64 create_channel_format(Runtime& runtime, Out<std::array<int, 5>> result, int x, int y, int z,
                          int w, int kind) {
  static_assert(sizeof(cudaChannelFormatDesc) == sizeof(std::array<int, 5>));
  result.write_value(runtime, {x, y, z, w, kind});
  return result.address;
}

}  // namespace

i64 get_element_bytes(const cudaChannelFormatDesc& format) {
  const auto is_absent_or_equal = [&](int bits) { return bits == 0 || bits == format.x; };
  require_condition((format.x == 8 || format.x == 16 || format.x == 32) &&
                        is_absent_or_equal(format.y) && is_absent_or_equal(format.z) &&
                        format.w == format.z && format.z <= format.y,
                    cudaErrorInvalidChannelDescriptor);
  return (format.x + format.y + format.z + format.w) / 8;
}

Dim3 CudaArray::get_size() const {
  const auto get_length = [](u64 length) { return std::max<i64>(clamp_size(length), 1); };
  return {get_length(extent.width), get_length(extent.height), get_length(extent.depth)};
}

const CudaArray& get_cuda_array(Runtime& runtime, u64 handle) {
  return runtime.get_state<ArrayTable>().get_object(handle);
}

TransferSide get_array_side(Runtime& runtime, const CudaArray& array, Dim3 offset, Dim3 extent,
                            bool is_destination) {
  const Dim3 size = array.get_size();
  const i64 row_bytes = array.get_row_bytes();
  if (offset.x + extent.x > row_bytes || offset.y + extent.y > size.y ||
      offset.z + extent.z > size.z) {
    runtime.recorder.add_incident(CopyMistake{.problem = CopyProblem::outside_array,
                                              .is_destination = is_destination,
                                              .address = array.address,
                                              .allocation = static_cast<int>(array.allocation),
                                              .extent = extent,
                                              .capacity = {row_bytes, size.y, size.z}});
    throw CudaError(cudaErrorInvalidValue);
  }
  return {array.address + (offset.z * size.y + offset.y) * row_bytes + offset.x, row_bytes,
          row_bytes * size.y};
}

std::span<const ApiEntry> get_array_calls() {
  static constexpr std::array kCalls = {
      make_entry<allocate_array>("cudaMallocArray", CallKind::allocate),
      make_entry<allocate_3d_array>("cudaMalloc3DArray", CallKind::allocate),
      make_entry<free_array>("cudaFreeArray", CallKind::free),
      make_entry<get_array_info>("cudaArrayGetInfo"),
      make_entry<get_channel_format>("cudaGetChannelDesc"),
      make_host_entry<create_channel_format>("cudaCreateChannelDesc"),
  };
  return kCalls;
}

}  // namespace wg
