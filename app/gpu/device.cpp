#include "gpu/device.hpp"

#include <atomic>
#include <thread>

#include "base/text.hpp"
#include "gpu/assemble.hpp"
#include "gpu/health.hpp"
#include "platform/files.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

// Reading this many times L2's size leaves nothing else in it.
constexpr i64 kFlushFactor = 4;

CUdevice get_cuda_device(int index) {
  CUdevice device = 0;
  WG_CUDA(cuDeviceGet, &device, index);
  return device;
}

int get_device_attribute(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  WG_CUDA(cuDeviceGetAttribute, &value, attribute, device);
  return value;
}

int query_capability(CUdevice device) {
  return 10 * get_device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         get_device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

std::vector<std::string> query_device_names() {
  get_driver();  // throws a specific error if the driver is missing or too old
  if (const auto initialized = try_invoke([] { WG_CUDA(cuInit, 0); }); !initialized) {
    throw_error(ErrorKind::no_gpu, "the NVIDIA driver has no GPU to offer: {}",
                initialized.error().message);
  }
  int count = 0;
  WG_CUDA(cuDeviceGetCount, &count);
  std::vector<std::string> names;
  for (int index = 0; index < count; ++index) {
    std::array<char, 256> name{};
    WG_CUDA(cuDeviceGetName, name.data(), name.size(), get_cuda_device(index));
    names.emplace_back(name.data());
  }
  return names;
}

GpuInfo query_gpu_info(int index) {
  GpuInfo info{.devices = query_device_names()};
  if (index < 0 || index >= std::ssize(info.devices)) {
    throw_error(ErrorKind::no_gpu, "there is no GPU {}: this machine has {}, numbered from 0",
                index, format_count(std::ssize(info.devices), "GPU"));
  }
  const CUdevice device = get_cuda_device(index);
  const Toolkit toolkit = find_toolkit();
  info.name = info.devices[index];
  info.driver = format_cuda_version(get_driver().version);
  info.toolkit = std::format("CUDA {} in {}", toolkit.major, toolkit.library_directory.string());
  info.arch = select_arch(query_capability(device));
  info.l2_bytes = get_device_attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  info.resources = {
      query_capability(device),
      get_device_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      get_device_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      get_device_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
      get_device_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
      get_device_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
      get_device_attribute(device, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
      get_device_attribute(device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE)};
  // The kernel watchdog belongs to the X server, so a GPU may drive a display without one.
  info.drives_display =
      get_device_attribute(device, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0 ||
      has_display(device);
  return info;
}

std::string compile_helpers(int capability) {
  return compile_machine_code({.text = std::string(get_embedded_file("kernels/support/timing.cu")),
                               .arch = select_arch(capability)},
                              capability);
}

UniqueHandle<CUstream> make_stream() {
  CUstream stream = nullptr;
  WG_CUDA(cuStreamCreate, &stream,
          CU_STREAM_DEFAULT);  // synchronizes with copies on the default stream
  return {stream, get_driver().cuStreamDestroy};
}

UniqueHandle<void*> make_host_flag() {
  void* flag = nullptr;
  WG_CUDA(cuMemHostAlloc, &flag, sizeof(int), CU_MEMHOSTALLOC_DEVICEMAP);
  return {flag, get_driver().cuMemFreeHost};
}

}  // namespace

Device::Context::Context(CUdevice cuda_device) : device(cuda_device) {
  if (get_device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_PROHIBITED)
    throw_error(ErrorKind::no_gpu,
                "this GPU's compute mode is 'prohibited'; `sudo nvidia-smi -c 0` changes that");
  if (const auto retained = try_invoke([&] { WG_CUDA(cuDevicePrimaryCtxRetain, &handle, device); });
      !retained)
    throw_error(ErrorKind::no_gpu, "the GPU cannot be opened: {}", retained.error().message);
  WG_CUDA(cuCtxSetCurrent, handle);
}

Device::Context::~Context() { get_driver().cuDevicePrimaryCtxRelease(device); }

Device::Device(int index)
    : info_(query_gpu_info(index)),
      capability_(query_capability(get_cuda_device(index))),
      helper_code_(std::async(std::launch::async, compile_helpers, capability_)),
      context_(get_cuda_device(index)),
      stream_(make_stream()),
      gate_flag_(make_host_flag()),
      flush_buffer_(kFlushFactor * info_.l2_bytes),
      helpers_(helper_code_.get()) {
  // The allocator's pitch alignment differs from the texture alignment, so measure it with a
  // one-byte row.
  const DeviceBuffer probe(1, 2, info_.pitch_alignment);
  info_.free_bytes = query_free_bytes();
  WG_CUDA(cuMemsetD8Async, flush_buffer_.get_address(), 0, kFlushFactor * info_.l2_bytes,
          get_stream());
}

i64 Device::query_free_bytes() {
  std::size_t available_bytes = 0;
  std::size_t total_bytes = 0;
  WG_CUDA(cuMemGetInfo, &available_bytes, &total_bytes);
  return static_cast<i64>(available_bytes);
}

void Device::configure_kernel(CUfunction function, Dim3 block, i64 shared_bytes) const {
  const auto get_function_attribute = [&](CUfunction_attribute attribute) {
    int value = 0;
    WG_CUDA(cuFuncGetAttribute, &value, attribute, function);
    return value;
  };
  if (const int max_allowed = get_function_attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
      block.get_count() > max_allowed) {
    throw_error(
        ErrorKind::unsupported,
        "a block of this kernel can have {} threads on this GPU, not {}, since each takes {} "
        "registers or __launch_bounds__ says so; use a smaller block",
        max_allowed, block.get_count(), get_function_attribute(CU_FUNC_ATTRIBUTE_NUM_REGS));
  }
  const i64 required_bytes =
      shared_bytes + get_function_attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  const int default_max_bytes =
      get_device_attribute(get_handle(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  if (required_bytes <= default_max_bytes) return;
  // More than the default requires an opt-in, which Pascal does not support.
  const int max_allowed = std::max(
      default_max_bytes,
      get_device_attribute(get_handle(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
  if (required_bytes > max_allowed) {
    throw_error(ErrorKind::unsupported,
                "a block needs {} bytes of shared memory, and this GPU allows {}",
                format_integer(required_bytes), format_integer(max_allowed));
  }
  WG_CUDA(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
          static_cast<int>(shared_bytes));
}

void Device::launch_kernel(CUfunction function, Dim3 grid, Dim3 block, i64 shared_bytes,
                           std::span<void*> parameters, bool is_cooperative) const {
  if (is_cooperative) {
    WG_CUDA(cuLaunchCooperativeKernel, function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
            shared_bytes, get_stream(), parameters.data());
    return;
  }
  WG_CUDA(cuLaunchKernel, function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes,
          get_stream(), parameters.data(), nullptr);
}

void Device::launch_helper(const char* name, i64 blocks, i64 threads,
                           std::span<void*> parameters) const {
  launch_kernel(helpers_.get_function(name), {blocks}, {threads}, 0, parameters);
}

void Device::flush_l2() const {
  constexpr i64 kLoadBytes = 16;
  constexpr i64 kBlockThreads = 256;
  constexpr i64 kLoadsPerThread = 4;
  CUdeviceptr address = flush_buffer_.get_address();
  i64 load_count = kFlushFactor * info_.l2_bytes / kLoadBytes;
  std::array<void*, 2> parameters{&address, &load_count};
  launch_helper("flush_l2", ceil_div(load_count, kBlockThreads * kLoadsPerThread), kBlockThreads,
                parameters);
}

void Device::run_batch(const std::function<void()>& enqueue) const {
  void* flag = gate_flag_.get();
  const std::atomic_ref is_open(*static_cast<int*>(flag));
  is_open = 0;
  std::array<void*, 1> parameters{static_cast<void*>(&flag)};
  launch_helper("wait_for_host", 1, 1, parameters);
  enqueue();
  is_open = 1;
  synchronize_stream();
}

void Device::synchronize_stream() const {
  const auto start = std::chrono::steady_clock::now();
  CUresult status = CUDA_SUCCESS;
  while ((status = get_driver().cuStreamQuery(get_stream())) == CUDA_ERROR_NOT_READY) {
    if (std::chrono::steady_clock::now() - start > kGpuLaunchTimeout) {
      throw_error(ErrorKind::gpu_error,
                  "the kernel was still running after {} s and was cancelled; try a smaller size",
                  kGpuLaunchTimeout.count());
    }
    std::this_thread::sleep_for(100us);
  }
  check_cuda(status, "the kernel failed on the GPU");
}

}  // namespace wg
