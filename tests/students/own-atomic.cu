typedef unsigned long long int uint64_t;
typedef unsigned char uchar;
#define M_PI 3.14159f
__global__ void mix(uint64_t* a, double* total, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) { a[i] = a[i] * ULLONG_MAX / UCHAR_MAX; atomicAdd(total, sin(M_PI * i)); }
}
