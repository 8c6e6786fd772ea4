// From the user's text to a compiled kernel with its signature.
#pragma once

#include <functional>
#include <memory>

#include "base/error.hpp"
#include "compiler/nvrtc.hpp"
#include "compiler/source/device_code.hpp"
#include "launch/signature.hpp"
#include "ptx/module.hpp"

namespace wg {

constexpr std::string_view kArchWithoutGpu = "compute_75";

struct Kernel {
  DeviceCode code;
  std::string name;  // `copy<float>`
  bool name_guessed = false;
  std::string entry;
  std::string ptx;
  ptx::Module module;
  Signature signature;
  Experiment from_host;  // the launch as read from the pasted host code
};

// Holds all compile errors; the base Error is the first.
class CompileFailure : public Error {
 public:
  explicit CompileFailure(std::vector<Diagnostic> diagnostics)
      : Error(diagnostics.front()), diagnostics_(std::move(diagnostics)) {}
  [[nodiscard]] const std::vector<Diagnostic>& get_diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

// As try_invoke, but a failure holds every error of a CompileFailure. That list is never empty.
template <class Callable>
auto try_invoke_with_diagnostics(const Callable& callable)
    -> std::expected<std::invoke_result_t<Callable>, std::vector<Diagnostic>> {
  std::vector<Diagnostic> diagnostics;
  auto result = try_invoke([&] {
    try {
      return callable();
    } catch (const CompileFailure& failure) {
      diagnostics = failure.get_diagnostics();
      throw;
    }
  });
  return std::move(result).transform_error([&](const Diagnostic& first) {
    return diagnostics.empty() ? std::vector{first} : std::move(diagnostics);
  });
}

// Caches signatures, so that editing a kernel's body costs one compile and not two.
class KernelCompiler {
 public:
  using Backend = std::function<CompileReply(const CompileRequest&)>;
  explicit KernelCompiler(Backend backend) : backend_(std::move(backend)) {}

  // Reads the experiment's source, kernel, arch and defines.
  Kernel compile_kernel(const Experiment& experiment);

 private:
  CompileReply compile_or_throw(const CompileRequest& request, const DeviceCode& code) const;

  Backend backend_;
  std::map<std::string, Signature> debug_types_;
};

}  // namespace wg
