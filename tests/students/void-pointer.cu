__global__ void copy(void* dst, const void* src, size_t bytes) {
  size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < bytes / 16) ((int4*)dst)[i] = ((const int4*)src)[i];
}
