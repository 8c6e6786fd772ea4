__global__ void twice(int* a, int n) { int i = threadIdx.x; if (i < n) a[i] *= 2; }
int main() {
  const int n = 64;
  int* h_a = (int*)malloc(n * sizeof(int));
  int* d_a;
  cudaMalloc(&d_a, n * sizeof(int));
  twice<<<1, n>>>(h_a, n);
}
