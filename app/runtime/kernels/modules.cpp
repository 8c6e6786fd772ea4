#include "runtime/kernels/modules.hpp"

#include <cstring>

#include "analysis/execution/run_launch.hpp"
#include "analysis/prepared_launch.hpp"
#include "compiler/variables.hpp"
#include "ptx/expand.hpp"
#include "ptx/symbols.hpp"
#include "runtime/kernels/launcher.hpp"

namespace wg {
namespace {

// Each entry of a fat binary starts with this, and has its payload at `header_bytes`.
struct FatBinaryEntry {
  u16 kind;
  u16 version;
  u32 header_bytes;
  u64 payload_bytes;
};
constexpr u16 kPtxEntry = 1;

// Empty if there is no PTX entry, as for a source file without device code.
std::string extract_ptx(std::span<const u8> entries) {
  FatBinaryEntry entry{};
  while (entries.size() >= sizeof entry) {
    std::memcpy(&entry, entries.data(), sizeof entry);
    if (entry.header_bytes < sizeof entry || entry.header_bytes > entries.size() ||
        entry.payload_bytes > entries.size() - entry.header_bytes)
      throw_error(ErrorKind::protocol, "an entry of the program's fat binary exceeds its size");
    const auto payload = entries.subspan(entry.header_bytes, entry.payload_bytes);
    if (entry.kind == kPtxEntry) return {payload.begin(), std::ranges::find(payload, 0)};
    entries = entries.subspan(entry.header_bytes + entry.payload_bytes);
  }
  return {};
}

void describe_function(KernelFunction& function) {
  const Kernel& kernel = function.compiled->kernel;
  const ptx::Function* syntax = kernel.module.find_function(function.entry);
  require_condition(syntax != nullptr, cudaErrorInvalidDeviceFunction);
  for (const ptx::Variable& parameter : syntax->parameters)
    function.parameter_bytes.push_back(parameter.bytes);
  for (const Variable& variable : kernel.signature.variables) {
    if (variable.space == Space::constant) function.constant_bytes += variable.bytes;
    if (variable.space == Space::shared && !variable.internal) {
      function.static_shared_bytes =
          round_up(function.static_shared_bytes, std::max<i64>(variable.alignment, 1)) +
          variable.bytes;
    }
  }
  function.max_block_threads = syntax->max_block_threads > 0
                                   ? std::min(syntax->max_block_threads, limits::kMaxBlockThreads)
                                   : limits::kMaxBlockThreads;
  function.max_dynamic_shared_bytes =
      std::max<i64>(limits::kMaxStaticSharedBytes - function.static_shared_bytes, 0);
  function.may_follow_pointers = may_follow_stored_pointers(function.compiled->program);
}

}  // namespace

int ModuleTable::add_module(std::span<const u8> fat_binary_entries) {
  constexpr i64 kBytesPerModule = 4096;  // so that empty ones count too
  module_bytes_ += std::ssize(fat_binary_entries) + kBytesPerModule;
  if (module_bytes_ > limits::kMaxModuleBytes)
    throw_error(ErrorKind::limit, "device code is limited to {} bytes", limits::kMaxModuleBytes);
  modules_.push_back({.ptx = extract_ptx(fat_binary_entries)});
  return get_module_count() - 1;
}

// A name that the module defines is no longer than its text, which bounds these tables.
void ModuleTable::add_function(int module, u64 host_address, std::string entry) {
  module_bytes_ += std::ssize(entry) + sizeof(KernelFunction);
  require_condition(module_bytes_ <= limits::kMaxModuleBytes, cudaErrorMemoryAllocation);
  functions_.try_emplace(host_address, KernelFunction{module, std::move(entry)});
}

void ModuleTable::add_variable(const RegisteredVariable& variable) {
  module_bytes_ += std::ssize(variable.symbol) + sizeof variable;
  require_condition(module_bytes_ <= limits::kMaxModuleBytes, cudaErrorMemoryAllocation);
  variables_.try_emplace(variable.host_address, variable);
}

u64 ModuleTable::add_managed_variable(int module, const std::string& symbol, i64 bytes) {
  const u64 address = load_variable(module, symbol, AllocationKind::managed).address;
  add_variable({module, symbol, address, bytes});
  return address;
}

KernelFunction& ModuleTable::get_function(u64 host_address) {
  const auto found = functions_.find(host_address);
  require_condition(found != functions_.end(), cudaErrorInvalidDeviceFunction);
  KernelFunction& function = found->second;
  if (function.compiled) return function;
  Module& module = modules_[function.module];
  KernelFunction loaded{
      function.module, function.entry,
      runtime_.options.compile_kernel(function.module, module.ptx, function.entry)};
  describe_function(loaded);
  return function = std::move(loaded);
}

const RegisteredVariable* ModuleTable::find_variable(u64 host_address) const {
  const auto after = variables_.upper_bound(host_address);
  if (after == variables_.begin()) return nullptr;
  const RegisteredVariable& variable = std::prev(after)->second;
  return std::cmp_less(host_address - variable.host_address, variable.bytes) ? &variable : nullptr;
}

const DeviceAllocation& ModuleTable::get_variable_allocation(const RegisteredVariable& variable) {
  return load_variable(variable.module, variable.symbol, AllocationKind::variable);
}

std::vector<u64> ModuleTable::get_variable_addresses(const KernelFunction& function) {
  const Kernel& kernel = function.compiled->kernel;
  Module& module = modules_[function.module];
  if (!module.syntax) module.syntax = {function.compiled, &kernel.module};
  std::vector<u64> addresses;
  addresses.reserve(kernel.signature.variables.size());
  for (const Variable& variable : kernel.signature.variables) {
    addresses.push_back(
        variable.space == Space::shared
            ? 0
            : load_variable(function.module, variable.symbol, AllocationKind::variable).address);
  }
  return addresses;
}

const DeviceAllocation& ModuleTable::load_variable(int module_index, const std::string& symbol,
                                                   AllocationKind kind) {
  Module& module = modules_[module_index];
  // All modules share the heap.
  auto& allocations = modules_[symbol == ptx::kHeapSymbol ? 0 : module_index].allocations;
  DeviceMemory& memory = runtime_.memory;
  if (const auto found = allocations.find(symbol); found != allocations.end())
    return memory.get_allocation(found->second);

  if (!module.syntax) module.syntax = std::make_shared<ptx::Module>(ptx::parse_module(module.ptx));
  const std::vector<ptx::Variable>& variables = module.syntax->variables;
  const auto variable = std::ranges::find(variables, symbol, &ptx::Variable::name);
  require_condition(variable != variables.end(), cudaErrorInvalidSymbol);
  const i64 bytes =
      symbol == ptx::kHeapSymbol
          ? ptx::get_heap_variable_bytes(std::max<i64>(
                runtime_.get_state<DeviceLimits>().values.at(cudaLimitMallocHeapSize), 1))
          : variable->bytes;
  AllocationRecord& added = runtime_.allocate_memory(kind, std::max<i64>(bytes, 1));
  added.name = demangle_symbol(symbol);
  added.is_symbol = true;
  added.is_internal = symbol.starts_with("__") || symbol.starts_with('$');
  added.location = 0;
  added.call = -1;
  const DeviceAllocation& allocation = memory.get_allocation(added.id);
  allocations.emplace(symbol, allocation.id);

  std::vector<u8> contents = variable->initialiser;
  for (const auto& [offset, target] : variable->addresses) {
    contents.resize(std::max<std::size_t>(contents.size(), offset + sizeof(u64)));
    u64 pointer = 0;
    std::memcpy(&pointer, &contents[offset], sizeof pointer);
    pointer += module.syntax->find_function(target) != nullptr
                   ? ptx::get_function_address(*module.syntax, target)
                   : load_variable(module_index, target, AllocationKind::variable).address;
    std::memcpy(&contents[offset], &pointer, sizeof pointer);
  }
  contents.resize(std::min<std::size_t>(contents.size(), allocation.bytes));
  memory.write_range(allocation.address, contents);
  return allocation;
}

void ModuleTable::reset_variables() {
  for (Module& module : modules_) {
    std::erase_if(module.allocations, [&](const auto& entry) {
      if (runtime_.memory.get_allocation(entry.second).kind == AllocationKind::managed)
        return false;
      runtime_.free_memory(entry.second);
      return true;
    });
  }
}

}  // namespace wg
