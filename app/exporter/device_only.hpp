// Gives every definition the __device__ execution space, as NVRTC's -default-device does. nvcc
// then omits the function bodies from the host program and rejects dynamic initialisation.
#pragma once

#include "base/tokens.hpp"

namespace wg {

// For each token, whether it lies between the braces of a function body.
std::vector<bool> find_function_bodies(Tokens code);

// Outside function bodies, the macros in `source` must expand to constants or built-in types.
std::string make_device_only(const std::string& source);

}  // namespace wg
