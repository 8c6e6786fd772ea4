#include "diagnostics/order_dependence.hpp"

#include <algorithm>

#include "analysis/element_names.hpp"
#include "analysis/hazards/check_hazards.hpp"
#include "analysis/hazards/site_traits.hpp"
#include "compiler/source/inlined_headers.hpp"

namespace wg {
namespace {

// These accesses never race, but what they read or leave in memory depends on their order.
bool observes_order(const Program& program, const SiteTraits& site) {
  const Op& op = program.ops[site.op];
  const ptx::Instruction& instruction = program.sites[op.target].instruction;
  if (op.access != AccessKind::atomic)
    return site.access_class.is_strong() && (site.may_see_global_writes || site.is_polled);
  return site.used_items != 0 || instruction.has_modifier("exch") ||
         instruction.has_modifier("cas");
}

}  // namespace

std::optional<std::string> find_order_dependence(const PreparedLaunch& prepared,
                                                 const HazardReport& report) {
  const auto format_line = [&](const ThreadAccess& access) {
    return "line " + format_line_number(prepared.get_kernel().code.full_source, access.line);
  };
  if (!report.races.empty()) {
    const Race& race = report.races[0];
    return std::format("the order of threads, which race on {} at {} and {}",
                       format_location(prepared.launch, race.location), format_line(race.first),
                       format_line(race.second));
  }
  if (!report.uninitialised_reads.empty()) {
    return std::format("memory that {} reads and nothing writes",
                       format_line(report.uninitialised_reads[0].access));
  }
  const Program& program = *report.program;
  if (std::ranges::contains(program.ops, Op::Kind::clock, &Op::kind) ||
      std::ranges::any_of(compute_site_traits(program, prepared.launch),
                          [&](const SiteTraits& site) { return observes_order(program, site); }))
    return "the order of threads";
  if (!report.is_complete() && prepared.plan.is_sequential)
    return "the order of threads, in blocks that were not checked for races";
  return std::nullopt;
}

std::optional<std::string> find_order_dependence(const PreparedLaunch& prepared,
                                                 const std::stop_token& stop) {
  return find_order_dependence(
      prepared, check_hazards(prepared, Deadline{stop}.limit_duration(std::chrono::seconds(10))));
}

}  // namespace wg
