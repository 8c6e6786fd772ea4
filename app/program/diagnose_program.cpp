#include "program/diagnose_program.hpp"

#include "base/text.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "diagnostics/hazard_findings.hpp"
#include "diagnostics/verdict.hpp"
#include "program/limits.hpp"
#include "program/program_verdict.hpp"
#include "runtime/host_findings.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

class ProgramDiagnoser {
 public:
  ProgramDiagnoser(ProgramResult& result, const ProgramSymbols& symbols,
                   const ProgramOptions& options)
      : result_(result),
        record_(*result.record),
        symbols_(symbols),
        options_(options),
        host_findings_(collect_host_findings(record_)) {}

  void diagnose_run() {
    group_launches();
    for (const HostFinding& finding : host_findings_) add_host_finding(finding);
    for (int index = 0; index < std::ssize(record_.launches); ++index) {
      if (options_.stop.stop_requested())
        throw_error(ErrorKind::cancelled, "the run was cancelled");
      diagnose_launch(index);
    }
    if (const auto finding = diagnose_program_end(result_, options_)) add_finding(*finding);
    list_unchecked_parts();
    // Faults in the order of their occurrence, since the first often causes the others.
    std::ranges::stable_sort(result_.findings, {}, [](const ProgramFinding& finding) {
      const bool is_fault = finding.severity == Severity::fault;
      return std::tuple{finding.severity, is_fault ? static_cast<u64>(finding.call) : 0,
                        -finding.waste};
    });
    const bool has_problem = std::ranges::any_of(
        result_.findings, [](const Finding& finding) { return finding.severity < Severity::note; });
    if (!has_problem && !has_waste_) result_.findings.push_back(make_program_verdict(result_));
  }

 private:
  struct KernelCoverage {
    std::vector<const LaunchRecord*> diagnosed;
    i64 undiagnosed_count = 0;  // launches that were checked for faults only
  };

  void group_launches() {
    for (const auto [index, launch] : std::views::enumerate(record_.launches)) {
      const HostLocation& location = record_.locations[launch.location];
      const KernelCall& call = launch.configuration;
      auto group = std::ranges::find_if(result_.launches, [&](const ProgramLaunch& other) {
        return other.line == location.line && other.grid == call.grid &&
               other.block == call.block && other.file == location.file &&
               record_.launches[other.record_launches[0]].compiled == launch.compiled;
      });
      if (group == result_.launches.end()) {
        group = result_.launches.insert(
            group, {launch.kernel, location.file, location.line, call.grid, call.block, 0});
        if (launch.compiled) {
          group->kernel_file = get_kernel_file(launch);
          group->is_library = symbols_.get_origin(*launch.compiled).is_library;
        }
      }
      group->count += launch.count;
      group->record_launches.push_back(static_cast<int>(index));
      groups_.push_back(static_cast<int>(group - result_.launches.begin()));
    }
  }

  [[nodiscard]] const std::string& get_kernel_file(const LaunchRecord& launch) const {
    return symbols_.get_source().files[symbols_.get_origin(*launch.compiled).file].path;
  }

  // A finding without a line takes that of its launch. One of each kind is kept for a line.
  void add_finding(ProgramFinding finding) {
    if (finding.line == 0 && finding.launch >= 0) {
      finding.line = result_.launches[finding.launch].line;
      finding.file = result_.launches[finding.launch].file;
    }
    if (finding.line == 0) finding.file.clear();
    const auto same = std::ranges::find_if(result_.findings, [&](const ProgramFinding& other) {
      return other.kind == finding.kind && other.line == finding.line &&
             other.file == finding.file &&
             (other.array == finding.array || finding.severity == Severity::fault);
    });
    if (same == result_.findings.end()) {
      result_.findings.push_back(std::move(finding));
    } else if (std::pair{finding.severity, -finding.waste} <
               std::pair{same->severity, -same->waste}) {
      *same = std::move(finding);
    }
  }

