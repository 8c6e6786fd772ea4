// Expands compound instructions into simpler ones.
#pragma once

#include <set>

#include "ptx/module.hpp"

namespace wg::ptx {

// The modifier on the load and the store that an asynchronous copy becomes.
constexpr const char* kAsyncCopyModifier = "copied#";

// The modifier on the trap that follows an indirect call which matched no function.
constexpr const char* kStrayCallModifier = "stray#";

// Appends a `ret`, so that no path runs past the end, and replaces branch tables with branches.
void normalize_control_flow(Function& function);

// Replaces cp.async with a synchronous load and store, and its wait instructions with a fence.
void expand_async_copies(Function& function);

bool is_indirect_call(const Instruction& instruction, const Function& caller);

// The value of a pointer to function `name`; 0 if the module has no such function.
i64 get_function_address(const Module& module, std::string_view name);

// The functions whose address an instruction takes, plus those in `referenced_names` (from
// initialisers).
std::vector<const Function*> find_indirect_call_targets(const Module& module,
                                                        std::set<std::string> referenced_names);

// Replaces an indirect call with a guarded direct call to each target whose parameters match. With
// no match the call is unchanged. Returns whether any call was rewritten.
bool expand_indirect_calls(Function& function, const Module& module,
                           const std::vector<const Function*>& targets);

}  // namespace wg::ptx
