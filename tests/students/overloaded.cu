__global__ void fill(float* a) { a[threadIdx.x] = 1; }
__global__ void fill(int* a, int v) { a[threadIdx.x] = v; }
int main() { int* a; cudaMalloc(&a, 128); fill<<<1, 32>>>(a, 3); }
