#include <vector>
__global__ void k(float* a, int n) { if (threadIdx.x < n) a[threadIdx.x] = 1; }
int main() { std::vector<float> v(32); k<<<1, 32>>>(v.data(), v.size()); }
