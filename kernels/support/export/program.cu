// @kernel@, with all that it needs to run. Written by warpglass.
//
//   nvcc -std=c++20 -O2 -arch=native THIS_FILE.cu -o program && ./program
//
// It allocates, copies, launches, checks the output and prints a time. The helpers come first;
// the kernel and main() are at the end.
#include <cuComplex.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
@includes@
#include <algorithm>
#include <cassert>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <vector>

namespace wg {

void check(cudaError_t status, int line = __builtin_LINE()) {
  if (status == cudaSuccess) return;
  std::printf("line %d: %s: %s\n", line, cudaGetErrorName(status), cudaGetErrorString(status));
  std::exit(1);
}

// A value that warpglass's emulator found in the output, and where.
struct Expected {
  size_t row;
  size_t byte;
  double value;
};

template <class T, class RowStart>
int count_wrong(const char* name, RowStart row_start, double tolerance,
                const std::vector<Expected>& samples) {
  int wrong = 0;
  for (const auto& [row, byte, value] : samples) {
    T copy;
    check(cudaMemcpy(&copy, (char*)row_start(row) + byte, sizeof copy, cudaMemcpyDeviceToHost));
    const double found = copy;
    if (std::abs(found - value) <= tolerance * std::max(std::abs(value), 1.0)) continue;
    std::printf("%s, row %zu, byte %zu: %.9g, expected %.9g\n", name, row, byte, found, value);
    ++wrong;
  }
  return wrong;
}

// Reads a buffer of zeros, which replaces the contents of the L2 cache with clean lines. Writing it
// would leave dirty lines, and the timed kernel would pay for their write-back.
__global__ void flush_l2(int4* zeros) {
  const int4 value = zeros[blockIdx.x * blockDim.x + threadIdx.x];
  if (value.x | value.y | value.z | value.w) zeros->x = 0;  // never runs, but keeps the load
}

// A launch returns before its kernel has run, so events on the GPU do the timing. Flushing the
// L2 cache before each launch keeps it from finding its data there.
template <class Launch>
void print_time(Launch launch) {
  cudaDeviceProp gpu;
  check(cudaGetDeviceProperties(&gpu, 0));
  const size_t flush_bytes = 4 * size_t(gpu.l2CacheSize);
  int4* zeros;
  check(cudaMalloc(&zeros, flush_bytes));
  check(cudaMemset(zeros, 0, flush_bytes));
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<float> ms(21);
  for (float& elapsed : ms) {
    flush_l2<<<flush_bytes / sizeof(int4) / 256, 256>>>(zeros);
    check(cudaEventRecord(start));
    launch();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&elapsed, start, stop));
  }
  std::sort(ms.begin(), ms.end());
  std::printf("%.1f us on %s (median of 21, cold cache; quartiles %.1f and %.1f)\n", 1000 * ms[10],
              gpu.name, 1000 * ms[5], 1000 * ms[15]);
}
@helpers@
}  // namespace wg

@device_code@

int main() {
@main@
}
