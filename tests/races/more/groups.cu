// Hazards with cooperative groups, whose header is slow to compile.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

template <int kDistance>
__global__ void exchange_in_tile(int* a) {
  __shared__ int s[64];
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  s[threadIdx.x] = a[threadIdx.x];
  tile.sync();
  a[threadIdx.x] = s[threadIdx.x ^ kDistance];
}
template <bool kSync>
__global__ void exchange_in_grid(int* out, int* scratch) {
  const auto grid = cg::this_grid();
  scratch[grid.thread_rank()] = grid.thread_rank();
  if (kSync) grid.sync();
  out[grid.thread_rank()] = scratch[grid.size() - 1 - grid.thread_rank()];
}
