#include "catalogue/catalogue.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

// The text for `key` in the first selected entry that has it; otherwise `fallback`.
std::string get_selected_text(const CatalogueSelection& selection, const std::string& key,
                              const std::string& fallback) {
  for (const Entry* entry : get_selected_entries(selection)) {
    if (entry->texts.contains(key)) return entry->get_text(key);
  }
  return fallback;
}

std::string get_default_shape(const CatalogueSelection& selection) {
  return get_selected_text(selection, "shape", "4097x4096");
}

}  // namespace

const std::string& CatalogueSelection::operator[](Group group) const {
  return *std::array{&layout, &mapping, &element, &operation, &classic}[static_cast<int>(group)];
}

std::string& CatalogueSelection::operator[](Group group) {
  return *std::array{&layout, &mapping, &element, &operation, &classic}[static_cast<int>(group)];
}

std::vector<const Entry*> get_selected_entries(const CatalogueSelection& selection) {
  std::vector<const Entry*> entries;
  for (const Group group : kGroups) {
    if ((group == Group::classic) != selection.classic.empty())
      entries.push_back(&find_entry(group, selection[group]));
  }
  return entries;
}

std::set<std::string> get_traits(const CatalogueSelection& selection) {
  std::set<std::string> traits;
  for (const Entry* entry : get_selected_entries(selection))
    traits.insert(entry->traits.begin(), entry->traits.end());
  if (traits.contains("volume") && !traits.contains("sums_slices")) traits.insert("deep");
  for (const CatalogueParameter& parameter : get_catalogue_parameters(selection)) {
    if (parameter.value != 0) traits.insert(parameter.name);
  }
  return traits;
}

std::optional<std::string> find_incompatibility(const CatalogueSelection& selection) {
  const std::set<std::string> traits = get_traits(selection);
  for (const Entry* entry : get_selected_entries(selection)) {
    for (const auto& [requirement, reason] : entry->requirements) {
      if (requirement.starts_with('!') ? traits.contains(requirement.substr(1))
                                       : !traits.contains(requirement))
        return std::format("{}: {}", entry->title, reason);
    }
  }
  return std::nullopt;
}

std::string format_selection_title(const CatalogueSelection& selection) {
  const auto entries = get_selected_entries(selection);
  if (!selection.classic.empty()) {
    const bool by_size = entries[0]->texts.contains("compare");
    return entries[0]->title + (by_size ? ", " + format_integer(get_array_shape(selection).x) : "");
  }
  std::string mapping = entries[1]->get_text("short", entries[1]->title);
  mapping.replace(0, 1, to_lower(mapping.substr(0, 1)));
  return entries[0]->get_text("short", entries[0]->title) + ", " + mapping;
}

int get_shape_rank(const CatalogueSelection& selection) {
  return static_cast<int>(split_string(get_default_shape(selection), 'x').size());
}

Dim3 get_array_shape(const CatalogueSelection& selection) {
  return selection.shape.value_or(parse_dim3(get_default_shape(selection), "shape"));
}

std::optional<Dim3> get_block_size(const CatalogueSelection& selection) {
  if (get_traits(selection).contains("fixed_block")) return std::nullopt;
  return selection.block.value_or(parse_dim3(get_selected_text(selection, "block", ""), "block"));
}

int get_block_rank(const CatalogueSelection& selection) {
  const std::set<std::string> traits = get_traits(selection);
  return traits.contains("1d") || traits.contains("line") ? 1 : traits.contains("deep") ? 3 : 2;
}

std::vector<CatalogueParameter> get_catalogue_parameters(const CatalogueSelection& selection) {
  std::vector<CatalogueParameter> parameters;
  for (const Entry* entry : get_selected_entries(selection)) {
    for (CatalogueParameter parameter : entry->parameters) {
      if (selection.parameters.contains(parameter.name))
        parameter.value = selection.parameters.at(parameter.name);
      parameters.push_back(parameter);
    }
  }
  return parameters;
}

CatalogueSelection apply_selection_changes(CatalogueSelection selection, const Settings& changes) {
  const CatalogueSelection previous = selection;
  Settings remaining = changes;
  for (const Group group : kGroups) {
    const auto change = remaining.extract(std::string(get_group_name(group)));
    if (!change) continue;
    if (group != Group::classic) selection.classic.clear();
    selection[group] = group == Group::classic && change.mapped().empty()
                           ? ""
                           : find_entry(group, to_lower(change.mapped())).id;
  }
  // A shape, block or parameter value is kept only if the new entries interpret it the same way.
  if (get_default_shape(selection) != get_default_shape(previous)) selection.shape.reset();
  if (selection.block &&
      (selection.block->get_rank() > get_block_rank(selection) || !get_block_size(selection) ||
       get_selected_text(selection, "block", "").contains('x') !=
           get_selected_text(previous, "block", "").contains('x'))) {
    selection.block.reset();
  }
  const std::vector<CatalogueParameter> parameters = get_catalogue_parameters(selection);
  std::erase_if(selection.parameters, [&](const auto& setting) {
    const auto parameter = std::ranges::find(parameters, setting.first, &CatalogueParameter::name);
    return parameter == parameters.end() || setting.second > parameter->max_value;
  });
  for (const auto& [name, text] : remaining) {
    if (name == "shape" || name == "block") {
      (name == "shape" ? selection.shape : selection.block) = parse_dim3(text, name);
      continue;
    }
    std::vector<std::string> names(parameters.size());
    std::ranges::transform(parameters, names.begin(), &CatalogueParameter::name);
    if (!std::ranges::contains(names, name)) {
      throw_invalid_input("{} has no setting '{}'; it has {}", format_selection_title(selection),
                          name, names.empty() ? "none" : join_strings(names, ", "));
    }
    const auto value = parse_integer(text);
    if (!value) throw_invalid_input("{} must be a whole number, not '{}'", name, text);
    selection.parameters[name] = *value;
  }
  return selection;
}

std::vector<CatalogueSelection> list_related_selections(const CatalogueSelection& selection) {
  std::vector<CatalogueSelection> related;
  const auto add_variant = [&](const Settings& changes) {
    const CatalogueSelection other = apply_selection_changes(selection, changes);
    const bool same_size =
        changes.contains("shape") || get_array_shape(other) == get_array_shape(selection);
    const auto has_same_title = [&](const CatalogueSelection& existing) {
      return format_selection_title(existing) == format_selection_title(other);
    };
    if (same_size && !find_incompatibility(other) &&
        std::ranges::none_of(related, has_same_title) && related.size() < 6)
      related.push_back(other);
  };
  add_variant({});
  const auto entries = get_selected_entries(selection);
  for (const Entry* entry : entries) {
    if (entry->group != Group::layout && entry->group != Group::mapping &&
        entry->group != Group::classic)
      continue;
    // If the layout has a family, compare layouts within it; otherwise compare mappings.
    if (entry->group == Group::layout && entry->family.empty() && !entries[1]->family.empty())
      continue;
    for (const Entry& other : get_entries(entry->group)) {
      if (other.family == entry->family)
        add_variant({{std::string(get_group_name(entry->group)), other.id}});
    }
    for (const std::string& size : split_string(entry->get_text("compare"), ',')) {
      if (!size.empty()) add_variant({{"shape", size}});
    }
  }
  if (selection.classic.empty()) add_variant({{"mapping", CatalogueSelection().mapping}});
  return related;
}

Experiment Setup::make_experiment() const {
  Experiment result = custom ? *custom : compose_experiment(selection);
  if (!arch.empty()) result.arch = arch;
  return result;
}

}  // namespace wg
