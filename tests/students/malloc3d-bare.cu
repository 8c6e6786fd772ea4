#include <cuComplex.h>
__global__ void visit(cudaPitchedPtr p, cudaExtent e) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x * sizeof(cuComplex) >= e.width || y >= e.height) return;
  for (int z = 0; z < e.depth; ++z) {
    cuComplex* row = (cuComplex*)((char*)p.ptr + z * p.pitch * e.height + y * p.pitch);
    row[x] = cuCmulf(row[x], row[x]);
  }
}
