// Reads the user's source file, which may be a Jupyter notebook.
#pragma once

#include <filesystem>
#include <string>

namespace wg {

// The line that starts each cell of a converted notebook.
constexpr std::string_view kCellMarker = "// %% cell ";

// The CUDA C++ of the notebook's code cells, each after a kCellMarker line. A file that one cell
// writes and another includes replaces that #include. `file_name` is for error messages.
std::string convert_notebook(std::string_view json_text, std::string_view file_name);

// The file's text; for a .ipynb file, the result of convert_notebook().
std::string read_source_file(const std::filesystem::path& path);

}  // namespace wg
