// Stencils and filters: blocks share their edges, and a thread's loads share cache lines.
__global__ void smooth_1d(float* out, const float* in, int n, int radius) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < radius || i >= n - radius) return;
  float sum = 0;
  for (int k = -radius; k <= radius; ++k) sum += in[i + k];
  out[i] = sum / (2 * radius + 1);
}
__global__ void blur_5x5(float* out, const float* in, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int dy = -2; dy <= 2; ++dy)
    for (int dx = -2; dx <= 2; ++dx)
      if (x + dx >= 0 && x + dx < width && y + dy >= 0 && y + dy < height)
        sum += in[(y + dy) * width + x + dx];
  out[y * width + x] = sum * 0.04f;
}
__global__ void blur_tiled(float* out, const float* in, int width, int height) {
  __shared__ float tile[20][20];
  int left = blockIdx.x * 16 - 2, top = blockIdx.y * 16 - 2;
  for (int k = threadIdx.y * 16 + threadIdx.x; k < 400; k += 256) {
    int x = min(max(left + k % 20, 0), width - 1), y = min(max(top + k / 20, 0), height - 1);
    tile[k / 20][k % 20] = in[y * width + x];
  }
  __syncthreads();
  float sum = 0;
  for (int dy = 0; dy < 5; ++dy)
    for (int dx = 0; dx < 5; ++dx) sum += tile[threadIdx.y + dy][threadIdx.x + dx];
  out[(top + 2 + threadIdx.y) * width + left + 2 + threadIdx.x] = sum * 0.04f;
}
__global__ void heat_3d(float* out, const float* in, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z, i = (z * n + y) * n + x;
  if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) return;
  out[i] = 0.4f * in[i] +
           0.1f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]);
}
__global__ void heat_marching(double* __restrict__ out, const double* __restrict__ in, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
  int i = y * n + x;
  double below = in[i], here = in[i + n * n];
  for (int z = 1; z < n - 1; ++z) {
    i += n * n;
    double above = in[i + n * n];
    out[i] = 0.4 * here + 0.1 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + below + above);
    below = here;
    here = above;
  }
}
__global__ void life(unsigned char* out, const unsigned char* in, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int count = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx) count += in[(y + dy + n) % n * n + (x + dx + n) % n] & 1;
  out[y * n + x] = count == 3 || (count == 4 && (in[y * n + x] & 1));
}
__global__ void to_gray(unsigned char* gray, const unsigned char* rgb) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  gray[i] = 0.299f * rgb[3 * i] + 0.587f * rgb[3 * i + 1] + 0.114f * rgb[3 * i + 2];
}
