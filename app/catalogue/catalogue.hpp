// The layouts, mappings, elements, operations and classics under kernels/, and the kernel generated
// from a selection of them. docs/catalogue.md describes the files.
#pragma once

#include <set>
#include <vector>

#include "launch/experiment.hpp"

namespace wg {

enum class Group : u8 { layout, mapping, element, operation, classic };
constexpr Group kGroups[] = {Group::layout, Group::mapping, Group::element, Group::operation,
                             Group::classic};
std::string_view get_group_name(Group group);

// An integer parameter of an entry, set by the user.
struct CatalogueParameter {
  std::string name;
  std::string title;
  i64 value = 0;  // the default
  i64 min_value = 0;
  i64 max_value = 0;
};

// The changes that the headline's button applies for a finding of some kind.
struct FixPreset {
  std::string label;
  Settings changes;  // by group name, parameter name, or `block`
};

struct Entry {
  Group group = Group::layout;
  std::string id;  // the file's name
  std::string title;
  std::string description;
  std::string family;  // entries of one family share one row of the pickers
  i64 order = 0;
  Settings texts;                // code and formulas, by key
  std::set<std::string> traits;  // what it provides to other entries
  Settings requirements;         // a required trait (or !trait), and the reason
  std::vector<CatalogueParameter> parameters;
  std::map<std::string, FixPreset> fix_presets;  // by the kind of finding

  [[nodiscard]] std::string get_text(const std::string& key,
                                     const std::string& fallback = "") const;
};

const std::vector<Entry>& get_entries(Group group);
const Entry& find_entry(Group group,
                        std::string_view id);  // throws for an unknown `id`

// The state of the pickers. A classic replaces the other four entries.
struct CatalogueSelection {
  std::string layout = "flat";
  std::string mapping = "along-row";
  std::string element = "float";
  std::string operation = "copy";
  std::string classic;
  std::optional<Dim3> shape;  // width, height, depth; the entries' default if unset
  std::optional<Dim3> block;
  std::map<std::string, i64> parameters;

  bool operator==(const CatalogueSelection&) const = default;
  std::string& operator[](Group group);
  const std::string& operator[](Group group) const;
};

std::vector<const Entry*> get_selected_entries(const CatalogueSelection& selection);
std::set<std::string> get_traits(const CatalogueSelection& selection);
std::optional<std::string> find_incompatibility(
    const CatalogueSelection& selection);                                 // nullopt if valid
std::string format_selection_title(const CatalogueSelection& selection);  // Pitched, x along a row
Dim3 get_array_shape(const CatalogueSelection& selection);
int get_shape_rank(const CatalogueSelection& selection);  // number of dimensions used
std::optional<Dim3> get_block_size(const CatalogueSelection& selection);  // nullopt if fixed
int get_block_rank(const CatalogueSelection& selection);  // dimensions that the kernel reads
std::vector<CatalogueParameter> get_catalogue_parameters(
    const CatalogueSelection& selection);  // with current values

// Applies changes by name: `layout`, ..., `classic`, `shape`, `block`, or a parameter.
CatalogueSelection apply_selection_changes(CatalogueSelection selection, const Settings& changes);

// Selections to compare with: the layout and mapping varied one at a time, or the classic's family.
std::vector<CatalogueSelection> list_related_selections(const CatalogueSelection& selection);

// Generates the kernel, its launch and its arguments. Throws if find_incompatibility reports a
// reason or a size exceeds a limit.
Experiment compose_experiment(const CatalogueSelection& selection);

// Everything that determines what runs: the picker selection, or the user's source once it is
// edited.
struct Setup {
  CatalogueSelection selection;
  std::optional<Experiment> custom;
  std::string arch;

  bool operator==(const Setup&) const = default;
  [[nodiscard]] Experiment make_experiment() const;
};

}  // namespace wg
