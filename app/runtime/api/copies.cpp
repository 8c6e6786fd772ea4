// Every form of cudaMemcpy and cudaMemset. One function builds the request of both the blocking
// and the asynchronous form of a call, which has a stream as one more parameter.
#include "runtime/api/api.hpp"
#include "runtime/api/arrays.hpp"
#include "runtime/api/graph_nodes.hpp"

namespace wg {
namespace {

Dim3 make_extent(u64 width, u64 height = 1, u64 depth = 1) {
  return {clamp_size(width), clamp_size(height), clamp_size(depth)};
}

// Where an array or a symbol is one side, the direction only says where the other is.
void require_device_side(int direction, int host_direction) {
  require_condition(direction == host_direction || direction == cudaMemcpyDeviceToDevice ||
                        direction == cudaMemcpyDefault,
                    cudaErrorInvalidMemcpyDirection);
}

CopyRequest make_linear_copy(Runtime& /*runtime*/, u64 destination, u64 source, u64 bytes,
                             int direction) {
  return {{destination}, {source}, make_extent(bytes), direction, true};
}

CopyRequest make_peer_copy(Runtime& runtime, u64 destination, int destination_device, u64 source,
                           int source_device, u64 bytes) {
  check_device(destination_device);
  check_device(source_device);
  return make_linear_copy(runtime, destination, source, bytes, cudaMemcpyDeviceToDevice);
}

CopyRequest make_2d_copy(Runtime& /*runtime*/, u64 destination, u64 destination_pitch, u64 source,
                         u64 source_pitch, u64 width, u64 height, int direction) {
  return {{destination, clamp_size(destination_pitch)},
          {source, clamp_size(source_pitch)},
          make_extent(width, height),
          direction};
}

TransferSide get_pitched_side(const cudaPitchedPtr& pointer, cudaPos position) {
  const i64 pitch_bytes = clamp_size(pointer.pitch);
  const i64 plane_bytes = multiply_sizes(pitch_bytes, clamp_size(pointer.ysize));
  return {std::bit_cast<u64>(pointer.ptr) + position.z * plane_bytes + position.y * pitch_bytes +
              position.x,
          pitch_bytes, plane_bytes};
}

// With an array on either side, the extent's width counts its elements; otherwise bytes.
CopyRequest make_3d_copy(Runtime& runtime, In<cudaMemcpy3DParms> pointer) {
  const cudaMemcpy3DParms copy = pointer.read_value(runtime);
  const auto find_array = [&](cudaArray_t handle, const cudaPitchedPtr& rows) -> const CudaArray* {
    if (handle == nullptr) return nullptr;
    require_condition(rows.ptr == nullptr);
    return &get_cuda_array(runtime, std::bit_cast<u64>(handle));
  };
  const CudaArray* destination = find_array(copy.dstArray, copy.dstPtr);
  const CudaArray* source = find_array(copy.srcArray, copy.srcPtr);
  const i64 element_bytes = destination != nullptr ? destination->element_bytes
                            : source != nullptr    ? source->element_bytes
                                                   : 1;
  require_condition(source == nullptr || source->element_bytes == element_bytes);
  const auto to_bytes = [&](u64 x, u64 y, u64 z) {
    return make_extent(multiply_sizes(clamp_size(x), element_bytes), y, z);
  };
  const Dim3 extent = to_bytes(copy.extent.width, copy.extent.height, copy.extent.depth);
  const auto get_side = [&](const CudaArray* array, const cudaPitchedPtr& rows, cudaPos position,
                            bool is_destination) {
    if (array == nullptr) return get_pitched_side(rows, position);
    return get_array_side(runtime, *array, to_bytes(position.x, position.y, position.z), extent,
                          is_destination);
  };
  return {get_side(destination, copy.dstPtr, copy.dstPos, true),
          get_side(source, copy.srcPtr, copy.srcPos, false), extent, std::bit_cast<int>(copy.kind)};
}

TransferSide get_2d_array_side(Runtime& runtime, u64 handle, u64 x, u64 y, Dim3 extent,
                               bool is_destination) {
  return get_array_side(runtime, get_cuda_array(runtime, handle), make_extent(x, y, 0), extent,
                        is_destination);
}

CopyRequest make_2d_copy_to_array(Runtime& runtime, u64 array, u64 x, u64 y, u64 source,
                                  u64 source_pitch, u64 width, u64 height, int direction) {
  require_device_side(direction, cudaMemcpyHostToDevice);
  const Dim3 extent = make_extent(width, height);
  return {get_2d_array_side(runtime, array, x, y, extent, true),
          {source, clamp_size(source_pitch)},
          extent,
          direction};
}

CopyRequest make_2d_copy_from_array(Runtime& runtime, u64 destination, u64 destination_pitch,
                                    u64 array, u64 x, u64 y, u64 width, u64 height, int direction) {
  require_device_side(direction, cudaMemcpyDeviceToHost);
  const Dim3 extent = make_extent(width, height);
  return {{destination, clamp_size(destination_pitch)},
          get_2d_array_side(runtime, array, x, y, extent, false),
          extent,
          direction};
}

CopyRequest make_2d_copy_between_arrays(Runtime& runtime, u64 destination, u64 destination_x,
                                        u64 destination_y, u64 source, u64 source_x, u64 source_y,
                                        u64 width, u64 height, int direction) {
  const Dim3 extent = make_extent(width, height);
  return {get_2d_array_side(runtime, destination, destination_x, destination_y, extent, true),
          get_2d_array_side(runtime, source, source_x, source_y, extent, false), extent, direction};
}

// The deprecated linear copies of an array run on from one row to the next.
u64 get_array_address(Runtime& runtime, u64 handle, u64 x, u64 y) {
  return get_2d_array_side(runtime, handle, x, y, {0, 1, 1}, true).address;
}

CopyRequest make_copy_to_array(Runtime& runtime, u64 array, u64 x, u64 y, u64 source, u64 bytes,
                               int direction) {
  require_device_side(direction, cudaMemcpyHostToDevice);
  return make_linear_copy(runtime, get_array_address(runtime, array, x, y), source, bytes,
                          direction);
}

CopyRequest make_copy_from_array(Runtime& runtime, u64 destination, u64 array, u64 x, u64 y,
                                 u64 bytes, int direction) {
  require_device_side(direction, cudaMemcpyDeviceToHost);
  return make_linear_copy(runtime, destination, get_array_address(runtime, array, x, y), bytes,
                          direction);
}

const DeviceAllocation* find_symbol(Runtime& runtime, u64 symbol) {
  const RegisteredVariable* variable = runtime.modules.find_variable(symbol);
  if (variable == nullptr || variable->host_address != symbol) return nullptr;
  return &runtime.modules.get_variable_allocation(*variable);
}

u64 get_symbol_side(Runtime& runtime, u64 symbol, u64 offset, bool is_destination) {
  const DeviceAllocation* allocation = find_symbol(runtime, symbol);
  if (allocation == nullptr) {
    runtime.recorder.add_incident(CopyMistake{CopyProblem::not_a_symbol, is_destination, symbol});
    throw CudaError(cudaErrorInvalidSymbol);
  }
  return allocation->address + std::min(clamp_size(offset), allocation->bytes);
}

CopyRequest make_copy_to_symbol(Runtime& runtime, u64 symbol, u64 source, u64 bytes, u64 offset,
                                int direction) {
  require_device_side(direction, cudaMemcpyHostToDevice);
  return make_linear_copy(runtime, get_symbol_side(runtime, symbol, offset, true), source, bytes,
                          direction);
}

CopyRequest make_copy_from_symbol(Runtime& runtime, u64 destination, u64 symbol, u64 bytes,
                                  u64 offset, int direction) {
  require_device_side(direction, cudaMemcpyDeviceToHost);
  return make_linear_copy(runtime, destination, get_symbol_side(runtime, symbol, offset, false),
                          bytes, direction);
}

template <auto Field>
void get_symbol_field(Runtime& runtime, Out<u64> result, u64 symbol) {
  const DeviceAllocation* allocation = find_symbol(runtime, symbol);
  require_condition(allocation != nullptr, cudaErrorInvalidSymbol);
  result.write_value(runtime, allocation->*Field);
}

SetRequest make_linear_set(Runtime& /*runtime*/, u64 destination, int value, u64 bytes) {
  return {{destination}, make_extent(bytes), static_cast<u8>(value), true};
}

SetRequest make_2d_set(Runtime& /*runtime*/, u64 destination, u64 pitch, int value, u64 width,
                       u64 height) {
  return {{destination, clamp_size(pitch)}, make_extent(width, height), static_cast<u8>(value)};
}

SetRequest make_3d_set(Runtime& /*runtime*/, cudaPitchedPtr destination, int value,
                       cudaExtent extent) {
  return {get_pitched_side(destination, {}), make_extent(extent.width, extent.height, extent.depth),
          static_cast<u8>(value)};
}

// Turns a function that builds a request into the handlers of both forms of its call.
template <auto MakeRequest>
struct TransferCall;

template <class Request, class... Parameters, Request (*MakeRequest)(Runtime&, Parameters...)>
struct TransferCall<MakeRequest> {
  static constexpr CallKind kKind =
      std::is_same_v<Request, CopyRequest> ? CallKind::copy : CallKind::set;

