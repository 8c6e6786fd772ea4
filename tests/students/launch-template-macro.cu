#define CEIL_DIV(M, N) (((M) + (N)-1) / (N))
template <const int BLOCKSIZE>
__global__ void __launch_bounds__(1024) gemm(int M, int N, int K, const float* A, const float* B, float* C) {
  const int r = blockIdx.x * BLOCKSIZE + threadIdx.x / BLOCKSIZE, c = blockIdx.y * BLOCKSIZE + threadIdx.x % BLOCKSIZE;
  if (r < M && c < N) { float t = 0; for (int i = 0; i < K; ++i) t += A[r * K + i] * B[i * N + c]; C[r * N + c] = t; }
}
void run(int M, int N, int K, float* A, float* B, float* C) {
  dim3 gridDim(CEIL_DIV(M, 32), CEIL_DIV(N, 32));
  dim3 blockDim(32 * 32);
  gemm<32><<<gridDim, blockDim>>>(M, N, K, A, B, C);
}
