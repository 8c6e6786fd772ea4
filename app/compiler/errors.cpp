#include "compiler/errors.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "compiler/source/preprocess.hpp"
#include "compiler/subscript_errors.hpp"
#include "ptx/module.hpp"

namespace wg {
namespace {

// The line numbers in one of NVRTC's messages, such as "(declared at line 12)".
std::vector<LineReference> find_line_references(std::string_view message) {
  constexpr std::string_view kPrefix = "line ";
  std::vector<LineReference> references;
  for (std::size_t offset = 0;
       (offset = message.find(kPrefix, offset)) != std::string_view::npos;) {
    offset += kPrefix.size();
    int line = 0;
    std::from_chars(message.data() + offset, message.data() + message.size(), line);
    if (line > 0) references.push_back({offset, line});
  }
  return references;
}

// NVRTC writes `file(3): error: identifier "input" is undefined`.
std::vector<Diagnostic> parse_log(const std::string& log) {
  std::vector<Diagnostic> diagnostics;
  for (const std::string& line : split_string(log, '\n')) {
    if (trim_whitespace(line).starts_with("operand types are") && !diagnostics.empty())
      diagnostics.back().message += std::format("; {}", trim_whitespace(line));
    const auto error = line.find("error");
    const auto colon = line.find(": ", error);
    if (colon == std::string::npos || line.starts_with(' ') || diagnostics.size() >= 100) continue;
    Diagnostic diagnostic{ErrorKind::compile_error, 0, line.substr(colon + 2)};
    if (const auto open = line.find(std::string(ptx::kSourceName) + "("); open < error) {
      const std::string rest = line.substr(open + ptx::kSourceName.size() + 1);
      diagnostic.line = static_cast<int>(parse_integer(rest.substr(0, rest.find(')'))).value_or(0));
    } else if (line.contains("name_map")) {
      if (!diagnostics.empty()) continue;
      diagnostic.message =
          "the kernel's name or template arguments do not fit: " + diagnostic.message;
    }
    if (diagnostic.message == "out of memory") {
      diagnostic.message =
          std::format("a compile may take {} of memory; look for a runaway template or macro",
                      format_bytes(limits::kMaxCompileMemoryBytes));
    }
    diagnostic.line_references = find_line_references(diagnostic.message);
    diagnostics.push_back(diagnostic);
  }
  if (diagnostics.empty())
    diagnostics.push_back(
        {ErrorKind::compile_error, 0, std::string(trim_whitespace(log.substr(0, 2000)))});
  return diagnostics;
}

std::string get_undefined_name(const Diagnostic& diagnostic) {
  const std::vector<std::string> quoted = split_string(diagnostic.message, '"');
  return quoted.size() == 3 && quoted[0] == "identifier " && quoted[2].starts_with(" is undefined")
             ? quoted[1]
             : "";
}

// The valid but unsupported CUDA feature that `line` uses; null if there is none.
const char* find_unsupported_feature(Tokens tokens, int line) {
  for (std::size_t index = 0; index + 1 < tokens.size(); ++index) {
    const std::string_view word = tokens[index].text;
    if (tokens[index].line != line) continue;
    if (is_one_of(word, {"tex1D", "tex1Dfetch", "tex2D", "tex3D", "surf2Dread", "surf2Dwrite"}))
      return "texture and surface references, which CUDA 12 removed; textures are objects now";
    if (word == "thrust")
      return "Thrust inside a kernel; cuda::std has complex, tuple and the like";
    if (word == "cub" && index + 2 < tokens.size() && tokens[index + 2].text.starts_with("Device"))
      return "CUB's device-wide algorithms; its block, warp and thread primitives work";
    if (word == "<<" && tokens[index + 1] == "<") return "launching a kernel from a kernel";
  }
  return nullptr;
}

// The top-level names that were removed as host code, and whether each is a function.
using HostNames = std::unordered_map<std::string_view, bool>;

HostNames collect_host_names(Tokens tokens, const DeviceCode& code) {
  HostNames names;
  int depth = 0;
  for (std::size_t index = 1; index + 1 < tokens.size(); ++index) {
    depth += get_nesting_delta(tokens[index]);
    const bool is_declaration = tokens[index - 1].is_word() || tokens[index - 1] == "*";
    if (depth == 0 && tokens[index].is_word() && is_declaration &&
        code.text[tokens[index].offset] == ' ')
      names.try_emplace(tokens[index].text, tokens[index + 1] == "(");
  }
  return names;
}

// Appends a hint about the undefined `name` to `diagnostic`. Returns whether there is one.
bool add_hint(Diagnostic& diagnostic, const std::string& name, const HostNames& host) {
  if (is_one_of(name, {"__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__ballot"})) {
    diagnostic.message += std::format("; newer GPUs need {}_sync(0xffffffff, ...)", name);
  } else if (const auto is_function = host.find(name); is_function != host.end()) {
    diagnostic.message +=
        is_function->second
            ? "; it is a host function, so a kernel cannot call it until it is marked __device__"
            : "; it is a host variable, so pass it to the kernel as an argument";
  } else if (name[0] >= 'A' && name[0] <= 'Z') {
    diagnostic.message += std::format("; if it is a constant, give it with -D {}=VALUE", name);
    diagnostic.missing_constant = name;
  } else {
    return false;
  }
  return true;
}

// The line of the outermost unmatched {; 0 if there is none.
int find_unclosed_brace(Tokens tokens) {
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (tokens[index] != "{") continue;
    if (find_closing_bracket(tokens, index) == tokens.size()) return tokens[index].line;
    index = find_closing_bracket(tokens, index);
  }
  return 0;
}

// A hint naming the project's own headers, which a paste does not include.
std::string describe_missing_headers(Tokens tokens, const DeviceCode& code) {
  std::vector<std::string> names;
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::directive || code.text[token.offset] != ' ' ||
        !contains_any(token.text, {"\"", "helper_"}))
      continue;
    const auto header = get_included_header(tokenize_directive(token));
    if (header && !is_in_prelude(*header)) names.push_back(*header);
  }
  return names.empty()
             ? ""
             : std::format(
                   "; if it comes from {}, paste that part too, or open the file with -I DIRECTORY",
                   join_truncated(names, " or "));
}

