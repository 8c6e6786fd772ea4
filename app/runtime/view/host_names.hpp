// Names host memory after the expressions with which the program passed it to its calls.
#pragma once

#include <map>

#include "runtime/record.hpp"

namespace wg {

// By host address: `h_rows` for `cudaMemcpy(d, h_rows.data(), ...)`. An expression that is more
// than a variable, a member or an element names nothing.
std::map<u64, std::string> collect_host_names(const ProgramRecord& record);

// The value of a kernel parameter of a pointer's size; 0 for a smaller one. For a struct, this is
// its first word.
u64 read_pointer_parameter(const std::vector<u8>& parameter);

}  // namespace wg
