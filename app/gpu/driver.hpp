// The CUDA driver, loaded at run time, and RAII owners for its handles.
#pragma once

#include <cuda.h>

#include <memory>

#include "base/numbers.hpp"
#include "compiler/toolkit.hpp"

// CUDA 13's header maps this to a _v2 symbol, which drivers before 12.8 lack.
#undef cuEventElapsedTime
// NOLINTNEXTLINE(readability-identifier-naming,readability-redundant-declaration)
extern "C" CUresult cuEventElapsedTime(float*, CUevent, CUevent);

namespace wg {

struct Driver {
  DynamicLibrary library;
  int version = 0;  // the supported CUDA version, such as 12090
  WG_IMPORT(cuInit);
  WG_IMPORT(cuGetErrorName);
  WG_IMPORT(cuGetErrorString);
  WG_IMPORT(cuDeviceGet);
  WG_IMPORT(cuDeviceGetCount);
  WG_IMPORT(cuDeviceGetName);
  WG_IMPORT(cuDeviceGetAttribute);
  WG_IMPORT(cuDeviceGetPCIBusId);
  WG_IMPORT(cuDevicePrimaryCtxRetain);
  WG_IMPORT(cuDevicePrimaryCtxRelease);
  WG_IMPORT(cuCtxSetCurrent);
  WG_IMPORT(cuMemGetInfo);
  WG_IMPORT(cuMemAlloc);
  WG_IMPORT(cuMemAllocPitch);
  WG_IMPORT(cuMemFree);
  WG_IMPORT(cuMemHostAlloc);
  WG_IMPORT(cuMemFreeHost);
  WG_IMPORT(cuMemcpyHtoD);
  WG_IMPORT(cuMemcpyDtoH);
  WG_IMPORT(cuMemcpyDtoDAsync);
  WG_IMPORT(cuMemsetD8Async);
  WG_IMPORT(cuModuleLoadData);
  WG_IMPORT(cuModuleUnload);
  WG_IMPORT(cuModuleGetFunction);
  WG_IMPORT(cuModuleGetGlobal);
  WG_IMPORT(cuFuncGetAttribute);
  WG_IMPORT(cuFuncSetAttribute);
  WG_IMPORT(cuLaunchKernel);
  WG_IMPORT(cuLaunchCooperativeKernel);
  WG_IMPORT(cuStreamCreate);
  WG_IMPORT(cuStreamDestroy);
  WG_IMPORT(cuStreamQuery);
  WG_IMPORT(cuStreamBeginCapture);
  WG_IMPORT(cuStreamEndCapture);
  WG_IMPORT(cuGraphInstantiateWithFlags);
  WG_IMPORT(cuGraphLaunch);
  WG_IMPORT(cuGraphDestroy);
  WG_IMPORT(cuGraphExecDestroy);
  WG_IMPORT(cuEventCreate);
  WG_IMPORT(cuEventDestroy);
  WG_IMPORT(cuEventRecord);
  WG_IMPORT(cuEventElapsedTime);
};

// Returns the process-wide driver. Throws `no_gpu` if it is missing or older than the toolkit.
const Driver& get_driver();

std::string format_cuda_version(int version);  // 12.9

// Throws `out_of_memory` or `gpu_error` unless `result` is success, with `call`, the error name and
// advice.
void check_cuda(CUresult result, const char* call);
#define WG_CUDA(call, ...) check_cuda(get_driver().call(__VA_ARGS__), #call)

template <class Handle>
using UniqueHandle = std::unique_ptr<std::remove_pointer_t<Handle>, CUresult (*)(Handle)>;

class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  explicit DeviceBuffer(i64 bytes);
  DeviceBuffer(i64 row_bytes, i64 rows, i64& pitch_bytes);  // as cudaMallocPitch
  DeviceBuffer(DeviceBuffer&& other) noexcept : address_(std::exchange(other.address_, 0)) {}
  DeviceBuffer& operator=(DeviceBuffer&& other) noexcept;
  ~DeviceBuffer();

  [[nodiscard]] u64 get_address() const { return address_; }

 private:
  CUdeviceptr address_ = 0;
};

// Machine code or PTX, loaded into the current context.
class DeviceModule {
 public:
  explicit DeviceModule(const std::string& code);

  [[nodiscard]] CUfunction get_function(const std::string& name) const;
  [[nodiscard]] u64 get_variable_address(
      const std::string& symbol) const;  // 0 if ptxas eliminated it

 private:
  UniqueHandle<CUmodule> module_;
};

}  // namespace wg
