#include "compiler/source/device_code.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/expression.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/errors.hpp"
#include "compiler/nvrtc_input.hpp"
#include "compiler/source/declarations.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "compiler/source/input/repair.hpp"
#include "compiler/source/kernel_selector.hpp"
#include "compiler/source/name_usage.hpp"
#include "compiler/source/preprocess.hpp"
#include "compiler/source/skipped_code.hpp"

namespace wg {
namespace {

using WordSet = std::unordered_set<std::string_view>;

bool contains_any_word(Tokens tokens, const WordSet& words) {
  return std::ranges::any_of(
      tokens, [&](const Token& token) { return token.is_word() && words.contains(token.text); });
}

// Whether device code can use the declaration; false for host variables and host functions.
bool is_shareable(const Declaration& declaration) {
  const Tokens head = declaration.head;
  if (declaration.is_function) return has_any_token(head, {"constexpr"});
  if (head[0] == "using" && has_any_token(head, {"std", "thrust", "cv"}) && head.size() > 2 &&
      head[2] != "=")
    return false;
  if (has_any_token(
          head, {"struct", "class", "union", "enum", "typedef", "using", "namespace", "constexpr"}))
    return true;
  return has_any_token(head, {"const"}) &&
         (find_parameter_list(head) == head.size() || has_any_token(head, {"dim3"}));
}

bool declares_variable(const Declaration& declaration) {
  return !declaration.is_function &&
         !has_any_token(declaration.head,
                        {"class", "union", "enum", "typedef", "using", "namespace"}) &&
         (!has_any_token(declaration.head, {"struct"}) || declaration.head[0] == "const");
}

// `typedef unsigned long uint64_t;`, which the prelude has already.
bool is_fixed_width_typedef(Tokens tokens) {
  const std::string_view name = tokens[tokens.size() > 2 ? tokens.size() - 2 : 0].text;
  return tokens[0] == "typedef" && name.ends_with("_t") && get_builtin_type_bytes(name);
}

// A type whose members all have built-in types, so that it needs no host header.
bool is_plain_type(const Declaration& declaration) {
  const Tokens head = declaration.head;
  if (declaration.is_function || head.size() < 2 ||
      !has_any_token(head, {"struct", "typedef", "enum"}) || has_any_token(head, {"(", "::", "<"}))
    return false;
  for (std::size_t index = 1; index + 1 < head.size(); ++index) {
    const bool is_type =
        head[index].is_word() && (head[index + 1].is_word() || head[index + 1] == "*");
    if (is_type && head[index].text != head[1].text &&
        !contains_any(head[index].text, {"struct", "const", "signed", "char", "short", "int",
                                         "long", "float", "double", "bool", "size_t"})) {
      return false;
    }
  }
  return true;
}

std::vector<TemplateParameter> parse_template_parameters(Tokens head,
                                                         const std::vector<Tokens>& parameters) {
  if (skip_template_header(head) == 0) return {};
  // For each identifier, the first pointer parameter that uses it, or else the first parameter.
  std::unordered_map<std::string_view, int> first_users;
  for (const bool pointers : {true, false}) {
    for (int index = 0; index < std::ssize(parameters); ++index) {
      if (has_any_token(parameters[index], {"*"}) != pointers) continue;
      for (const Token& token : parameters[index]) first_users.try_emplace(token.text, index);
    }
  }
  std::vector<TemplateParameter> template_parameters;
  for (const Tokens part : split_at_commas(get_enclosed_tokens(head, find_token(head, "<")))) {
    const std::size_t equals = find_token(part, "=");
    if (equals == 0) continue;
    const std::string_view word = part[equals - 1].text;
    template_parameters.push_back({std::string(word), std::string(part[0].text),
                                   join_tokens(part.subspan(std::min(equals + 1, part.size()))),
                                   first_users.contains(word) ? first_users.at(word) : -1});
  }
  return template_parameters;
}

// Code in an inactive #if branch is kept unchanged: the compiler evaluates the condition itself.
class DeviceCodeExtractor {
 public:
  DeviceCodeExtractor(DeviceCode& code, const Settings& defines)
      : code_(code), source_(preprocess_source(code.full_source, defines)) {
    code.text = code.full_source;
  }

