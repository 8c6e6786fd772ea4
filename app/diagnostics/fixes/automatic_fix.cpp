#include "diagnostics/fixes/automatic_fix.hpp"

#include <algorithm>

#include "analysis/outputs.hpp"
#include "base/text.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "compiler/source/input/repair.hpp"
#include "diagnostics/fixes/candidates.hpp"
#include "diagnostics/fixes/hazard_fix.hpp"

namespace wg {
namespace {

// Fixes edit the repaired text. The lines that they leave alone go back to what the user wrote.
std::string restore_unedited_lines(const KernelSource& source, const std::string& edited) {
  std::vector<std::string> lines = split_string(source.prepared.experiment.source, '\n');
  const std::vector<std::string> repaired_lines =
      split_string(remove_inlined_headers(source.text), '\n');
  const std::vector<std::string> edited_lines = split_string(edited, '\n');
  if (lines.size() != repaired_lines.size() || lines.size() != edited_lines.size()) return edited;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (edited_lines[index] == repaired_lines[index]) continue;
    // A margin, such as a line number, and a carriage return stay around the edited code.
    const std::string_view code = trim_whitespace(repaired_lines[index]);
    const std::size_t offset = lines[index].find(code);
    if (offset == std::string::npos) {
      lines[index] = edited_lines[index];
    } else {
      lines[index].replace(offset, code.size(), trim_whitespace(edited_lines[index]));
    }
  }
  const std::string restored = join_strings(lines, "\n");
  std::vector<std::string> notes;
  const std::string repaired = repair_paste(restored, notes);
  return join_tokens(tokenize_source(repaired)) == join_tokens(tokenize_source(edited)) ? restored
                                                                                        : edited;
}

// Other files may include a header too, so no fix changes one.
bool edits_header(const KernelSource& source, const FixCandidate& candidate) {
  return !std::ranges::equal(find_inlined_headers(source.text),
                             find_inlined_headers(candidate.text), {}, &InlinedHeader::body,
                             &InlinedHeader::body);
}

AutomaticFix make_rewrite(const KernelSource& source, const FixCandidate& candidate) {
  const PreparedLaunch& prepared = source.prepared;
  AutomaticFix fix{candidate.label, prepared.experiment, !source.launches.empty()};
  fix.experiment.source = restore_unedited_lines(source, remove_inlined_headers(candidate.text));
  // What the host code gave is read from the edited host code, which checks that edit too.
  const Experiment& host = prepared.get_kernel().from_host;
  const bool has_host_block = host.block == prepared.launch.block;
  const bool has_host_grid = has_host_block && host.grid == prepared.launch.grid;
  fix.experiment.block = has_host_block ? std::nullopt : std::optional(candidate.block);
  fix.experiment.grid = has_host_grid ? std::nullopt : std::optional(candidate.grid);
  return fix;
}

i64 count_sectors_and_wavefronts(const Totals& totals) {
  i64 count = 0;
  for (const auto& site : totals.sites) {
    for (const Cost& cost : site) count += cost.sectors + cost.wavefronts;
  }
  return count;
}

// Whether both launches ran whole and wrote the same bits to the same bytes.
bool are_outputs_identical(const Outputs& before, const Outputs& after) {
  const auto is_identical = [&](const Outputs::Span& left, const Outputs::Span& right) {
    return left.array == right.array && left.offset == right.offset &&
           before.read_span(left) == after.read_span(right);
  };
  return before.is_complete() && after.is_complete() && before.get_faults().empty() &&
         after.get_faults().empty() &&
         std::ranges::equal(before.get_written_spans(), after.get_written_spans(), is_identical);
}

}  // namespace

std::optional<AutomaticFix> find_verified_fix(const PreparedLaunch& prepared, const Totals& totals,
                                              const Finding& finding,
                                              const PrepareFunction& prepare_launch,
                                              const Deadline& deadline) {
  if (finding.kind == FindingKind::race && totals.faults.empty()) {
    // A new line would keep the repairs of the user's text from being undone.
    const KernelSource source(prepared);
    const bool is_unrepaired = remove_inlined_headers(source.text) == prepared.experiment.source;
    const auto candidate = find_race_fix(source, is_unrepaired, prepare_launch, deadline);
    if (!candidate || edits_header(source, *candidate)) return std::nullopt;
    return make_rewrite(source, *candidate);
  }
  const bool is_swap = finding.kind == FindingKind::swapped_xy;
  if ((!is_swap && finding.padding == 0) || !totals.exact || !totals.faults.empty())
    return std::nullopt;
  const KernelSource source(prepared);
  if (!source.is_fully_visible) return std::nullopt;
  const std::vector<FixCandidate> candidates =
      is_swap ? propose_axis_swaps(source, finding.axis, prepare_launch)
              : propose_tile_padding(source, prepared.launch.arrays[finding.array], finding.padding,
                                     prepare_launch);
  if (candidates.empty()) return std::nullopt;
  const Outputs before(prepared.get_program(), prepared.launch, deadline);
  for (const FixCandidate& candidate : candidates) {
    if (edits_header(source, candidate)) continue;
    AutomaticFix fix = make_rewrite(source, candidate);
    const auto fixed = try_invoke([&] { return prepare_launch(fix.experiment); });
    if (!fixed) continue;
    const PreparedLaunch& after = **fixed;
    if (after.launch.grid != candidate.grid || after.launch.block != candidate.block) continue;
    const auto after_totals = count_launch(after.plan, {.deadline = deadline});
    if (after_totals && after_totals->faults.empty() &&
        after_totals->printf_output == totals.printf_output &&
        count_sectors_and_wavefronts(*after_totals) < count_sectors_and_wavefronts(totals) &&
        are_outputs_identical(before, Outputs(after.get_program(), after.launch, deadline)))
      return fix;
  }
  return std::nullopt;
}

}  // namespace wg
