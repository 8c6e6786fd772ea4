#include <cuda_runtime.h>
#define RADIUS 2
#define W 500
#define H 300
__constant__ float c_filter[2 * RADIUS + 1][2 * RADIUS + 1];
__global__ void conv(const float* in, float* out, int width, int height) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= height || col >= width) return;
  float sum = 0.0f;
  for (int i = -RADIUS; i <= RADIUS; i++)
    for (int j = -RADIUS; j <= RADIUS; j++) {
      int r = row + i, c = col + j;
      if (r >= 0 && r < height && c >= 0 && c < width) sum += c_filter[i + RADIUS][j + RADIUS] * in[r * width + c];
    }
  out[row * width + col] = sum;
}
int main() {
  float h[25];
  float *in, *out;
  cudaMemcpyToSymbol(c_filter, h, sizeof(h));
  cudaMalloc(&in, W * H * sizeof(*in));
  cudaMalloc(&out, sizeof(float) * W * H);
  conv<<<dim3((W + 15) / 16, (H + 15) / 16), dim3(16, 16)>>>(in, out, W, H);
}
