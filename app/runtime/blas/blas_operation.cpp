#include "runtime/blas/blas_operation.hpp"

#include <blis/cblas.h>

#include <cstring>

#include "emulator/decode/float_formats.hpp"
#include "platform/dynamic_library.hpp"
#include "runtime/device_model.hpp"
#include "runtime/ordering/streams.hpp"

namespace wg {
namespace {

// Opened at the first product, so that start-up does not pay for it.
struct Blis {
  DynamicLibrary library{"libblis.so.4", ErrorKind::unsupported};
  WG_IMPORT(cblas_sgemm);
  WG_IMPORT(cblas_dgemm);
};

// The incident has been recorded.
struct InvalidOperand : std::exception {};

template <NarrowFloat Type>
struct NarrowElement {
  u16 bits;

  NarrowElement() = default;
  explicit NarrowElement(double value) : bits(narrow_float(value, Type)) {}
  explicit operator double() const { return widen_float(bits, Type); }
};

// Calls `visit` with a value of the C++ type that represents `type`.
template <class Visit>
auto dispatch_element_type(int type, const Visit& visit) {
  switch (type) {
    case CUDA_R_32F: return visit(float{});
    case CUDA_R_64F: return visit(double{});
    case CUDA_R_16F: return visit(NarrowElement<NarrowFloat::f16>{});
    case CUDA_R_16BF: return visit(NarrowElement<NarrowFloat::bf16>{});
    case CUDA_R_8I: return visit(i8{});
    case CUDA_R_32I: return visit(i32{});
    default: throw_unsupported(std::format("the cudaDataType {} in cuBLAS", type));
  }
}

template <class Element>
double decode_element(const u8* data) {
  Element element;
  std::memcpy(&element, data, sizeof element);
  return static_cast<double>(element);
}

template <class Element>
void encode_element(double value, u8* data) {
  const auto element = std::is_integral_v<Element> ? static_cast<Element>(std::llrint(value))
                                                   : static_cast<Element>(value);
  std::memcpy(data, &element, sizeof element);
}

AccessHull get_matrix_hull(const BlasMatrix& matrix, bool is_write) {
  const i64 element_bytes = get_blas_element_bytes(matrix.type);
  const i64 distance_bytes = multiply_sizes(
      multiply_sizes(matrix.column_count - 1, std::abs(matrix.leading_dimension)), element_bytes);
  const u64 begin = matrix.address - (matrix.leading_dimension < 0 ? distance_bytes : 0);
  return {begin, begin + distance_bytes + matrix.row_count * element_bytes, is_write};
}

bool is_empty_matrix(const BlasMatrix& matrix) {
  return matrix.row_count == 0 || matrix.column_count == 0;
}

}  // namespace

void reject_blas_argument(Runtime& runtime, std::string cause) {
  runtime.recorder.add_incident(LibraryMistake{LibraryProblem::invalid_argument, std::move(cause)});
  throw BlasError(BlasStatus::invalid_value);
}

BlasHandle& get_blas_handle(Runtime& runtime, u64 handle) {
  try {
    return runtime.get_state<HandleTable<BlasHandle>>().get_object(handle);
  } catch (const CudaError&) {
    runtime.recorder.add_incident(
        LibraryMistake{LibraryProblem::invalid_argument,
                       "The handle is not from cublasCreate, or has been destroyed."});
    throw BlasError(BlasStatus::not_initialized);
  }
}

i64 get_blas_element_bytes(int type) {
  return dispatch_element_type(type, [](auto element) -> i64 { return sizeof element; });
}

BlasMatrix make_blas_matrix(Runtime& runtime, BlasMatrix matrix) {
  if (matrix.row_count < 0 || matrix.column_count < 0)
    reject_blas_argument(runtime, std::format("A dimension of {} is negative.", matrix.name));
  if (matrix.leading_dimension < std::max<i64>(matrix.row_count, 1)) {
    reject_blas_argument(
        runtime,
        std::format(
            "The leading dimension of {} is {}, but the matrix has {} rows as it is stored. "
            "cuBLAS is column-major: the leading dimension is the distance between columns.",
            matrix.name, matrix.leading_dimension, matrix.row_count));
  }
  return matrix;
}

BlasMatrix make_blas_vector(Runtime& runtime, const char* name, int type, u64 address, int count,
                            int increment) {
  if (increment == 0)
    throw_unsupported(std::format("an increment of 0 in {}", runtime.get_call().name));
  count = std::max(count, 0);
  if (increment == 1) return {name, type, address, count, 1, count};
  if (increment < 0)
    address += static_cast<u64>(i64{1 - count} * increment) * get_blas_element_bytes(type);
  return {name, type, address, 1, count, increment};
}

BlasScalar read_blas_scalar(Runtime& runtime, u64 handle, const char* name, int type, u64 address) {
  if (get_blas_handle(runtime, handle).pointer_mode != 0) return {{name, type, address}};
  if (address == 0) reject_blas_argument(runtime, std::format("{} is a null pointer.", name));
  return {.host_value = dispatch_element_type(type, [&]<class Element>(Element) {
            return static_cast<double>(runtime.read_host_value<Element>(address));
          })};
}

const DeviceAllocation& BlasOperation::check_matrix(const BlasMatrix& matrix) {
  const AccessHull hull = get_matrix_hull(matrix, false);
  const auto bytes = static_cast<i64>(hull.end - hull.begin);
  const DeviceAllocation* allocation = runtime_.memory.find_allocation(hull.begin);
  if (allocation != nullptr && !allocation->is_freed &&
      allocation->contains_range(hull.begin, bytes))
    return *allocation;
  if (allocation == nullptr) {
    runtime_.recorder.add_incident(
        LibraryMistake{LibraryProblem::host_pointer,
                       std::format("{} is {:#x}, which is not in device memory. Allocate it with "
                                   "cudaMalloc, and copy the data there.",
                                   matrix.name, matrix.address)});
  } else if (allocation->is_freed) {
    runtime_.recorder.add_incident(
        LibraryMistake{LibraryProblem::freed,
                       std::format("{} points to memory that has been freed.", matrix.name)});
  } else {
    runtime_.recorder.add_incident(LibraryMistake{
        LibraryProblem::out_of_bounds,
        std::format("With these dimensions {} spans {} bytes from byte {} of an allocation of {}. "
                    "Check the "
                    "sizes, the transposes and the leading dimension; cuBLAS is column-major.",
                    matrix.name, bytes, static_cast<i64>(hull.begin - allocation->address),
                    allocation->bytes)});
  }
  throw InvalidOperand();
}

template <class T>
std::vector<T> BlasOperation::read_matrix(const BlasMatrix& matrix) {
  if (is_empty_matrix(matrix)) return {};
  const DeviceAllocation& allocation = check_matrix(matrix);
  accesses_.emplace_back(matrix, false);
  const u8* first =
      runtime_.memory.get_bytes(allocation.id).data() + (matrix.address - allocation.address);
  std::vector<T> values(matrix.row_count * matrix.column_count);
  dispatch_element_type(matrix.type, [&]<class Element>(Element) {
    for (i64 column = 0; column < matrix.column_count; ++column) {
      for (i64 row = 0; row < matrix.row_count; ++row) {
        values[column * matrix.row_count + row] = static_cast<T>(decode_element<Element>(
            first + (column * matrix.leading_dimension + row) * i64{sizeof(Element)}));
      }
    }
  });
  return values;
}

template <class T>
void BlasOperation::write_matrix(const BlasMatrix& matrix, std::span<const T> values) {
  if (is_empty_matrix(matrix)) return;
  const DeviceAllocation& allocation = check_matrix(matrix);
  accesses_.emplace_back(matrix, true);
  runtime_.recorder.note_write(allocation.id);
  runtime_.get_call().destination = matrix.address;
  u8* first = runtime_.memory.get_writable_bytes(allocation.id).data() +
              (matrix.address - allocation.address);
  dispatch_element_type(matrix.type, [&]<class Element>(Element) {
    runtime_.get_call().bytes += std::ssize(values) * sizeof(Element);
    for (i64 column = 0; column < matrix.column_count; ++column) {
      for (i64 row = 0; row < matrix.row_count; ++row) {
        encode_element<Element>(
            values[column * matrix.row_count + row],
            first + (column * matrix.leading_dimension + row) * i64{sizeof(Element)});
      }
    }
  });
}

double BlasOperation::read_scalar(const BlasScalar& scalar) {
  return scalar.host_value ? *scalar.host_value : read_matrix<double>(scalar.location)[0];
}

u64 BlasOperation::read_pointer(const char* name, u64 table, i64 index) {
  const BlasMatrix entry{name, CUDA_R_64F, table + index * sizeof(u64)};
  return std::bit_cast<u64>(read_matrix<double>(entry)[0]);
}

template <class T>
void BlasOperation::multiply_matrices(const Product& product, T alpha, std::span<const T> a,
                                      std::span<const T> b, T beta, std::span<T> c) {
  static const Blis kBlis;
  const auto multiply =
      std::get<std::is_same_v<T, float> ? 0 : 1>(std::pair(kBlis.cblas_sgemm, kBlis.cblas_dgemm));
  const auto [m, n, k, transposes_a, transposes_b] = product;
  flop_count_ += 2.0 * m * n * k;
  // In panels of columns, between which the run can be cancelled.
  constexpr i64 kPanelColumns = 256;
  for (i64 column = 0; column < n && m > 0; column += kPanelColumns) {
    if (runtime_.options.deadline.is_expired()) throw ProgramEnded(RunEnd::deadline);
    multiply(CblasColMajor, transposes_a ? CblasTrans : CblasNoTrans,
             transposes_b ? CblasTrans : CblasNoTrans, m, std::min(kPanelColumns, n - column), k,
             alpha, a.data(), std::max<i64>(transposes_a ? k : m, 1),
             b.data() + (k == 0 ? 0 : column * (transposes_b ? 1 : k)),
             std::max<i64>(transposes_b ? n : k, 1), beta, c.data() + column * m, m);
  }
}

template std::vector<float> BlasOperation::read_matrix(const BlasMatrix&);
template std::vector<double> BlasOperation::read_matrix(const BlasMatrix&);
template void BlasOperation::write_matrix(const BlasMatrix&, std::span<const float>);
template void BlasOperation::write_matrix(const BlasMatrix&, std::span<const double>);
template void BlasOperation::multiply_matrices(const Product&, float, std::span<const float>,
                                               std::span<const float>, float, std::span<float>);
template void BlasOperation::multiply_matrices(const Product&, double, std::span<const double>,
                                               std::span<const double>, double, std::span<double>);

Operation BlasOperation::describe_operation() const {
  using namespace device_model;
  constexpr double kFlopsPerUs = 50e6;  // nominal, in single precision without tensor cores
  std::vector<AccessHull> hulls;
  double bytes = 0;
  for (const auto& [matrix, is_write] : accesses_) {
    hulls.push_back(get_matrix_hull(matrix, is_write));
    bytes += static_cast<double>(matrix.row_count * matrix.column_count *
                                 get_blas_element_bytes(matrix.type));
  }
  const auto compute_bytes = [accesses = accesses_] {
    TouchedBytes touched;
    for (const auto& [matrix, is_write] : accesses) {
      const i64 element_bytes = get_blas_element_bytes(matrix.type);
      for (i64 column = 0; column < matrix.column_count; ++column) {
        touched.add_access(matrix.address + column * matrix.leading_dimension * element_bytes,
                           matrix.row_count * element_bytes, is_write);
      }
    }
    return touched;
  };
  return {.engine = Engine::compute,
          .duration_us =
              kOperationLatencyUs + std::max(bytes / kDramBytesPerUs, flop_count_ / kFlopsPerUs),
          .footprint = std::make_shared<OperationFootprint>(std::move(hulls), compute_bytes),
          .is_kernel = true};
}

void submit_blas_operation(Runtime& runtime, u64 handle,
                           std::function<void(BlasOperation&)> compute) {
  submit_work(runtime, get_blas_handle(runtime, handle).stream,
              [compute = std::move(compute)](Runtime& owner, Stream& stream) {
                BlasOperation operation(owner);
                try {
                  compute(operation);
                } catch (const InvalidOperand&) {
                  owner.sticky_error.code = cudaErrorIllegalAddress;
                }
                owner.append_operation(stream, operation.describe_operation());
              });
}

void submit_blas_reduction(Runtime& runtime, u64 handle, const BlasMatrix& result,
                           std::function<double(BlasOperation&)> compute) {
  const BlasHandle& settings = get_blas_handle(runtime, handle);
  if (settings.pointer_mode != 0) {
    submit_blas_operation(runtime, handle,
                          [result, compute = std::move(compute)](BlasOperation& operation) {
                            operation.write_matrix<double>(result, std::array{compute(operation)});
                          });
    return;
  }
  reject_during_capture(runtime, settings.stream);
  double value = 0;
  submit_blas_operation(runtime, handle,
                        [&](BlasOperation& operation) { value = compute(operation); });
  synchronize_stream(runtime, settings.stream);
  dispatch_element_type(result.type, [&]<class Element>(Element) {
    runtime.write_host_value(result.address, static_cast<Element>(value));
  });
}

}  // namespace wg
