__global__ void twice(float* d, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) d[i] *= 2; }
void warm_up() { float* d; cudaMalloc(&d, 16 * sizeof(float)); cudaFree(d); }
int main() {
  warm_up();
  int n = 512;
  n <<= 2;
  float* d; cudaMalloc(&d, n * sizeof(float));
  twice<<<n / 256, 256>>>(d, n);
}