  static void submit_blocking(Runtime& runtime, Parameters... arguments) {
    submit_transfer(runtime, MakeRequest(runtime, arguments...), {});
  }
  static void submit_async(Runtime& runtime, Parameters... arguments, u64 stream) {
    submit_transfer(runtime, MakeRequest(runtime, arguments...), {true, stream});
  }
};

template <auto MakeRequest>
constexpr ApiEntry make_blocking_entry(std::string_view name) {
  return make_entry<TransferCall<MakeRequest>::submit_blocking>(name,
                                                                TransferCall<MakeRequest>::kKind);
}

template <auto MakeRequest>
constexpr ApiEntry make_async_entry(std::string_view name) {
  return make_entry<TransferCall<MakeRequest>::submit_async>(name,
                                                             TransferCall<MakeRequest>::kKind);
}

}  // namespace

void submit_copy_node(Runtime& runtime, u64 parameters, u64 stream) {
  submit_transfer(runtime, make_3d_copy(runtime, {parameters}), {true, stream});
}

std::span<const ApiEntry> get_copy_calls() {
  static constexpr std::array kCalls = {
      make_blocking_entry<make_linear_copy>("cudaMemcpy"),
      make_async_entry<make_linear_copy>("cudaMemcpyAsync"),
      make_blocking_entry<make_peer_copy>("cudaMemcpyPeer"),
      make_async_entry<make_peer_copy>("cudaMemcpyPeerAsync"),
      make_blocking_entry<make_2d_copy>("cudaMemcpy2D"),
      make_async_entry<make_2d_copy>("cudaMemcpy2DAsync"),
      make_blocking_entry<make_3d_copy>("cudaMemcpy3D"),
      make_async_entry<make_3d_copy>("cudaMemcpy3DAsync"),
      make_blocking_entry<make_2d_copy_to_array>("cudaMemcpy2DToArray"),
      make_async_entry<make_2d_copy_to_array>("cudaMemcpy2DToArrayAsync"),
      make_blocking_entry<make_2d_copy_from_array>("cudaMemcpy2DFromArray"),
      make_async_entry<make_2d_copy_from_array>("cudaMemcpy2DFromArrayAsync"),
      make_blocking_entry<make_2d_copy_between_arrays>("cudaMemcpy2DArrayToArray"),
      make_blocking_entry<make_copy_to_array>("cudaMemcpyToArray"),
      make_async_entry<make_copy_to_array>("cudaMemcpyToArrayAsync"),
      make_blocking_entry<make_copy_from_array>("cudaMemcpyFromArray"),
      make_async_entry<make_copy_from_array>("cudaMemcpyFromArrayAsync"),
      make_blocking_entry<make_copy_to_symbol>("cudaMemcpyToSymbol"),
      make_async_entry<make_copy_to_symbol>("cudaMemcpyToSymbolAsync"),
      make_blocking_entry<make_copy_from_symbol>("cudaMemcpyFromSymbol"),
      make_async_entry<make_copy_from_symbol>("cudaMemcpyFromSymbolAsync"),
      make_blocking_entry<make_linear_set>("cudaMemset"),
      make_async_entry<make_linear_set>("cudaMemsetAsync"),
      make_blocking_entry<make_2d_set>("cudaMemset2D"),
      make_async_entry<make_2d_set>("cudaMemset2DAsync"),
      make_blocking_entry<make_3d_set>("cudaMemset3D"),
      make_async_entry<make_3d_set>("cudaMemset3DAsync"),
      make_entry<get_symbol_field<&DeviceAllocation::address>>("cudaGetSymbolAddress"),
      make_entry<get_symbol_field<&DeviceAllocation::bytes>>("cudaGetSymbolSize"),
  };
  return kCalls;
}

}  // namespace wg
