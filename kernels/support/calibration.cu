// The microbenchmarks of `warpglass calibrate`. Each stresses one part of a GPU; sizes and masks
// are arguments, so that the compiler can remove nothing.
__device__ unsigned get_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ unsigned scramble(unsigned i) {
  i *= 0x9e3779b1u;
  i = (i ^ i >> 15) * 0x85ebca6bu;
  return i ^ i >> 13;
}

__global__ void do_nothing() {}

// Latency: one thread follows a chain.
struct alignas(128) Node {
  Node* next;
};
__global__ void chase_global(long* last, Node* nodes, int count) {
  Node* node = nodes;
  for (int k = 0; k < count; ++k) node = node->next;
  *last = node - nodes;
}
__global__ void chase_shared(int* last, int count) {
  __shared__ int next[32];
  for (int k = 0; k < 32; ++k) next[k] = (k + count + 1) % 32 * 4;
  int offset = 0;
  for (int k = 0; k < count; ++k) offset = *(int*)((char*)next + offset);
  *last = offset;
}

// The SM's pipes: four independent chains in each thread.
template <class T, class Step>
__device__ void repeat_step(T* out, int count, Step step) {
  T a = threadIdx.x, b = a + 1, c = a + 2, d = a + 3;
  for (int k = 0; k < count; ++k) {
#pragma unroll
    for (int copy = 0; copy < 8; ++copy) a = step(a), b = step(b), c = step(c), d = step(d);
  }
  out[get_thread()] = a + b + c + d;
}
__global__ void run_fp32(float* out, int count) {
  repeat_step(out, count, [](float x) { return fmaf(x, 0.5f, 0.25f); });
}
__global__ void run_fp64(double* out, int count) {
  repeat_step(out, count, [](double x) { return fma(x, 0.5, 0.25); });
}
__global__ void run_integer(unsigned* out, int count) {
  repeat_step(out, count, [](unsigned x) { return x ^ x >> 3; });
}
__global__ void run_special(float* out, int count) {
  repeat_step(out, count, [](float x) { return __cosf(x); });
}

// L1: a 32-way bank conflict, and coalesced hits.
__global__ void read_one_bank(float* out, int count) {
  __shared__ float words[1024];
  for (int k = threadIdx.x; k < 1024; k += blockDim.x) words[k] = k;
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < count; ++k) sum += words[(threadIdx.x + k * (count - 1)) % 32 * 32];
  out[get_thread()] = sum;
}
__global__ void read_l1(float* out, const float* in, int count, int step) {
  float sum = 0;
  for (int k = 0; k < count; ++k) {
    const float* first = in + threadIdx.x + k * step;
#pragma unroll
    for (int copy = 0; copy < 16; ++copy) sum += first[copy * 256];
  }
  out[get_thread()] = sum;
}

// L2 or DRAM, as the size that `mask` allows fits in L2 or not.
__global__ void read_scattered(float* out, const float* in, unsigned mask) {
  float sum = 0;
  for (int k = 0; k < 4; ++k) sum += in[scramble(4 * get_thread() + k) & mask];
  out[get_thread()] = sum;
}
__global__ void write_scattered(float* out, unsigned mask) {
  for (int k = 0; k < 4; ++k) out[scramble(4 * get_thread() + k) & mask] = k;
}
__global__ void write_strided(float* out, unsigned mask) {
  for (int k = 0; k < 4; ++k) out[(get_thread() + k * gridDim.x * 37 * 32) * 8 & mask] = k;
}
__global__ void add_integers(unsigned* bins, unsigned mask) {
  atomicAdd(&bins[scramble(get_thread()) & mask], 1);
}
__global__ void add_floats(float* bins, unsigned mask) {
  atomicAdd(&bins[scramble(get_thread()) & mask], 1.0f);
}

__global__ void copy_floats(float* out, const float* in) { out[get_thread()] = in[get_thread()]; }
__global__ void copy_vectors(float4* out, const float4* in) { out[get_thread()] = in[get_thread()]; }
