#include <stdio.h>
#include <stdlib.h>
#include "../common/book.h"
#define CUDA_CHECK(call) \
  do { cudaError_t e = (call); \
    if (e != cudaSuccess) { printf("%s\n", cudaGetErrorString(e)); exit(1); } } while (0)
inline void gpuAssert(cudaError_t code, const char* file, int line, bool abort = true) {
  if (code != cudaSuccess) fprintf(stderr, "%s %d\n", file, line);
}
__global__ void vecAdd(const float* A, const float* B, float* C, int numElements) {
  int i = blockDim.x * blockIdx.x + threadIdx.x;
  if (i < numElements) C[i] = A[i] + B[i];
}
void launchAdd(const float* a, const float* b, float* c, int n) {
  int threadsPerBlock = 256;
  int blocksPerGrid = (n + threadsPerBlock - 1) / threadsPerBlock;
  vecAdd<<<blocksPerGrid, threadsPerBlock>>>(a, b, c, n);
}
int main(void) {
  int n = 50000;
  size_t size = n * sizeof(float);
  float *d_A = NULL, *d_B = NULL, *d_C = NULL;
  CUDA_CHECK(cudaMalloc((void**)&d_A, size));
  CUDA_CHECK(cudaMalloc((void**)&d_B, size));
  CUDA_CHECK(cudaMalloc((void**)&d_C, size));
  launchAdd(d_A, d_B, d_C, n);
}
