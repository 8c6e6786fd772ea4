__device__ int mutex = 0;
__global__ void add(float* total, const float* in) {
  if (threadIdx.x == 0) {
    while (atomicCAS(&mutex, 0, 1) != 0) {}
    *total += in[blockIdx.x];
    __threadfence();
    atomicExch(&mutex, 0);
  }
}
