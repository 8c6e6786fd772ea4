// Gathers, scatters and atomics.
__device__ unsigned mix(unsigned i) {
  i *= 2654435761u;
  i = (i ^ i >> 16) * 2246822519u;
  return i ^ i >> 14;
}
__global__ void scatter(float* out, const float* in, const int* index) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[index[i]] = in[i];
}
__global__ void gather_rows(float* out, const float* table, const int* index, int width) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = table[index[i / width] * width + i % width];
}
__global__ void gather_twice(int* out, const int* next) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = next[next[next[i]]];
}
__global__ void sparse_product(float* y, const float* values, const int* columns, const float* x,
                               int rows, int row_length) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < row_length; ++k) sum += values[k * rows + row] * x[columns[k * rows + row]];
  y[row] = sum;
}
__global__ void binary_search(int* out, const int* sorted, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, key = mix(i) % n, low = 0, high = n;
  while (high - low > 1) {
    int middle = (low + high) / 2;
    if (sorted[middle] <= key) low = middle; else high = middle;
  }
  out[i] = low;
}
__global__ void count_keys(unsigned* bins, unsigned mask) {
  atomicAdd(&bins[mix(blockIdx.x * blockDim.x + threadIdx.x) & mask], 1);
}
__global__ void add_to_bins(float* bins, const float* in, unsigned mask) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&bins[mix(i) & mask], in[i]);
}
__global__ void add_columns(float* sums, const float* in, int width) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&sums[i % width], in[i]);
}
__global__ void shared_float_bins(float* bins, const float* in, int n) {
  __shared__ float own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256)
    atomicAdd(&own[mix(i) & 255], in[i]);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}
__global__ void count_above(int* count, const float* in) {
  if (in[blockIdx.x * blockDim.x + threadIdx.x] > 0.5f) atomicAdd(count, 1);
}
