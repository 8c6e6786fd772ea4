// The user's part of an exported program: what NVRTC compiled, in a form that nvcc compiles to the
// same device code and to no host code.
#pragma once

#include <set>

#include "analysis/prepared_launch.hpp"

namespace wg {

struct DeviceSource {
  std::string text;                   // without conditionals and includes
  std::string kernel_expression;      // `copy<float>`, without macros
  std::set<std::string> headers;      // the toolkit's headers that the source included
  std::set<std::string> macro_names;  // that `text` defines
};

// Throws an input error for the few spellings that compilers may tokenize differently.
DeviceSource make_device_source(const PreparedLaunch& prepared,
                                const KernelCompiler::Backend& compile);

// Replaces each line break with a space.
std::string join_into_one_line(std::string text);

}  // namespace wg
