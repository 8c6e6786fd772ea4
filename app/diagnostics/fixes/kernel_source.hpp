// The user's text as the automatic fixes read it: which declarations and macros the kernel reaches.
#pragma once

#include "analysis/prepared_launch.hpp"
#include "compiler/source/host/host_launch.hpp"

namespace wg {

// A namespace-level declaration or a #define. Token offsets are into KernelSource::text.
struct SourceUnit {
  std::vector<std::string_view> names;
  std::vector<Token> tokens;
  std::vector<Token> head;  // up to a function's body, or a macro's parameters
  bool is_macro = false;
  bool is_function = false;
  bool is_kernel = false;
  bool is_selected = false;        // declares or defines the analysed kernel
  bool is_reachable = false;       // by name, from the analysed kernel
  bool is_used_elsewhere = false;  // by name, from a declaration that is not reachable
};

// It points into the PreparedLaunch that it was made from.
struct KernelSource {
  explicit KernelSource(const PreparedLaunch& from);

  const PreparedLaunch& prepared;
  const std::string& text;  // repaired, with the host code
  std::string name;         // of the kernel, without scopes and template arguments
  Constants constants;
  std::vector<SourceUnit> units;
  std::vector<HostLaunch> launches;  // of this kernel, in `constants`
  bool is_template = false;
  bool has_local_header = false;
  // The kernel has one definition in `text`, and no #if or ## hides code that it reaches.
  bool is_fully_visible = false;
};

// The index of the bracket that is open at `index`; the size if there is none.
std::size_t find_enclosing_bracket(Tokens tokens, std::size_t index);

// Whether the lvalue `tokens[first, end)` may have its address taken or be bound to a reference.
// The first argument of an atomic function does not count.
bool may_be_aliased(const KernelSource& source, Tokens tokens, std::size_t first, std::size_t end);

// Whether the variable at `index`, or one of its members, may be written there.
bool may_be_written(const KernelSource& source, Tokens tokens, std::size_t index);

// Whether the token at `index` is the variable `name`, and not a member of that name.
bool is_variable_use(Tokens tokens, std::size_t index, std::string_view name);

// Whether the name at `index` follows a type.
bool is_declarator(Tokens tokens, std::size_t index);

}  // namespace wg
