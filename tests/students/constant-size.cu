__constant__ int d_n;
__constant__ float d_scale;
__global__ void scale(float* a) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < d_n) a[i] *= d_scale;
}
int main() {
  int n = 1000; float s = 2.5f; float* a;
  cudaMalloc(&a, n * sizeof(float));
  cudaMemcpyToSymbol(d_n, &n, sizeof(int));
  cudaMemcpyToSymbol(d_scale, &s, sizeof(float));
  scale<<<4, 256>>>(a);
}
