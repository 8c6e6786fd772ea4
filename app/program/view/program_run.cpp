#include "program/view/program_run.hpp"

#include "runtime/record.hpp"

namespace wg {
namespace {

constexpr std::size_t kMaxLineBytes = 2000;  // so that wrapping one line for display stays cheap

std::vector<std::string_view> split_output_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, kMaxLineBytes);
    const std::size_t newline = line.find('\n');
    line = line.substr(0, newline);
    text.remove_prefix(line.size() + (newline == std::string_view::npos ? 0 : 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    // As on a terminal, a progress line shows only its last state.
    lines.push_back(line.substr(line.rfind('\r') + 1));
  }
  return lines;
}

i64 find_launch_call(const ProgramResult& result, int launch) {
  const ProgramRecord& record = *result.record;
  if (launch < 0 || result.launches[launch].record_launches.empty()) return -1;
  const std::vector<int>& candidates = result.launches[launch].record_launches;
  const auto described = std::ranges::find_if(candidates, [&](int index) {
    return record.launches[index].totals == result.launches[launch].totals;
  });
  return record.launches[described != candidates.end() ? *described : candidates[0]].call;
}

}  // namespace

ProgramRun::ProgramRun(std::string source_file, ProgramResult run_result)
    : file(std::move(source_file)),
      result(std::move(run_result)),
      timeline(make_call_timeline(result, file)),
      output_lines(split_output_lines(result.output)) {}

i64 ProgramRun::find_finding_call(const ProgramFinding& finding) const {
  if (finding.kind == FindingKind::program_limit && finding.call < 0 && finding.launch < 0)
    return timeline.get_call_count() - 1;
  return std::min(finding.call >= 0 ? finding.call : find_launch_call(result, finding.launch),
                  timeline.get_call_count() - 1);
}

i64 ProgramRun::select_default_call() const {
  for (const ProgramFinding& finding : result.findings) {
    if (const i64 call = find_finding_call(finding);
        call >= 0 && finding.severity <= Severity::advice)
      return call;
  }
  if (const i64 call = find_launch_call(result, select_representative_launch(result)); call >= 0)
    return std::min(call, timeline.get_call_count() - 1);
  i64 call = std::ssize(result.record->calls) - 1;
  while (call > 0 && result.record->calls[call].kind == CallKind::free) --call;
  return call;
}

std::string ProgramRun::describe_end() const {
  switch (result.end) {
    case ProgramEnd::exited: return std::format("exited with status {}", result.exit_code);
    case ProgramEnd::signalled:
      return std::format("crashed with signal {}", result.exit_code - 128);
    case ProgramEnd::time_limit: return "was stopped at the time limit";
    case ProgramEnd::memory_limit: return "was stopped at the memory limit";
    case ProgramEnd::output_limit: return "was stopped at the output limit";
    case ProgramEnd::disk_limit: return "was stopped at the limit on written files";
  }
  return "";
}

}  // namespace wg
