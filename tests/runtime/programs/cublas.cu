// cuBLAS against loops on the host. Prints each check that fails. An argument selects a mistake.
#include <cublas_v2.h>
#include <cuda_fp16.h>

#include <cstdio>
#include <cstring>
#include <vector>

#include "expect.cuh"

constexpr int kM = 5, kN = 300, kK = 7, kLd = 304, kSize = kLd * kLd;
constexpr cublasOperation_t kPlain = CUBLAS_OP_N, kTransposed = CUBLAS_OP_T;
cublasHandle_t handle;

// Small integers, which every type holds exactly.
int get_initial(int seed, int index) { return (index * seed + index / 11) % 7 - 3; }

template <class T>
T* make_matrix(int seed) {
  std::vector<T> values(2 * kSize);
  for (int i = 0; i < 2 * kSize; ++i) values[i] = float(get_initial(seed, i));
  T* matrix = nullptr;
  cudaMalloc(&matrix, 2 * kSize * sizeof(T));
  EXPECT(cublasSetVector(2 * kSize, sizeof(T), values.data(), 1, matrix, 1) == CUBLAS_STATUS_SUCCESS);
  return matrix;
}

// Whether batch member `member` of `c` is 2 op(A) op(B) + 3 C, with the matrices of seeds 1, 2 and 3.
template <class T>
bool has_product(const T* c, bool transposes_a, bool transposes_b, int member = 0, int n = kN) {
  std::vector<T> result((kM + 1) * n);
  cublasGetMatrix(kM + 1, n, sizeof(T), c + member * kSize, kLd, result.data(), kM + 1);
  const auto get_element = [&](int seed, bool transposes, int row, int column) {
    return get_initial(seed, member * kSize + (transposes ? row * kLd + column : column * kLd + row));
  };
  for (int column = 0; column < n; ++column) {
    for (int row = 0; row <= kM; ++row) {
      int expected = get_element(3, false, row, column) * (row < kM ? 3 : 1);
      for (int k = 0; k < kK && row < kM; ++k)
        expected += 2 * get_element(1, transposes_a, row, k) * get_element(2, transposes_b, k, column);
      if (float(result[column * (kM + 1) + row]) != expected) return false;
    }
  }
  return true;
}

template <class T, class Gemm>
void check_gemm(Gemm gemm) {
  const T alpha = 2.0f, beta = 3.0f, *a = make_matrix<T>(1), *b = make_matrix<T>(2);
  for (const auto operation : {kPlain, kTransposed}) {
    T* c = make_matrix<T>(3);
    EXPECT(gemm(handle, operation, operation, kM, kN, kK, &alpha, a, kLd, b, kLd, &beta, c, kLd) == CUBLAS_STATUS_SUCCESS);
    EXPECT(has_product(c, operation, operation));
  }
}

void check_products() {
  check_gemm<float>(cublasSgemm);
  check_gemm<double>(cublasDgemm);
  check_gemm<__half>(cublasHgemm);
  const float alpha = 2, beta = 3;
  float *a = make_matrix<float>(1), *b = make_matrix<float>(2), *c = make_matrix<float>(3);
  cublasSgemmStridedBatched(handle, kPlain, kTransposed, kM, kN, kK, &alpha, a, kLd, kSize, b, kLd, kSize, &beta, c, kLd, kSize, 2);
  EXPECT(has_product(c, false, true) && has_product(c, false, true, 1));

  float** table = nullptr;
  cudaMallocManaged(&table, 3 * sizeof *table);
  table[0] = a + kSize, table[1] = b + kSize, table[2] = (c = make_matrix<float>(3)) + kSize;
  cublasSgemmBatched(handle, kTransposed, kPlain, kM, kN, kK, &alpha, table, kLd, table + 1, kLd, &beta, table + 2, kLd, 1);
  EXPECT(has_product(c, true, false, 1));

  cublasGemmEx(handle, kPlain, kPlain, kM, kN, kK, &alpha, make_matrix<__half>(1), CUDA_R_16F, kLd, make_matrix<__half>(2),
               CUDA_R_16F, kLd, &beta, c = make_matrix<float>(3), CUDA_R_32F, kLd, CUDA_R_32F, CUBLAS_GEMM_DEFAULT);
  EXPECT(has_product(c, false, false));
  const int factors[] = {2, 3};
  int* sums = make_matrix<int>(3);
  cublasGemmEx(handle, kTransposed, kPlain, kM, kN, kK, factors, make_matrix<signed char>(1), CUDA_R_8I, kLd,
               make_matrix<signed char>(2), CUDA_R_8I, kLd, factors + 1, sums, CUDA_R_32I, kLd, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
  EXPECT(has_product(sums, true, false));

  cublasSgemv(handle, kTransposed, kK, kM, &alpha, a, kLd, b, kLd, &beta, c = make_matrix<float>(3), 1);
  EXPECT(has_product(c, true, true, 0, 1));
}

void check_vectors() {
  float* x = nullptr;
  cudaMallocManaged(&x, 16 * sizeof(float));
  float* y = x + 4;
  const auto has_values = [&](float* vector, std::vector<float> expected) {
    cudaDeviceSynchronize();
    return std::vector<float>(vector, vector + expected.size()) == expected;
  };
  const float values[] = {3, 1, -4, 2, 1, 2, 3, 4}, two = 2, one = 1;
  memcpy(x, values, sizeof values);
  float result = 0;
  int index = 0;
  EXPECT(cublasSdot(handle, 4, x, 1, y, -1, &result) == CUBLAS_STATUS_SUCCESS && result == 9);
  EXPECT(cublasSnrm2(handle, 2, x, 2, &result) == CUBLAS_STATUS_SUCCESS && result == 5);
  EXPECT(cublasSasum(handle, 4, x, 1, &result) == CUBLAS_STATUS_SUCCESS && result == 10);
  EXPECT(cublasIsamax(handle, 4, x, 1, &index) == CUBLAS_STATUS_SUCCESS && index == 3);
  cublasSgeam(handle, kTransposed, kPlain, 2, 2, &two, x, 2, &one, y, 2, x + 8, 2);
  EXPECT(has_values(x + 8, {7, -6, 5, 8}));
  cublasSger(handle, 2, 2, &one, x, 1, y, 1, x + 8, 2);
  EXPECT(has_values(x + 8, {10, -5, 11, 10}));
  cublasSaxpy(handle, 4, &two, x, 1, y, 1);
  cublasSswap(handle, 1, x, 1, y, 1);
  EXPECT(has_values(x, {7, 1, -4, 2, 3, 4, -5, 8}));

  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cublasSetStream(handle, stream);
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  cublasSdot(handle, 2, x, 1, y, 1, x + 15);
  cublasSscal(handle, 2, x + 15, x, 2);
  EXPECT(has_values(x, {175, 1, -100}));
}

int main(int argc, char** argv) {
  EXPECT(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
  if (argc == 1) {
    check_products();
    check_vectors();
  } else {
    const auto is_selected = [&](const char* mistake) { return strcmp(argv[1], mistake) == 0; };
    float one = 1, on_host[4] = {}, *a = make_matrix<float>(1);
    const int ld = is_selected("row-major") ? 1 : is_selected("too-small") ? 2 * kSize : 2;
    puts(cublasGetStatusName(cublasSgemm(handle, kPlain, kPlain, 2, 2, 2, &one, is_selected("host") ? on_host : a, ld, a, 2, &one, a + 8, 2)));
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
  }
  cublasDestroy(handle);
  report_checks();
}
