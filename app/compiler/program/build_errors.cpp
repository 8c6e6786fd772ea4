#include "compiler/program/build_errors.hpp"

#include <charconv>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "compiler/subscript_errors.hpp"
#include "compiler/variables.hpp"

namespace wg {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxDiagnostics = 20;
constexpr std::size_t kMaxMessageBytes = 1000;

struct LoggedError {
  std::string file;
  int line = 0;
  Diagnostic diagnostic;
};

struct Library {
  std::string_view prefix;  // of its headers and functions, in lower case
  std::string_view name;
};
constexpr auto kLibraries = std::to_array<Library>({{"cublas", "cuBLAS"},
                                                    {"cufft", "cuFFT"},
                                                    {"curand", "cuRAND's host API"},
                                                    {"cusparse", "cuSPARSE"},
                                                    {"cusolver", "cuSOLVER"},
                                                    {"cudnn", "cuDNN"},
                                                    {"cutensor", "cuTENSOR"},
                                                    {"nccl", "NCCL"},
                                                    {"npp", "NPP"},
                                                    {"nvrtc", "NVRTC"},
                                                    {"nvml", "NVML"},
                                                    {"nvjpeg", "nvJPEG"},
                                                    {"mpi_", "MPI"},
                                                    {"mpi.", "MPI"},
                                                    {"torch/", "PyTorch"},
                                                    {"aten/", "PyTorch"}});

// The library of a header or a function; empty if it is not a known one.
std::string_view find_library(std::string_view name) {
  for (const Library& library : kLibraries) {
    if (to_lower(name).starts_with(library.prefix)) return library.name;
  }
  const auto has_prefix = [&](std::string_view prefix) {
    return name.size() > prefix.size() && name.starts_with(prefix) &&
           std::isupper(static_cast<u8>(name[prefix.size()])) != 0;
  };
  return has_prefix("cuda") ? "the CUDA runtime" : has_prefix("cu") ? "the CUDA driver API" : "";
}

std::string_view get_text_between(std::string_view text, std::string_view open,
                                  std::string_view close) {
  const std::size_t begin = text.find(open);
  if (begin == std::string_view::npos) return "";
  text.remove_prefix(begin + open.size());
  return text.substr(0, text.find(close));
}

int parse_leading_integer(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// `a.cu(3)` from nvcc, `a.cu:3:10` from GCC, or `/usr/bin/ld: a.cu:3:(.text+0x1f)`.
void parse_position(std::string_view text, LoggedError& error) {
  if (const std::size_t tool_end = text.find("ld: "); tool_end != std::string_view::npos)
    text.remove_prefix(tool_end + 4);
  const std::size_t end =
      text.ends_with(')') && !text.contains(':') ? text.rfind('(') : text.find(':');
  if (end == std::string_view::npos) return;
  error.line = parse_leading_integer(text.substr(end + 1));
  if (error.line > 0) error.file = text.substr(0, end);
}

Diagnostic explain_missing_header(std::string_view header) {
  if (const std::string_view library = find_library(header); !library.empty())
    return {ErrorKind::unsupported, 0,
            std::format("{} belongs to {}, which warpglass does not emulate", header, library)};
  return {ErrorKind::compile_error, 0,
          std::format("the header {} was not found; if it is outside the file's directory, name "
                      "its directory with -I",
                      header)};
}

Diagnostic explain_undefined_symbol(std::string_view symbol) {
  if (symbol == "main") return {ErrorKind::compile_error, 0, "the program has no main function"};
  if (const std::string_view library = find_library(symbol); !library.empty())
    return {ErrorKind::unsupported, 0,
            std::format("warpglass does not emulate {}, a function of {}", symbol, library)};
  return {ErrorKind::compile_error, 0,
          std::format("{} is declared but not defined; if another file defines it, give all the "
                      "files to `warpglass exec`",
                      symbol)};
}

Diagnostic explain_message(std::string_view message) {
  if (message.ends_with(": No such file or directory"))
    return explain_missing_header(message.substr(0, message.rfind(": ")));
  if (message.contains("Unresolved extern function"))
    return explain_undefined_symbol(
        demangle_symbol(std::string(get_text_between(message, "'", "'"))));
  if (contains_any(message,
                   {"requires separate compilation mode", "kernel launch from __device__"}))
    return {ErrorKind::unsupported, 0,
            "the emulator does not model launching a kernel from a kernel"};
  Diagnostic diagnostic{ErrorKind::compile_error, 0,
                        std::string(message.substr(0, kMaxMessageBytes))};
  const std::string_view name =
      message.ends_with("\" is undefined") ? get_text_between(message, "identifier \"", "\"") : "";
  if (!name.empty() && to_lower(name.substr(0, 1)) != name.substr(0, 1)) {
    diagnostic.message += std::format("; if it is a constant, give it with -D {}=VALUE", name);
    diagnostic.missing_constant = name;
  }
  return diagnostic;
}

std::optional<LoggedError> parse_error_line(std::string_view line) {
  LoggedError error;
  if (line.starts_with(' ') || line.starts_with("collect2")) return std::nullopt;
  if (const std::size_t at = line.find(": undefined reference to "); at != std::string_view::npos) {
    parse_position(line.substr(0, at), error);
    error.diagnostic = explain_undefined_symbol(get_text_between(line.substr(at), "`", "'"));
  } else if (const std::size_t repeated = line.find(": multiple definition of ");
             repeated != std::string_view::npos) {
    parse_position(line.substr(0, repeated), error);
    error.diagnostic = explain_message(get_text_between(line.substr(repeated), ": ", ";"));
  } else {
    const std::size_t marker =
        std::min({line.find(": error"), line.find(": fatal error"), line.find(": catastrophic"),
                  line.find(" error   "), line.find(" fatal   ")});
    const std::size_t colon =
        marker == std::string_view::npos ? marker : line.find(": ", marker + 1);
    if (colon == std::string_view::npos) return std::nullopt;
    parse_position(line.substr(0, marker), error);
    error.diagnostic = explain_message(line.substr(colon + 2));
  }
  return error;
}

class ErrorLocator {
 public:
  ErrorLocator(const ProgramSource& source, const fs::path& source_directory)
      : source_(source),
        source_directory_(source_directory),
        inlined_text_(inline_headers(source.files[0].text, source.files[0].headers)),
        header_lines_(map_header_lines(inlined_text_)) {
    for (int file = 0; file < std::ssize(source.files); ++file) {
      user_paths_.insert(source.get_relative_path(file));
      for (const auto& [header, text] : source.files[file].headers.files)
        user_paths_.insert(source.get_relative_path(file, header));
    }
  }

  [[nodiscard]] bool is_user_file(const std::string& file) const {
    return user_paths_.contains(get_relative_path(file));
  }

  [[nodiscard]] Diagnostic locate_error(LoggedError error) const {
    Diagnostic& diagnostic = error.diagnostic;
    const std::string path = get_relative_path(error.file);
    const auto header = header_lines_.find(path);
    if (path == source_.get_relative_path(0)) {
      diagnostic.line = error.line;
    } else if (header != header_lines_.end() && error.line <= std::ssize(header->second)) {
      diagnostic.line = header->second[error.line - 1];
    } else if (error.line > 0) {
      const std::string name = is_user_file(error.file) ? source_.get_display_path(path)
                                                        : fs::path(path).filename().string();
      diagnostic.message.insert(0, std::format("{}:{}: ", name, error.line));
    }
    add_subscript_hint(diagnostic);
    return locate_diagnostic(inlined_text_, std::move(diagnostic));
  }

 private:
  [[nodiscard]] std::string get_relative_path(const std::string& file) const {
    return (source_directory_ / file).lexically_normal().lexically_relative(source_directory_);
  }

  const ProgramSource& source_;
  const fs::path& source_directory_;
  std::string inlined_text_;
  HeaderLines header_lines_;
  std::set<std::string> user_paths_;
};

}  // namespace

std::vector<Diagnostic> parse_build_errors(const std::string& log, const ProgramSource& source,
                                           const fs::path& source_directory) {
  if (contains_any(log, {"out of memory", "Out of memory", "memory exhausted", "bad_alloc"})) {
    return {{ErrorKind::compile_error, 0,
             std::format("a compile may take {} of memory; look for a runaway template or macro",
                         format_bytes(limits::kMaxCompileMemoryBytes))}};
  }
  const ErrorLocator locator(source, source_directory);
  std::vector<LoggedError> errors;
  bool is_in_error = false;  // as opposed to a warning
  for (const std::string& line : split_string(log, '\n')) {
    if (auto error = parse_error_line(line)) {
      errors.push_back(*std::move(error));
      is_in_error = true;
    } else if (line.contains("): warning")) {
      is_in_error = false;
    } else if (is_in_error && trim_whitespace(line).starts_with("operand types are")) {
      errors.back().diagnostic.message += std::format("; {}", trim_whitespace(line));
    } else if (const std::size_t at = line.rfind(" at line ");
               is_in_error && at != std::string::npos &&
               !locator.is_user_file(errors.back().file)) {
      // An error in a library's template belongs to the user's line that instantiates it.
      const std::string_view position = std::string_view(line).substr(at + 9);
      const std::string file(get_text_between(position, " of ", "\n"));
      if (locator.is_user_file(file) && parse_leading_integer(position) > 0)
        errors.back() = {file, parse_leading_integer(position), errors.back().diagnostic};
    }
  }
  std::vector<Diagnostic> diagnostics;
  std::set<std::pair<std::string, int>> positions;
  for (LoggedError& error : errors) {
    const bool is_new = error.line == 0 || positions.emplace(error.file, error.line).second;
    if (is_new && diagnostics.size() < kMaxDiagnostics)
      diagnostics.push_back(locator.locate_error(std::move(error)));
  }
  if (diagnostics.empty()) {
    diagnostics.push_back(
        {ErrorKind::compile_error, 0,
         std::format("the build failed: {}", trim_whitespace(log.substr(0, kMaxMessageBytes)))});
  }
  return diagnostics;
}

}  // namespace wg
