#include <cuda.h>
#define Nrows 300
#define Ncols 500
int iDivUp(int a, int b) { return ((a % b) != 0) ? (a / b + 1) : (a / b); }
__global__ void square2D(float* devPtr, size_t pitch) {
  int tidx = blockIdx.x * blockDim.x + threadIdx.x;
  int tidy = blockIdx.y * blockDim.y + threadIdx.y;
  if (tidx < Ncols && tidy < Nrows) {
    float* row = (float*)((char*)devPtr + tidy * pitch);
    row[tidx] = row[tidx] * row[tidx];
  }
}
int main() {
  float* devPtr; size_t pitch;
  cudaMallocPitch(&devPtr, &pitch, Ncols * sizeof(float), Nrows);
  dim3 gridSize(iDivUp(Ncols, 16), iDivUp(Nrows, 16));
  dim3 blockSize(16, 16);
  square2D<<<gridSize, blockSize>>>(devPtr, pitch);
}
