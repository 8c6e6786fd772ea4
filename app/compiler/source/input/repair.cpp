#include "compiler/source/input/repair.hpp"

#include <algorithm>
#include <format>

#include "base/expression.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "compiler/source/input/python_source.hpp"

namespace wg {
namespace {

struct Replacement {
  std::string_view from;
  std::string_view to;
  std::string_view note;
};

constexpr std::string_view kQuotes = "Read typographic quotes as plain ones.";
constexpr std::string_view kSpaces = "Read non-breaking and invisible spaces as plain ones.";
constexpr std::string_view kDashes = "Read typographic dashes as minus signs.";
constexpr std::string_view kEntities = "Read HTML entities such as &lt; as their characters.";
constexpr std::string_view kEscapes = "Ignored Markdown's backslashes, as in \\*.";
constexpr Replacement kReplacements[] = {
    {"\r\n", "\n", ""},         {"\uFEFF", "", ""},        {"“", "\"", kQuotes},
    {"”", "\"", kQuotes},       {"‘", "'", kQuotes},       {"’", "'", kQuotes},
    {"\u00A0", " ", kSpaces},   {"\u202F", " ", kSpaces},  {"\u2002", " ", kSpaces},
    {"\u2003", " ", kSpaces},   {"\u2009", " ", kSpaces},  {"\u3000", " ", kSpaces},
    {"\u200B", "", kSpaces},    {"−", "-", kDashes},       {"–", "-", kDashes},
    {"&lt;", "<", kEntities},   {"&gt;", ">", kEntities},  {"&quot;", "\"", kEntities},
    {"&nbsp;", " ", kEntities}, {"&amp;", "&", kEntities}, {"\\*", "*", kEscapes},
    {"\\_", "_", kEscapes},     {"\\[", "[", kEscapes},    {"\\]", "]", kEscapes},
    {"\\<", "<", kEscapes},     {"\\>", ">", kEscapes},    {"\\#", "#", kEscapes},
};

void add_unique_note(std::vector<std::string>& notes, std::string_view note) {
  if (!note.empty() && !std::ranges::contains(notes, note)) notes.emplace_back(note);
}

// Such characters are valid in comments and string literals, so those alone trigger no replacement.
std::string replace_characters(const std::string& pasted, std::vector<std::string>& notes) {
  if (std::ranges::none_of(kReplacements, [&](const Replacement& replacement) {
        return pasted.contains(replacement.from);
      }))
    return pasted;
  std::string code = pasted;
  for (const Token& token : tokenize_source(pasted, true)) {
    if (token.kind == Token::Kind::literal || token.kind == Token::Kind::comment)
      blank_token(code, token);
  }
  std::string text = pasted;
  for (const Replacement& replacement : kReplacements) {
    if (!replacement.note.empty() && !code.contains(replacement.from)) continue;
    text = replace_all(std::move(text), replacement.from, replacement.to);
    add_unique_note(notes, replacement.note);
  }
  return text;
}

// Removes Markdown fences, forum tags and a Python string's quotes, and the text outside each pair.
std::string remove_markup(const std::string& text, std::vector<std::string>& notes) {
  std::vector<std::string> lines = split_string(text, '\n');
  const auto is_fence = [](std::string_view line) {
    const std::string tag = to_lower(trim_whitespace(line));
    const bool is_python_quote =
        !contains_any(tag, {"//", ";", "\\"}) && contains_any(tag, {R"(""")", "'''"});
    return is_python_quote || tag.starts_with("```") ||
           is_one_of(tag, {"[code]", "[/code]", "[codebox]", "[/codebox]"});
  };
  const auto fence_count = std::ranges::count_if(lines, is_fence);
  if (fence_count == 0) return text;
  const bool paired = fence_count % 2 == 0;
  bool is_code = !paired;
  for (std::string& line : lines) {
    const bool fence = is_fence(line);
    if (fence && paired) is_code = !is_code;
    if (fence || !is_code) line.clear();
  }
  add_unique_note(notes, "Ignored the code fences and any text outside them.");
  return join_strings(lines, "\n");
}

// The length of a line number such as `12`, `07.` or `3 |`, or of a reply's `>`, that starts a
// line.
std::size_t get_margin_length(std::string_view line) {
  const std::size_t start = std::min(line.find_first_not_of(" \t"), line.size());
  if (line.substr(start).starts_with('>')) return start + 1;
  const std::size_t end = std::min(line.find_first_not_of("0123456789", start), line.size());
  if (end == start) return 0;
  const std::size_t separator = line.find_first_not_of(' ', end);
  return separator != std::string_view::npos && std::string_view(".:|)").contains(line[separator])
             ? separator + 1
             : end;
}

// A margin is removed only if every non-blank line has one.
std::string remove_margins(const std::string& text, std::vector<std::string>& notes) {
  std::vector<std::string> lines = split_string(text, '\n');
  const auto has_no_margin = [](const std::string& line) {
    return get_margin_length(line) == 0 && !trim_whitespace(line).empty();
  };
  if (trim_whitespace(text).empty() || std::ranges::any_of(lines, has_no_margin)) return text;
  for (std::string& line : lines) line.erase(0, get_margin_length(line));
  add_unique_note(notes, "Ignored the line numbers or quote marks in the margin.");
  return join_strings(lines, "\n");
}

// Whether a top-level line is a sentence, an ellipsis, or a notebook's `%%cuda` or `!nvcc`.
bool is_prose(Tokens line) {
  if (line[0] == "%" || line[0] == "!") return true;
  int word_run = 0;
  int max_word_run = 0;
  for (const Token& token : line) {
    if (is_one_of(token.text, {";", "{", "}", "=", "template", "typedef"})) return false;
    const bool is_code = token.text.contains('_') || get_builtin_type_bytes(token.text) ||
                         is_one_of(token.text, {"void", "const", "static", "inline", "extern",
                                                "constexpr", "struct", "class", "public"});
    word_run = token.is_word() && !is_code ? word_run + 1 : 0;
    max_word_run = std::max(max_word_run, word_run);
  }
  const std::string_view first = line[0].text;
  const std::string_view last = line.back().text;
  const bool is_capitalised =
      first[0] >= 'A' && first[0] <= 'Z' && to_lower(first.substr(1)) == first.substr(1);
  // An apostrophe opens a literal that runs to the end of the line.
  const bool is_continued =
      last.starts_with('\'') ||
      (line.size() > 1 && is_one_of(last, {":", ","}) && line[line.size() - 2].is_word());
  return max_word_run >= 4 || (is_capitalised && is_continued) ||
         is_one_of(last, {".", "?", "!", "…"});
}

// Removes the text of a forum post around its code.
std::string remove_prose(const std::string& text, std::vector<std::string>& notes) {
  std::vector<Token> tokens = tokenize_source(text);
  std::erase_if(tokens, [](const Token& token) { return token.kind == Token::Kind::directive; });
  std::string result = text;
  int depth = 0;
  for (Tokens rest = tokens; !rest.empty();) {
    const Tokens line = rest.first(
        std::ranges::find_if(rest, [&](const Token& token) { return token.line != rest[0].line; }) -
        rest.begin());
    rest = rest.subspan(line.size());
    if (depth == 0 && is_prose(line)) {
      const std::size_t start = line[0].offset;
      blank_token(result, {.text = std::string_view(text).substr(
                               start, line.back().get_end_offset() - start),
                           .offset = start});
      add_unique_note(notes, "Ignored the lines of text around the code.");
      continue;
    }
    for (const Token& token : line) depth = std::max(depth + get_nesting_delta(token), 0);
  }
  return result;
}

// Markdown shows __global__ as a bold "global". Such a word is a qualifier when a declaration
// follows it, which never happens to a variable of that name.
std::string restore_underscores(const std::string& text, std::vector<std::string>& notes) {
  const std::vector<Token> tokens = tokenize_source(text);
  std::string result;
  std::size_t copied_end = 0;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (!tokens[i].is_word() ||
        (tokens[i].text.starts_with("__") && tokens[i].text.ends_with("__")))
      continue;
    std::string_view word = tokens[i].text;
    for (int pass = 0; pass < 2; ++pass) {
      if (word.starts_with('_')) word.remove_prefix(1);
      if (word.ends_with('_')) word.remove_suffix(1);
    }
    std::size_t start = tokens[i].offset;
    std::size_t next = i + 1;
    if (i >= 2 && i + 3 < tokens.size() && text.compare(start - 2, 2, "**") == 0 &&
        text.compare(tokens[i].get_end_offset(), 2, "**") == 0) {
      start -= 2;
      next += 2;
    }
    const bool is_type_name =
        i > 0 && is_one_of(tokens[i - 1].text, {"struct", "class", "namespace", "::", ".", "->"});
    const bool is_declaration =
        tokens[next].is_word() && next + 1 < tokens.size() &&
        (word == "restrict" || (word == "global" && i > 0 && tokens[i - 1] == "void") ||
         !is_one_of(tokens[next + 1].text, {";", "=", "(", ",", ")", "{"}));
    std::string keyword;
    if (is_one_of(word,
                  {"global", "device", "host", "shared", "constant", "restrict", "forceinline"}) &&
        is_declaration) {
      keyword = std::format("__{}__", word);
    } else if (word == "syncthreads" && tokens[i] != "__syncthreads" && tokens[next] == "(") {
      keyword = "__syncthreads";
    }
    if (keyword.empty() || is_type_name || start < copied_end) continue;
    result += text.substr(copied_end, start - copied_end) + keyword;
    copied_end = tokens[next - 1].get_end_offset();
    add_unique_note(notes, std::format("Read '{}' as {}.", tokens[i].text, keyword));
  }
  return result + text.substr(copied_end);
}

// nvcc's preprocessor expands the macro in `extern "C"__global__`; NVRTC reads a literal suffix.
std::string separate_macros_from_literals(const std::string& text) {
  if (!text.contains("\"__")) return text;
  const std::vector<Token> tokens = tokenize_source(text);
  std::string result;
  std::size_t copied = 0;
  const auto insert_separators = [&](Tokens run, std::size_t base_offset) {
    for (std::size_t index = 1; index < run.size(); ++index) {
      if (run[index - 1].kind != Token::Kind::literal ||
          run[index - 1].get_end_offset() != run[index].offset ||
          !run[index].text.starts_with("__"))
        continue;
      const std::size_t offset = base_offset + run[index].offset;
      result += text.substr(copied, offset - copied) + ' ';
      copied = offset;
    }
  };
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (tokens[index].kind == Token::Kind::directive) {
      insert_separators(tokenize_source(tokens[index].text.substr(1)), tokens[index].offset + 1);
    } else if (index > 0) {
      insert_separators(Tokens(tokens).subspan(index - 1, 2), 0);
    }
  }
  return result + text.substr(copied);
}

std::string extract_from_python(const std::string& text, std::vector<std::string>& notes) {
  if (!is_python_script(text)) return text;
  add_unique_note(notes, "Ignored the Python code around the CUDA strings.");
  return extract_cuda_strings(text);
}

}  // namespace

std::string repair_paste(const std::string& text, std::vector<std::string>& notes) {
  const std::string code = remove_margins(
      remove_markup(replace_characters(extract_from_python(text, notes), notes), notes), notes);
  return separate_macros_from_literals(remove_prose(restore_underscores(code, notes), notes));
}

}  // namespace wg
