#include "profiling/verify.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "diagnostics/order_dependence.hpp"
#include "profiling/gpu_trace.hpp"
#include "ptx/expand.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;
using Kind = OutputCheck::Kind;

// Shared-memory counters of a busy kernel also count other work in the same pipeline. L1 also
// serializes some lanes of an atomic that spans cache lines, depending on a hash of the device
// addresses.
std::optional<std::string> explain_counter_excess(const AccessCounters& kind, const Cost& cost) {
  const auto is_within_tolerance = [](i64 percent, i64 measured, i64 emulated) {
    return measured >= emulated && measured <= emulated + emulated * percent / 100;
  };
  if (kind.space == Space::shared && is_within_tolerance(2, kind.requests, cost.requests) &&
      is_within_tolerance(2, kind.transactions, cost.wavefronts))
    return "within the 2% that shared-memory counters run over";
  if (kind.access == AccessKind::atomic && kind.requests == cost.requests &&
      cost.lines > cost.requests &&
      is_within_tolerance(3, kind.transactions, cost.get_hardware_sectors()))
    return "within the 3% that atomics on several cache lines run over";
  return std::nullopt;
}

OutputCheck verify_trace(GpuProfiler& profiler) {
  const PreparedLaunch& prepared = profiler.get_prepared();
  const i64 last_block = prepared.launch.grid.get_count() - 1;
  i64 request_count = 0;
  std::optional<OutputCheck> tolerated_result;
  const std::set<i64> blocks{0, last_block / 2, last_block};
  for (const i64 block : blocks) {
    const BlockTrace emulated =
        trace_block(prepared.plan, block, {.deadline = Deadline{}.limit_duration(10s)});
    const BlockTrace traced = profiler.record_trace(emulated);
    for (const WarpTrace& warp : traced.warps) request_count += warp.count;
    const auto difference = find_first_trace_difference(prepared, emulated, traced);
    if (!difference) continue;
    if (const auto reason = find_order_dependence(prepared)) {
      tolerated_result = {Kind::tolerated,
                          std::format("the accesses depend on {}: {}", *reason, difference->text)};
    } else if (difference->is_grouping_only &&
               !prepared.get_program().sites[difference->site].caveat.empty()) {
      tolerated_result = {Kind::tolerated, "a known gap: " + difference->text};
    } else {
      return {Kind::differs, difference->text};
    }
  }
  return tolerated_result.value_or(OutputCheck{
      Kind::matches,
      std::format("lanes and addresses match in {} of {}", format_count(request_count, "request"),
                  format_count(std::ssize(blocks), "block"))});
}

// Returns the line of an executed instruction that the counters of `kind` are known to count
// differently.
std::optional<int> find_line_with_caveat(const PreparedLaunch& prepared, const Totals& totals,
                                         const AccessCounters& kind) {
  const auto& sites = prepared.get_program().sites;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    const bool adds_loads = sites[i].kind == AccessKind::atomic ||
                            sites[i].instruction.has_modifier(ptx::kAsyncCopyModifier);
    const bool is_of_kind =
        sites[i].kind == kind.access || (kind.space == Space::shared && adds_loads);
    if (is_of_kind && !sites[i].caveat.empty() &&
        totals.sites[i][static_cast<int>(kind.space)].requests > 0)
      return sites[i].line;
  }
  return std::nullopt;
}

// Counts the requests to shared memory through generic addresses. The hardware counts only their
// wavefronts.
i64 count_generic_requests(const PreparedLaunch& prepared, const Totals& totals,
                           AccessKind access) {
  const auto& sites = prepared.get_program().sites;
  i64 requests = 0;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    if (sites[i].kind == access && !sites[i].instruction.get_mnemonic().contains(".shared")) {
      requests += totals.sites[i][static_cast<int>(Space::shared)].requests;
    }
  }
  return requests;
}

CatalogueSelection apply_small_shape(CatalogueSelection selection) {
  constexpr std::array<Dim3, 3> kShapes{{{200}, {133, 70}, {133, 37, 5}}};
  const Dim3 default_shape = get_array_shape(selection);
  selection.shape = default_shape.get_count() > 1 << 16 && get_shape_rank(selection) == 1
                        ? Dim3{50'021}
                        : kShapes[get_shape_rank(selection) - 1];
  if (!try_invoke([&] { compose_experiment(selection); })) selection.shape.reset();
  return selection;
}

}  // namespace

