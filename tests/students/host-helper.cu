float square(float x) { return x * x; }
int width = 100;
__global__ void k(float* a) { a[threadIdx.x] = square(a[threadIdx.x]) + width; }
