// What a built program's DWARF says: the source line of each address, and the types of its kernels'
// parameters, which nvcc repeats in each kernel's host stub. So no second compile is needed.
#pragma once

#include <span>

#include "compiler/dwarf.hpp"

namespace wg {

constexpr std::string_view kInspectCommand = "inspect-program";

struct HostLineRange {
  u64 begin = 0;
  u64 end = 0;
  std::string file;  // as ProgramSource::get_relative_path gives it
  int line = 0;
};

struct HostDebugInfo {
  std::string source_directory;  // of the first file during the build
  // Of the user's files only. Library code that is inlined there has the line of its call.
  std::vector<HostLineRange> lines;
  // A subprogram for each kernel, with the kernel's symbol as its linkage name; a variable for each
  // static one, with its plain name; and their types.
  dwarf::Entries entries;

  [[nodiscard]] const HostLineRange* find_line(u64 address) const;
};

// `warpglass inspect-program EXECUTABLE SOURCE_ROOT SOURCE_DIRECTORY`. Inline assembly can put
// anything in the executable, so this enters the sandbox before libdw reads it. It prints the
// input of decode_host_debug_info.
int run_program_inspector(std::span<char*> arguments);

HostDebugInfo decode_host_debug_info(std::string_view text);

}  // namespace wg
