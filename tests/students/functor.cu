struct Twice { __device__ float operator()(float x) const { return 2 * x; } };
template <class T, class Op>
__global__ void map(T* a, int n, Op op) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) a[i] = op(a[i]); }
int main() { float* a; cudaMalloc(&a, 4000); map<<<4, 256>>>(a, 1000, Twice()); }
