// The source positions in nvcc's PTX, which name real files. The rest of the pipeline expects the
// line numbers of one text with its headers inlined (compiler/source/inlined_headers.hpp).
#pragma once

#include <functional>
#include <map>
#include <string>

namespace wg {

struct PtxPosition {
  int file = 0;  // the number of a `.file` directive
  int line = 0;
};

std::map<int, std::string> read_ptx_files(std::string_view ptx);  // paths by number

// The first position in the body of the kernel `entry`, which is that of its declaration.
PtxPosition find_entry_position(std::string_view ptx, const std::string& entry);

// Moves each position for which `map_line` is not 0 to that line of ptx::kSourceName.
std::string rewrite_ptx_positions(std::string_view ptx,
                                  std::function_ref<int(PtxPosition)> map_line);

}  // namespace wg
