__global__ void row_sums(const float* A, float* sums, size_t ds) {
  int idx = threadIdx.x + blockDim.x * blockIdx.x;
  if (idx < ds) {
    for (size_t i = 0; i < ds; i++) sums[idx] += A[idx * ds + i];
  }
}