  // The file and line of a kernel's line, which may be in a header.
  void locate_in_kernel(ProgramFinding& finding, const LaunchRecord& launch) const {
    finding.file = get_kernel_file(launch);
    const SourceLocation location =
        locate_line(launch.compiled->kernel.code.full_source, finding.line);
    finding.line = location.line;
    if (!location.header.empty())
      finding.cause.insert(0, std::format("At {}:{}. ", location.header, location.header_line));
  }

  void add_host_finding(const HostFinding& host) {
    ProgramFinding finding{host, "", host.launch < 0 ? -1 : groups_[host.launch], host.call};
    if (host.location >= 0) {
      finding.file = record_.locations[host.location].file;
    } else if (host.launch >= 0 && record_.launches[host.launch].compiled) {
      locate_in_kernel(finding, record_.launches[host.launch]);
    } else {
      finding.file = symbols_.get_source().files[0].path;
    }
    if (host.replaces_access_faults) replacements_.emplace(host.launch, finding);
    add_finding(std::move(finding));
  }

  // A launch that the time limit stopped is counted again without its arithmetic, or estimated.
  [[nodiscard]] std::shared_ptr<const Totals> complete_totals(
      const LaunchRecord& launch, const PreparedLaunch& prepared) const {
    if (launch.is_finished || !launch.totals->faults.empty()) return launch.totals;
    std::optional<Totals> totals = count_or_estimate(
        prepared.plan, {.count_timeout = 2s, .sample_duration = 300ms, .estimate_timeout = 2s},
        {options_.stop});
    return totals ? std::make_shared<const Totals>(*std::move(totals)) : launch.totals;
  }

  void diagnose_launch(int index) {
    const LaunchRecord& launch = record_.launches[index];
    if (!launch.launch || !launch.totals) return;
    ProgramLaunch& group = result_.launches[groups_[index]];
    KernelCoverage& coverage = coverage_[launch.compiled.get()];
    const bool is_library = group.is_library;
    const bool has_faults = !launch.totals->faults.empty();
    const bool has_hazards = launch.hazards->has_hazard();
    const bool describes_group =
        !group.totals ||
        (group.totals->faults.empty() &&
         (has_faults || (has_hazards && std::ranges::none_of(group.findings, is_hazard))));
    if (launch.unchecked_count > 0) unchecked_counts_[launch.kernel] += launch.unchecked_count;
    const bool is_covered = std::ranges::any_of(
        coverage.diagnosed, [&](const auto* other) { return has_equal_costs(*other, launch); });
    const bool needs_findings = has_faults || has_hazards ||
                                (std::ssize(coverage.diagnosed) < limits::kMaxDiagnosesPerKernel &&
                                 (describes_group || !is_covered));
    if (describes_group) group.totals = launch.totals;
    const Result<void> result = try_invoke([&] {
      if (!describes_group && !needs_findings) return;
      const auto prepared = symbols_.prepare_launch(launch);
      const auto totals = complete_totals(launch, *prepared);
      std::vector<Finding> findings;
      if (needs_findings) findings = collect_launch_findings(index, *prepared, *totals, is_library);
      if (!describes_group) return;
      group.prepared = prepared;
      group.totals = totals;
      group.findings = std::move(findings);
    });
    if (!result && has_faults) add_bare_fault(index);
    if (!result && has_hazards) add_hazard_findings(index);
    if (result && needs_findings) coverage.diagnosed.push_back(&launch);
    if (!is_library)
      coverage.undiagnosed_count +=
          is_covered || (result && needs_findings) ? launch.varied_count : launch.count;
  }

