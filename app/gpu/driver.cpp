#include "gpu/driver.hpp"

namespace wg {
namespace {

Driver open_driver() {
  const Result<DynamicLibrary> opened =
      try_invoke([] { return DynamicLibrary("libcuda.so.1", ErrorKind::no_gpu); });
  if (!opened) {
    const std::string summary = "no NVIDIA driver was found";
    throw Error({.kind = ErrorKind::no_gpu,
                 .message = std::format("{} ({})", summary, opened.error().message),
                 .summary = summary});
  }
  // Check the version first, since an old driver also lacks some of the imported symbols.
  const DynamicLibrary& library = *opened;
  WG_IMPORT(cuDriverGetVersion);
  int version = 0;
  if (cuDriverGetVersion(&version) != CUDA_SUCCESS) {
    throw_error(ErrorKind::no_gpu,
                "libcuda.so.1 is a toolkit's stub, not a driver; remove its directory from "
                "LD_LIBRARY_PATH");
  }
  if (const int required_major = find_toolkit().major; version / 1000 < required_major) {
    throw_error(ErrorKind::no_gpu,
                "the NVIDIA driver serves CUDA {} and CUDA {} is needed; update the driver",
                format_cuda_version(version), required_major);
  }
  return {library, version};
}

const char* get_error_advice(CUresult result) {
  switch (result) {
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
      return "; if the driver was just updated, reboot";
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
      return "; another program may have it in exclusive compute mode: wait, or pick another with "
             "--device";
    case CUDA_ERROR_LAUNCH_TIMEOUT:
      return "; a GPU that drives a display stops long kernels, so try a smaller size";
    default: return "";
  }
}

UniqueHandle<CUmodule> load_module(const std::string& code) {
  CUmodule module = nullptr;
  WG_CUDA(cuModuleLoadData, &module, code.c_str());
  return {module, get_driver().cuModuleUnload};
}

}  // namespace

const Driver& get_driver() {
  static const Driver kDriver = open_driver();
  return kDriver;
}

std::string format_cuda_version(int version) {
  return std::format("{}.{}", version / 1000, version % 1000 / 10);
}

void check_cuda(CUresult result, const char* call) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* description = nullptr;
  get_driver().cuGetErrorName(result, &name);
  get_driver().cuGetErrorString(result, &description);
  throw_error(result == CUDA_ERROR_OUT_OF_MEMORY ? ErrorKind::out_of_memory : ErrorKind::gpu_error,
              "{}: {} ({}){}", call, name != nullptr ? name : std::to_string(result),
              description != nullptr ? description : "unknown", get_error_advice(result));
}

DeviceBuffer::DeviceBuffer(i64 bytes) { WG_CUDA(cuMemAlloc, &address_, std::max<i64>(bytes, 1)); }

DeviceBuffer::DeviceBuffer(i64 row_bytes, i64 rows, i64& pitch_bytes) {
  constexpr unsigned kMaxAccessBytes = 16;
  std::size_t pitch = 0;
  WG_CUDA(cuMemAllocPitch, &address_, &pitch, row_bytes, rows, kMaxAccessBytes);
  pitch_bytes = static_cast<i64>(pitch);
}

DeviceBuffer& DeviceBuffer::operator=(DeviceBuffer&& other) noexcept {
  std::swap(address_, other.address_);
  return *this;
}

DeviceBuffer::~DeviceBuffer() {
  if (address_ != 0) get_driver().cuMemFree(address_);
}

DeviceModule::DeviceModule(const std::string& code) : module_(load_module(code)) {}

CUfunction DeviceModule::get_function(const std::string& name) const {
  CUfunction kernel = nullptr;
  WG_CUDA(cuModuleGetFunction, &kernel, module_.get(), name.c_str());
  return kernel;
}

u64 DeviceModule::get_variable_address(const std::string& symbol) const {
  CUdeviceptr address = 0;
  const CUresult result =
      get_driver().cuModuleGetGlobal(&address, nullptr, module_.get(), symbol.c_str());
  if (result == CUDA_ERROR_NOT_FOUND) return 0;
  check_cuda(result, "cuModuleGetGlobal");
  return address;
}

}  // namespace wg
