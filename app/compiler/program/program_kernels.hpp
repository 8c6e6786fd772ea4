// Turns a kernel of a built program's PTX into a Kernel, as if NVRTC had compiled it from the
// source file that defines it: the same line numbers, names, types and variables.
#pragma once

#include "compiler/kernel.hpp"
#include "compiler/program/host_debug_info.hpp"
#include "compiler/program/program_source.hpp"

namespace wg {

struct ProgramKernel {
  Kernel kernel;
  int file = 0;             // in ProgramSource::files; the kernel's lines are those of this file
  bool is_library = false;  // defined outside the user's files, as Thrust's kernels are
};

// Not thread-safe. The arguments must outlive this.
class ProgramKernelReader {
 public:
  ProgramKernelReader(const ProgramSource& source, const HostDebugInfo& debug_info);
  ~ProgramKernelReader();
  ProgramKernelReader(const ProgramKernelReader&) = delete;
  ProgramKernelReader& operator=(const ProgramKernelReader&) = delete;

  // `module` identifies `ptx`, which is parsed once.
  ProgramKernel read_kernel(int module, const std::string& ptx, const std::string& entry);

 private:
  struct SourceFile;
  struct ParsedModule;

  const SourceFile& get_source_file(int file);
  const ParsedModule& get_parsed_module(int module, const std::string& ptx, int file);
  [[nodiscard]] Signature read_signature(const ptx::Function& entry) const;

  const ProgramSource& source_;
  const HostDebugInfo& debug_info_;
  std::map<int, std::unique_ptr<SourceFile>> files_;
  std::map<std::pair<int, int>, std::unique_ptr<ParsedModule>> modules_;  // by module and file
};

}  // namespace wg