std::vector<Diagnostic> explain_log(const std::string& log, const DeviceCode& code) {
  const std::vector<Diagnostic> logged = parse_log(log);
  const std::vector<Token> tokens = tokenize_source(code.full_source);
  if (const int line = log.contains(R"(expected a "}")") ? find_unclosed_brace(tokens) : 0;
      line > 0) {
    return {{ErrorKind::compile_error, line,
             "this { is never closed: a } is missing somewhere below it"}};
  }
  if (const char* feature = find_unsupported_feature(tokens, logged[0].line)) {
    return {{ErrorKind::unsupported, logged[0].line,
             std::format("the emulator does not model {}", feature)}};
  }
  const HostNames host = collect_host_names(tokens, code);
  std::vector<Diagnostic> diagnostics;
  for (Diagnostic diagnostic : logged) {
    const auto has_undefined_name = [&](const Diagnostic& other) {
      return other.line == diagnostic.line && !get_undefined_name(other).empty();
    };
    const std::string name = get_undefined_name(diagnostic);
    const bool is_repeat = std::ranges::contains(diagnostics, diagnostic.line, &Diagnostic::line);
    // An undefined name explains the other errors on its line, so only another undefined constant
    // is reported after it.
    if (name.empty() && (is_repeat || (diagnostic.message.contains("__global__") &&
                                       std::ranges::any_of(logged, has_undefined_name))))
      continue;
    if (name.empty() && diagnostic.message.starts_with("incomplete type \"void\"")) continue;
    const bool has_hint = !name.empty() && add_hint(diagnostic, name, host);
    add_subscript_hint(diagnostic);
    if (diagnostics.empty() && (!name.empty() || diagnostic.message.starts_with("no operator")))
      diagnostic.message += describe_missing_headers(tokens, code);
    if ((!is_repeat || has_hint) && diagnostics.size() < 20) diagnostics.push_back(diagnostic);
  }
  return diagnostics.empty() ? logged : diagnostics;
}

}  // namespace

std::vector<Diagnostic> parse_compile_errors(const std::string& log, const DeviceCode& code) {
  std::vector<Diagnostic> diagnostics = explain_log(log, code);
  for (Diagnostic& diagnostic : diagnostics)
    diagnostic = locate_diagnostic(code.full_source, std::move(diagnostic));
  return diagnostics;
}

std::string join_truncated(std::vector<std::string> names, std::string_view separator) {
  constexpr i64 kMaxShown = 40;
  const i64 omitted_count = std::ssize(names) - kMaxShown;
  if (omitted_count <= 0) return join_strings(names, separator);
  names.resize(kMaxShown);
  return std::format("{} and {} more", join_strings(names, separator),
                     format_integer(omitted_count));
}

}  // namespace wg