  void extract_code() {
    for (const Token& directive : source_.directives) read_directive(directive);
    const std::vector<Declaration> declarations = parse_declarations(source_.code);
    for (const Declaration& declaration : declarations) remove_host_members(declaration);
    drop_skipped_host_functions(declarations);
    usage_.add_code(source_.inactive, {});
    const std::vector<bool> is_kept = select_declarations(declarations);
    int ignored_count = 0;
    for (std::size_t index = 0; index < declarations.size(); ++index) {
      if (is_kept[index]) {
        keep_declaration(declarations[index]);
        continue;
      }
      for (const Token& token : declarations[index].tokens) blank_token(code_.text, token);
      ignored_count += declarations[index].is_function ? 1 : 0;
    }
    strip_unneeded_parameter_lists();
    if (ignored_count > 0)
      code_.notes.push_back(
          std::format("Ignored {}.", format_count(ignored_count, "host function")));
    if (!skipped_headers_.empty()) {
      code_.notes.push_back(std::format("Ignored the host or missing headers {}.",
                                        join_truncated(skipped_headers_, ", ")));
    }
  }

 private:
  void read_directive(const Token& directive) {
    const std::vector<Token> directive_tokens = tokenize_directive(directive);
    if (directive_tokens.size() < 2) return;
    const Tokens rest = Tokens(directive_tokens).subspan(1);
    if (const auto header = get_included_header(directive_tokens)) {
      // Not a security measure: the sandbox is. NVRTC would stop at a header that it cannot find.
      if (!is_compilable_header(*header)) {
        blank_token(code_.text, directive);
        if (!is_in_prelude(*header)) skipped_headers_.push_back(*header);
        return;
      }
    } else if (directive_tokens[0] == "line" || directive_tokens[0].kind == Token::Kind::number) {
      blank_token(code_.text, directive);
    } else if (directive_tokens[0] == "define") {
      if (contains_any_word(rest, kernel_words_)) kernel_words_.insert(rest[0].text);
      if (contains_any_word(rest, device_words_)) device_words_.insert(rest[0].text);
      usage_.add_macro(rest);
    }
    if (directive_tokens[0] != "pragma") code_.outline.append(directive.text) += '\n';
  }

  // A class shared by host and device code may have members that print, allocate or take a
  // std::string.
  void remove_host_members(const Declaration& declaration) {
    for (const Declaration& member : parse_members(declaration)) {
      const std::size_t list_start = find_parameter_list(member.head);
      if (list_start + 1 >= member.head.size() || member.head[list_start + 1] == "*" ||
          contains_any_word(member.head, device_words_) ||
          has_any_token(member.head,
                        {"constexpr", "virtual", "default", "struct", "union", "static_assert"}) ||
          usage_.is_macro(member.head[0].text)) {
        continue;
      }
      for (const Token& token : member.tokens) blank_token(code_.text, token);
    }
  }

  // Headers choose host code by macros that only the compiler knows.
  void drop_skipped_host_functions(const std::vector<Declaration>& active) {
    for (const Declaration& function : find_skipped_header_functions(source_.inactive, active)) {
      if (contains_any_word(function.head, device_words_) || is_shareable(function) ||
          has_any_token(function.head, {"struct", "class"}))
        continue;
      for (const Token& token : function.tokens) blank_token(code_.text, token);
    }
    std::erase_if(source_.inactive,
                  [&](const Token& token) { return code_.text[token.offset] == ' '; });
  }

  // Records the names in the part of `declaration` that is still in the text.
  void record_usage(const Declaration& declaration) {
    std::vector<Token> remaining;
    std::ranges::copy_if(declaration.tokens, std::back_inserter(remaining),
                         [&](const Token& token) { return code_.text[token.offset] != ' '; });
    const Tokens head = declaration.head;
    usage_.add_code(remaining, declaration.is_function
                                   ? get_enclosed_tokens(head, find_parameter_list(head))
                                   : Tokens());
  }

