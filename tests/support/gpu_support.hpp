// What the tests of the GPU path share. They run the real worker on tests/mock_driver.
#pragma once

#include <algorithm>
#include <thread>

#include "profiling/live_gpu.hpp"
#include "support/support.hpp"

namespace wg::test {

// The mock's figures.
constexpr double kMockWarmUs = 50;
constexpr double kMockColdUs = 60;
constexpr double kMockCopyUs = 40;

// A command that starts a worker on the mock driver. With no memory it has no GPU.
inline std::string make_mock_worker_command(i64 memory_bytes = 1 << 30) {
  return std::format("env MOCK_GPU_BYTES={} LD_LIBRARY_PATH='{}' '{}' worker", memory_bytes,
                     get_mock_driver_directory().string(), get_program_path().string());
}

// Puts the mock in place of this machine's driver, for the workers that start meanwhile.
class LocalMock {
 public:
  explicit LocalMock(i64 memory_bytes = 1 << 30) {
    setenv("LD_LIBRARY_PATH", get_mock_driver_directory().c_str(), 1);
    setenv("MOCK_GPU_BYTES", std::to_string(memory_bytes).c_str(), 1);
  }
  ~LocalMock() { setenv("LD_LIBRARY_PATH", previous_path_.c_str(), 1); }
  LocalMock(const LocalMock&) = delete;
  LocalMock& operator=(const LocalMock&) = delete;

 private:
  std::string previous_path_ = get_environment_variable("LD_LIBRARY_PATH");
};

// Doubles an array in place. The name tells the mock what to do.
inline Experiment make_doubling_experiment(const std::string& name = "double_all") {
  return {.source = std::format("__global__ void {}(float* a, int n) {{\n"
                                "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                "  if (i < n) a[i] *= 2;\n}}\n",
                                name),
          .grid = Dim3{8},
          .block = Dim3{128},
          .arguments = {{"a", "[1000]"}, {"n", "1000"}}};
}

// The timeout only keeps a broken test from hanging.
inline bool wait_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

inline ProfileRequest make_profile_request(LiveGpu& gpu, const Setup& setup) {
  const auto prepared =
      get_pipeline().prepare_launch(setup.make_experiment(), gpu.wait_for_target({}));
  return {.prepared = prepared,
          .selection = setup.custom ? std::nullopt : std::optional(setup.selection),
          .totals = std::make_shared<Totals>(
              compute_totals_within(prepared->plan, std::chrono::milliseconds(0))),
          .is_allowed = true};
}

inline std::shared_ptr<const GpuView> wait_for_view(LiveGpu& gpu, const ProfileRequest& request) {
  gpu.set_request(request);
  EXPECT_TRUE(wait_until([&] { return gpu.is_idle(); }));
  return gpu.get_view();
}

}  // namespace wg::test

#define EXPECT_MENTIONS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)
