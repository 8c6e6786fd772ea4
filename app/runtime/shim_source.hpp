// The source of the shim, which a program is linked with in place of cudart.
#pragma once

#include <string>

namespace wg {

// One self-contained C++17 file, for the toolkit's host compiler with its include directory. It
// defines each call that the server handles, and the rest of the runtime API, which the server
// refuses by name.
std::string get_shim_source();

}  // namespace wg
