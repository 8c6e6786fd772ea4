// The state of the CUDA runtime of one program, and the services that every API handler uses.
#pragma once

#include <driver_types.h>

#include <any>
#include <typeindex>

#include "runtime/connection.hpp"
#include "runtime/kernels/modules.hpp"
#include "runtime/limits.hpp"
#include "runtime/ordering/stream_order.hpp"
#include "runtime/recording/recorder.hpp"

namespace wg {

// Thrown by a handler: the call returns `code`.
struct CudaError : std::exception {
  explicit CudaError(cudaError_t error_code) : code(error_code) {}
  cudaError_t code;
};

inline void require_condition(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) throw CudaError(error);
}

// Stops the program with an `unsupported_call` finding. `feature` completes "does not support".
[[noreturn]] void throw_unsupported(std::string_view feature);

// The errors of one host thread.
struct ThreadErrors {
  cudaError_t last_error = cudaSuccess;
  std::vector<std::size_t> unretrieved_incidents;
};

// A failure of a kernel. The host learns of it when it next waits, and every later call fails.
struct StickyError {
  cudaError_t code = cudaSuccess;
  bool is_delivered = false;
};

// Output of kernels, which CUDA holds back until the host waits for the device.
struct KernelOutput {
  std::string standard_output;
  std::string standard_error;
  int launch = -1;  // the first that printed
};

class Runtime {
 public:
  Runtime(int socket, const ServerOptions& server_options);

  const ServerOptions& options;
  Recorder recorder;
  DeviceMemory memory;
  ProgramConnection program;
  ModuleTable modules;
  StreamOrder order;
  i64 runtime_version = 0;  // of the program's headers: 12090 is 12.9
  bool is_timing = false;   // an event with a timer has been recorded
  ServerProgress progress;
  std::map<int, ThreadErrors> thread_errors;
  StickyError sticky_error;
  KernelOutput kernel_output;

  [[nodiscard]] CallRecord& get_call() { return recorder.call; }

  // A group of calls keeps its state in a type of its own. cudaDeviceReset destroys it.
  template <class State>
  State& get_state() {
    std::any& state = states_[typeid(State)];
    return state.has_value() ? std::any_cast<State&>(state) : state.emplace<State>();
  }
  void clear_states() { states_.clear(); }

  // Distinct, and no address of the program.
  u64 create_handle() { return next_handle_ += 64; }

  // The program's memory. An invalid address crashes the program, as it does with CUDA, except
  // that null is cudaErrorInvalidValue.
  void read_host_bytes(u64 address, std::span<u8> destination);
  template <class T>
  T read_host_value(u64 address) {
    std::array<u8, sizeof(T)> bytes;
    read_host_bytes(address, bytes);
    return std::bit_cast<T>(bytes);
  }
  template <class T>
  void write_host_value(u64 address, const T& value) {
    require_condition(address != 0);
    program.write_bytes(address, std::bit_cast<std::array<u8, sizeof(T)>>(value));
  }
  std::string read_host_string(u64 address);
  [[noreturn]] void crash_program(u64 address);  // as if the call had read `address`

  // Allocates and records it for the call in progress; maps it into the program if that can see it.
  // Throws cudaErrorMemoryAllocation.
  AllocationRecord& allocate_memory(AllocationKind kind, i64 bytes);
  AllocationRecord& record_allocation(const DeviceAllocation* allocation);
  void free_memory(DeviceAllocationId id);

  // Appends an operation that has just been executed to `stream`, and fills in the call's times.
  void append_operation(Stream& stream, Operation operation);
  // Call after any of StreamOrder's waits. Prints the kernels' output, and throws a sticky error.
  void complete_wait();
  void synchronize_device();

  // Makes the pages that pending operations use trap when the host code races with them.
  void update_protection();

 private:
  void handle_signal(protocol::MessageKind kind, const protocol::SignalMessage& message);

  std::map<std::type_index, std::any> states_;
  u64 next_handle_ = 0x0f00'0000'0000;
  std::vector<AccessHull> protected_ranges_;
};

// Objects that the program refers to by opaque handles.
template <class Object>
class HandleTable {
 public:
  u64 add_object(Runtime& runtime, Object object) {
    require_condition(std::ssize(objects_) < limits::kMaxHandles, cudaErrorMemoryAllocation);
    return objects_.emplace(runtime.create_handle(), std::move(object)).first->first;
  }
  Object& get_object(u64 handle) {
    const auto found = objects_.find(handle);
    require_condition(found != objects_.end(), cudaErrorInvalidResourceHandle);
    return found->second;
  }
  void remove_object(u64 handle) {
    require_condition(objects_.erase(handle) != 0, cudaErrorInvalidResourceHandle);
  }

 private:
  std::map<u64, Object> objects_;
};

// A size from the program. One that no allocation can have is reduced, so that sums cannot
// overflow.
constexpr i64 clamp_size(u64 size) { return static_cast<i64>(std::min(size, u64{1} << 56)); }
constexpr i64 multiply_sizes(i64 first, i64 second) {
  i64 product = 0;
  return clamp_size(__builtin_mul_overflow(first, second, &product) ? ~u64{0} : product);
}

}  // namespace wg