  std::vector<Finding> collect_launch_findings(int index, const PreparedLaunch& prepared,
                                               const Totals& totals, bool is_library) {
    const HazardReport& hazards = *record_.launches[index].hazards;
    std::vector<Finding> findings =
        replacements_.contains(index)
            ? collect_findings(prepared, totals, {options_.stop})
            : collect_findings(prepared, totals, hazards, {options_.stop});
    const auto [first, last] = replacements_.equal_range(index);
    if (first != last) {
      // The accesses' other findings describe addresses that the program did not intend.
      std::erase_if(findings, [](const Finding& finding) {
        return finding.severity != Severity::fault || finding.site >= 0;
      });
    }
    const LaunchRecord& launch = record_.launches[index];
    for (const Finding& finding : findings) {
      // Nothing can be done about a library's own access pattern.
      if (is_verdict(finding) || (is_library && finding.line == 0 && !is_fault_report(finding)))
        continue;
      add_finding({finding, get_kernel_file(launch), groups_[index], launch.call});
    }
    has_waste_ = has_waste_ || !totals.faults.empty() ||
                 (!is_library && launch.is_finished && std::ranges::none_of(findings, is_verdict));
    findings.insert_range(findings.begin(),
                          std::ranges::subrange(first, last) | std::views::values);
    return findings;
  }

  // For a launch that cannot be replayed, because its memory was not kept.
  void add_bare_fault(int index) {
    if (replacements_.contains(index)) return;
    const LaunchRecord& launch = record_.launches[index];
    const Fault& fault = launch.totals->faults.front();
    ProgramFinding finding{
        {.kind = to_finding_kind(fault.kind),
         .severity = fault.is_certain() ? Severity::fault : Severity::note,
         .line = fault.line,
         .headline = std::format("Thread {} of block {} of {} faults here", fault.thread,
                                 fault.block, launch.kernel),
         .cause =
             "The launch's memory was too large to keep: use a smaller size to see the cause."},
        "",
        groups_[index],
        launch.call};
    locate_in_kernel(finding, launch);
    add_finding(std::move(finding));
  }

  // Unlike the other findings, these need no replay.
  void add_hazard_findings(int index) {
    const LaunchRecord& launch = record_.launches[index];
    for (const Finding& finding :
         diagnose_hazards(*symbols_.prepare_launch(launch), *launch.hazards))
      add_finding({finding, get_kernel_file(launch), groups_[index], launch.call});
  }

  void list_unchecked_parts() {
    for (const auto& [kernel, count] : unchecked_counts_) {
      result_.unchecked.push_back(
          std::format("races and uninitialised reads in part of {} of {}",
                      count == 1 ? "one launch" : format_integer(count) + " launches", kernel));
    }
    std::map<std::string, i64> undiagnosed_counts;
    for (const auto& [compiled, coverage] : coverage_) {
      if (coverage.undiagnosed_count > 0)
        undiagnosed_counts[compiled->kernel.name] += coverage.undiagnosed_count;
    }
    if (std::ranges::any_of(coverage_ | std::views::keys, [](const auto& compiled) {
          return !compiled->program.texture_lines.empty();
        }))
      result_.unchecked.emplace_back("the patterns and races of texture and surface accesses");
    for (const auto& [kernel, count] : undiagnosed_counts) {
      result_.unchecked.push_back(std::format(
          "the access patterns of {} of {}, which {} checked for faults and hazards only",
          count == 1 ? "one launch" : format_integer(count) + " launches", kernel,
          count == 1 ? "was" : "were"));
    }
    if (std::string rest = describe_unfinished_part(result_); !rest.empty())
      result_.unchecked.push_back(std::move(rest));
  }

  ProgramResult& result_;
  const ProgramRecord& record_;
  const ProgramSymbols& symbols_;
  const ProgramOptions& options_;
  std::vector<HostFinding> host_findings_;
  std::vector<int> groups_;                          // of each LaunchRecord, in result_.launches
  std::multimap<int, ProgramFinding> replacements_;  // of the access faults of a LaunchRecord
  std::map<const CompiledKernel*, KernelCoverage> coverage_;
  std::map<std::string, i64>
      unchecked_counts_;    // by kernel: launches whose hazard check was cut short
  bool has_waste_ = false;  // some launch has no verdict of its own, even if only a note says why
};

}  // namespace

void diagnose_program(ProgramResult& result, const ProgramSymbols& symbols,
                      const ProgramOptions& options) {
  ProgramDiagnoser(result, symbols, options).diagnose_run();
}

}  // namespace wg
