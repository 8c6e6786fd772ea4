// Maps a kernel's types to host type names, and allocates unique variable names.
#pragma once

#include <set>

#include "analysis/prepared_launch.hpp"
#include "base/tokens.hpp"

namespace wg {

// The C type of one scalar: `float`, `uint16_t`, `void*`.
std::string get_scalar_type_name(Scalar scalar, i64 bytes);

struct HostType {
  std::string name;
  bool is_kernel_type =
      false;  // true for the kernel's own type; false for a substitute of the same size
};

class HostTypes {
 public:
  HostTypes(const PreparedLaunch& prepared, std::string_view device_code,
            std::string_view kernel_expression);

  [[nodiscard]] HostType get_element_type(const Element& element) const;
  [[nodiscard]] HostType get_array_element_type(
      int array) const;  // `array` is an index into Launch::arrays

  // Whether T** converts implicitly to the type of `parameter`; it does not convert to `const T**`.
  [[nodiscard]] bool accepts_non_const_table(const std::string& parameter) const;
  [[nodiscard]] bool is_at_file_scope(const std::string& name) const;
  [[nodiscard]] bool has_copy_constructor_or_destructor() const;  // in any class of the source

  // Returns an unused identifier derived from `preferred_name`.
  std::string make_unique_name(std::string_view preferred_name);

 private:
  [[nodiscard]] bool is_plain_struct(std::string_view name, int depth = 0) const;
  [[nodiscard]] bool has_plain_members(Tokens body, int depth) const;
  [[nodiscard]] bool is_builtin_alias(std::string_view name) const;

  const PreparedLaunch& prepared_;
  std::vector<Token> tokens_;
  std::set<std::string> used_names_;
};

}  // namespace wg
