#include "compiler/source/inlined_headers.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "compiler/source/preprocess.hpp"

namespace wg {
namespace {

namespace fs = std::filesystem;

int count_lines(std::string_view text) { return static_cast<int>(std::ranges::count(text, '\n')); }

std::string_view skip_lines(std::string_view text, int count) {
  for (; count > 0 && text.contains('\n'); --count) text.remove_prefix(text.find('\n') + 1);
  return text;
}

bool is_directive(const Token& token) { return token.kind == Token::Kind::directive; }

bool is_pragma_once(Tokens words) {
  return words.size() == 2 && words[0] == "pragma" && words[1] == "once";
}

// Whether `#ifndef NAME`, `#define NAME` and the matching `#endif` enclose all of `tokens`.
bool has_include_guard(Tokens tokens) {
  if (tokens.size() < 3 || !is_directive(tokens[0]) || !is_directive(tokens[1])) return false;
  const std::vector<Token> test = tokenize_directive(tokens[0]);
  const std::vector<Token> definition = tokenize_directive(tokens[1]);
  if (test.size() != 2 || definition.size() < 2 || test[0] != "ifndef" ||
      definition[0] != "define" || test[1].text != definition[1].text)
    return false;
  int depth = 0;
  for (const Token& token : tokens) {
    const std::vector<Token> words =
        is_directive(token) ? tokenize_directive(token) : std::vector<Token>();
    if (words.empty()) continue;
    depth += words[0].text.starts_with("if") ? 1 : 0;
    if (depth == 1 && words[0].text.starts_with("el")) return false;
    if (words[0] == "endif" && --depth == 0) return &token == &tokens.back();
  }
  return false;
}

// Conditions are left to the compiler: a header is inlined whether or not its #include is active.
class HeaderInliner {
 public:
  HeaderInliner(const std::vector<std::string>& include_directories,
                const HeaderLoader& load_header)
      : include_directories_(include_directories), load_header_(load_header) {}

  std::string expand_source(std::string_view source) {
    append_file("", source, false);
    return std::move(result_);
  }

 private:
  void append_file(const std::string& path, std::string_view text, bool is_conditional) {
    const std::vector<Token> tokens = tokenize_source(text);
    const bool is_guarded = !path.empty() && has_include_guard(tokens);
    if (is_guarded && !is_conditional) included_once_.insert(path);
    open_paths_.push_back(path);
    int depth = is_guarded ? -1 : 0;
    std::size_t copied = 0;
    for (const Token& token : tokens) {
      const std::vector<Token> words =
          is_directive(token) ? tokenize_directive(token) : std::vector<Token>();
      if (words.empty()) continue;
      depth += words[0].text.starts_with("if") ? 1 : words[0] == "endif" ? -1 : 0;
      const bool is_once = !path.empty() && is_pragma_once(words);
      const std::string header = find_header(path, token, words);
      if (!is_once && header.empty()) continue;
      result_ += text.substr(copied, token.offset - copied);
      copied = token.get_end_offset();
      if (is_once) {
        result_.append(count_lines(token.text), '\n');
        if (!is_conditional) included_once_.insert(path);
      } else {
        append_header(header, token, is_conditional || depth > 0);
      }
    }
    result_ += text.substr(copied);
    open_paths_.pop_back();
  }

  // Two lines precede the body: the guard that replaces `#pragma once`, or else empty ones.
  void append_header(const std::string& path, const Token& directive, bool is_conditional) {
    result_ += std::format("{}\"{}\" {}\n", kHeaderBegin, path, directive.text);
    if (!included_once_.contains(path) && !std::ranges::contains(open_paths_, path)) {
      const std::string& text = *load_header_(path);
      if (std::ssize(result_) + std::ssize(text) > limits::kMaxInlinedSourceBytes ||
          std::ssize(open_paths_) > limits::kMaxIncludeDepth) {
        throw_error(ErrorKind::limit,
                    "with {}, the source and its headers are over the limit of {} or {} levels",
                    path, format_bytes(limits::kMaxInlinedSourceBytes), limits::kMaxIncludeDepth);
      }
      const bool needs_guard =
          (is_conditional || guard_names_.contains(path)) &&
          std::ranges::any_of(tokenize_source(text), [](const Token& token) {
            return is_directive(token) && is_pragma_once(tokenize_directive(token));
          });
      std::string guard;
      if (needs_guard) {
        guard = guard_names_
                    .try_emplace(path, std::format("WARPGLASS_INCLUDED_{}", guard_names_.size()))
                    .first->second;
      }
      result_ += needs_guard ? std::format("#ifndef {0}\n#define {0}\n", guard) : "\n\n";
      append_file(path, text, is_conditional);
      result_ += needs_guard ? "\n\n#endif\n" : "\n\n";
    }
    result_ += kHeaderEnd;
  }

