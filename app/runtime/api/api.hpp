// The table of the calls that the server handles. To add one, write a function that takes a
// Runtime& and then the call's parameters, and list it with `make_entry` in its file's table:
//
//   void get_device(Runtime& runtime, Out<int> device) { device.write_value(runtime, 0); }
//   make_entry<get_device>("cudaGetDevice")
//
// The shim then defines that name. A pointer or a handle is a u64, In<T> or Out<T>, an enum is an
// int, and a struct is itself; no parameter may be or contain a floating-point value. The call
// returns 0, or the function's u64 result, or the code of a CudaError that it throws.
#pragma once

#include "runtime/runtime.hpp"

namespace wg {

template <class T>
struct In {
  u64 address = 0;
  [[nodiscard]] T read_value(Runtime& runtime) const { return runtime.read_host_value<T>(address); }
};

template <class T>
struct Out {
  u64 address = 0;
  void write_value(Runtime& runtime, const T& value) const {
    runtime.write_host_value(address, value);
  }
  void write_unless_null(Runtime& runtime, const T& value) const {
    if (address != 0) write_value(runtime, value);
  }
};

// Takes arguments as the System V x86-64 ABI passes integers and structs of them: in registers if
// they have at most 16 bytes and enough are left, otherwise on the stack.
class ArgumentReader {
 public:
  ArgumentReader(Runtime& runtime, const protocol::CallMessage& message)
      : runtime_(runtime), registers_(message.registers), stack_address_(message.stack_address) {}

  template <class T>
  T read_argument() {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_floating_point_v<T>);
    std::array<u8, sizeof(T)> bytes;
    read_bytes(bytes);
    return std::bit_cast<T>(bytes);
  }

 private:
  void read_bytes(std::span<u8> bytes);

  Runtime& runtime_;
  std::span<const u64> registers_;
  u64 stack_address_;
};

// Whether a call fails once a kernel has.
enum class ContextUse : u8 { required, none };

struct ApiEntry {
  std::string_view name;
  u64 (*handle_call)(Runtime& runtime, ArgumentReader& arguments) = nullptr;
  CallKind kind = CallKind::other;
  ContextUse context_use = ContextUse::required;
};

template <class Result, class... Parameters>
u64 invoke_handler(Result (*handler)(Runtime&, Parameters...), Runtime& runtime,
                   [[maybe_unused]] ArgumentReader& arguments) {
  // The braces evaluate the arguments from left to right.
  const std::tuple<Runtime&, Parameters...> values{runtime,
                                                   arguments.read_argument<Parameters>()...};
  if constexpr (std::is_void_v<Result>) {
    std::apply(handler, values);
    return 0;
  } else {
    return std::apply(handler, values);
  }
}

template <auto Handler>
constexpr ApiEntry make_entry(std::string_view name, CallKind kind = CallKind::other,
                              ContextUse context_use = ContextUse::required) {
  return {name,
          [](Runtime& runtime, ArgumentReader& arguments) {
            return invoke_handler(Handler, runtime, arguments);
          },
          kind, context_use};
}

// For a call that works without the device, such as cudaGetErrorString.
template <auto Handler>
constexpr ApiEntry make_host_entry(std::string_view name) {
  return make_entry<Handler>(name, CallKind::other, ContextUse::none);
}

// For a hint, which changes no result.
inline void ignore_call(Runtime& /*runtime*/) {}

// There is one device.
inline void check_device(int device) { require_condition(device == 0, cudaErrorInvalidDevice); }

// One table for each file of this directory; api.cpp lists them.
std::span<const ApiEntry> get_allocation_calls();
std::span<const ApiEntry> get_array_calls();
std::span<const ApiEntry> get_copy_calls();
std::span<const ApiEntry> get_device_calls();
std::span<const ApiEntry> get_error_calls();
std::span<const ApiEntry> get_function_calls();
std::span<const ApiEntry> get_graph_calls();
std::span<const ApiEntry> get_registration_calls();
std::span<const ApiEntry> get_stream_calls();
std::span<const ApiEntry> get_texture_calls();
// Those of runtime/blas.
std::span<const ApiEntry> get_blas_helper_calls();
std::span<const ApiEntry> get_blas_matrix_calls();
std::span<const ApiEntry> get_blas_vector_calls();

const std::map<std::string_view, ApiEntry>& get_api_entries();  // by name

}  // namespace wg
