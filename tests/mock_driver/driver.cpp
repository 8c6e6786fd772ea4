// A stand-in for libcuda.so.1, so that the worker's own logic is tested with no GPU. Its memory is
// the host's, its clock moves by a fixed cost for each call, and it knows kernels only by name:
//
//   double_all(float*, int)  does as it says
//   crash                    spoils the process, as a bad address does
//   slow                     never finishes, unless a watchdog ends it
//   lengthy                  takes 20 ms more
//   die                      kills the process
//   greedy                   takes so many registers that a block has at most 256 threads
//
// Any other kernel does nothing.
#include <cuda.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "settings.hpp"

#undef cuEventElapsedTime

namespace {

constexpr double kKernelUs = 50;
constexpr double kColdUs = 10;  // added after an L2 flush
constexpr double kCopyUs = 40;
constexpr std::size_t kPitchAlignment = 256;
constexpr int kDefaultSharedBytes = 48 << 10;

double clock_us = 0;
bool is_cold = false;
CUresult stream_state = CUDA_SUCCESS;
double capture_start_us = 0;
std::map<CUdeviceptr, std::size_t> allocations;
std::size_t used_bytes = 0;
std::map<CUfunction, int> granted_shared_bytes;

std::size_t get_total_bytes() { return read_setting("MOCK_GPU_BYTES", 1 << 30); }
int get_capability() { return static_cast<int>(read_setting("MOCK_GPU_CAPABILITY", 80)); }
int get_driver_version() { return static_cast<int>(read_setting("MOCK_DRIVER_VERSION", 13000)); }
int get_max_shared_bytes() { return get_capability() < 70 ? kDefaultSharedBytes : 99 << 10; }

const std::string& get_function_name(CUfunction function) {
  return *reinterpret_cast<std::string*>(function);
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): the mock's device memory is the host's
void* to_host_pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

template <class T>
T read_parameter(void** parameters, int index) {
  return *static_cast<T*>(parameters[index]);
}

template <class T, class Value>
CUresult write_result(T* output, Value value) {
  *output = value;
  return CUDA_SUCCESS;
}

// Events and graphs each hold a time.
template <class Handle>
CUresult create_timed_handle(Handle* output, double us) {
  return write_result(output, reinterpret_cast<Handle>(new double(us)));
}
double& get_handle_time(void* handle) { return *static_cast<double*>(handle); }
CUresult destroy_timed_handle(void* handle) {
  delete &get_handle_time(handle);
  return CUDA_SUCCESS;
}

void copy_chunks(void** parameters, unsigned count) {
  struct RestoreChunk {
    void* live_address;
    void* backup_address;
    std::size_t bytes;
  };
  const bool is_saving = read_parameter<int>(parameters, 1) != 0;
  for (const RestoreChunk& chunk : std::span(read_parameter<RestoreChunk*>(parameters, 0), count)) {
    std::memcpy(is_saving ? chunk.backup_address : chunk.live_address,
                is_saving ? chunk.live_address : chunk.backup_address, chunk.bytes);
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the driver's names
extern "C" {
CUresult cuInit(unsigned) {
  if (has_gpu_trait("updated")) return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
  return get_total_bytes() == 0 ? CUDA_ERROR_NO_DEVICE : stream_state;
}
CUresult cuDriverGetVersion(int* version) { return write_result(version, get_driver_version()); }
CUresult cuGetExportTable(const void**, const CUuuid*) {
  return CUDA_ERROR_NOT_SUPPORTED;
}  // for NVRTC
CUresult cuGetErrorName(CUresult error, const char** name) {
  return write_result(
      name, error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "CUDA_ERROR");
}
CUresult cuGetErrorString(CUresult, const char** text) {
  return write_result(text, "from the mock driver");
}
CUresult cuDeviceGet(CUdevice* device, int index) { return write_result(device, index); }
CUresult cuDeviceGetCount(int* count) { return write_result(count, 2); }
CUresult cuDeviceGetName(char* name, int capacity, CUdevice device) {
  std::snprintf(name, capacity, "Mock GPU %d", device);
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 20},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 4},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 1536},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 16},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 100 << 10},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'500'000},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, get_capability() / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, get_capability() % 10},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, kDefaultSharedBytes},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, get_max_shared_bytes()},
      {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, has_gpu_trait("watched") ? 1 : 0},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE,
       has_gpu_trait("prohibited") ? CU_COMPUTEMODE_PROHIBITED : 0}};
  return write_result(value, values[attribute]);
}
CUresult cuDeviceGetPCIBusId(char*, int, CUdevice) { return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice) {
  return has_gpu_trait("taken") ? CUDA_ERROR_DEVICE_UNAVAILABLE : CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = get_total_bytes();
  return write_result(free, *total - used_bytes);
}
CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  if (bytes > get_total_bytes() - used_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = reinterpret_cast<CUdeviceptr>(std::aligned_alloc(256, (bytes + 255) / 256 * 256));
  used_bytes += allocations[*address] = bytes;
  return stream_state;
}
CUresult cuMemAllocPitch(CUdeviceptr* address, std::size_t* pitch, std::size_t width,
                         std::size_t rows, unsigned) {
  *pitch = (width + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  return cuMemAlloc(address, *pitch * rows);
}
CUresult cuMemFree(CUdeviceptr address) {
  used_bytes -= allocations.extract(address).mapped();
  std::free(to_host_pointer(address));
  return CUDA_SUCCESS;
}
CUresult cuMemHostAlloc(void** flag, std::size_t, unsigned) { return create_timed_handle(flag, 0); }
CUresult cuMemFreeHost(void* flag) { return destroy_timed_handle(flag); }
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  std::memcpy(to_host_pointer(to), from, bytes);
  return stream_state;
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  std::memcpy(to, to_host_pointer(from), bytes);
  return stream_state;
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr, CUdeviceptr, std::size_t, CUstream) {
  return write_result(&clock_us, clock_us + kCopyUs);
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream) {
  std::memset(to_host_pointer(to), value, bytes);
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule*, const void* image) {
  // Only a driver that is newer than any toolkit here can be trusted with their PTX.
  if (std::memcmp(image, "\177ELF", 4) != 0)
    return get_driver_version() > 14000 ? CUDA_SUCCESS : CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  // The capability is in the ELF header's flags, a byte further on from version 8 of the ABI.
  const auto* header = static_cast<const unsigned char*>(image);
  return header[header[8] < 8 ? 48 : 49] == get_capability() ? CUDA_SUCCESS
                                                             : CUDA_ERROR_NO_BINARY_FOR_GPU;
}
CUresult cuModuleUnload(CUmodule) { return CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  static std::map<std::string, std::string> names;
  return write_result(function, reinterpret_cast<CUfunction>(&(names[name] = name)));
}
CUresult cuModuleGetGlobal(CUdeviceptr*, std::size_t*, CUmodule, const char*) {
  return CUDA_ERROR_NOT_FOUND;
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  const int threads = get_function_name(function).contains("greedy") ? 256 : 1024;
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) return write_result(value, threads);
  return write_result(value, attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? 65535 / threads : 0);
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute, int bytes) {
  return bytes > get_max_shared_bytes() ? CUDA_ERROR_INVALID_VALUE
                                        : write_result(&granted_shared_bytes[function], bytes);
}
CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned,
                        unsigned, unsigned, unsigned shared_bytes, CUstream, void** parameters,
                        void**) {
  if (std::cmp_greater(shared_bytes, std::max(kDefaultSharedBytes, granted_shared_bytes[function])))
    return CUDA_ERROR_INVALID_VALUE;
  const std::string& name = get_function_name(function);
  if (name == "wait_for_host") return CUDA_SUCCESS;
  if (name == "flush_l2") {
    clock_us += 1000;
    return write_result(&is_cold, true);
  }
  if (name == "copy_chunks") copy_chunks(parameters, blocks);
  if (name.contains("double_all")) {
    for (float& value :
         std::span(read_parameter<float*>(parameters, 0), read_parameter<int>(parameters, 1)))
      value *= 2;
  }
  if (name.contains("crash")) stream_state = CUDA_ERROR_ILLEGAL_ADDRESS;
  if (name.contains("slow"))
    stream_state = has_gpu_trait("watched") ? CUDA_ERROR_LAUNCH_TIMEOUT : CUDA_ERROR_NOT_READY;
  if (name.contains("die")) std::raise(SIGKILL);
  if (name.contains("lengthy")) clock_us += 20'000;
  clock_us += kKernelUs + (is_cold ? kColdUs : 0);
  return write_result(&is_cold, false);
}
CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void** parameters) {
  return cuLaunchKernel(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                        stream, parameters, nullptr);
}

