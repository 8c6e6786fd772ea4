// Matrix products. Every size is a multiple of the tile's.
__global__ void matrix_vector(float* y, const float* m, const float* x, int n) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  float sum = 0;
  for (int c = threadIdx.x % 32; c < n; c += 32) sum += m[row * n + c] * x[c];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(0xffffffff, sum, step);
  if (threadIdx.x % 32 == 0) y[row] = sum;
}
__global__ void product_double(double* c, const double* a, const double* b, int n) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  double sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}
__global__ void product_transposed(float* c, const float* a, const float* b, int n) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[column * n + k];
  c[row * n + column] = sum;
}
__global__ void product_tile_32(float* c, const float* a, const float* b, int n) {
  __shared__ float a_tile[32][32], b_tile[32][32];
  int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 32 + x, row = blockIdx.y * 32 + y;
  float sum = 0;
  for (int t = 0; t < n; t += 32) {
    a_tile[y][x] = a[row * n + t + x];
    b_tile[y][x] = b[(t + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 32; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}
// A block of 16 x 16 threads computes 16R x 16R results.
template <int R>
__device__ void multiply_in_registers(float* c, const float* a, const float* b, int n) {
  __shared__ float a_tile[16 * R][16], b_tile[16][16 * R];
  int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 16 * R, top = blockIdx.y * 16 * R;
  float sums[R][R] = {};
  for (int t = 0; t < n; t += 16) {
    for (int i = 0; i < R; ++i) {
      a_tile[y + 16 * i][x] = a[(top + y + 16 * i) * n + t + x];
      b_tile[y][x + 16 * i] = b[(t + y) * n + left + x + 16 * i];
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k)
      for (int i = 0; i < R; ++i)
        for (int j = 0; j < R; ++j) sums[i][j] += a_tile[y + 16 * i][k] * b_tile[k][x + 16 * j];
    __syncthreads();
  }
  for (int i = 0; i < R; ++i)
    for (int j = 0; j < R; ++j) c[(top + y + 16 * i) * n + left + x + 16 * j] = sums[i][j];
}
__global__ void product_4x4(float* c, const float* a, const float* b, int n) {
  multiply_in_registers<4>(c, a, b, n);
}
__global__ void product_8x8(float* c, const float* a, const float* b, int n) {
  multiply_in_registers<8>(c, a, b, n);
}
__global__ void outer_product(float* c, const float* a, const float* b, int n) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  c[row * n + column] += a[row] * b[column];
}
