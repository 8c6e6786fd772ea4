texture<float, 2, cudaReadModeElementType> texRef;
__global__ void sample(float* out, int width) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * width + x] = tex2D(texRef, x, y);
}
