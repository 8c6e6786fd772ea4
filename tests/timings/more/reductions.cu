// Reductions and scans.
__device__ float sum_warp(float v) {
  for (int step = 16; step > 0; step /= 2) v += __shfl_xor_sync(0xffffffff, v, step);
  return v;
}
__global__ void dot(float* result, const float* a, const float* b, int n) {
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    sum += a[i] * b[i];
  sum = sum_warp(sum);
  if (threadIdx.x % 32 == 0) atomicAdd(result, sum);
}
__global__ void sum_modulo(double* sums, const double* in) {
  __shared__ double part[512];
  int t = threadIdx.x;
  part[t] = in[blockIdx.x * blockDim.x + t];
  __syncthreads();
  for (int step = 1; step < blockDim.x; step *= 2) {
    if (t % (2 * step) == 0) part[t] += part[t + step];
    __syncthreads();
  }
  if (t == 0) sums[blockIdx.x] = part[0];
}
__global__ void scan_block(int* out, const int* in) {
  __shared__ int part[1024];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  part[t] = in[i];
  for (int step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    int v = t >= step ? part[t - step] : 0;
    __syncthreads();
    part[t] += v;
  }
  out[i] = part[t];
}
__global__ void softmax_rows(float* out, const float* in, int width) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  float sum = 0;
  for (int c = lane; c < width; c += 32) sum += expf(in[row * width + c]);
  sum = sum_warp(sum);
  for (int c = lane; c < width; c += 32) out[row * width + c] = expf(in[row * width + c]) / sum;
}
__global__ void sum_columns(float* sums, const float* in, int width, int height) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int row = 0; row < height; ++row) sum += in[row * width + column];
  sums[column] = sum;
}
__global__ void sum_float4(float* sums, const float4* in, int n) {
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float4 v = in[i];
    sum += v.x + v.y + v.z + v.w;
  }
  sums[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
