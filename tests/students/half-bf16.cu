#include <cuda_fp16.h>
__global__ void scale(half *x, __nv_bfloat16* y, half a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = __float2bfloat16(__half2float(x[i] * a));
}
