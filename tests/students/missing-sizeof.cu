#define N 1000
__global__ void twice(float* a, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) a[i] *= 2; }
int main() { float* a; cudaMalloc(&a, N); twice<<<(N + 255) / 256, 256>>>(a, N); }
