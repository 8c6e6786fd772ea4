#include "analysis/hazards/check_hazards.hpp"

#include <algorithm>
#include <set>

#include "analysis/hazards/initialisation_checker.hpp"
#include "analysis/hazards/race_detector.hpp"
#include "analysis/hazards/remedy.hpp"
#include "analysis/hazards/unwritten_output.hpp"
#include "emulator/executor.hpp"
#include "emulator/observer_group.hpp"

namespace wg {
namespace {

using Coverage = HazardReport::Coverage;

bool is_library_site(const HazardKernel& kernel, int site) {
  return kernel.is_library && kernel.program->sites[site].instruction.is_library;
}

// One for each line and array. A read that races may come before its write, so the race explains
// it.
std::vector<UninitialisedRead> summarize_reads(const HazardKernel& kernel,
                                               std::vector<UninitialisedRead> reads,
                                               const std::vector<Race>& races) {
  constexpr std::size_t kMaxReportedReads = 8;
  std::set<std::pair<int, int>> reported;
  for (const Race& race : races) {
    for (const ThreadAccess& access : {race.first, race.second}) {
      if (access.kind != AccessKind::store && !race.assumes_lockstep)
        reported.emplace(access.line, race.location.array);
    }
  }
  std::erase_if(reads, [&](const UninitialisedRead& read) {
    return is_library_site(kernel, read.access.site) ||
           !reported.emplace(read.access.line, read.location.array).second;
  });
  reads.resize(std::min(reads.size(), kMaxReportedReads));
  return reads;
}

// A load that no observer needs, and whose value nothing needs, becomes dead, and so does the
// arithmetic of its address. Returns nullopt if there is none.
std::optional<Program> remove_ignored_loads(const Plan& plan, const std::vector<SiteTraits>& sites,
                                            std::function_ref<bool(int site)> is_ignored) {
  std::optional<Program> program;
  if (std::ranges::contains(plan.ops, Op::Kind::check_heap, &Op::kind)) return program;
  for (const Op& op : plan.ops) {
    if (op.kind != Op::Kind::access || op.target < 0 || op.transfers_data || !is_ignored(op.target))
      continue;
    if (!program) program = *plan.program;
    program->ops[sites[op.target].op] = {.handler = [](u32*, const Op&) {}};
  }
  return program;
}

// Returns nullopt, and raises `detail`, if the launch needs more of it.
std::optional<HazardReport> run_check(const HazardKernel& kernel, const Launch& launch,
                                      const std::vector<SiteTraits>& sites, RaceDetail& detail,
                                      const HazardOptions& options, bool is_reversed) {
  constexpr i64 kMinWarpsForRemoval = 256;
  const Program& program = *kernel.program;
  DeviceInitialisation* device =
      options.start_initialisation ? options.start_initialisation() : nullptr;
  const ValueMode value_mode = detail == RaceDetail::values ? ValueMode::all : ValueMode::needed;
  RaceDetector detector(program, launch, sites, detail);
  InitialisationChecker checker(program, launch, sites, device);
  Plan plan = make_plan(program, launch, value_mode, SyncEvents::kept);
  std::optional<Program> reduced;
  if (options.blocks.empty() &&
      launch.grid.get_count() * launch.get_warps_per_block() >= kMinWarpsForRemoval) {
    reduced = remove_ignored_loads(plan, sites, [&](int site) {
      return detector.is_site_ignored(site) && checker.is_site_ignored(site);
    });
  }
  if (reduced) plan = make_plan(*reduced, launch, value_mode, SyncEvents::kept);
  MemoryImage memory = plan.fork_memory();
  ObserverGroup observers({&detector, &checker});
  Executor executor(plan, memory, observers, options.deadline);

  HazardReport report{.program = kernel.program};
  const i64 block_count =
      options.blocks.empty() ? launch.grid.get_count() : std::ssize(options.blocks);
  for (i64& index = report.checked_block_count; index < block_count && report.is_complete();) {
    const i64 position = is_reversed ? block_count - 1 - index : index;
    const auto status = try_invoke([&] {
      return executor.run_block(options.blocks.empty() ? position : options.blocks[position],
                                is_reversed ? launch.get_warps_per_block() - 1 : 0);
    });
    if (!status && status.error().kind != ErrorKind::limit) throw Error(status.error());
    if (std::exchange(detail, detector.get_required_detail()) != detector.get_required_detail())
      return std::nullopt;
    if (status == Executor::Status::finished) ++index;
    if (status == Executor::Status::fatal_fault) report.coverage = Coverage::fatal_fault;
    if (status == Executor::Status::cancelled) report.coverage = Coverage::timeout;
    if (!status || (index < block_count && detector.get_shadow_bytes() > options.max_shadow_bytes))
      report.coverage = Coverage::memory_limit;
  }
  report.shadow_bytes = detector.get_shadow_bytes();
  report.depends_on_contents = value_mode == ValueMode::all;
  for (int array = 0; array < std::ssize(launch.arrays); ++array) {
    if (launch.arrays[array].space != Space::shared && plan.control_dependencies.has_array(array))
      report.depends_on_contents = true;
  }
  report.has_access_fault = !executor.get_faults().empty();

  std::vector<Race> races = detector.list_races();
  std::erase_if(races, [&](const Race& race) {
    return is_library_site(kernel, race.first.site) && is_library_site(kernel, race.second.site);
  });
  report.uninitialised_reads = summarize_reads(kernel, checker.list_reads(), races);
  report.races = summarize_races(program, launch, sites, std::move(races));
  if (device == nullptr && !is_reversed && options.blocks.empty() && report.is_complete() &&
      !report.has_access_fault) {
    report.unwritten_outputs =
        find_unwritten_outputs(program, launch, sites, detector, options.deadline);
  }
  return report;
}

}  // namespace

HazardKernel decode_hazard_kernel(const Kernel& kernel) {
  return {std::make_shared<Program>(decode_program(
              kernel.module, kernel.entry, kernel.signature.variables, {ptx::Pass::order_blocks})),
          kernel.entry.starts_with("_ZN3cub") || kernel.entry.starts_with("_ZN6thrust")};
}

HazardReport check_hazards(const HazardKernel& kernel, const Launch& launch,
                           const HazardOptions& options) {
  const std::vector<SiteTraits> sites = compute_site_traits(*kernel.program, launch);
  RaceDetail detail = RaceDetail::output_bits;
  const auto run_in_order = [&](const HazardOptions& run_options, bool is_reversed) {
    std::optional<HazardReport> report;
    while (!report) report = run_check(kernel, launch, sites, detail, run_options, is_reversed);
    return *std::move(report);
  };
  HazardReport report = run_in_order(options, false);
  // A lock also orders the accesses outside it, in whichever order the threads happen to take it.
  const auto is_lock = [](const SiteTraits& site) {
    return site.is_polled && site.access_class.kind == AccessKind::atomic;
  };
  if (report.races.empty() && report.is_complete() && !kernel.is_library &&
      has_fences(*kernel.program) && std::ranges::any_of(sites, is_lock)) {
    report.races =
        run_in_order({options.deadline, options.max_shadow_bytes, options.blocks}, true).races;
  }
  return report;
}

HazardReport check_hazards(const PreparedLaunch& prepared, const Deadline& deadline) {
  return check_hazards(decode_hazard_kernel(prepared.get_kernel()), prepared.launch,
                       {.deadline = deadline});
}

}  // namespace wg
