#include "cli/program_report.hpp"

#include <magic_enum/magic_enum.hpp>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/report_parts.hpp"
#include "compiler/errors.hpp"
#include "diagnostics/verdict.hpp"
#include "runtime/record.hpp"

namespace wg {
namespace {

constexpr std::size_t kMaxPrintedLaunches = 40;
constexpr std::string_view kPredictedTimesNote =
    "The times that cudaEventElapsedTime returned are predicted, not measured.";

Json serialize_launch(const ProgramLaunch& launch) {
  return {{"kernel", launch.kernel},
          {"file", launch.file},
          {"line", launch.line > 0 ? Json(launch.line) : Json()},
          {"grid", {launch.grid.x, launch.grid.y, launch.grid.z}},
          {"block", {launch.block.x, launch.block.y, launch.block.z}},
          {"count", launch.count},
          {"totals", launch.prepared ? serialize_totals(*launch.prepared, *launch.totals, true)
                                     : Json::object()}};
}

}  // namespace

Json serialize_program(const ProgramResult& result, const std::filesystem::path& output_directory) {
  Json json = {{"stdout", result.standard_output},
               {"stderr", result.standard_error},
               {"exit_code", result.exit_code},
               {"end", magic_enum::enum_name(result.end)},
               {"written_files", Json::array()},
               {"event_times", result.record->has_timed_events ? Json("predicted") : Json()},
               {"not_checked", result.unchecked},
               {"launches", Json::array()},
               {"findings", Json::array()}};
  for (const std::string& path : result.written_files)
    json["written_files"].push_back((output_directory / path).string());
  for (const ProgramLaunch& launch : result.launches)
    json["launches"].push_back(serialize_launch(launch));
  for (const ProgramFinding& finding : result.findings) {
    json["findings"]
        .emplace_back(serialize_finding(finding))
        .update({{"file", finding.file.empty() ? Json() : Json(finding.file)},
                 {"launch", finding.launch < 0 ? Json() : Json(finding.launch + 1)}});
  }
  return json;
}

void print_launches(const ProgramResult& result) {
  if (!result.launches.empty()) std::println("\nLaunches (--launch N describes another):");
  for (const auto [index, launch] :
       std::views::enumerate(result.launches) | std::views::take(kMaxPrintedLaunches)) {
    std::println("  {:>2}  {}{}, grid {}, block {}{}", index + 1,
                 format_source_location(launch.file, launch.line), launch.kernel,
                 format_dim3(launch.grid), format_dim3(launch.block),
                 launch.count > 1 ? ", " + format_count(launch.count, "time") : "");
  }
  if (result.launches.size() > kMaxPrintedLaunches)
    std::println("  and {} more", result.launches.size() - kMaxPrintedLaunches);
}

void print_program_findings(std::FILE* stream, const ProgramResult& result,
                            const std::filesystem::path& output_directory) {
  for (const ProgramFinding& finding : result.findings)
    print_finding(stream, finding, finding.file);
  if (!result.unchecked.empty() && !std::ranges::any_of(result.findings, is_verdict))
    std::println(stream, "\n{}", format_unchecked(result.unchecked));
  if (result.record->has_timed_events) std::println(stream, "\n{}", kPredictedTimesNote);
  if (!result.written_files.empty()) {
    std::println(stream, "\nThe program wrote {}: see {}.",
                 join_truncated(result.written_files, ", "), output_directory.string());
  }
}

int get_program_exit_status(const ProgramResult& result) {
  const auto is_refusal = [](const Finding& finding) {
    return is_one_of(finding.kind, {FindingKind::unsupported_call, FindingKind::emulation_limit});
  };
  const auto is_fault = [&](const Finding& finding) {
    return finding.severity == Severity::fault && !is_refusal(finding);
  };
  if (std::ranges::any_of(result.findings, is_fault)) return kExitKernelFault;
  if (std::ranges::any_of(result.findings, is_refusal)) return kExitInvalidInput;
  return result.exit_code == 0 || result.end == ProgramEnd::time_limit ? kExitSuccess
                                                                       : kExitKernelFault;
}

}  // namespace wg
