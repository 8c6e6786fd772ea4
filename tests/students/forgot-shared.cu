__global__ void k(float* a) { extern __shared__ float s[]; s[threadIdx.x] = a[threadIdx.x]; __syncthreads(); a[threadIdx.x] = s[63 - threadIdx.x]; }
int main() { float* a; cudaMalloc(&a, 256); k<<<1, 64>>>(a); }
