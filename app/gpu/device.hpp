// One open GPU: its context, the stream used for all work, and the helper kernels.
#pragma once

#include <future>

#include "gpu/driver.hpp"
#include "gpu/requests.hpp"

namespace wg {

class Device {
 public:
  explicit Device(int index);  // throws `no_gpu` with the reason

  [[nodiscard]] const GpuInfo& get_info() const { return info_; }
  [[nodiscard]] int get_capability() const { return capability_; }  // 90 for compute capability 9.0
  [[nodiscard]] CUdevice get_handle() const { return context_.device; }
  [[nodiscard]] CUcontext get_context() const { return context_.handle; }
  [[nodiscard]] CUstream get_stream() const { return stream_.get(); }
  [[nodiscard]] static i64 query_free_bytes();

  // Configures `function` for `block` and `shared_bytes`. Throws `unsupported` if a block exceeds
  // this GPU's limits.
  void configure_kernel(CUfunction function, Dim3 block, i64 shared_bytes) const;

  // These enqueue work and return immediately.
  void launch_kernel(CUfunction function, Dim3 grid, Dim3 block, i64 shared_bytes,
                     std::span<void*> parameters, bool is_cooperative = false) const;
  void launch_helper(const char* name, i64 blocks, i64 threads, std::span<void*> parameters) const;
  void flush_l2() const;

  // Runs the work that `enqueue` submits. The GPU starts it only after all of it is enqueued.
  void run_batch(const std::function<void()>& enqueue) const;

  // Waits for the stream. Throws the kernel's error, or `gpu_error` after kGpuLaunchTimeout.
  void synchronize_stream() const;

 private:
  struct Context {
    explicit Context(CUdevice cuda_device);
    ~Context();
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    CUdevice device;
    CUcontext handle = nullptr;
  };

  GpuInfo info_;
  int capability_;
  std::future<std::string> helper_code_;  // compiled concurrently with context creation
  Context context_;
  UniqueHandle<CUstream> stream_;
  UniqueHandle<void*> gate_flag_;
  DeviceBuffer flush_buffer_;
  DeviceModule helpers_;
};

}  // namespace wg
