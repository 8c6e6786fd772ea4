%%writefile add.cu
#include <cstdio>
__global__ void add(int n, float* x, float* y) {
  int index = threadIdx.x;
  int stride = blockDim.x;
  for (int i = index; i < n; i += stride) y[i] = x[i] + y[i];
}
int main() {
  int N = 1 << 20;
  float *x, *y;
  cudaMallocManaged(&x, N * sizeof(float));
  cudaMallocManaged(&y, N * sizeof(float));
  add<<<1, 256>>>(N, x, y);
}
