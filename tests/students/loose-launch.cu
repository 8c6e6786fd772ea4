#define N 4096
__global__ void add(int* a, int* b, int* c) {
  int tid = blockIdx.x;
  if (tid < N) c[tid] = a[tid] + b[tid];
}
...
cudaMalloc((void**)&dev_a, N * sizeof(int));
add<<<N, 1>>>(dev_a, dev_b, dev_c);
