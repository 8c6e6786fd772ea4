__global__ void k(float* a) { __shared__ float s[128][128]; s[threadIdx.x][0] = a[threadIdx.x]; __syncthreads(); a[threadIdx.x] = s[0][threadIdx.x]; }
