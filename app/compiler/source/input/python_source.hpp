// Finds the CUDA C++ in the string literals of a Python script (load_inline, PyCUDA, CuPy).
#pragma once

#include <string>
#include <string_view>

namespace wg {

// Whether `text` is Python with a kernel in a string literal, and none outside one.
bool is_python_script(std::string_view text);

// The values of the string literals that hold CUDA C++, each on its original lines.
std::string extract_cuda_strings(std::string_view script);

}  // namespace wg