bool Verification::has_passed() const {
  return output.kind != Kind::differs && trace.kind != Kind::differs &&
         counters.kind != Kind::differs;
}

OutputCheck compare_counts(const PreparedLaunch& prepared, const Totals& totals,
                           const std::vector<AccessCounters>& hardware_counts) {
  OutputCheck result{Kind::matches, "requests, sectors and wavefronts match"};
  for (const AccessCounters& kind : hardware_counts) {
    Cost cost = totals.sum_cost(prepared.get_program(), kind.space, kind.access);
    if (kind.space == Space::shared)
      cost.requests -= count_generic_requests(prepared, totals, kind.access);
    const bool is_shared = kind.space == Space::shared;
    const i64 transactions = is_shared ? cost.wavefronts : cost.get_hardware_sectors();
    if (cost.requests == kind.requests && transactions == kind.transactions) continue;
    const std::string text =
        std::format("{} has {} and {} in the emulator, and {} and {} on the GPU", kind.name,
                    wg::format_count(cost.requests, "request"),
                    wg::format_count(transactions, is_shared ? "wavefront" : "sector"),
                    format_integer(kind.requests), format_integer(kind.transactions));
    if (const auto reason = explain_counter_excess(kind, cost)) {
      if (result.kind == Kind::matches) result.text = std::format("{}: {}", *reason, text);
    } else if (const auto line = find_line_with_caveat(prepared, totals, kind)) {
      result = {Kind::tolerated,
                std::format("a known gap on {}: {}", describe_line(prepared, *line), text)};
    } else if (const auto dependence = find_order_dependence(prepared)) {
      result = {Kind::tolerated, std::format("the counts depend on {}: {}", *dependence, text)};
    } else {
      return {Kind::differs, text};
    }
  }
  return result;
}

Verification verify_experiment(GpuProfiler& profiler, const Totals& totals,
                               const std::function<std::vector<AccessCounters>()>& read_counters) {
  Verification result{.output = profiler.check_output(10s), .trace = verify_trace(profiler)};
  if (!totals.exact) {
    result.counters.text = "the launch is too large to count exactly";
    return result;
  }
  const auto hardware_counts = try_invoke(read_counters);
  if (!hardware_counts && hardware_counts.error().kind != ErrorKind::no_counters)
    throw Error(hardware_counts.error());
  if (hardware_counts) result.hardware_counts = *hardware_counts;
  result.counters = hardware_counts
                        ? compare_counts(profiler.get_prepared(), totals, *hardware_counts)
                        : OutputCheck{Kind::not_checked, hardware_counts.error().message};
  return result;
}

std::vector<CatalogueSelection> enumerate_catalogue(const Settings& filter) {
  const auto get_entry_ids = [&](Group group) {
    std::vector<std::string> ids;
    const auto fixed = filter.find(std::string(get_group_name(group)));
    if (fixed != filter.end()) return std::vector{find_entry(group, fixed->second).id};
    for (const Entry& entry : get_entries(group)) ids.push_back(entry.id);
    return ids;
  };
  std::vector<CatalogueSelection> combinations;
  if (!filter.contains("classic")) combinations.emplace_back();
  for (const Group group : {Group::layout, Group::mapping, Group::element, Group::operation}) {
    std::vector<CatalogueSelection> extended;
    for (CatalogueSelection selection : combinations) {
      for (const std::string& id : get_entry_ids(group)) {
        selection[group] = id;
        extended.push_back(selection);
      }
    }
    combinations = std::move(extended);
  }
  std::erase_if(combinations, [](const CatalogueSelection& selection) {
    return find_incompatibility(selection).has_value();
  });
  if (filter.empty() || filter.contains("classic")) {
    for (const std::string& id : get_entry_ids(Group::classic))
      combinations.push_back({.classic = id});
  }
  std::ranges::transform(combinations, combinations.begin(), apply_small_shape);
  return combinations;
}

}  // namespace wg
