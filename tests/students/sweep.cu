template <typename T>
__global__ void offset(T* a, int s) { int i = blockDim.x * blockIdx.x + threadIdx.x + s; a[i] = a[i] + 1; }
template <typename T>
__global__ void stride(T* a, int s) { int i = (blockDim.x * blockIdx.x + threadIdx.x) * s; a[i] = a[i] + 1; }
template <typename T>
void runTest(int deviceId, int nMB) {
  int blockSize = 256; T* d_a;
  int n = nMB * 1024 * 1024 / sizeof(T);
  checkCuda(cudaMalloc(&d_a, n * 33 * sizeof(T)));
  for (int i = 0; i <= 32; i++) offset<<<n / blockSize, blockSize>>>(d_a, i);
}
int main(int argc, char** argv) { int nMB = 1; runTest<float>(0, nMB); }