  // Keeps device code and the declarations that it references. A declaration precedes its uses, so
  // one backward pass finds them all.
  std::vector<bool> select_declarations(const std::vector<Declaration>& declarations) {
    std::vector<bool> is_kept(declarations.size());
    for (std::size_t index = 0; index < is_kept.size(); ++index) {
      const Tokens tokens = declarations[index].tokens;
      is_kept[index] =
          contains_any_word(declarations[index].head, device_words_) ||
          (tokens[0] == "using" && has_any_token(tokens, {"cooperative_groups", "nvcuda", "cub"}));
      if (is_kept[index]) record_usage(declarations[index]);
    }
    for (std::size_t index = is_kept.size(); index-- > 0;) {
      const Declaration& declaration = declarations[index];
      if (is_kept[index] || !is_shareable(declaration) ||
          is_fixed_width_typedef(declaration.tokens))
        continue;
      const bool is_variable = declares_variable(declaration);
      const auto is_used = [&](std::string_view name) {
        return is_variable ? usage_.is_referenced(name) : usage_.is_mentioned(name);
      };
      // A type may be named from outside, in `--kernel 'copy<Pair>'`.
      is_kept[index] = is_plain_type(declaration) ||
                       std::ranges::any_of(get_declared_names(declaration), is_used);
      if (is_kept[index]) record_usage(declaration);
    }
    return is_kept;
  }

  void keep_declaration(const Declaration& declaration) {
    if (declaration.scope != std::exchange(outlined_scope_, declaration.scope))
      code_.outline += std::format("namespace {}\n", *declaration.scope);
    // A local struct or a static variable changes the debug types, so such a body counts.
    const bool is_plain = !has_any_token(declaration.tokens, {"static", "struct"});
    code_.outline.append(join_tokens(is_plain ? declaration.head : declaration.tokens)) += '\n';
    if (contains_any_word(declaration.head, kernel_words_)) add_kernel(declaration);
  }

  void add_kernel(const Declaration& declaration) {
    const Tokens head = declaration.head;
    const std::size_t list_start = find_parameter_list(head);
    if (list_start == head.size()) return;
    // A specialisation or an instantiation has its arguments after the name.
    std::size_t index = list_start - 1;
    while (index > 1 && head[list_start - 1] == ">" && head[index + 1] != "<") --index;
    if (!head[index].is_word() || usage_.is_macro(head[index].text)) return;
    const std::string name = *declaration.scope + std::string(head[index].text);
    const std::vector<Tokens> parameters = split_parameters(get_enclosed_tokens(head, list_start));
    const std::string selector = name + format_parameter_types(parameters);
    const Token& last = declaration.tokens.back();
    const bool is_specialisation = index != list_start - 1 ||
                                   (head[0] == "template" && head[1] != "<") ||
                                   skip_template_header(head) == 3;
    KernelName kernel{selector, parse_template_parameters(head, parameters), head[0].line,
                      last.line};
    const std::string signature = format_signature(selector, kernel.template_parameters);
    code_.spans.push_back({is_specialisation ? name : signature, parameters.size(), head[0].offset,
                           last.get_end_offset()});
    if (declaration.is_function && !is_specialisation && kernel_names_.insert(signature).second)
      code_.kernels.push_back(std::move(kernel));
  }

  // Only kernels that share their name keep their parameter types.
  void strip_unneeded_parameter_lists() {
    const auto get_name = [](const KernelName& kernel) {
      return std::string_view(kernel.name).substr(0, kernel.name.find('('));
    };
    std::unordered_map<std::string, int> counts;
    for (const KernelName& kernel : code_.kernels) ++counts[std::string(get_name(kernel))];
    for (KernelName& kernel : code_.kernels) {
      if (std::string name(get_name(kernel)); counts[name] == 1) kernel.name = std::move(name);
    }
    assign_ordinals(code_.kernels);
  }

  DeviceCode& code_;
  PreprocessedSource source_;
  NameUsage usage_;
  WordSet kernel_words_{"__global__"};
  WordSet device_words_{"__global__", "__device__", "__constant__", "__shared__", "__managed__"};
  std::unordered_set<std::string> kernel_names_;
  std::shared_ptr<const std::string> outlined_scope_;
  std::vector<std::string> skipped_headers_;
};

}  // namespace

DeviceCode extract_device_code(const std::string& source, const Settings& defines,
                               const LocalHeaders& headers) {
  if (std::ssize(source) > limits::kMaxSourceBytes) {
    throw_invalid_input("the source is over the limit of {} bytes",
                        format_integer(limits::kMaxSourceBytes));
  }
  DeviceCode code;
  code.full_source = inline_headers(repair_paste(source, code.notes), headers);
  DeviceCodeExtractor(code, defines).extract_code();
  return code;
}

}  // namespace wg
