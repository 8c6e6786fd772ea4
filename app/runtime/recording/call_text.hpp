// Reads names from the source text of a host statement. The run supplies every fact; the text only
// supplies the words for it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wg {

// The arguments of the first call of `function`, without leading casts. Empty if there is none.
std::vector<std::string> find_call_arguments(std::string_view statement, std::string_view function);

// The arguments of the first <<<>>> launch, likewise.
std::vector<std::string> find_launch_arguments(std::string_view statement);

// `d_in` for `cudaMalloc((void**)&d_in, bytes)`. Empty if the statement has several allocations.
std::string find_allocated_name(std::string_view statement);

// Whether a call of `function` is a whole statement, so that its result is discarded.
bool is_result_discarded(std::string_view statement, std::string_view function);

}  // namespace wg
