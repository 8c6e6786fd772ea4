#include "program/program_verdict.hpp"

#include "analysis/prepared_launch.hpp"
#include "base/text.hpp"
#include "compiler/errors.hpp"
#include "compiler/source/kernel_selector.hpp"
#include "diagnostics/verdict.hpp"
#include "platform/supervision/supervised_process.hpp"
#include "program/limits.hpp"
#include "runtime/record.hpp"

namespace wg {
namespace {

constexpr int kSignalExitBase = 128;

// Where the run was when it ended: the finding's position, and a phrase for its headline.
std::pair<HostLocation, std::string> locate_end(const ProgramRecord& record) {
  const auto unfinished = std::ranges::find(record.launches, false, &LaunchRecord::is_finished);
  if (unfinished != record.launches.end())
    return {record.locations[unfinished->location], "in this launch of " + unfinished->kernel};
  const HostLocation& last = record.locations[record.last_location];
  return {last, last.line > 0 ? "after this call" : "in its host code"};
}

std::vector<std::string> list_unlaunched_kernels(const ProgramResult& result) {
  std::set<std::string> names;
  for (const LaunchRecord& launch : result.record->launches) {
    if (!launch.compiled) continue;
    for (const KernelName& kernel : launch.compiled->kernel.code.kernels) names.insert(kernel.name);
  }
  for (const LaunchRecord& launch : result.record->launches)
    names.erase(get_declared_name(launch.kernel));
  return {names.begin(), names.end()};
}

}  // namespace

i64 get_program_memory_limit_bytes() {
  return std::min(limits::kMaxProgramMemoryBytes, get_physical_memory_bytes() / 2);
}

std::optional<ProgramFinding> diagnose_program_end(const ProgramResult& result,
                                                   const ProgramOptions& options) {
  const ProgramRecord& record = *result.record;
  const auto [location, position] = locate_end(record);
  ProgramFinding finding{{FindingKind::program_limit, Severity::fault, location.line},
                         location.file};
  const auto describe_limit = [&](const std::string& limit, const char* cause) {
    finding.headline =
        std::format("The program was stopped {}, at the limit of {}", position, limit);
    finding.cause = cause;
    return finding;
  };
  switch (result.end) {
    case ProgramEnd::exited: return std::nullopt;
    case ProgramEnd::signalled:
      if (record.end == RunEnd::crashed || record.end == RunEnd::stopped) return std::nullopt;
      finding.kind = FindingKind::host_crash;
      finding.headline = std::format("The program was ended by {}, {}",
                                     describe_signal(result.exit_code - kSignalExitBase), position);
      finding.cause = "Its own output may say why.";
      return finding;
    case ProgramEnd::time_limit:
      finding.severity = Severity::note;
      return describe_limit(
          format_short_number(std::chrono::duration<double>(*options.time_limit).count()) + " s",
          "It may be in an endless loop, or only need longer: `warpglass exec` has no time limit.");
    case ProgramEnd::memory_limit:
      return describe_limit(format_bytes(get_program_memory_limit_bytes()) + " of host memory",
                            "Look for a loop that allocates without end, or use a smaller size.");
    case ProgramEnd::disk_limit:
      return describe_limit(format_bytes(limits::kMaxProgramDiskBytes) + " of written files",
                            "Look for a loop that writes without end.");
    case ProgramEnd::output_limit:
      return describe_limit(format_bytes(limits::kMaxStoredOutputBytes) + " of output",
                            "Look for a loop that prints without end.");
  }
  std::unreachable();
}

std::string describe_unfinished_part(const ProgramResult& result) {
  const RunEnd end = result.record->end;
  if (result.end == ProgramEnd::signalled || end == RunEnd::crashed)
    return "the rest of the program, which crashed";
  if (result.end != ProgramEnd::exited || end == RunEnd::stopped)
    return "the rest of the program, which was stopped";
  if (result.exit_code == 0) return "";
  return std::format("why the program exited with status {}", result.exit_code);
}

ProgramFinding make_program_verdict(const ProgramResult& result) {
  if (!result.unchecked.empty()) {
    return {{.kind = FindingKind::partly_checked,
             .severity = Severity::note,
             .headline = "Nothing to fix was found in the part that was checked",
             .cause = format_unchecked(result.unchecked)}};
  }
  i64 launch_count = 0;
  for (const ProgramLaunch& launch : result.launches) launch_count += launch.count;
  if (launch_count == 0) {
    return {{.kind = FindingKind::no_access,
             .severity = Severity::note,
             .headline = "The program launched no kernel",
             .cause = "Nothing to fix was found in its calls of the CUDA runtime."}};
  }
  const std::vector<std::string> unlaunched = list_unlaunched_kernels(result);
  return {{.kind = FindingKind::fine,
           .severity = Severity::fine,
           .headline = "There is nothing to fix in how this run touched memory",
           .cause = std::format(
               "Its calls of the CUDA runtime and {} were checked.{}",
               launch_count == 1 ? "its launch"
                                 : std::format("all {} launches", format_integer(launch_count)),
               unlaunched.empty() ? ""
                                  : " Never launched: " + join_truncated(unlaunched, ", ") + ".")}};
}

}  // namespace wg
