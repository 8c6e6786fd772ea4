#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
__global__ void sum(const int* in, int* total, int n) {
  cg::thread_block block = cg::this_thread_block();
  auto tile = cg::tiled_partition<32>(block);
  int i = cg::this_grid().thread_rank();
  int v = cg::reduce(tile, i < n ? in[i] : 0, cg::plus<int>());
  block.sync();
  if (tile.thread_rank() == 0) atomicAdd(total, v);
}
