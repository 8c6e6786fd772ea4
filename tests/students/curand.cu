#include <curand_kernel.h>
__global__ void pi(curandState* states, int* hits, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  curandState s = states[i];
  float x = curand_uniform(&s), y = curand_uniform(&s);
  if (x * x + y * y < 1) atomicAdd(hits, 1);
}
