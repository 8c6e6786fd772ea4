// The fat binaries, kernels and variables that a program registers before `main`. A kernel is
// compiled, and a variable allocated, when it is first used.
#pragma once

#include <deque>
#include <map>

#include "runtime/record.hpp"

namespace wg {

class Runtime;
namespace ptx {
struct Module;
}

struct KernelFunction {
  int module = 0;
  std::string entry;
  std::shared_ptr<const CompiledKernel> compiled;
  std::vector<i64> parameter_bytes;
  i64 static_shared_bytes = 0;
  i64 constant_bytes = 0;
  i64 max_block_threads = 0;  // from __launch_bounds__, or CUDA's limit
  i64 max_dynamic_shared_bytes = 0;
  bool may_follow_pointers = true;
};

// A `__device__`, `__constant__` or `__managed__` variable, as the host code names it.
struct RegisteredVariable {
  int module = 0;
  std::string symbol;
  u64 host_address = 0;  // of the variable's shadow, whose contents mean nothing
  i64 bytes = 0;
};

class ModuleTable {
 public:
  explicit ModuleTable(Runtime& runtime) : runtime_(runtime) {}

  int add_module(std::span<const u8> fat_binary_entries);
  [[nodiscard]] int get_module_count() const { return static_cast<int>(modules_.size()); }
  void add_function(int module, u64 host_address, std::string entry);
  void add_variable(const RegisteredVariable& variable);
  // Allocates it at once, and returns its address.
  u64 add_managed_variable(int module, const std::string& symbol, i64 bytes);

  // Throws cudaErrorInvalidDeviceFunction, or the Error of the compilation.
  KernelFunction& get_function(u64 host_address);
  // The variable whose shadow contains `host_address`, or null.
  [[nodiscard]] const RegisteredVariable* find_variable(u64 host_address) const;
  const DeviceAllocation& get_variable_allocation(const RegisteredVariable& variable);
  // See KernelCall::variable_addresses.
  std::vector<u64> get_variable_addresses(const KernelFunction& function);

  // Frees the variables that are not managed, so that they start again from their initialisers.
  void reset_variables();

 private:
  struct Module {
    std::string ptx;
    std::shared_ptr<const ptx::Module> syntax;
    std::map<std::string, DeviceAllocationId> allocations;  // by symbol
  };

  const DeviceAllocation& load_variable(int module, const std::string& symbol, AllocationKind kind);

  Runtime& runtime_;
  std::deque<Module> modules_;
  i64 module_bytes_ = 0;
  std::map<u64, KernelFunction> functions_;      // by the host stub's address
  std::map<u64, RegisteredVariable> variables_;  // by the shadow's address
};

}  // namespace wg
