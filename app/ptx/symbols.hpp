// The symbols that a kernel uses, including the memory that CUDA's driver provides implicitly.
#pragma once

#include <unordered_set>

#include "ptx/module.hpp"

namespace wg::ptx {

// `parse_module` appends these zero-initialised variables to a module whose code needs them.
constexpr std::string_view kHeapSymbol = "__device_heap";                // malloc and new
constexpr std::string_view kGridWorkspaceSymbol = "__grid_workspace";    // grid.sync()
constexpr std::string_view kReservedSharedSymbol = "__reserved_shared";  // tiles of several warps
constexpr std::string_view kNamedBarriersSymbol = "__named_barriers";    // bar.sync name, count

constexpr i64 kDefaultHeapBytes = 8 << 20;  // cudaLimitMallocHeapSize

// The size of the variable kHeapSymbol for a heap of `limit_bytes`: see emulator/device_heap.hpp.
constexpr i64 kHeapSizeFactor = 3;
constexpr i64 get_heap_variable_bytes(i64 limit_bytes) {
  return kHeapSizeFactor * round_up(limit_bytes, 4096);
}

// The implicit variable that an operand named `name` stands for; empty if there is none.
std::string_view get_implicit_symbol(std::string_view name);

void add_implicit_variables(Module& module);

// Where the pointers that a kernel receives may come from.
enum class Linkage : u8 {
  kernel,   // declared arrays
  program,  // the host and other kernels, so they may point to functions or into the heap
};

// Every symbol that `entry` can reach, through calls, function pointers and initialisers.
std::unordered_set<std::string_view> find_used_symbols(const Module& module, std::string_view entry,
                                                       Linkage linkage);

// A copy of `module` in which the functions that `entry` cannot need have no instructions. A Thrust
// program has megabytes of them.
Module copy_module_for_entry(const Module& module, std::string_view entry);

}  // namespace wg::ptx
