__global__ void life(const bool* g, bool* o, int size) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, n = 0;
  for (int dy = -1; dy <= 1; dy++) for (int dx = -1; dx <= 1; dx++) n += g[(y + dy + size) % size * size + (x + dx + size) % size];
  o[y * size + x] = n == 3;
}