CUresult cuStreamCreate(CUstream*, unsigned) { return CUDA_SUCCESS; }
CUresult cuStreamDestroy(CUstream) { return CUDA_SUCCESS; }
CUresult cuStreamQuery(CUstream) { return stream_state; }
CUresult cuStreamBeginCapture(CUstream, CUstreamCaptureMode) {
  return write_result(&capture_start_us, clock_us);
}
CUresult cuStreamEndCapture(CUstream, CUgraph* graph) {
  return create_timed_handle(graph, clock_us - capture_start_us);
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  return create_timed_handle(executable, get_handle_time(graph));
}
CUresult cuGraphLaunch(CUgraphExec executable, CUstream) {
  return write_result(&clock_us, clock_us + get_handle_time(executable));
}
CUresult cuGraphDestroy(CUgraph graph) { return destroy_timed_handle(graph); }
CUresult cuGraphExecDestroy(CUgraphExec executable) { return destroy_timed_handle(executable); }
CUresult cuEventCreate(CUevent* event, unsigned) { return create_timed_handle(event, 0); }
CUresult cuEventDestroy(CUevent event) { return destroy_timed_handle(event); }
CUresult cuEventRecord(CUevent event, CUstream) {
  return write_result(&get_handle_time(event), clock_us);
}
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
  return write_result(ms,
                      static_cast<float>((get_handle_time(end) - get_handle_time(start)) / 1000));
}
}
// NOLINTEND(readability-identifier-naming)
