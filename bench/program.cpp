// `warpglass exec` of a small program, against nvcc alone on it.
#include "compiler/program/toolchain.hpp"
#include "platform/child_process.hpp"
#include "timing.hpp"

namespace wg::bench {
namespace {

constexpr std::string_view kVectorSum = R"(#include <cstdio>
#include <vector>
__global__ void add(float* sum, const float* a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + a[i];
}
int main() {
  const int n = 1 << 16;
  std::vector<float> host(n, 1);
  float *a, *sum;
  cudaMalloc(&a, n * sizeof(float));
  cudaMalloc(&sum, n * sizeof(float));
  cudaMemcpy(a, host.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  add<<<n / 256, 256>>>(sum, a, n);
  cudaMemcpy(host.data(), sum, n * sizeof(float), cudaMemcpyDeviceToHost);
  printf("%g\n", host.back());
  cudaFree(a);
  cudaFree(sum);
}
)";

void run_to_success(const std::vector<std::string>& command) {
  ChildProcess process;
  const std::error_code error = process.start_command(command, {});
  const std::string log = error ? error.message() : process.drain_stderr();
  if (error || process.wait_for_exit() != 0) throw_invalid_input("{}: {}", command[0], log);
}

void print_exec_rows() {
  const TemporaryDirectory directory;
  setenv("XDG_CACHE_HOME", directory.get_path().c_str(), 1);
  const std::string path = directory.get_path() / "sum.cu";
  const Toolchain toolchain = find_toolchain();
  const auto run_exec = [&] { run_to_success({get_helper_executable_path(), "exec", path}); };
  int edit_count = 0;
  const auto edit_and_run = [&] {
    write_file_atomically(path, std::format("{}// edit {}\n", kVectorSum, ++edit_count));
    run_exec();
  };
  edit_and_run();  // compiles the shim, once for each toolchain
  print_row("`exec` of a small program, against nvcc alone", measure_median_ms(3, edit_and_run),
            measure_median_ms(3, [&] {
              run_to_success({toolchain.nvcc, "-ccbin", toolchain.host_compiler, "-arch=sm_90",
                              path, "-o", directory.get_path() / "sum"});
            }));
  print_row("The same with its source unchanged", measure_median_ms(9, run_exec));
}

}  // namespace
}  // namespace wg::bench

int main() { return wg::bench::run_benchmark(wg::bench::print_exec_rows); }
