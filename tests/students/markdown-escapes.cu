**global** void scale(float\* out, const float\* in, int n) {
  int i = blockIdx.x \* blockDim.x + threadIdx.x;
  **shared** float s\[256\];
  s\[threadIdx.x\] = in\[i\]; \_\_syncthreads();
  if (i \< n) out\[i\] = s\[255 - threadIdx.x\];
}
