// What all cuBLAS calls share: the handle, status codes, and operands in device memory.
#pragma once

#include <library_types.h>

#include "runtime/api/api.hpp"

namespace wg {

// cublasStatus_t. cuBLAS's headers are not needed to build warpglass.
enum class BlasStatus : u8 {
  success = 0,
  not_initialized = 1,
  invalid_value = 7,
  mapping_error = 11,
  execution_failed = 13,
  not_supported = 15,
};

struct BlasError : std::exception {
  explicit BlasError(BlasStatus error_status) : status(error_status) {}
  BlasStatus status;
};

// Records an invalid argument with its explanation, and throws BlasStatus::invalid_value.
[[noreturn]] void reject_blas_argument(Runtime& runtime, std::string cause);

struct BlasHandle {
  u64 stream = 0;
  int pointer_mode = 0;  // 1 if scalars and results are in device memory
  int math_mode = 0;
};
BlasHandle& get_blas_handle(Runtime& runtime, u64 handle);

// Returns a BlasStatus in place of the errors that `Handler` throws.
template <auto Handler>
constexpr ApiEntry make_blas_entry(std::string_view name, CallKind kind = CallKind::set) {
  return {name,
          [](Runtime& runtime, ArgumentReader& arguments) -> u64 {
            const bool is_copy = runtime.get_call().kind == CallKind::copy;
            try {
              require_condition(!runtime.sticky_error.is_delivered);
              return invoke_handler(Handler, runtime, arguments);
            } catch (const BlasError& error) {
              return std::to_underlying(error.status);
            } catch (const CudaError&) {
              return std::to_underlying(is_copy ? BlasStatus::mapping_error
                                                : BlasStatus::execution_failed);
            }
          },
          kind, ContextUse::none};
}

// A column-major matrix as it is stored. A vector with an increment is a matrix of one row.
struct BlasMatrix {
  const char* name = "";  // of the parameter
  int type = CUDA_R_32F;  // cudaDataType
  u64 address = 0;        // of the first element
  i64 row_count = 1;
  i64 column_count = 1;
  i64 leading_dimension = 1;  // negative for a vector that runs backwards
};

// Throws Error for a type that is not real.
i64 get_blas_element_bytes(int type);

// These check their arguments as cuBLAS does.
BlasMatrix make_blas_matrix(Runtime& runtime, BlasMatrix matrix);
BlasMatrix make_blas_vector(Runtime& runtime, const char* name, int type, u64 address, int count,
                            int increment);

// alpha or beta. One in host memory is read when the call is made.
struct BlasScalar {
  BlasMatrix location;
  std::optional<double> host_value;
};
BlasScalar read_blas_scalar(Runtime& runtime, u64 handle, const char* name, int type, u64 address);

// The memory accesses of one call. Values are packed, column by column; T is float or double.
class BlasOperation {
 public:
  explicit BlasOperation(Runtime& runtime) : runtime_(runtime) {}

  template <class T>
  std::vector<T> read_matrix(const BlasMatrix& matrix);
  template <class T>
  void write_matrix(const BlasMatrix& matrix, std::span<const T> values);
  double read_scalar(const BlasScalar& scalar);
  u64 read_pointer(const char* name, u64 table, i64 index);
  // Without reading it. Throws unless `matrix` lies in one live allocation.
  const DeviceAllocation& check_matrix(const BlasMatrix& matrix);

  // c = alpha a b + beta c, where a has m rows and k columns once it is transposed.
  struct Product {
    i64 m = 0;
    i64 n = 0;
    i64 k = 0;
    bool transposes_a = false;
    bool transposes_b = false;
  };
  template <class T>
  void multiply_matrices(const Product& product, T alpha, std::span<const T> a,
                         std::span<const T> b, T beta, std::span<T> c);

  [[nodiscard]] Operation describe_operation() const;

 private:
  Runtime& runtime_;
  std::vector<std::pair<BlasMatrix, bool>> accesses_;  // with whether it is written
  double flop_count_ = 0;
};

// Runs `compute` in the handle's stream. An operand that is not in device memory is an incident,
// and a sticky error as on a GPU.
void submit_blas_operation(Runtime& runtime, u64 handle,
                           std::function<void(BlasOperation&)> compute);

// The same for a call that returns one value at `result`, in host or device memory.
void submit_blas_reduction(Runtime& runtime, u64 handle, const BlasMatrix& result,
                           std::function<double(BlasOperation&)> compute);

}  // namespace wg
