__global__ void k(int* out, const int* in, int n, int total) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = 0; i < n; ++i) if (t * n + i < total) out[t * n + i] = in[t * n + i];
}
