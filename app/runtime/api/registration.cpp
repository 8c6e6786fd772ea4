// The calls that nvcc's generated code makes before `main`.
#include "runtime/api/api.hpp"

namespace wg {
namespace {

constexpr u64 kFirstModuleHandle = 0x0e00'0000'0000;

struct FatBinaryWrapper {
  u32 magic;
  u32 version;
  u64 data;
};
constexpr u32 kWrapperMagic = 0x466243b1;

struct FatBinaryHeader {
  u32 magic;
  u16 version;
  u16 header_bytes;
  u64 entry_bytes;
};
constexpr u32 kFatBinaryMagic = 0xba55ed50;

int get_module_index(const Runtime& runtime, u64 handle) {
  require_condition(std::cmp_less(handle - kFirstModuleHandle, runtime.modules.get_module_count()),
                    cudaErrorInvalidResourceHandle);
  return static_cast<int>(handle - kFirstModuleHandle);
}

u64 register_fat_binary(Runtime& runtime, In<FatBinaryWrapper> pointer) {
  const FatBinaryWrapper wrapper = pointer.read_value(runtime);
  if (wrapper.magic != kWrapperMagic) throw_unsupported("the format of this fat binary");
  const auto header = runtime.read_host_value<FatBinaryHeader>(wrapper.data);
  if (header.magic != kFatBinaryMagic) throw_unsupported("the format of this fat binary");
  if (header.entry_bytes > limits::kMaxModuleBytes)
    throw_error(ErrorKind::limit, "device code is limited to {} bytes", limits::kMaxModuleBytes);
  std::vector<u8> entries(header.entry_bytes);
  runtime.read_host_bytes(wrapper.data + header.header_bytes, entries);
  return kFirstModuleHandle + runtime.modules.add_module(entries);
}

void register_function(Runtime& runtime, u64 module, u64 host_function, u64 /*device_function*/,
                       u64 name) {
  runtime.modules.add_function(get_module_index(runtime, module), host_function,
                               runtime.read_host_string(name));
}

void register_variable(Runtime& runtime, u64 module, u64 shadow, u64 /*device_address*/, u64 name,
                       int /*is_external*/, u64 bytes) {
  runtime.modules.add_variable({get_module_index(runtime, module), runtime.read_host_string(name),
                                shadow, clamp_size(bytes)});
}

void register_managed_variable(Runtime& runtime, u64 module, Out<u64> pointer,
                               u64 /*device_address*/, u64 name, int /*is_external*/, u64 bytes) {
  pointer.write_value(runtime, runtime.modules.add_managed_variable(
                                   get_module_index(runtime, module),
                                   runtime.read_host_string(name), clamp_size(bytes)));
}

u64 initialise_module(Runtime& /*runtime*/) { return 1; }

// A cudaKernel_t is the address of the kernel's host stub.
void get_kernel_handle(Runtime& runtime, Out<u64> handle, u64 host_function) {
  handle.write_value(runtime, host_function);
}

}  // namespace

std::span<const ApiEntry> get_registration_calls() {
  static constexpr std::array kCalls = {
      make_host_entry<register_fat_binary>("__cudaRegisterFatBinary"),
      make_host_entry<ignore_call>("__cudaRegisterFatBinaryEnd"),
      make_host_entry<ignore_call>("__cudaUnregisterFatBinary"),
      make_host_entry<register_function>("__cudaRegisterFunction"),
      make_host_entry<register_variable>("__cudaRegisterVar"),
      make_host_entry<register_managed_variable>("__cudaRegisterManagedVar"),
      make_host_entry<initialise_module>("__cudaInitModule"),
      make_host_entry<get_kernel_handle>("__cudaGetKernel"),
      make_host_entry<get_kernel_handle>("cudaGetKernel"),
  };
  return kCalls;
}

}  // namespace wg
