#ifdef USE_DOUBLE
typedef double real;
#else
typedef float real;
#endif
#if defined(_WIN32)
#include <windows.h>
#endif
#ifndef __CUDACC__
#define __CUDACC__
#endif
#if 0
this doesn't work {
__global__ void old(real* a) { a[0] = 1; }
#endif
#ifdef CHECKED
__global__ void twice(real* a, int n) {
#else
__global__ void twice(real* a) {
#endif
  a[blockIdx.x * blockDim.x + threadIdx.x] *= 2;
}
int main() { real* a; cudaMalloc(&a, 1024 * sizeof(real)); twice<<<4, 256>>>(a); }
