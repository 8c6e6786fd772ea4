#include "exporter/conditionals.hpp"

#include <set>

#include "base/text.hpp"
#include "compiler/source/preprocess.hpp"
#include "compiler/source/text_edits.hpp"

namespace wg {
namespace {

struct Conditional {
  Token directive;
  bool opens_group = false;   // #if, #ifdef, #ifndef
  bool closes_group = false;  // #endif
};

std::vector<Conditional> find_conditionals(const std::string& source) {
  std::vector<Conditional> conditionals;
  for (const Token& token : tokenize_source(source)) {
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> words = tokenize_directive(token);
    const std::string_view keyword = words.empty() ? "" : words[0].text;
    if (keyword.starts_with("if") || keyword.starts_with("el") || keyword == "endif")
      conditionals.push_back({token, keyword.starts_with("if"), keyword == "endif"});
  }
  return conditionals;
}

std::string get_marker(std::size_t index) { return std::format("warpglass_branch_{}_", index); }

// Each branch that is taken defines a macro, which adds an empty kernel to the PTX.
std::string instrument_branches(const std::string& source,
                                const std::vector<Conditional>& conditionals) {
  TextEdits edits;
  std::string kernels = "\n\n";
  for (std::size_t index = 0; index < conditionals.size(); ++index) {
    if (conditionals[index].closes_group) continue;
    const std::size_t end = conditionals[index].directive.get_end_offset();
    edits.add_replacement(end, end, std::format("\n#define {0} {0}", get_marker(index)));
    kernels += std::format("#ifdef {0}\nextern \"C\" __global__ void {0}() {{}}\n#endif\n",
                           get_marker(index));
  }
  return edits.apply_replacements(source) + kernels;
}

}  // namespace

std::string resolve_conditionals(const std::string& source, const std::string& arch,
                                 const KernelCompiler::Backend& compile) {
  const std::vector<Conditional> conditionals = find_conditionals(source);
  if (conditionals.empty()) return source;
  const CompileReply reply =
      compile({.text = instrument_branches(source, conditionals), .arch = arch});
  if (reply.ptx.empty())
    throw_invalid_input("cannot export: the #if conditions could not be evaluated: {}",
                        trim_whitespace(reply.log));
  std::set<std::string> kernel_names;
  for (const ptx::Function& function : ptx::parse_module(reply.ptx).functions)
    kernel_names.insert(function.name);

  TextEdits edits;
  std::vector<bool> is_active{true};  // for the file and each open group
  for (std::size_t index = 0; index < conditionals.size(); ++index) {
    const Conditional& conditional = conditionals[index];
    if (!conditional.opens_group && is_active.size() > 1) is_active.pop_back();
    if (!conditional.closes_group) is_active.push_back(kernel_names.contains(get_marker(index)));
    const std::size_t next_offset =
        index + 1 < conditionals.size() ? conditionals[index + 1].directive.offset : source.size();
    edits.add_replacement(
        conditional.directive.offset,
        is_active.back() ? conditional.directive.get_end_offset() + 1 : next_offset, "");
  }
  return edits.apply_replacements(source);
}

}  // namespace wg
