// The source and the in-memory headers that NVRTC gets for a text of device code.
#pragma once

#include "compiler/nvrtc.hpp"

namespace wg {

struct NvrtcInput {
  std::string source;
  Settings headers;          // text by name
  std::string prelude_name;  // the header to include before the source
};

NvrtcInput make_nvrtc_input(const CompileRequest& request);

// Whether NVRTC can compile this header of the toolkit, or we have a replacement for it.
bool is_compilable_header(std::string_view name);

}  // namespace wg
