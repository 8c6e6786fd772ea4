// Threads that work together: groups, votes, atomics and locks.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__global__ void tile_sums(int* out, const int* in) {
  auto block = cg::this_thread_block();
  auto tile = cg::tiled_partition<8>(block);
  int i = block.group_index().x * block.size() + block.thread_rank();
  int sum = in[i];
  for (int gap = tile.size() / 2; gap > 0; gap /= 2) sum += tile.shfl_down(sum, gap);
  block.sync();
  if (tile.thread_rank() == 0) out[i / 8] = sum;
}

__global__ void compact_in_warps(float* out, int* kept, const float* in) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, lane = i % 32;
  unsigned votes = __ballot_sync(~0u, in[i] > 0.6f);
  if (votes >> lane & 1) out[i - lane + __popc(votes & ((1u << lane) - 1))] = in[i];
  int in_block = __syncthreads_count(in[i] > 0.6f);
  if (__any_sync(~0u, in[i] > 0.97f) && lane == 0) kept[i / 32] = in_block;
}

__global__ void shared_histogram(unsigned* bins, const unsigned char* text, int n) {
  __shared__ unsigned own[128];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * 128 + threadIdx.x; i < n; i += gridDim.x * 128) {
    atomicAdd(&own[text[i]], 1);
  }
  __syncthreads();
  if (own[threadIdx.x] > 0) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void shared_float_sums(float* out, const float* in, const int* key) {
  __shared__ float sums[32];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x < 32) sums[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&sums[key[i]], in[i]);
  __syncthreads();
  if (threadIdx.x < 32) out[blockIdx.x * 32 + threadIdx.x] = sums[threadIdx.x];
}

__global__ void extremes(int* result, double* total, const int* in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  atomicMax(&result[0], in[i]);
  atomicOr(&result[1 + i % 20], 1 << in[i] % 30);
  atomicAdd(total, (double)in[i]);
}

__global__ void append(int* out, int* count, const int* in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && in[i] % 3 == 0) out[atomicAdd(count, 1)] = in[i];
}

__global__ void locked_sum(int* total, int* lock, const int* in) {
  if (threadIdx.x != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *(volatile int*)total = *(volatile int*)total + in[blockIdx.x];
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void warp_scan(int* out, const int* in) {
  __shared__ int totals[32];
  int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  int sum = in[i];
  for (int gap = 1; gap < 32; gap *= 2) {
    int before = __shfl_up_sync(~0u, sum, gap);
    if (lane >= gap) sum += before;
  }
  if (lane == 31) totals[warp] = sum;
  __syncthreads();
  for (int w = 0; w < warp; ++w) sum += totals[w];
  out[i] = sum;
}

__global__ void relax_edges(int* next, const int* distance, const int2* edges, int n) {
  for (int e = blockIdx.x * blockDim.x + threadIdx.x; e < n; e += gridDim.x * blockDim.x) {
    int2 edge = edges[e];
    if (distance[edge.x] < 40) atomicMin(&next[edge.y], distance[edge.x] + 1);
  }
}

// The compiler reads each value again after a shuffle, and the assembler does not.
__global__ void read_after_shuffle(float* out, const float* in) {
  __shared__ float held[129];
  int t = threadIdx.x;
  held[t + 1] = __shfl_xor_sync(~0u, in[t], 1);
  if (t == 0) held[0] = 0;
  out[t] = in[t];
  __syncthreads();
  float other = __shfl_xor_sync(~0u, held[t], 2);
  out[t + 128] = other + held[t];
  other = __shfl_xor_sync(~0u, other, 4);
  out[t + 256] = other + out[t + 128];
}
