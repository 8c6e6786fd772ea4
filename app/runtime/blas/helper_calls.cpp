// cuBLAS's handles, status texts and copies.
#include "runtime/blas/blas_operation.hpp"
#include "runtime/transfers/transfer.hpp"

namespace wg {
namespace {

void create_blas_handle(Runtime& runtime, Out<u64> handle) {
  handle.write_value(runtime, runtime.get_state<HandleTable<BlasHandle>>().add_object(runtime, {}));
}

void destroy_blas_handle(Runtime& runtime, u64 handle) {
  if (handle == 0) throw BlasError(BlasStatus::not_initialized);
  get_blas_handle(runtime, handle);
  runtime.get_state<HandleTable<BlasHandle>>().remove_object(handle);
  runtime.synchronize_device();
}

template <class T, T BlasHandle::* Setting>
void set_blas_setting(Runtime& runtime, u64 handle, T value) {
  get_blas_handle(runtime, handle).*Setting = value;
}

template <class T, T BlasHandle::* Setting>
void get_blas_setting(Runtime& runtime, u64 handle, Out<T> value) {
  value.write_value(runtime, get_blas_handle(runtime, handle).*Setting);
}

// 120900 is 12.9.
void get_blas_version(Runtime& runtime, u64 /*handle*/, Out<int> version) {
  version.write_value(runtime, static_cast<int>(10 * runtime.runtime_version));
}

template <bool IsName>
u64 describe_blas_status(Runtime& runtime, int status) {
  using enum BlasStatus;
  constexpr std::tuple<BlasStatus, std::string_view, std::string_view> kDescriptions[] = {
      {success, "CUBLAS_STATUS_SUCCESS", "success"},
      {not_initialized, "CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"},
      {invalid_value, "CUBLAS_STATUS_INVALID_VALUE",
       "an unsupported value or parameter was passed to the function"},
      {mapping_error, "CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"},
      {execution_failed, "CUBLAS_STATUS_EXECUTION_FAILED",
       "the function failed to launch on the GPU"},
      {not_supported, "CUBLAS_STATUS_NOT_SUPPORTED",
       "the requested functionality is not supported"}};
  for (const auto& [code, name, text] : kDescriptions) {
    if (std::to_underlying(code) == status)
      return runtime.program.intern_string(IsName ? name : text);
  }
  return runtime.program.intern_string("<unknown>");
}

// The forms that are not asynchronous have no `stream`, and whatever is read for it is ignored.
template <cudaMemcpyKind Direction, bool IsAsync>
void copy_blas_matrix(Runtime& runtime, int row_count, int column_count, int element_bytes,
                      u64 source, int source_ld, u64 destination, int destination_ld, u64 stream) {
  if (row_count < 0 || column_count < 0 || element_bytes <= 0 || source_ld <= 0 ||
      destination_ld <= 0)
    reject_blas_argument(
        runtime,
        "A size is negative, or an element size, increment or leading dimension is not positive.");
  const bool is_contiguous = source_ld == row_count && destination_ld == row_count;
  const i64 column_bytes = i64{row_count} * element_bytes;
  submit_transfer(runtime,
                  CopyRequest{{destination, i64{destination_ld} * element_bytes},
                              {source, i64{source_ld} * element_bytes},
                              is_contiguous ? Dim3{multiply_sizes(column_bytes, column_count)}
                                            : Dim3{column_bytes, column_count},
                              Direction,
                              is_contiguous},
                  {IsAsync, IsAsync ? stream : 0});
}

template <cudaMemcpyKind Direction, bool IsAsync>
void copy_blas_vector(Runtime& runtime, int count, int element_bytes, u64 source,
                      int source_increment, u64 destination, int destination_increment,
                      u64 stream) {
  copy_blas_matrix<Direction, IsAsync>(runtime, 1, count, element_bytes, source, source_increment,
                                       destination, destination_increment, stream);
}

}  // namespace

std::span<const ApiEntry> get_blas_helper_calls() {
  using enum CallKind;
  static constexpr std::array kCalls = {
      make_blas_entry<create_blas_handle>("cublasCreate_v2", other),
      make_blas_entry<destroy_blas_handle>("cublasDestroy_v2", synchronize),
      make_blas_entry<set_blas_setting<u64, &BlasHandle::stream>>("cublasSetStream_v2", other),
      make_blas_entry<get_blas_setting<u64, &BlasHandle::stream>>("cublasGetStream_v2", other),
      make_blas_entry<set_blas_setting<int, &BlasHandle::pointer_mode>>("cublasSetPointerMode_v2",
                                                                        other),
      make_blas_entry<get_blas_setting<int, &BlasHandle::pointer_mode>>("cublasGetPointerMode_v2",
                                                                        other),
      make_blas_entry<set_blas_setting<int, &BlasHandle::math_mode>>("cublasSetMathMode", other),
      make_blas_entry<get_blas_setting<int, &BlasHandle::math_mode>>("cublasGetMathMode", other),
      make_blas_entry<ignore_call>("cublasSetWorkspace_v2", other),
      make_blas_entry<ignore_call>("cublasSetAtomicsMode", other),
      make_blas_entry<get_blas_version>("cublasGetVersion_v2", other),
      make_host_entry<describe_blas_status<true>>("cublasGetStatusName"),
      make_host_entry<describe_blas_status<false>>("cublasGetStatusString"),
      make_blas_entry<copy_blas_vector<cudaMemcpyHostToDevice, false>>("cublasSetVector", copy),
      make_blas_entry<copy_blas_vector<cudaMemcpyDeviceToHost, false>>("cublasGetVector", copy),
      make_blas_entry<copy_blas_vector<cudaMemcpyHostToDevice, true>>("cublasSetVectorAsync", copy),
      make_blas_entry<copy_blas_vector<cudaMemcpyDeviceToHost, true>>("cublasGetVectorAsync", copy),
      make_blas_entry<copy_blas_matrix<cudaMemcpyHostToDevice, false>>("cublasSetMatrix", copy),
      make_blas_entry<copy_blas_matrix<cudaMemcpyDeviceToHost, false>>("cublasGetMatrix", copy),
      make_blas_entry<copy_blas_matrix<cudaMemcpyHostToDevice, true>>("cublasSetMatrixAsync", copy),
      make_blas_entry<copy_blas_matrix<cudaMemcpyDeviceToHost, true>>("cublasGetMatrixAsync", copy),
  };
  return kCalls;
}

}  // namespace wg
