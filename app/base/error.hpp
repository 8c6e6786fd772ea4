// Expected failures. Within a layer they are thrown as an Error; `try_invoke` converts one to a
// Diagnostic where the UI or a command must report it.
#pragma once

#include <cstdint>
#include <expected>
#include <format>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace wg {

// The names are the `kind` values of `--json` and of the worker protocol.
enum class ErrorKind : std::uint8_t {
  bad_input,
  compile_error,
  unsupported,
  limit,
  at_fault,
  cancelled,
  no_toolkit,
  no_sandbox,
  no_display,
  no_opengl,
  no_gpu,
  no_counters,
  gpu_error,
  out_of_memory,
  worker_lost,
  deadline,
  version,
  protocol,
  internal,
};
std::string_view to_string(ErrorKind kind);

// A line number that a message prints, so that it can be translated without parsing the message.
struct LineReference {
  std::size_t offset = 0;  // of the number's first digit in the message
  int line = 0;
  bool operator==(const LineReference&) const = default;
};

struct Diagnostic {
  ErrorKind kind = ErrorKind::internal;
  int line = 0;  // in the user's source; 0 if no line applies
  std::string message;
  std::string summary;           // the message without a system error's text; empty if it has none
  std::string missing_constant;  // the undefined name that a -D option could supply
  std::string unsupported_feature;             // what the emulator does not model
  std::vector<LineReference> line_references;  // by ascending offset

  [[nodiscard]] const std::string& get_summary() const {
    return summary.empty() ? message : summary;
  }
  bool operator==(const Diagnostic&) const = default;
};

template <class T>
using Result = std::expected<T, Diagnostic>;

class Error : public std::runtime_error {
 public:
  explicit Error(const Diagnostic& diagnostic)
      : std::runtime_error(diagnostic.message),
        diagnostic_(std::make_shared<Diagnostic>(diagnostic)) {}
  Error(ErrorKind kind, int line, const std::string& message)
      : Error(Diagnostic{kind, line, message}) {}
  [[nodiscard]] Diagnostic get_diagnostic() const { return *diagnostic_; }

 private:
  std::shared_ptr<const Diagnostic> diagnostic_;  // shared, so that copying an Error cannot throw
};

template <class... Args>
[[noreturn]] void throw_error(ErrorKind kind, std::format_string<Args...> format, Args&&... args) {
  throw Error(kind, 0, std::format(format, std::forward<Args>(args)...));
}

// Throws an Error of kind `bad_input`.
template <class... Args>
[[noreturn]] void throw_invalid_input(std::format_string<Args...> format, Args&&... args) {
  throw_error(ErrorKind::bad_input, format, std::forward<Args>(args)...);
}

template <class Callable>
auto try_invoke(const Callable& callable) -> Result<std::invoke_result_t<Callable>> {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Callable>>) {
      callable();
      return {};
    } else {
      return callable();
    }
  } catch (const Error& error) {
    return std::unexpected(error.get_diagnostic());
  } catch (const std::bad_alloc&) {
    return std::unexpected(Diagnostic{ErrorKind::limit, 0, "this machine is out of memory"});
  } catch (const std::exception& error) {
    return std::unexpected(Diagnostic{ErrorKind::internal, 0, error.what()});
  }
}

}  // namespace wg
