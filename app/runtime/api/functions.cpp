// Launches, and the attributes and occupancy of kernels.
#include "analysis/prepared_launch.hpp"
#include "runtime/api/api.hpp"
#include "runtime/api/graph_nodes.hpp"
#include "runtime/device_model.hpp"
#include "runtime/kernels/launcher.hpp"

namespace wg {
namespace {

using namespace device_model;

struct PackedDim3 {
  u32 x;
  u32 y;
  u32 z;
  [[nodiscard]] Dim3 to_dim3() const { return {x, y, z}; }
};

// `arguments` points to one pointer for each parameter.
template <bool IsCooperative>
void launch_kernel(Runtime& runtime, u64 host_function, PackedDim3 grid, PackedDim3 block,
                   u64 arguments, u64 shared_bytes, u64 stream) {
  const KernelFunction& function = runtime.modules.get_function(host_function);
  KernelCall call{.grid = grid.to_dim3(),
                  .block = block.to_dim3(),
                  .shared_bytes = clamp_size(shared_bytes),
                  .is_cooperative = IsCooperative};
  for (const auto [index, bytes] : function.parameter_bytes | std::views::enumerate) {
    require_condition(bytes <= kMaxParameterBytes);
    runtime.read_host_bytes(runtime.read_host_value<u64>(arguments + index * sizeof(u64)),
                            call.parameters.emplace_back(bytes));
  }
  submit_launch(runtime, function, std::move(call), stream);
}

// cudaLaunchConfig_t and cudaLaunchAttribute.
struct LaunchConfiguration {
  PackedDim3 grid;
  PackedDim3 block;
  u64 shared_bytes;
  u64 stream;
  u64 attributes;
  u32 attribute_count;
};
struct LaunchAttribute {
  int id;
  alignas(u64) std::array<u32, 16> value;
};
static_assert(sizeof(LaunchAttribute) == sizeof(cudaLaunchAttribute));

void launch_with_attributes(Runtime& runtime, In<LaunchConfiguration> pointer, u64 host_function,
                            u64 arguments) {
  constexpr u32 kMaxAttributeCount = 64;
  const LaunchConfiguration launch = pointer.read_value(runtime);
  require_condition(launch.attribute_count <= kMaxAttributeCount);
  bool is_cooperative = false;
  for (u64 index = 0; index < launch.attribute_count; ++index) {
    const auto [id, value] = runtime.read_host_value<LaunchAttribute>(
        launch.attributes + index * sizeof(LaunchAttribute));
    if (id == cudaLaunchAttributeCooperative) is_cooperative = value[0] != 0;
    if (id == cudaLaunchAttributeClusterDimension && std::max({value[0], value[1], value[2]}) > 1)
      throw_unsupported("thread block clusters");
  }
  (is_cooperative ? launch_kernel<true> : launch_kernel<false>)(runtime, host_function, launch.grid,
                                                                launch.block, arguments,
                                                                launch.shared_bytes, launch.stream);
}

// `bytes` is the size of the struct in the program's headers; later fields are zero.
void get_attributes(Runtime& runtime, u64 destination, u64 bytes, u64 host_function) {
  constexpr u64 kMaxStructBytes = 1024;
  require_condition(destination != 0 && bytes <= kMaxStructBytes);
  const KernelFunction& function = runtime.modules.get_function(host_function);
  cudaFuncAttributes attributes{};
  attributes.sharedSizeBytes = function.static_shared_bytes;
  attributes.constSizeBytes = function.constant_bytes;
  attributes.maxThreadsPerBlock = static_cast<int>(function.max_block_threads);
  attributes.numRegs = kRegistersPerThread;
  attributes.ptxVersion = function.compiled->kernel.module.compute_capability;
  attributes.binaryVersion = kComputeCapability;
  attributes.maxDynamicSharedSizeBytes = static_cast<int>(function.max_dynamic_shared_bytes);
  attributes.preferredShmemCarveout = cudaSharedmemCarveoutDefault;
  std::vector<u8> result(std::from_range,
                         std::bit_cast<std::array<u8, sizeof attributes>>(attributes));
  result.resize(bytes);
  runtime.program.write_bytes(destination, result);
}

void set_attribute(Runtime& runtime, u64 host_function, int attribute, int value) {
  KernelFunction& function = runtime.modules.get_function(host_function);
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return;
  require_condition(value >= 0 && function.static_shared_bytes + value <= limits::kMaxSharedBytes);
  function.max_dynamic_shared_bytes = value;
}

void get_max_blocks(Runtime& runtime, Out<int> block_count, u64 host_function, int block_threads,
                    u64 shared_bytes) {
  const KernelFunction& function = runtime.modules.get_function(host_function);
  require_condition(block_threads > 0);
  const bool can_launch = block_threads <= function.max_block_threads &&
                          clamp_size(shared_bytes) <= function.max_dynamic_shared_bytes;
  block_count.write_value(
      runtime, can_launch
                   ? static_cast<int>(get_max_active_blocks(
                         block_threads, function.static_shared_bytes + clamp_size(shared_bytes)))
                   : 0);
}

void get_available_shared_bytes(Runtime& runtime, Out<i64> shared_bytes, u64 host_function,
                                int block_count, int block_threads) {
  const KernelFunction& function = runtime.modules.get_function(host_function);
  require_condition(block_count > 0 && block_threads > 0 &&
                    block_count <=
                        get_max_active_blocks(block_threads, function.static_shared_bytes));
  const i64 block_bytes = kSharedBytesPerMultiprocessor / block_count / kSharedGranularityBytes *
                          kSharedGranularityBytes;
  shared_bytes.write_value(
      runtime, std::min(block_bytes - kReservedSharedBytesPerBlock - function.static_shared_bytes,
                        function.max_dynamic_shared_bytes));
}

}  // namespace

void submit_kernel_node(Runtime& runtime, u64 parameters, u64 stream) {
  struct KernelNode {
    u64 host_function;
    PackedDim3 grid;
    PackedDim3 block;
    u32 shared_bytes;
    u64 arguments;
  };
  const auto node = runtime.read_host_value<KernelNode>(parameters);
  launch_kernel<false>(runtime, node.host_function, node.grid, node.block, node.arguments,
                       node.shared_bytes, stream);
}

std::span<const ApiEntry> get_function_calls() {
  static constexpr std::array kCalls = {
      make_entry<launch_kernel<false>>("cudaLaunchKernel", CallKind::launch),
      make_entry<launch_kernel<false>>("__cudaLaunchKernel", CallKind::launch),
      make_entry<launch_kernel<true>>("cudaLaunchCooperativeKernel", CallKind::launch),
      make_entry<launch_with_attributes>("cudaLaunchKernelExC", CallKind::launch),
      make_entry<get_attributes>("__wgGetFunctionAttributes"),
      make_entry<set_attribute>("cudaFuncSetAttribute"),
      make_entry<ignore_call>("cudaFuncSetCacheConfig"),
      make_entry<ignore_call>("cudaFuncSetSharedMemConfig"),
      make_entry<get_max_blocks>("cudaOccupancyMaxActiveBlocksPerMultiprocessor"),
      make_entry<get_max_blocks>("cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"),
      make_entry<get_available_shared_bytes>("cudaOccupancyAvailableDynamicSMemPerBlock"),
  };
  return kCalls;
}

}  // namespace wg
