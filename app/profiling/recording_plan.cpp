#include "profiling/recording_plan.hpp"

#include <set>

#include "formats/recording.hpp"
#include "profiling/sweep.hpp"

namespace wg {
namespace {

// Every layout and mapping is timed at this many presets; those without a family are timed at all
// presets.
constexpr std::size_t kCommonPresetCount = 2;

class RecordingPlanner {
 public:
  RecordingPlanner(Pipeline& pipeline, const CompileTarget& target)
      : pipeline_(pipeline), target_(target) {}

  // Returns false for an invalid combination.
  bool add_setup(const Setup& setup) {
    const Result<std::string> key =
        try_invoke([&] { return compute_recording_key(setup.make_experiment()); });
    if (key && keys_.insert(*key).second) setups.push_back(setup);
    return key.has_value();
  }

  void add_related_setups(const Setup& setup) {
    if (!add_setup(setup) || setup.custom) return;
    for (const CatalogueSelection& neighbour : list_related_selections(setup.selection))
      add_setup({.selection = neighbour});
  }

  void add_sweeps(const CatalogueSelection& selection, bool only_parameters) {
    const Setup setup{.selection = selection};
    if (!add_setup(setup)) return;
    std::vector<SweepAxis> axes =
        list_sweep_axes(setup, *pipeline_.prepare_launch(setup.make_experiment(), target_));
    if (only_parameters) axes.resize(get_catalogue_parameters(selection).size());
    for (const SweepAxis& axis : axes) {
      for (const SweepPoint& point : make_sweep_points({.base = setup, .x = axis}))
        add_setup(point.setup);
    }
  }

  std::vector<Setup> setups;

 private:
  Pipeline& pipeline_;
  const CompileTarget& target_;
  std::set<std::string> keys_;
};

CatalogueSelection apply_entry(CatalogueSelection selection, const Entry& entry) {
  selection[entry.group] = entry.id;
  return selection;
}

}  // namespace

std::vector<Setup> collect_standard_setups(Pipeline& pipeline, const CompileTarget& target,
                                           const std::vector<Setup>& extra_setups) {
  RecordingPlanner planner(pipeline, target);
  for (const Entry& layout : get_entries(Group::layout)) {
    for (const Entry& mapping : get_entries(Group::mapping)) {
      CatalogueSelection selection = apply_entry(apply_entry({}, layout), mapping);
      if (!planner.add_setup({.selection = selection})) continue;
      const bool is_main = layout.family.empty() && mapping.family.empty();
      if (is_main) planner.add_sweeps(selection, false);
      for (const Group group : {Group::element, Group::operation}) {
        for (const Entry& entry : get_entries(group)) {
          if (is_main ||
              (mapping.id == CatalogueSelection().mapping && get_shape_rank(selection) == 3))
            planner.add_setup({.selection = apply_entry(selection, entry)});
        }
      }
      if (get_shape_rank(selection) != 2) continue;
      for (const Dim3 shape :
           std::span(kPresetShapes).first(is_main ? kPresetShapes.size() : kCommonPresetCount)) {
        selection.shape = shape;
        planner.add_setup({.selection = selection});
      }
    }
  }
  for (const Group group : kGroups) {
    for (const Entry& entry : get_entries(group)) {
      planner.add_related_setups({.selection = apply_entry({}, entry)});
      if (!entry.parameters.empty()) planner.add_sweeps(apply_entry({}, entry), true);
    }
  }
  for (const Setup& setup : extra_setups) planner.add_related_setups(setup);
  return planner.setups;
}

}  // namespace wg
