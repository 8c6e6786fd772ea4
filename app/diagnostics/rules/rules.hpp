// Every diagnostic rule, and the order in which they are applied. Each is defined in a file of its
// own, under faults/, requests/ or launch/.
#pragma once

#include <array>

#include "diagnostics/rules/context.hpp"

namespace wg {

std::optional<Finding> diagnose_heap_access(const FaultContext& context);
std::optional<Finding> diagnose_invalid_pointer(const FaultContext& context);
std::optional<Finding> diagnose_host_pointer(const FaultContext& context);
std::optional<Finding> diagnose_misaligned(const FaultContext& context);
std::optional<Finding> diagnose_in_padding(const FaultContext& context);
std::optional<Finding> diagnose_out_of_bounds(const FaultContext& context);
std::optional<Finding> diagnose_stack_limit(const FaultContext& context);
std::optional<Finding> diagnose_loop_limit(const FaultContext& context);
std::optional<Finding> diagnose_divergent_barrier(const FaultContext& context);
std::optional<Finding> diagnose_trap(const FaultContext& context);

// The first rule that returns a finding explains a fault.
inline constexpr std::array kFaultRules{
    &diagnose_heap_access, &diagnose_invalid_pointer, &diagnose_host_pointer,
    &diagnose_misaligned,  &diagnose_in_padding,      &diagnose_out_of_bounds,
    &diagnose_stack_limit, &diagnose_loop_limit,      &diagnose_divergent_barrier,
    &diagnose_trap,
};

std::optional<Finding> diagnose_bank_conflict(const RequestContext& context);
std::optional<Finding> diagnose_atomic_contention(const RequestContext& context);
std::optional<Finding> diagnose_scattered_access(const RequestContext& context);
std::optional<Finding> diagnose_struct_access(const RequestContext& context);
std::optional<Finding> diagnose_unaligned_access(const RequestContext& context);
std::optional<Finding> diagnose_swapped_axes(const RequestContext& context);
std::optional<Finding> diagnose_strided_access(const RequestContext& context);

// The first rule that returns a finding explains a request's excess. The first two cover every
// shared-memory request.
inline constexpr std::array kWasteRules{
    &diagnose_bank_conflict,  &diagnose_atomic_contention, &diagnose_scattered_access,
    &diagnose_struct_access,  &diagnose_unaligned_access,  &diagnose_swapped_axes,
    &diagnose_strided_access,
};

// For a request whose address was loaded.
Finding diagnose_pointer_chase(const PreparedLaunch& prepared, const BlockTrace& trace,
                               const RequestId& request_id);
// For a request to which no other rule applies.
Finding describe_efficient_request(const PreparedLaunch& prepared, const BlockTrace& trace,
                                   const RequestId& request_id);

// For the trace of block 0.
void detect_global_sum(LaunchContext& context, const BlockTrace& trace);

// The sites whose totals have excess that none of the traced requests has.
std::vector<int> list_unexplained_sites(const LaunchContext& context);

void detect_unexplained_waste(LaunchContext& context);
void detect_idle_lanes(LaunchContext& context);
void detect_few_blocks(LaunchContext& context);
void detect_reread(LaunchContext& context);
void detect_barrier_after_exit(LaunchContext& context);
void detect_texture_access(LaunchContext& context);
void detect_count_caveat(LaunchContext& context, int site);
void detect_local_memory(LaunchContext& context, int site);

inline void apply_site_rules(LaunchContext& context) {
  for (int site = 0; site < std::ssize(context.totals.sites); ++site) {
    for (const auto rule : {&detect_count_caveat, &detect_local_memory}) rule(context, site);
  }
}

// All are applied, after the traces. Findings of equal severity and waste keep this order.
inline constexpr std::array kLaunchRules{
    &detect_unexplained_waste, &detect_idle_lanes,         &detect_few_blocks,     &detect_reread,
    &apply_site_rules,         &detect_barrier_after_exit, &detect_texture_access,
};

}  // namespace wg
