// Answers the runtime server's questions about a built program: a kernel's code, and the source of
// a call.
#pragma once

#include "analysis/prepared_launch.hpp"
#include "compiler/program/program_kernels.hpp"
#include "runtime/record.hpp"

namespace wg {

// Not thread-safe. The arguments must outlive this.
class ProgramSymbols {
 public:
  struct KernelOrigin {
    int file = 0;  // in ProgramSource::files
    bool is_library = false;
  };

  ProgramSymbols(const ProgramSource& source, const HostDebugInfo& debug_info)
      : source_(source), debug_info_(debug_info), reader_(source, debug_info) {}

  // As ServerOptions describes these.
  std::shared_ptr<const CompiledKernel> compile_kernel(int module, const std::string& ptx,
                                                       const std::string& entry);
  [[nodiscard]] HostLocation locate_call(std::span<const u64> addresses) const;

  // `compiled` is a result of compile_kernel.
  [[nodiscard]] KernelOrigin get_origin(const CompiledKernel& compiled) const;
  // `launch` was not refused.
  [[nodiscard]] std::shared_ptr<const PreparedLaunch> prepare_launch(
      const LaunchRecord& launch) const;
  [[nodiscard]] const ProgramSource& get_source() const { return source_; }

 private:
  [[nodiscard]] std::string_view find_text(const std::string& relative_path) const;

  const ProgramSource& source_;
  const HostDebugInfo& debug_info_;
  ProgramKernelReader reader_;
  std::map<const CompiledKernel*, KernelOrigin> origins_;
};

// Whether two launches that ran have the same kernel and sizes, and the same cost at every
// instruction. They then get the same advice and the same predicted time.
bool has_equal_costs(const LaunchRecord& left, const LaunchRecord& right);

}  // namespace wg
