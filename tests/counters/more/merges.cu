// Shared accesses that the assembler does or does not merge. Each runs with 128 threads.

// Three floats are read as four, the last of which lies past the array.
__global__ void three_floats(float* out, const float* in) {
  __shared__ float centre[3];
  if (threadIdx.x < 3) centre[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = in[threadIdx.x] * centre[0] + centre[1] * centre[2];
}

// Only the first of each thread's four loads is sure to run, and the array ends inside the last four.
__global__ void ragged_quads(float* out, const float* in, int n) {
  __shared__ float tile[509];
  int t = threadIdx.x;
  for (int i = t; i < 509; i += 128) tile[i] = in[i];
  __syncthreads();
  float sum = tile[4 * t], b = 0, c = 0, d = 0;
  if (4 * t + 1 < n) b = tile[4 * t + 1];
  if (4 * t + 2 < n) c = tile[4 * t + 2];
  if (4 * t + 3 < n) d = tile[4 * t + 3];
  out[t] = sum + b * c + d;
}

template <class T>
__device__ const T* staged(const T* in) {
  __shared__ T tile[512];
  for (int i = threadIdx.x; i < 512; i += 128) tile[i] = in[i];
  __syncthreads();
  return tile + 4 * threadIdx.x;
}

__global__ void keep_large(float* out, const float* in) {
  const float* mine = staged(in);
  for (int k = 0; k < 4; ++k) {
    if (mine[k] > 0.5f) out[k * 128 + threadIdx.x] = mine[k];
  }
}

__global__ void stop_at_small(float* out, const float* in) {
  const float* mine = staged(in);
  float product = 1;
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    if (mine[k] < 0.2f) break;
    product *= mine[k];
  }
  out[threadIdx.x] = product;
}

__global__ void sum_of_logs(float* out, const float* in) {
  const float* mine = staged(in);
  float sum = 0;
  for (int k = 0; k < 4; ++k) sum += logf(mine[k] + 1);
  out[threadIdx.x] = sum;
}

__global__ void sum_of_inverses(float* out, const float* in) {
  const float* mine = staged(in);
  float sum = 0;
  for (int k = 0; k < 4; ++k) sum += 1 / (mine[k] + 1);
  out[threadIdx.x] = sum;
}

__global__ void sum_of_roots(double* out, const double* in) {
  const double* mine = staged(in);
  double sum = 0;
  for (int k = 0; k < 4; ++k) sum += sqrt(mine[k]);
  out[threadIdx.x] = sum;
}

// The loads widen to 64 bits, with their signs.
__global__ void signed_steps(long* out, const int* in) {
  const int* mine = staged(in);
  out[threadIdx.x] = (long{mine[0]} << 33) + (long{mine[1]} << 34) + (mine[2] + 7L) * (mine[3] - 9L);
}

__global__ void two_tiles_in_turn(float* out, const float* in) {
  __shared__ float a[512], b[512];
  int t = threadIdx.x;
  for (int k = 0; k < 4; ++k) {
    a[4 * t + k] = in[k * 128 + t];
    b[4 * t + k] = in[k * 128 + t] * 2;
  }
  __syncthreads();
  out[t] = a[t] + b[511 - t];
}

__global__ void normalised_stores(float* out, const float* in, float total) {
  __shared__ float tile[512];
  int t = threadIdx.x;
  for (int k = 0; k < 4; ++k) tile[4 * t + k] = in[k * 128 + t] / total;
  __syncthreads();
  out[t] = tile[511 - t];
}

// The compiler loads mine[1] once, before the branch, whose division then keeps mine[0] apart.
__global__ void loaded_in_a_branch(float* out, const float* in) {
  const float* mine = staged(in);
  float sum = 1;
  if (in[threadIdx.x] > 0.5f) sum = mine[1] / in[0];
  sum *= mine[1];
  if (in[threadIdx.x + 128] > 0.5f) out[threadIdx.x + 128] = sum + mine[0];
  out[threadIdx.x] = sum;
}
