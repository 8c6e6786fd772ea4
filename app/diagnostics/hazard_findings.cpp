#include "diagnostics/hazard_findings.hpp"

#include <algorithm>

#include "analysis/hazards/check_hazards.hpp"
#include "analysis/hazards/hazard_assumptions.hpp"
#include "base/text.hpp"
#include "diagnostics/rules/hazards/hazard_rules.hpp"
#include "diagnostics/site_label.hpp"
#include "diagnostics/verdict.hpp"

namespace wg {

std::vector<Finding> diagnose_hazards(const PreparedLaunch& prepared, const HazardReport& report,
                                      const Deadline& deadline) {
  std::vector<Finding> findings;
  const auto add_finding = [&](Finding finding, const Assumptions& assumed) {
    if (!assumed.empty()) {
      finding.severity = Severity::note;
      finding.cause += std::format(" This may not be the kernel's fault: it depends on {}.",
                                   format_assumptions(prepared, assumed));
    }
    findings.push_back(locate_finding(prepared, std::move(finding)));
  };
  const Deadline replays = deadline.limit_duration(std::chrono::seconds(5));
  // A load that is out of bounds returns zero, and as an index that would make threads collide.
  if (report.has_access_fault && prepared.plan.address_dependencies.any()) return {};
  for (const Race& race : report.races)
    add_finding(diagnose_race(prepared, race),
                find_hazard_assumptions(prepared, report, race, replays));
  for (const UninitialisedRead& read : report.uninitialised_reads) {
    Finding finding = diagnose_uninitialised_read(prepared, read);
    if (read.space == Space::global && !report.is_output_copied) {
      finding.severity = Severity::note;
      finding.cause +=
          " That is harmless in a benchmark: the host copies back nothing that this launch wrote.";
    }
    add_finding(std::move(finding), find_hazard_assumptions(prepared, report, read, replays));
  }
  for (const UnwrittenOutput& output : report.unwritten_outputs) {
    if (prepared.launch.captured) break;  // another launch may write the rest
    // A gap between sizes that we guessed says nothing about the kernel.
    const Assumptions assumed = find_hazard_assumptions(prepared, output);
    const auto is_guessed = [&](const std::string& key) {
      return prepared.sources.guessed.contains(key);
    };
    if (std::ranges::none_of(assumed.keys, is_guessed))
      add_finding(diagnose_unwritten_output(prepared, output), assumed);
  }
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

bool is_hazard(const Finding& finding) {
  return is_one_of(finding.kind, {FindingKind::race, FindingKind::warp_race,
                                  FindingKind::uninitialised, FindingKind::unwritten_output});
}

std::vector<Finding> merge_hazard_findings(std::vector<Finding> findings,
                                           const std::vector<Finding>& hazards) {
  if (hazards.empty()) return findings;
  std::erase_if(findings, is_verdict);
  // Correctness comes before speed, and a certain fault before one that depends on an assumption.
  findings.insert_range(std::ranges::find_if_not(findings, is_fault_report), hazards);
  std::ranges::stable_partition(
      findings, [](const Finding& finding) { return finding.severity == Severity::fault; });
  return findings;
}

std::string describe_unchecked_hazards(const Launch& launch, const HazardReport& report) {
  using enum HazardReport::Coverage;
  if (report.is_complete()) return "";
  return std::format("races and uninitialised reads in {} of {}, since the check {}",
                     format_integer(launch.grid.get_count() - report.checked_block_count),
                     format_count(launch.grid.get_count(), "block"),
                     report.coverage == timeout        ? "was stopped"
                     : report.coverage == memory_limit ? "reached its memory limit"
                                                       : "ended at a fault");
}

Finding qualify_verdict(Finding finding, const Launch& launch, const HazardReport* report) {
  const bool is_fine = finding.kind == FindingKind::fine;
  if ((!is_fine && finding.kind != FindingKind::partly_checked) ||
      (report != nullptr && report->is_complete()))
    return finding;
  // A request's finding has a line, and keeps its headline.
  if (finding.line == 0) {
    finding.headline = report == nullptr ? "Checking for races and uninitialised reads…"
                                         : "Nothing to fix was found in the part that was checked";
    if (report == nullptr) finding.cause = "Nothing to fix has been found so far.";
    if (report != nullptr && is_fine) finding.cause.clear();
  } else if (report == nullptr) {
    finding.cause += " Checking for races…";
  }
  if (report != nullptr) {
    finding.cause += (finding.cause.empty() ? "" : " ") +
                     format_unchecked({describe_unchecked_hazards(launch, *report)});
  }
  finding.kind = report == nullptr ? FindingKind::checking : FindingKind::partly_checked;
  finding.severity = Severity::note;
  return finding;
}

std::vector<Finding> collect_findings(const PreparedLaunch& prepared, const Totals& totals,
                                      const HazardReport& report, const Deadline& deadline) {
  std::vector<Finding> findings = merge_hazard_findings(
      collect_findings(prepared, totals, deadline), diagnose_hazards(prepared, report, deadline));
  findings.back() = qualify_verdict(std::move(findings.back()), prepared.launch, &report);
  return findings;
}

std::optional<std::string> describe_first_hazard(const PreparedLaunch& prepared,
                                                 const Deadline& deadline) {
  const HazardReport report = check_hazards(prepared, deadline);
  if (report.has_hazard()) {
    const Finding finding = locate_finding(
        prepared, report.races.empty()
                      ? diagnose_uninitialised_read(prepared, report.uninitialised_reads[0])
                      : diagnose_race(prepared, report.races[0]));
    return std::format("Line {} has {}. {}", finding.line,
                       report.races.empty() ? "an uninitialised read" : "a race",
                       finding.format_message());
  }
  if (report.is_complete()) return std::nullopt;
  return format_unchecked({describe_unchecked_hazards(prepared.launch, report)});
}

const Race* find_reported_race(const PreparedLaunch& prepared, const HazardReport& report,
                               const Finding& finding) {
  if (!is_one_of(finding.kind, {FindingKind::race, FindingKind::warp_race})) return nullptr;
  const auto found = std::ranges::find_if(report.races, [&](const Race& race) {
    const Finding own = diagnose_race(prepared, race);
    return own.headline == finding.headline && finding.cause.contains(own.cause);
  });
  return found != report.races.end() ? &*found : nullptr;
}

}  // namespace wg
