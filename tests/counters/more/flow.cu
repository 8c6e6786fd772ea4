// Calls, switches, searches and sparse data: lanes that part and meet again.

__device__ int subtree_sum(const int* tree, int node, int n) {
  if (node >= n) return 0;
  return tree[node] + subtree_sum(tree, 2 * node + 1, n) + subtree_sum(tree, 2 * node + 2, n);
}

__global__ void recursion(int* out, const int* tree, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = subtree_sum(tree, 127 + i, n);
}

__device__ __noinline__ float three_of(const float* values, int i, int gap) {
  return values[i] + values[i + gap] + values[i + 2 * gap];
}

// One function reads through a pointer to global memory and then to shared.
__global__ void not_inlined(float* out, const float* in, int gap) {
  __shared__ float held[256];
  int t = threadIdx.x;
  held[t] = three_of(in, blockIdx.x * 128 + t, gap);
  held[t + 128] = t;
  __syncthreads();
  out[blockIdx.x * 128 + t] = three_of(held, t, gap);
}

__global__ void by_switch(float* out, const float* in, const int* code, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float value = 0;
  switch (code[i]) {
    case 0: value = in[i] * 2; break;
    case 1: value = sqrtf(in[n - 1 - i]); break;
    case 2: value = in[i / 2] + in[i / 3]; break;
    case 3: out[n + i] = 1; break;
    case 4: value = -1; break;
    case 5: value = 1 / (1 + in[0]); break;
    default: return;
  }
  out[i] = value;
}

__global__ void sparse_rows(float* y, const int* start, const int* length, const int* column,
                            const float* value, const float* x, int rows) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int k = start[row]; k < start[row] + length[row]; ++k) sum += value[k] * x[column[k]];
  y[row] = sum;
}

__global__ void sparse_warps(float* y, const int* start, const int* length, const int* column,
                             const float* value, const float* x, int rows) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  float sum = 0;
  for (int k = lane; k < length[row]; k += 32) {
    sum += value[start[row] + k] * x[column[start[row] + k]];
  }
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0u, sum, gap);
  if (lane == 0) y[row] = sum;
}

__global__ void lower_bound(int* out, const int* sorted, const int* keys, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, low = 0, high = n;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < keys[i]) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  out[i] = low;
}

__global__ void merge_runs(int* out, const int* a, const int* b, int each) {
  int first = (blockIdx.x * blockDim.x + threadIdx.x) * each, i = 0, j = 0;
  for (int k = 0; k < 2 * each; ++k) {
    bool takes_a = j == each || (i < each && a[first + i] <= b[first + j]);
    out[2 * first + k] = takes_a ? a[first + i++] : b[first + j++];
  }
}

__global__ void collatz(unsigned* out, const unsigned long long* in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned steps = 0;
  for (unsigned long long value = in[i]; value > 1; ++steps) {
    value = value % 2 == 0 ? value / 2 : 3 * value + 1;
  }
  out[i] = steps;
}

__global__ void skip_some(float* out, const float* in, const int* wanted, int width) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < width; ++k) {
    if (wanted[row * width + k] == 0) continue;
    sum += in[row * width + k];
  }
  out[row] = sum;
}

struct Particle {
  float3 place;
  float3 speed;
  double age;
  int bounces;
};

__global__ void move_particles(Particle* all, float3 gravity, float dt, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Particle p = all[i];
  p.speed.y += gravity.y * dt;
  p.place.x += p.speed.x * dt, p.place.y += p.speed.y * dt, p.place.z += p.speed.z * dt;
  if (p.place.y < 0.25f) p.speed.y = -p.speed.y, ++p.bounces;
  p.age += dt;
  all[i] = p;
}

__device__ int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ int multiples;

__global__ void module_variables(int* out, const int* in) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] % primes[i % 8];
  if (out[i] == 0) atomicAdd(&multiples, in[i]);
}
