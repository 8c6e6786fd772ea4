// The maths library, half precision and dense linear algebra.
#include <cuda_fp16.h>

__global__ void softmax(float* out, const float* in, int width) {
  const float* row = in + blockIdx.x * width;
  float most = -INFINITY, sum = 0;
  for (int i = threadIdx.x; i < width; i += 32) most = fmaxf(most, row[i]);
  for (int gap = 16; gap > 0; gap /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, gap));
  for (int i = threadIdx.x; i < width; i += 32) sum += expf(row[i] - most);
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_xor_sync(~0u, sum, gap);
  for (int i = threadIdx.x; i < width; i += 32) {
    out[blockIdx.x * width + i] = expf(row[i] - most) / sum;
  }
}

__global__ void double_functions(double* out, const double* in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double x = in[i];
  out[i] = sin(40 * x) + cos(7 * x) * pow(x, 2.5) + log(x + 1) / sqrt(x + 2) + atan2(x, 0.3);
}

__global__ void float_functions(float* out, const float* in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float x = in[i];
  out[i] = tanhf(x) + erff(x) + sinf(9 * x) + __expf(x) + rsqrtf(x + 1) + fmodf(9 * x, 0.7f) +
           powf(x, 1.5f) + cbrtf(x) + acosf(x) + floorf(5 * x);
}

__global__ void half_axpy(__half2* y, const __half2* x, const __half* bias, float a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = __hfma2(__float2half2_rn(a), x[i], __hadd2(y[i], __half2half2(bias[i % 50])));
}

__global__ void n_body(float4* pull, const float4* bodies, int n) {
  __shared__ float4 others[64];
  float4 own = bodies[blockIdx.x * 64 + threadIdx.x];
  float3 sum = {0, 0, 0};
  for (int first = 0; first < n; first += 64) {
    others[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < 64; ++k) {
      float dx = others[k].x - own.x, dy = others[k].y - own.y, dz = others[k].z - own.z;
      float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.5f);
      float scale = others[k].w * inverse * inverse * inverse;
      sum.x += dx * scale, sum.y += dy * scale, sum.z += dz * scale;
    }
    __syncthreads();
  }
  pull[blockIdx.x * 64 + threadIdx.x] = make_float4(sum.x, sum.y, sum.z, 0);
}

// Each thread keeps 4 × 4 results in registers.
template <bool kUnrolled>
__global__ void product_in_registers(float* c, const float* a, const float* b, int n) {
  __shared__ float a_tile[64][8];
  __shared__ float b_tile[8][64];
  int t = threadIdx.x, row = t / 16 * 4, col = t % 16 * 4;
  float sums[4][4] = {};
  for (int first = 0; first < n; first += 8) {
    for (int i = t; i < 512; i += 256) {
      a_tile[i / 8][i % 8] = a[(blockIdx.y * 64 + i / 8) * n + first + i % 8];
      b_tile[i / 64][i % 64] = b[(first + i / 64) * n + blockIdx.x * 64 + i % 64];
    }
    __syncthreads();
    if (kUnrolled) {
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        for (int y = 0; y < 4; ++y) {
          for (int x = 0; x < 4; ++x) sums[y][x] += a_tile[row + y][k] * b_tile[k][col + x];
        }
      }
    } else {
      for (int k = 0; k < 8; ++k) {
        for (int y = 0; y < 4; ++y) {
          for (int x = 0; x < 4; ++x) sums[y][x] += a_tile[row + y][k] * b_tile[k][col + x];
        }
      }
    }
    __syncthreads();
  }
  for (int y = 0; y < 4; ++y) {
    for (int x = 0; x < 4; ++x) {
      c[(blockIdx.y * 64 + row + y) * n + blockIdx.x * 64 + col + x] = sums[y][x];
    }
  }
}

__global__ void product_of_doubles(double* c, const double* a, const double* b, int n) {
  __shared__ double a_tile[16][16], b_tile[16][16];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
  double sum = 0;
  for (int first = 0; first < n; first += 16) {
    a_tile[y][x] = row < n && first + x < n ? a[row * n + first + x] : 0;
    b_tile[y][x] = col < n && first + y < n ? b[(first + y) * n + col] : 0;
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  if (row < n && col < n) c[row * n + col] = sum;
}

__global__ void matrix_vector(float* y, const float* a, const float* x, int n) {
  extern __shared__ float staged[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) staged[i] = x[i];
  __syncthreads();
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[k * n + row] * staged[k];
  y[row] = sum;
}

__global__ void nearest_centre(int* label, const float* points, const float* centres, int n,
                               int k) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float best = 1e30f;
  for (int c = 0; c < k; ++c) {
    float distance = 0;
    for (int d = 0; d < 3; ++d) distance += fabsf(points[3 * i + d] - __ldg(&centres[3 * c + d]));
    if (distance < best) best = distance, label[i] = c;
  }
}

__global__ void block_sums(float* out, const float* in) {
  __shared__ float of_warp[8];
  float sum = in[blockIdx.x * 256 + threadIdx.x];
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0u, sum, gap);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  float total = 0;
  for (int w = 0; w < 8; ++w) total += of_warp[w];
  out[blockIdx.x * 256 + threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x] / total;
}

// With the loop unrolled in the PTX, the emulator sees the loads that the assembler merges.
__global__ void tile_rows(float* out, const float* in) {
  __shared__ float tile[32][12];
  for (int i = threadIdx.x; i < 32 * 12; i += 32) tile[i / 12][i % 12] = in[blockIdx.x * 384 + i];
  __syncthreads();
  float sum = 0;
#pragma unroll
  for (int k = 0; k < 12; ++k) sum = sum * 0.5f + tile[threadIdx.x][k];
  out[blockIdx.x * 32 + threadIdx.x] = sum;
}
