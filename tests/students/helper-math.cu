#include <helper_math.h>
__global__ void k(float3* a, float3* v, float dt, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) a[i] += v[i] * dt; }
