__global__ void twice(float* d, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) d[i] *= 2; }
int main() {
  int n = 0;
  scanf("%d", &n);
  float* d; cudaMalloc(&d, n * sizeof(float));
  twice<<<(n + 255) / 256, 256>>>(d, n);
}
