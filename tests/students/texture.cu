__global__ void sample(float* out, cudaTextureObject_t tex, int width) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * width + x] = tex2D<float>(tex, x, y);
}
