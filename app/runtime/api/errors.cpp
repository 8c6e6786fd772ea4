// The last error of each thread, and the names and texts of errors.
#include "runtime/api/api.hpp"

namespace wg {
namespace {

struct ErrorDescription {
  cudaError_t code;
  std::string_view name;
  std::string_view text;  // what cudaGetErrorString returns, which programs print
};

#define WG_ERROR(code, text) \
  ErrorDescription { code, #code, text }

// Those that this runtime returns, and those that programs commonly name themselves.
constexpr std::array kErrors = {
    WG_ERROR(cudaSuccess, "no error"),
    WG_ERROR(cudaErrorInvalidValue, "invalid argument"),
    WG_ERROR(cudaErrorMemoryAllocation, "out of memory"),
    WG_ERROR(cudaErrorInitializationError, "initialization error"),
    WG_ERROR(cudaErrorCudartUnloading, "driver shutting down"),
    WG_ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    WG_ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    WG_ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
    WG_ERROR(cudaErrorInvalidHostPointer, "invalid host pointer"),
    WG_ERROR(cudaErrorInvalidDevicePointer, "invalid device pointer"),
    WG_ERROR(cudaErrorInvalidTexture, "invalid texture reference"),
    WG_ERROR(cudaErrorInvalidChannelDescriptor, "invalid channel descriptor"),
    WG_ERROR(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    WG_ERROR(cudaErrorInvalidFilterSetting, "linear filtering not supported for non-float type"),
    WG_ERROR(cudaErrorInvalidNormSetting, "read as normalized float not supported for data type"),
    WG_ERROR(cudaErrorInsufficientDriver,
             "CUDA driver version is insufficient for CUDA runtime version"),
    WG_ERROR(cudaErrorMissingConfiguration, "__global__ function call is not configured"),
    WG_ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
    WG_ERROR(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    WG_ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    WG_ERROR(cudaErrorNoKernelImageForDevice,
             "no kernel image is available for execution on the device"),
    WG_ERROR(cudaErrorUnsupportedLimit, "limit is not supported on this architecture"),
    WG_ERROR(cudaErrorPeerAccessUnsupported,
             "peer access is not supported between these two devices"),
    WG_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    WG_ERROR(cudaErrorIllegalState, "the operation cannot be performed in the present state"),
    WG_ERROR(cudaErrorSymbolNotFound, "named symbol not found"),
    WG_ERROR(cudaErrorNotReady, "device not ready"),
    WG_ERROR(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    WG_ERROR(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
    WG_ERROR(cudaErrorLaunchTimeout, "the launch timed out and was terminated"),
    WG_ERROR(cudaErrorAssert, "device-side assert triggered"),
    WG_ERROR(cudaErrorHostMemoryAlreadyRegistered,
             "part or all of the requested memory range is already mapped"),
    WG_ERROR(cudaErrorHostMemoryNotRegistered,
             "pointer does not correspond to a registered memory region"),
    WG_ERROR(cudaErrorIllegalInstruction, "an illegal instruction was encountered"),
    WG_ERROR(cudaErrorMisalignedAddress, "misaligned address"),
    WG_ERROR(cudaErrorLaunchFailure, "unspecified launch failure"),
    WG_ERROR(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    WG_ERROR(cudaErrorNotPermitted, "operation not permitted"),
    WG_ERROR(cudaErrorNotSupported, "operation not supported"),
    WG_ERROR(cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
    WG_ERROR(cudaErrorStreamCaptureInvalidated,
             "operation failed due to a previous error during capture"),
    WG_ERROR(cudaErrorStreamCaptureMerge,
             "operation would result in a merge of separate capture sequences"),
    WG_ERROR(cudaErrorStreamCaptureUnmatched,
             "capture was not ended in the same stream as it began"),
    WG_ERROR(cudaErrorCapturedEvent,
             "operation not permitted on an event last recorded in a capturing stream"),
    WG_ERROR(cudaErrorGraphExecUpdateFailure,
             "the graph update was not performed because it included changes which violated "
             "constraints specific to instantiated graph update"),
    WG_ERROR(cudaErrorUnknown, "unknown error"),
};

#undef WG_ERROR

ErrorDescription find_error(int code) {
  constexpr std::string_view kUnrecognised = "unrecognized error code";
  const auto* found = std::ranges::find(kErrors, code, &ErrorDescription::code);
  return found != kErrors.end() ? *found
                                : ErrorDescription{cudaErrorUnknown, kUnrecognised, kUnrecognised};
}

template <std::string_view ErrorDescription::* Field>
u64 describe_error(Runtime& runtime, int code) {
  return runtime.program.intern_string(find_error(code).*Field);
}

u64 peek_last_error(Runtime& runtime) {
  ThreadErrors& errors = runtime.thread_errors[runtime.get_call().thread];
  for (const std::size_t index : std::exchange(errors.unretrieved_incidents, {}))
    std::get<FailedCall>(runtime.recorder.record.incidents[index].evidence).was_retrieved = true;
  return runtime.sticky_error.is_delivered ? runtime.sticky_error.code : errors.last_error;
}

u64 take_last_error(Runtime& runtime) {
  const u64 error = peek_last_error(runtime);
  runtime.thread_errors[runtime.get_call().thread].last_error = cudaSuccess;
  return error;
}

}  // namespace

std::string_view get_error_name(int error) { return find_error(error).name; }

std::span<const ApiEntry> get_error_calls() {
  static constexpr std::array kCalls = {
      make_host_entry<take_last_error>("cudaGetLastError"),
      make_host_entry<peek_last_error>("cudaPeekAtLastError"),
      make_host_entry<describe_error<&ErrorDescription::name>>("cudaGetErrorName"),
      make_host_entry<describe_error<&ErrorDescription::text>>("cudaGetErrorString"),
  };
  return kCalls;
}

}  // namespace wg