  // The path of the header that the directive includes; empty if it includes none of the user's.
  [[nodiscard]] std::string find_header(const std::string& includer, const Token& directive,
                                        Tokens words) const {
    if (words.size() < 2 || words[0] != "include") return "";
    const std::string_view operand = directive.text.substr(1 + words[1].offset);
    const bool is_quoted = operand.starts_with('"');
    const std::size_t close = operand.find(is_quoted ? '"' : '>', 1);
    if ((!is_quoted && !operand.starts_with('<')) || close == std::string_view::npos) return "";
    const fs::path name = operand.substr(1, close - 1);
    std::vector<fs::path> directories(include_directories_.begin(), include_directories_.end());
    if (is_quoted) directories.insert(directories.begin(), fs::path(includer).parent_path());
    for (const fs::path& directory : directories) {
      std::string path = (directory / name).lexically_normal();
      if (!contains_any(path, {"\"", "\n", "\\", "/*"}) && load_header_(path) != nullptr)
        return path;
    }
    return "";
  }

  const std::vector<std::string>& include_directories_;
  const HeaderLoader& load_header_;
  std::string result_;
  std::vector<std::string> open_paths_;
  std::set<std::string> included_once_;  // guarded, and included under no condition
  Settings guard_names_;                 // by path
};

// The lines that append_header puts before a header's own first line.
constexpr int kGuardLineCount = 2;

// Fills in the header and its line for the line that starts at `position`, which is in `text`.
// Returns the line of `text` in which nested headers take up no lines of their own.
int locate_position(std::string_view text, const char* position, SourceLocation& location) {
  int line = 1;
  std::size_t counted_until = 0;
  for (const InlinedHeader& header : find_inlined_headers(text)) {
    if (position <= text.data() + header.begin) break;
    line += count_lines(text.substr(counted_until, header.begin - counted_until));
    if (position < text.data() + header.end) {
      const int header_line =
          locate_position(header.body, std::max(position, header.body.data()), location);
      if (location.header.empty())
        location = {0, header.path, std::max(header_line - kGuardLineCount, 1)};
      return line;
    }
    line += count_lines(header.directive);
    counted_until = header.end;
  }
  const std::size_t offset = std::min<std::size_t>(position - text.data(), text.size());
  return line + count_lines(text.substr(counted_until, offset - counted_until));
}

// `text` is the source, or a header's body, and starts on line `first_line` of the inlined text.
// Returns the numbers of the lines that are its own.
std::vector<int> collect_header_lines(std::string_view text, int first_line, HeaderLines& headers) {
  std::vector<int> own_lines{first_line};
  int line = first_line;
  const auto add_own_lines = [&](std::string_view part) {
    for (int count = count_lines(part); count > 0; --count) own_lines.push_back(++line);
  };
  std::size_t counted_until = 0;
  for (const InlinedHeader& header : find_inlined_headers(text)) {
    add_own_lines(text.substr(counted_until, header.begin - counted_until));
    add_own_lines(header.directive);
    const std::vector<int> lines = collect_header_lines(header.body, line + 1, headers);
    if (std::ssize(lines) > kGuardLineCount)
      headers.try_emplace(header.path, lines.begin() + kGuardLineCount, lines.end());
    line += count_lines(header.body) + 1;
    counted_until = header.end;
  }
  add_own_lines(text.substr(counted_until));
  return own_lines;
}

}  // namespace

HeaderLines map_header_lines(std::string_view text) {
  HeaderLines headers;
  collect_header_lines(text, kHeaderLineBase + 1, headers);
  return headers;
}

std::string inline_headers(std::string_view source,
                           const std::vector<std::string>& include_directories,
                           const HeaderLoader& load_header) {
  return HeaderInliner(include_directories, load_header).expand_source(source);
}

std::string inline_headers(std::string_view source, const LocalHeaders& headers) {
  if (headers.files.empty()) return std::string(source);
  return inline_headers(source, headers.include_directories, [&](const std::string& path) {
    const auto found = headers.files.find(path);
    return found == headers.files.end() ? nullptr : &found->second;
  });
}

std::vector<InlinedHeader> find_inlined_headers(std::string_view text) {
  std::vector<InlinedHeader> headers;
  if (!text.contains(kHeaderBegin)) return headers;
  int depth = 0;
  Token opening;
  for (const Token& token : tokenize_source(text)) {
    if (!is_directive(token)) continue;
    if (token.text.starts_with(kHeaderBegin)) {
      if (depth++ == 0) opening = token;
      // The markers of a text without headers are the user's, and may nest without end.
      if (depth > limits::kMaxIncludeDepth + 1) return {};
    } else if (token == kHeaderEnd && depth > 0) {
      if (--depth > 0) continue;
      const std::string_view rest = opening.text.substr(kHeaderBegin.size());
      const std::size_t close = rest.find("\" ", 1);
      if (close == std::string_view::npos) continue;
      headers.push_back(
          {std::string(rest.substr(1, close - 1)), rest.substr(close + 2), opening.offset,
           token.get_end_offset(),
           text.substr(opening.get_end_offset() + 1, token.offset - opening.get_end_offset() - 1)});
    }
  }
  return headers;
}

std::string remove_inlined_headers(std::string_view text) {
  std::string source;
  std::size_t copied = 0;
  for (const InlinedHeader& header : find_inlined_headers(text)) {
    source.append(text.substr(copied, header.begin - copied)).append(header.directive);
    copied = header.end;
  }
  return source.append(text.substr(copied));
}

std::string comment_header_markers(std::string_view text) {
  std::string result;
  std::size_t copied = 0;
  for (const InlinedHeader& header : find_inlined_headers(text)) {
    result.append(text, copied, header.begin - copied);
    const std::string body = comment_header_markers(header.body);
    if (!trim_whitespace(body).empty())
      result += std::format("// From \"{0}\".\n{1}\n// End of \"{0}\".", header.path,
                            trim_whitespace(body));
    copied = header.end;
  }
  return result.append(text, copied);
}

SourceLocation locate_line(std::string_view text, int line) {
  if (line <= kHeaderLineBase) return {line};
  SourceLocation location;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a position in `text`, not a string
  const int source_line = locate_position(text, get_text_from_line(text, line).data(), location);
  location.line = source_line;
  return location;
}

std::string format_line_number(std::string_view text, int line) {
  const SourceLocation location = locate_line(text, line);
  return location.header.empty() ? std::to_string(line)
                                 : std::format("{} of {}", location.header_line, location.header);
}

Diagnostic locate_diagnostic(std::string_view text, Diagnostic diagnostic) {
  // From last to first, so that each replacement leaves the earlier offsets valid.
  for (const auto& [offset, line] : diagnostic.line_references | std::views::reverse) {
    if (line <= kHeaderLineBase + std::ssize(text))
      diagnostic.message.replace(offset, std::to_string(line).size(),
                                 format_line_number(text, line));
  }
  diagnostic.line_references.clear();
  const SourceLocation location = locate_line(text, diagnostic.line);
  diagnostic.line = location.line;
  if (!location.header.empty())
    diagnostic.message.insert(0, std::format("in {}:{}: ", location.header, location.header_line));
  return diagnostic;
}

std::string_view get_text_from_line(std::string_view text, int line) {
  if (line > kHeaderLineBase) return skip_lines(text, line - kHeaderLineBase - 1);
  int skipped = line - 1;
  for (const InlinedHeader& header : find_inlined_headers(text)) {
    if (count_lines(text.substr(0, header.begin)) >= skipped) break;
    skipped += count_lines(header.body) + 1;
  }
  return skip_lines(text, skipped);
}

}  // namespace wg
