#include <stdio.h>
const int ROWS = 100, COLS = 200;
float *d_a, *d_b;
size_t pitch;
dim3 threads(32, 8);
void init() { cudaMallocPitch((void**)&d_a, &pitch, COLS * sizeof(float), ROWS); }
__global__ void k(float* a, int pitchInFloats) {
  int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y * blockDim.y + threadIdx.y;
  if (r < ROWS && c < COLS) a[r * pitchInFloats + c] = 0;
}
int main() { init(); int p = pitch / sizeof(float); k<<<dim3(7, 13), threads>>>(d_a, p); }
