// Shuffles, votes and barriers, with whole warps and parts of them.
constexpr u32 kAll = 0xffffffff;

// Before Volta there were forms with no mask.
__device__ u32 old_forms(u32 a) {
#if __CUDA_ARCH__ < 700
  return __shfl_down(a, 2) + __shfl_xor(a, 5, 8) + __ballot(a & 1) + __any(a == 7) + __all(a != 7);
#else
  return __shfl_down_sync(kAll, a, 2) + __shfl_xor_sync(kAll, a, 5, 8) + __ballot_sync(kAll, a & 1) +
         __any_sync(kAll, a == 7) + __all_sync(kAll, a != 7);
#endif
}

// From Volta on, the two sides of a branch exchange values. The loops keep the sides apart.
__device__ u64 across_a_branch(u32 a, bool side, volatile u64* cells) {
  u32 x = a * 3, y = a + 7, votes;
#if __CUDA_ARCH__ < 700
  x = __shfl_xor_sync(kAll, side ? x : y, side ? 1 : 5);
  votes = __ballot_sync(kAll, side ? x & 1 : x & 2);
  y = __shfl_down_sync(kAll, side ? x + 1 : x ^ 9, 3) + __all_sync(kAll, side ? x != 5 : x != 6);
#else
  if (side) {
    for (u32 k = a % 3; k > 0; --k) cells[0];
    x = __shfl_xor_sync(kAll, x, 1);
    votes = __ballot_sync(kAll, x & 1);
    y = __shfl_down_sync(kAll, x + 1, 3) + __all_sync(kAll, x != 5);
    for (u32 k = a % 5; k > 0; --k) cells[1];
  } else {
    x = __shfl_xor_sync(kAll, y, 5);
    for (u32 k = a % 2; k > 0; --k) cells[2];
    votes = __ballot_sync(kAll, x & 2);
    y = __shfl_down_sync(kAll, x ^ 9, 3) + __all_sync(kAll, x != 6);
  }
#endif
  return u64{x + y} << 32 | votes;
}

__global__ void warps(u64* out, u64* cells) {
  Results put{out};
  const u32 a = noise(0), lane = threadIdx.x % 32, by = blockIdx.x, width = 1 << blockIdx.x % 6;
  const bool sometimes = any_32(0) > any_32(1);

  put(__shfl_sync(kAll, a, by)), put(__shfl_sync(kAll, a, a)), put(__shfl_sync(kAll, a, a, width));
  put(__shfl_up_sync(kAll, a, by)), put(__shfl_up_sync(kAll, a, by / 6, width));
  put(__shfl_down_sync(kAll, a, by)), put(__shfl_down_sync(kAll, a, by / 6, width));
  put(__shfl_xor_sync(kAll, a, by)), put(__shfl_xor_sync(kAll, a, by / 2, width));
  put(__shfl_sync(kAll, noise(1), lane - 1)), put(__shfl_xor_sync(kAll, any_double(0), 16));
  put(__ballot_sync(kAll, sometimes)), put(__any_sync(kAll, sometimes));
  put(__all_sync(kAll, sometimes)), put(__uni_sync(kAll, sometimes)), put(old_forms(any_32(0)));

  // Each quarter of the warp by itself, then only the lanes that take a branch.
  const u32 quarter = 0xffu << lane / 8 * 8;
  put(__ballot_sync(quarter, sometimes)), put(__all_sync(quarter, sometimes));
  put(__uni_sync(quarter, sometimes)), put(__shfl_down_sync(quarter, a, 3, 8));
  const u32 takers = __ballot_sync(kAll, sometimes);
  u32 first = 0, odd = 0;
  if (sometimes) {
    first = __shfl_sync(takers, a, __ffs(takers) - 1);
    odd = __ballot_sync(takers, a & 1);
  }
  put(first), put(odd);

  put(across_a_branch(a, sometimes, cells));

  __shared__ u32 passed[kSide];
  passed[threadIdx.x] = a;
  __syncwarp();
  put(passed[threadIdx.x ^ 7]);
  __threadfence_block(), __threadfence(), __threadfence_system();
  put(__syncthreads_count(sometimes)), put(__syncthreads_and(sometimes));
  put(__syncthreads_or(sometimes)), put(passed[kSide - 1 - threadIdx.x]);
  put(warpSize + blockDim.x * blockDim.y * blockDim.z + gridDim.x * gridDim.y * gridDim.z);
}
