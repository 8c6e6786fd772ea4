__global__ void sum(float* out, const float* in) {
  float v = in[blockIdx.x * blockDim.x + threadIdx.x];
  for (int o = warpSize / 2; o > 0; o /= 2) v += __shfl_down(v, o);
  if (__any(v > 0) && threadIdx.x % 32 == 0) atomicAdd(out, v);
}
