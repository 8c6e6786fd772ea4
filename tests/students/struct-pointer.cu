struct Grid { int width, height; float* cells; };
__global__ void clear(Grid* g) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < g->width && y < g->height) g->cells[y * g->width + x] = 0;
}
