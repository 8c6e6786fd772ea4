// cuBLAS's levels 2 and 3. Every product is a gemm.
#include "runtime/blas/blas_operation.hpp"

namespace wg {
namespace {

// A batch is either at equal distances, or listed in tables of pointers in device memory.
struct GemmOperand {
  u64 address = 0;
  int type = CUDA_R_32F;
  int leading_dimension = 0;
  i64 stride = 0;  // in elements
};

struct GemmShape {
  int operation_a = 0;  // cublasOperation_t
  int operation_b = 0;
  int m = 0;
  int n = 0;
  int k = 0;
  int batch_count = 1;
  bool has_tables = false;
};

struct Gemm {
  BlasOperation::Product product;
  BlasScalar alpha;
  BlasScalar beta;
  std::array<BlasMatrix, 3> matrices;  // A, B and C
};

bool is_transposed(Runtime& runtime, int operation) {
  constexpr int kConjugateTranspose = 2;
  if (operation < 0 || operation > kConjugateTranspose)
    reject_blas_argument(runtime, std::format("{} is no cublasOperation_t.", operation));
  return operation != 0;
}

// `row_count` and `column_count` are those after the transposition.
BlasMatrix make_factor(Runtime& runtime, const char* name, const GemmOperand& operand,
                       bool transposes, int row_count, int column_count) {
  if (transposes) std::swap(row_count, column_count);
  return make_blas_matrix(runtime, {name, operand.type, operand.address, row_count, column_count,
                                    operand.leading_dimension});
}

// An operand whose factor is zero is not read, so it may be unset.
template <class T>
std::vector<T> read_unless_zero(BlasOperation& operation, const BlasMatrix& matrix, T factor) {
  return factor != 0 ? operation.read_matrix<T>(matrix)
                     : std::vector<T>(matrix.row_count * matrix.column_count);
}

template <class T>
void compute_gemm(BlasOperation& operation, const Gemm& gemm) {
  const auto& [a, b, c] = gemm.matrices;
  BlasOperation::Product product = gemm.product;
  if (product.m == 0 || product.n == 0) return;
  const auto alpha = static_cast<T>(operation.read_scalar(gemm.alpha));
  const auto beta = static_cast<T>(operation.read_scalar(gemm.beta));
  if (alpha == 0) product.k = 0;
  const std::vector<T> a_values = alpha != 0 ? operation.read_matrix<T>(a) : std::vector<T>();
  const std::vector<T> b_values = alpha != 0 ? operation.read_matrix<T>(b) : std::vector<T>();
  operation.check_matrix(c);
  std::vector<T> result = read_unless_zero(operation, c, beta);
  operation.multiply_matrices<T>(product, alpha, a_values, b_values, beta, result);
  operation.write_matrix<T>(c, result);
}

// Doubles hold sums of 8-bit products exactly.
void compute_gemm(BlasOperation& operation, const Gemm& gemm) {
  const int type = gemm.matrices[2].type;
  (type == CUDA_R_64F || type == CUDA_R_32I ? compute_gemm<double> : compute_gemm<float>)(operation,
                                                                                          gemm);
}

void submit_gemm(Runtime& runtime, u64 handle, const GemmShape& shape, int scalar_type, u64 alpha,
                 u64 beta, const std::array<GemmOperand, 3>& operands) {
  const bool transposes_a = is_transposed(runtime, shape.operation_a);
  const bool transposes_b = is_transposed(runtime, shape.operation_b);
  if (shape.batch_count < 0) reject_blas_argument(runtime, "batchCount is negative.");
  const Gemm gemm{{shape.m, shape.n, shape.k, transposes_a, transposes_b},
                  read_blas_scalar(runtime, handle, "alpha", scalar_type, alpha),
                  read_blas_scalar(runtime, handle, "beta", scalar_type, beta),
                  {make_factor(runtime, "A", operands[0], transposes_a, shape.m, shape.k),
                   make_factor(runtime, "B", operands[1], transposes_b, shape.k, shape.n),
                   make_factor(runtime, "C", operands[2], false, shape.m, shape.n)}};
  submit_blas_operation(runtime, handle, [=](BlasOperation& operation) {
    for (i64 index = 0; index < shape.batch_count && shape.m > 0 && shape.n > 0; ++index) {
      Gemm member = gemm;
      for (const auto& [matrix, operand] : std::views::zip(member.matrices, operands)) {
        matrix.address = shape.has_tables
                             ? operation.read_pointer(matrix.name, operand.address, index)
                             : operand.address + static_cast<u64>(operand.stride) * index *
                                                     get_blas_element_bytes(operand.type);
      }
      compute_gemm(operation, member);
    }
  });
}

// The type of alpha and beta for a cublasComputeType_t.
int get_scalar_type(int compute_type) {
  switch (compute_type) {
    case 64:
    case 65: return CUDA_R_16F;
    case 68:
    case 69:
    case 74:
    case 75:
    case 77:
    case 78: return CUDA_R_32F;
    case 70:
    case 71:
    case 79: return CUDA_R_64F;
    case 72:
    case 73: return CUDA_R_32I;
    default: throw BlasError(BlasStatus::not_supported);
  }
}

template <int Type>
void call_gemm(Runtime& runtime, u64 handle, int operation_a, int operation_b, int m, int n, int k,
               u64 alpha, u64 a, int lda, u64 b, int ldb, u64 beta, u64 c, int ldc) {
  submit_gemm(runtime, handle, {operation_a, operation_b, m, n, k}, Type, alpha, beta,
              {{{a, Type, lda}, {b, Type, ldb}, {c, Type, ldc}}});
}

template <int Type>
void call_gemm_batched(Runtime& runtime, u64 handle, int operation_a, int operation_b, int m, int n,
                       int k, u64 alpha, u64 a, int lda, u64 b, int ldb, u64 beta, u64 c, int ldc,
                       int count) {
  submit_gemm(runtime, handle, {operation_a, operation_b, m, n, k, count, true}, Type, alpha, beta,
              {{{a, Type, lda}, {b, Type, ldb}, {c, Type, ldc}}});
}

template <int Type>
void call_gemm_strided(Runtime& runtime, u64 handle, int operation_a, int operation_b, int m, int n,
                       int k, u64 alpha, u64 a, int lda, i64 stride_a, u64 b, int ldb, i64 stride_b,
                       u64 beta, u64 c, int ldc, i64 stride_c, int count) {
  submit_gemm(runtime, handle, {operation_a, operation_b, m, n, k, count}, Type, alpha, beta,
              {{{a, Type, lda, stride_a}, {b, Type, ldb, stride_b}, {c, Type, ldc, stride_c}}});
}

void call_sgemm_ex(Runtime& runtime, u64 handle, int operation_a, int operation_b, int m, int n,
                   int k, u64 alpha, u64 a, int a_type, int lda, u64 b, int b_type, int ldb,
                   u64 beta, u64 c, int c_type, int ldc) {
  submit_gemm(runtime, handle, {operation_a, operation_b, m, n, k}, CUDA_R_32F, alpha, beta,
              {{{a, a_type, lda}, {b, b_type, ldb}, {c, c_type, ldc}}});
}

void call_gemm_ex(Runtime& runtime, u64 handle, int operation_a, int operation_b, int m, int n,
                  int k, u64 alpha, u64 a, int a_type, int lda, u64 b, int b_type, int ldb,
                  u64 beta, u64 c, int c_type, int ldc, int compute_type) {
  submit_gemm(runtime, handle, {operation_a, operation_b, m, n, k}, get_scalar_type(compute_type),
              alpha, beta, {{{a, a_type, lda}, {b, b_type, ldb}, {c, c_type, ldc}}});
}

void call_gemm_batched_ex(Runtime& runtime, u64 handle, int operation_a, int operation_b, int m,
                          int n, int k, u64 alpha, u64 a, int a_type, int lda, u64 b, int b_type,
                          int ldb, u64 beta, u64 c, int c_type, int ldc, int count,
                          int compute_type) {
  submit_gemm(runtime, handle, {operation_a, operation_b, m, n, k, count, true},
              get_scalar_type(compute_type), alpha, beta,
              {{{a, a_type, lda}, {b, b_type, ldb}, {c, c_type, ldc}}});
}

void call_gemm_strided_ex(Runtime& runtime, u64 handle, int operation_a, int operation_b, int m,
                          int n, int k, u64 alpha, u64 a, int a_type, int lda, i64 stride_a, u64 b,
                          int b_type, int ldb, i64 stride_b, u64 beta, u64 c, int c_type, int ldc,
                          i64 stride_c, int count, int compute_type) {
  submit_gemm(
      runtime, handle, {operation_a, operation_b, m, n, k, count}, get_scalar_type(compute_type),
      alpha, beta,
      {{{a, a_type, lda, stride_a}, {b, b_type, ldb, stride_b}, {c, c_type, ldc, stride_c}}});
}

// y = alpha op(A) x + beta y
template <int Type>
void call_gemv(Runtime& runtime, u64 handle, int operation_a, int m, int n, u64 alpha, u64 a,
               int lda, u64 x, int incx, u64 beta, u64 y, int incy) {
  const bool transposes = is_transposed(runtime, operation_a);
  const BlasMatrix matrix = make_blas_matrix(runtime, {"A", Type, a, m, n, lda});
  if (transposes) std::swap(m, n);
  const Gemm gemm{{m, 1, n, transposes},
                  read_blas_scalar(runtime, handle, "alpha", Type, alpha),
                  read_blas_scalar(runtime, handle, "beta", Type, beta),
                  {matrix, make_blas_vector(runtime, "x", Type, x, n, incx),
                   make_blas_vector(runtime, "y", Type, y, m, incy)}};
  submit_blas_operation(runtime, handle,
                        [gemm](BlasOperation& operation) { compute_gemm(operation, gemm); });
}

// A += alpha x y^T
template <int Type>
void call_ger(Runtime& runtime, u64 handle, int m, int n, u64 alpha, u64 x, int incx, u64 y,
              int incy, u64 a, int lda) {
  const Gemm gemm{{m, n, 1},
                  read_blas_scalar(runtime, handle, "alpha", Type, alpha),
                  {.host_value = 1},
                  {make_blas_vector(runtime, "x", Type, x, m, incx),
                   make_blas_vector(runtime, "y", Type, y, n, incy),
                   make_blas_matrix(runtime, {"A", Type, a, m, n, lda})}};
  submit_blas_operation(runtime, handle,
                        [gemm](BlasOperation& operation) { compute_gemm(operation, gemm); });
}

// C = alpha op(A) + beta op(B)
template <int Type>
void call_geam(Runtime& runtime, u64 handle, int operation_a, int operation_b, int m, int n,
               u64 alpha, u64 a, int lda, u64 beta, u64 b, int ldb, u64 c, int ldc) {
  struct Term {
    BlasScalar factor;
    bool transposes = false;
    BlasMatrix matrix;
  };
  const auto make_term = [&](const char* factor_name, u64 factor, int operation, const char* name,
                             GemmOperand operand) {
    const bool transposes = is_transposed(runtime, operation);
    return Term{read_blas_scalar(runtime, handle, factor_name, Type, factor), transposes,
                make_factor(runtime, name, operand, transposes, m, n)};
  };
  const std::array terms = {make_term("alpha", alpha, operation_a, "A", {a, Type, lda}),
                            make_term("beta", beta, operation_b, "B", {b, Type, ldb})};
  const BlasMatrix result = make_blas_matrix(runtime, {"C", Type, c, m, n, ldc});
  if (m == 0 || n == 0) return;
  submit_blas_operation(runtime, handle, [=](BlasOperation& operation) {
    operation.check_matrix(result);
    std::vector<double> sums(i64{m} * n);
    for (const Term& term : terms) {
      const double factor = operation.read_scalar(term.factor);
      const std::vector<double> values = read_unless_zero(operation, term.matrix, factor);
      for (i64 index = 0; index < std::ssize(sums); ++index)
        sums[index] += factor * values[term.transposes ? index % m * n + index / m : index];
    }
    operation.write_matrix<double>(result, sums);
  });
}

}  // namespace

std::span<const ApiEntry> get_blas_matrix_calls() {
  static constexpr std::array kCalls = {
      make_blas_entry<call_gemm<CUDA_R_32F>>("cublasSgemm_v2"),
      make_blas_entry<call_gemm<CUDA_R_64F>>("cublasDgemm_v2"),
      make_blas_entry<call_gemm<CUDA_R_16F>>("cublasHgemm"),
      make_blas_entry<call_gemm_batched<CUDA_R_32F>>("cublasSgemmBatched"),
      make_blas_entry<call_gemm_batched<CUDA_R_64F>>("cublasDgemmBatched"),
      make_blas_entry<call_gemm_batched<CUDA_R_16F>>("cublasHgemmBatched"),
      make_blas_entry<call_gemm_strided<CUDA_R_32F>>("cublasSgemmStridedBatched"),
      make_blas_entry<call_gemm_strided<CUDA_R_64F>>("cublasDgemmStridedBatched"),
      make_blas_entry<call_gemm_strided<CUDA_R_16F>>("cublasHgemmStridedBatched"),
      make_blas_entry<call_sgemm_ex>("cublasSgemmEx"),
      make_blas_entry<call_gemm_ex>("cublasGemmEx"),
      make_blas_entry<call_gemm_batched_ex>("cublasGemmBatchedEx"),
      make_blas_entry<call_gemm_strided_ex>("cublasGemmStridedBatchedEx"),
      make_blas_entry<call_gemv<CUDA_R_32F>>("cublasSgemv_v2"),
      make_blas_entry<call_gemv<CUDA_R_64F>>("cublasDgemv_v2"),
      make_blas_entry<call_ger<CUDA_R_32F>>("cublasSger_v2"),
      make_blas_entry<call_ger<CUDA_R_64F>>("cublasDger_v2"),
      make_blas_entry<call_geam<CUDA_R_32F>>("cublasSgeam"),
      make_blas_entry<call_geam<CUDA_R_64F>>("cublasDgeam"),
  };
  return kCalls;
}

}  // namespace wg
