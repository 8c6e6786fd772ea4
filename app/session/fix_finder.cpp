#include "session/fix_finder.hpp"

#include "compiler/program/program_source.hpp"
#include "diagnostics/fixes/automatic_fix.hpp"
#include "program/captured_launch.hpp"

namespace wg {
namespace {

constexpr std::chrono::seconds kSearchTimeout{20};

// A grid or block that the fix leaves unchanged keeps its source: given, guessed or host code.
SuggestedFix make_suggested_fix(const AutomaticFix& fix, Setup setup, const Launch& launch) {
  setup.custom = setup.custom.transform([&](Experiment experiment) {
    experiment.source = fix.experiment.source;
    if (fix.experiment.grid != launch.grid) experiment.grid = fix.experiment.grid;
    if (fix.experiment.block != launch.block) experiment.block = fix.experiment.block;
    return experiment;
  });
  return {fix.label, std::move(setup), fix.includes_host_launches};
}

std::optional<SuggestedFix> find_fix_preset(const Setup& setup, FindingKind kind) {
  for (const Entry* entry : get_selected_entries(setup.selection)) {
    const auto preset = entry->fix_presets.find(std::string(to_string(kind)));
    if (preset == entry->fix_presets.end()) continue;
    const auto selection = try_invoke(
        [&] { return apply_selection_changes(setup.selection, preset->second.changes); });
    if (selection && !find_incompatibility(*selection) && *selection != setup.selection)
      return SuggestedFix{preset->second.label, {*selection, std::nullopt, setup.arch}};
  }
  return std::nullopt;
}

}  // namespace

void FixFinder::update_search(const Setup& setup, const AnalysisSnapshot* snapshot,
                              const CompileTarget& target) {
  search_job_.collect_results();
  const SearchKey key = setup.custom && snapshot != nullptr
                            ? SearchKey{snapshot->totals, snapshot->headline.kind}
                            : SearchKey{};
  if (std::exchange(search_key_, key) == key) return;
  automatic_fix_.reset();
  search_job_.cancel_work();
  if (snapshot == nullptr || !key.first) return;
  search_job_.start_work(
      [this, setup, target, prepared = snapshot->prepared, totals = snapshot->totals,
       finding = snapshot->headline](const Deadline& deadline, const Job::Deliver& deliver) {
        const auto prepare_launch = [&](const Experiment& experiment) {
          if (!prepared->launch.captured) return pipeline_.prepare_launch(experiment, target);
          const auto compiled = pipeline_.compile_kernel(experiment, target);
          const Experiment& host = compiled->kernel.from_host;
          return replace_kernel(*prepared, compiled, experiment.grid ? experiment.grid : host.grid,
                                experiment.block ? experiment.block : host.block);
        };
        const auto fix = try_invoke([&] {
                           return find_verified_fix(*prepared, *totals, finding, prepare_launch,
                                                    deadline.limit_duration(kSearchTimeout));
                         }).value_or(std::nullopt);
        if (!fix) return;
        const SuggestedFix suggested = make_suggested_fix(*fix, setup, prepared->launch);
        // A program's launch can be changed only in its text.
        if (prepared->launch.captured && !is_program_experiment(*suggested.setup.custom)) return;
        deliver([this, suggested] { automatic_fix_ = suggested; });
      });
}

std::optional<SuggestedFix> FixFinder::get_fix(const Setup& setup, const Finding& headline) const {
  return setup.custom ? automatic_fix_ : find_fix_preset(setup, headline.kind);
}

}  // namespace wg
