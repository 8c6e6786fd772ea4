__global__ void k(float* a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    a[i] = 0;
}
int main() { float* a; cudaMalloc(&a, 400); k<<<1, 100>>>(a, 100); }
