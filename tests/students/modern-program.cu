#include <chrono>
#include <random>
#include "helper_cuda.h"
using std::cout;
using Clock = std::chrono::steady_clock;
struct GpuTimer {
  cudaEvent_t start, stop;
  GpuTimer() { cudaEventCreate(&start); }
  ~GpuTimer() { cudaEventDestroy(start); }
};
enum class Mode { Fast, Slow };
static const char* kName = "demo";
constexpr int kTile = 16;
constexpr int divUp(int a, int b) { return (a + b - 1) / b; }
static __device__ __forceinline__ int at(int r, int c, int w) { return r * w + c; }
template <int TILE = kTile, typename T>
static __global__ void mm(const T* a, const T* b, T* c, int n, Mode mode) {
  __shared__ T sa[TILE][TILE], sb[TILE][TILE];
  int tx = threadIdx.x, ty = threadIdx.y, r = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
  T s = 0;
  for (int t = 0; t < n / TILE; ++t) {
    sa[ty][tx] = a[at(r, t * TILE + tx, n)]; sb[ty][tx] = b[at(t * TILE + ty, col, n)];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; ++k) s += sa[ty][k] * sb[k][tx];
    __syncthreads();
  }
  c[at(r, col, n)] = mode == Mode::Fast ? s : -s;
}
int main(int argc, char* argv[]) {
  const int n{argc > 1 ? std::stoi(argv[1]) : 128};
  auto bytes = sizeof(double) * n * n;
  double *a{}, *b{}, *c{};
  checkCudaErrors(cudaMalloc(reinterpret_cast<void**>(&a), bytes));
  checkCudaErrors(cudaMalloc(reinterpret_cast<void**>(&b), bytes));
  checkCudaErrors(cudaMalloc(reinterpret_cast<void**>(&c), bytes));
  const dim3 block{kTile, kTile}, grid{divUp(n, kTile), divUp(n, kTile)};
  cudaStream_t s; cudaStreamCreate(&s);
  mm<<<grid, block, 0, s>>>(a, b, c, n, Mode::Fast);
}
