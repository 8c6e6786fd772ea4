// More kernels with and without hazards. cases.json lists their launches.

template <bool kFence>
__global__ void locked_total(float* total, int* lock, const float* in) {
  if (threadIdx.x % 32 != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {}
  *total += in[blockIdx.x];
  if (kFence) __threadfence();
  atomicExch(lock, 0);
}
// Block 1 writes outside the lock. If block 0 takes the lock first, the lock hides that.
__global__ void write_after_unlock(int* data, int* seen, int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  seen[blockIdx.x] = *data;
  __threadfence();
  atomicExch(lock, 0);
  if (blockIdx.x == 1) *data = 1;
}
// Every thread fences, one signals, and the last block resets the counter.
template <int kFence>
__global__ void last_block_sums(float* total, float* partial, unsigned* done, const float* in) {
  __shared__ bool is_last;
  partial[blockIdx.x * 64 + threadIdx.x] = in[blockIdx.x * 64 + threadIdx.x];
  if (kFence == 2) __threadfence();
  if (kFence == 1) __threadfence_block();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  float sum = 0;
  for (int b = 0; b < gridDim.x; ++b) sum += partial[b * 64 + threadIdx.x];
  total[threadIdx.x] = sum;
  if (threadIdx.x == 0) *done = 0;
}
__global__ void retry_maximum(float* best, const float* in) {
  int* bits = (int*)best;
  int old = *bits, assumed;
  do {
    assumed = old;
    old = atomicCAS(bits, assumed, __float_as_int(fmaxf(in[threadIdx.x], __int_as_float(assumed))));
  } while (old != assumed);
}
__global__ void block_scoped_count(int* count) { atomicAdd_block(count, 1); }
__global__ void read_count_early(int* count, int* out) {
  atomicAdd(count, 1);
  out[threadIdx.x] = *count;
}
template <bool kBarrier>
__global__ void clear_then_count(int* bins, const int* keys) {
  __shared__ int own[64];
  own[threadIdx.x] = 0;
  if (kBarrier) __syncthreads();
  atomicAdd(&own[keys[threadIdx.x]], 1);
  __syncthreads();
  bins[threadIdx.x] = own[threadIdx.x];
}
__global__ void double_buffered_scan(int* a) {
  __shared__ int s[2][64];
  int t = threadIdx.x, from = 0;
  s[0][t] = a[t];
  __syncthreads();
  for (int d = 1; d < 64; d *= 2, from ^= 1) {
    s[from ^ 1][t] = s[from][t] + (t >= d ? s[from][t - d] : 0);
    __syncthreads();
  }
  a[t] = s[from][t];
}
__global__ void scan_in_place(int* a) {
  __shared__ int s[64];
  int t = threadIdx.x;
  s[t] = a[t];
  __syncthreads();
  for (int d = 1; d < 64; d *= 2) {
    if (t >= d) s[t] += s[t - d];
    __syncthreads();
  }
  a[t] = s[t];
}
__global__ void wait_for_flag(int* out) {
  __shared__ volatile int flag;
  __shared__ int value;
  if (threadIdx.x == 0) flag = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    value = out[1];
    __threadfence_block();
    flag = 1;
  } else if (threadIdx.x == 0) {
    while (flag == 0) {}
    out[0] = value;
  }
}
__global__ void aliased_dynamic_arrays(float* out) {
  extern __shared__ float first[];
  extern __shared__ char second[];
  first[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = second[threadIdx.x];
}
__global__ void last_writer_wins(int* out) { *out = blockIdx.x; }
// Thread 1 stores the value that thread 0 ends with, but not the one that it starts with.
__global__ void same_final_value(int* out, int* other) {
  if (threadIdx.x == 0) {
    *out = 1;
    other[1] = other[0];
  }
  *out = 2;
}
__global__ void overlapping_widths(char* out) {
  if (threadIdx.x == 0) *(int*)out = 0x01010101;
  if (threadIdx.x == 1) out[3] = 2;
}
__global__ void return_before_barrier(int* out, int n) {
  __shared__ int s[64];
  s[threadIdx.x] = threadIdx.x;
  if (threadIdx.x >= n) return;
  __syncthreads();
  out[threadIdx.x] = s[63 - threadIdx.x];
}
template <bool kClear>
__global__ void local_histogram(int* out, const int* keys) {
  int counts[16];
  for (int k = 0; kClear && k < 16; ++k) counts[k] = 0;
  for (int k = 0; k < 8; ++k) counts[keys[k]]++;
  out[threadIdx.x] = counts[keys[threadIdx.x]];
}
__global__ void count_without_clearing(int* out) {
  __shared__ int count;
  atomicAdd(&count, 1);
  __syncthreads();
  if (threadIdx.x == 0) *out = count;
}
struct Padded { char tag; double value; };
__global__ void copy_padded_structs(Padded* out, const int* order) {
  __shared__ Padded s[32];
  s[threadIdx.x].tag = threadIdx.x;
  s[threadIdx.x].value = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = s[order[threadIdx.x]];
}
__global__ void fill_image(int* out, int width, int height, int stride) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) out[y * stride + x] = 7;
}
__global__ void fill_interior(int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i < n - 1) out[i] = 1;
}
__global__ void one_per_block(int* out) {
  if (threadIdx.x == 0) out[blockIdx.x] = 1;
}
__global__ void scatter(int* out, const int* index) { out[index[threadIdx.x]] = threadIdx.x; }
__global__ void sum_without_barriers(float* out, const float* in) {
  __shared__ float s[256];
  int t = threadIdx.x;
  s[t] = in[blockIdx.x * blockDim.x + t];
  for (int k = blockDim.x / 2; k > 0; k /= 2)
    if (t < k) s[t] += s[t + k];
  if (t == 0) out[blockIdx.x] = s[0];
}
