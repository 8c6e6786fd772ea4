// cuBLAS's level 1. Values are computed as doubles, and rounded when they are written.
#include <cmath>
#include <numeric>

#include "runtime/blas/blas_operation.hpp"

namespace wg {
namespace {

template <int Type>
void call_axpy(Runtime& runtime, u64 handle, int count, u64 alpha, u64 x, int incx, u64 y,
               int incy) {
  submit_blas_operation(
      runtime, handle,
      [factor = read_blas_scalar(runtime, handle, "alpha", Type, alpha),
       source = make_blas_vector(runtime, "x", Type, x, count, incx),
       target = make_blas_vector(runtime, "y", Type, y, count, incy)](BlasOperation& operation) {
        const double scale = operation.read_scalar(factor);
        const std::vector<double> terms = operation.read_matrix<double>(source);
        std::vector<double> sums = operation.read_matrix<double>(target);
        for (const auto& [sum, term] : std::views::zip(sums, terms)) sum += scale * term;
        operation.write_matrix<double>(target, sums);
      });
}

// The calls with one vector do nothing for an increment that is not positive.
BlasMatrix make_single_vector(Runtime& runtime, int type, u64 address, int count, int increment) {
  return make_blas_vector(runtime, "x", type, address, increment > 0 ? count : 0,
                          std::max(increment, 1));
}

template <int Type>
void call_scal(Runtime& runtime, u64 handle, int count, u64 alpha, u64 x, int incx) {
  submit_blas_operation(
      runtime, handle,
      [factor = read_blas_scalar(runtime, handle, "alpha", Type, alpha),
       target = make_single_vector(runtime, Type, x, count, incx)](BlasOperation& operation) {
        const double scale = operation.read_scalar(factor);
        std::vector<double> values = operation.read_matrix<double>(target);
        for (double& value : values) value *= scale;
        operation.write_matrix<double>(target, values);
      });
}

template <int Type, bool Swaps>
void call_copy(Runtime& runtime, u64 handle, int count, u64 x, int incx, u64 y, int incy) {
  submit_blas_operation(
      runtime, handle,
      [source = make_blas_vector(runtime, "x", Type, x, count, incx),
       target = make_blas_vector(runtime, "y", Type, y, count, incy)](BlasOperation& operation) {
        const std::vector<double> values = operation.read_matrix<double>(source);
        if (Swaps) operation.write_matrix<double>(source, operation.read_matrix<double>(target));
        operation.write_matrix<double>(target, values);
      });
}

template <int Type>
void call_dot(Runtime& runtime, u64 handle, int count, u64 x, int incx, u64 y, int incy,
              u64 result) {
  submit_blas_reduction(
      runtime, handle, {"result", Type, result},
      [first = make_blas_vector(runtime, "x", Type, x, count, incx),
       second = make_blas_vector(runtime, "y", Type, y, count, incy)](BlasOperation& operation) {
        const std::vector<double> values = operation.read_matrix<double>(first);
        return std::inner_product(values.begin(), values.end(),
                                  operation.read_matrix<double>(second).begin(), 0.0);
      });
}

// The wider exponent of a long double keeps the squares from overflowing.
double compute_euclidean_norm(std::span<const double> magnitudes) {
  return static_cast<double>(std::sqrt(std::ranges::fold_left(
      magnitudes, 0.0L, [](long double sum, long double value) { return sum + value * value; })));
}

double sum_magnitudes(std::span<const double> magnitudes) {
  return std::ranges::fold_left(magnitudes, 0.0, std::plus());
}

// Counts from 1.
template <class Compare>
double find_extreme_index(std::span<const double> magnitudes) {
  return magnitudes.empty()
             ? 0
             : std::ranges::min_element(magnitudes, Compare()) - magnitudes.begin() + 1;
}

template <int Type, int ResultType, double (*Reduce)(std::span<const double>)>
void call_reduction(Runtime& runtime, u64 handle, int count, u64 x, int incx, u64 result) {
  submit_blas_reduction(
      runtime, handle, {"result", ResultType, result},
      [source = make_single_vector(runtime, Type, x, count, incx)](BlasOperation& operation) {
        std::vector<double> values = operation.read_matrix<double>(source);
        for (double& value : values) value = std::abs(value);
        return Reduce(values);
      });
}

}  // namespace

std::span<const ApiEntry> get_blas_vector_calls() {
  static constexpr std::array kCalls = {
      make_blas_entry<call_axpy<CUDA_R_32F>>("cublasSaxpy_v2"),
      make_blas_entry<call_axpy<CUDA_R_64F>>("cublasDaxpy_v2"),
      make_blas_entry<call_scal<CUDA_R_32F>>("cublasSscal_v2"),
      make_blas_entry<call_scal<CUDA_R_64F>>("cublasDscal_v2"),
      make_blas_entry<call_copy<CUDA_R_32F, false>>("cublasScopy_v2"),
      make_blas_entry<call_copy<CUDA_R_64F, false>>("cublasDcopy_v2"),
      make_blas_entry<call_copy<CUDA_R_32F, true>>("cublasSswap_v2"),
      make_blas_entry<call_copy<CUDA_R_64F, true>>("cublasDswap_v2"),
      make_blas_entry<call_dot<CUDA_R_32F>>("cublasSdot_v2"),
      make_blas_entry<call_dot<CUDA_R_64F>>("cublasDdot_v2"),
      make_blas_entry<call_reduction<CUDA_R_32F, CUDA_R_32F, compute_euclidean_norm>>(
          "cublasSnrm2_v2"),
      make_blas_entry<call_reduction<CUDA_R_64F, CUDA_R_64F, compute_euclidean_norm>>(
          "cublasDnrm2_v2"),
      make_blas_entry<call_reduction<CUDA_R_32F, CUDA_R_32F, sum_magnitudes>>("cublasSasum_v2"),
      make_blas_entry<call_reduction<CUDA_R_64F, CUDA_R_64F, sum_magnitudes>>("cublasDasum_v2"),
      make_blas_entry<call_reduction<CUDA_R_32F, CUDA_R_32I, find_extreme_index<std::greater<>>>>(
          "cublasIsamax_v2"),
      make_blas_entry<call_reduction<CUDA_R_64F, CUDA_R_32I, find_extreme_index<std::greater<>>>>(
          "cublasIdamax_v2"),
      make_blas_entry<call_reduction<CUDA_R_32F, CUDA_R_32I, find_extreme_index<std::less<>>>>(
          "cublasIsamin_v2"),
      make_blas_entry<call_reduction<CUDA_R_64F, CUDA_R_32I, find_extreme_index<std::less<>>>>(
          "cublasIdamin_v2"),
  };
  return kCalls;
}

}  // namespace wg
