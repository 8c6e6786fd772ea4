// Layout, mapping, shape and the rest. Only the controls that apply are shown.
#include "base/text.hpp"
#include "platform/files.hpp"
#include "profiling/recording_plan.hpp"
#include "ui/panels/panels.hpp"

namespace wg {
namespace {

constexpr float kRowHeight = 23;
constexpr float kControlHeight = 25;

MenuItem make_entry_item(Session& session, const Entry& entry) {
  ExperimentSession& experiment = session.experiment;
  const CatalogueSelection& selection = experiment.get_setup().selection;
  Settings change{{std::string(get_group_name(entry.group)), entry.id}};
  if (std::exchange(session.conflicts_key, selection) != selection) session.entry_conflicts.clear();
  if (!session.entry_conflicts.contains(&entry))
    session.entry_conflicts[&entry] =
        find_incompatibility(apply_selection_changes(selection, change));
  const auto& conflict = session.entry_conflicts[&entry];
  const bool in_use = !experiment.get_setup().custom &&
                      selection.classic.empty() == (entry.group != Group::classic);
  return {entry.title, [&experiment, change] { experiment.apply_settings(change); },
          in_use && selection[entry.group] == entry.id, conflict.value_or(entry.description),
          conflict.has_value()};
}

// Returns the entries of `family` or, if it is empty, all entries under their family headings.
std::vector<MenuItem> make_group_items(Session& session, Group group,
                                       const std::string& family = "") {
  std::vector<MenuItem> items;
  std::string heading = family;
  for (const Entry& entry : get_entries(group)) {
    if (!family.empty() && entry.family != family) continue;
    if (std::exchange(heading, entry.family) != entry.family) items.push_back({entry.family});
    items.push_back(make_entry_item(session, entry));
  }
  return items;
}

void draw_entry_rows(Ui& ui, Rect& list, Group group, std::string_view heading) {
  ui.draw_heading(list.cut_top(22).shrink_by(8, 0), heading);
  const CatalogueSelection& selection = ui.experiment.get_setup().selection;
  const Entry& selected_entry = find_entry(group, selection[group]);
  std::string family;
  for (const Entry& entry : get_entries(group)) {
    if (entry.family.empty()) {
      const MenuItem item = make_entry_item(ui.session, entry);
      if (ui.draw_list_row(std::format("{} {}", get_group_name(group), entry.id),
                           list.cut_top(kRowHeight), item))
        item.on_select();
    } else if (std::exchange(family, entry.family) != entry.family) {
      const bool contains_selection = selected_entry.family == family &&
                                      selection.classic.empty() &&
                                      !ui.experiment.get_setup().custom;
      const Rect area = list.cut_top(kRowHeight);
      if (ui.draw_list_row(family, area,
                           {.label = contains_selection ? selected_entry.title : family,
                            .is_current = contains_selection,
                            .description = contains_selection ? selected_entry.description : ""},
                           true)) {
        ui.open_menu(family, {area.get_right() + 8, area.y - 8, 0, 0},
                     make_group_items(ui.session, group, family));
      }
    }
  }
  list.cut_top(4);
}

Rect draw_labelled_row(Ui& ui, Rect& list, std::string_view label) {
  Rect row = list.cut_top(kControlHeight, 4);
  ui.canvas.draw_label(row.cut_left(66).shrink_by(4, 0), label, {ui.theme.dim, 13});
  return row;
}

// The presets are the shapes that have recorded times.
void draw_shape_presets(Ui& ui, Rect area, CatalogueSelection selection) {
  ExperimentSession& experiment = ui.experiment;
  ui.draw_dropdown("usual shapes", area, "", [&] {
    const Dim3 current_shape = get_array_shape(selection);
    selection.shape.reset();
    std::vector<Dim3> shapes(kPresetShapes.begin(), kPresetShapes.end());
    shapes.push_back(get_array_shape(selection));
    std::ranges::sort(shapes, {}, &Dim3::get_count);
    shapes.erase(std::ranges::unique(shapes).begin(), shapes.end());
    std::vector<MenuItem> items;
    items.reserve(shapes.size());
    for (const Dim3 shape : shapes) {
      items.push_back(
          {format_dim3(shape, " × "),
           [&experiment, shape] { experiment.apply_settings({{"shape", format_dim3(shape)}}); },
           shape == current_shape});
    }
    return items;
  });
}

std::string get_axis_name(const CatalogueSelection& selection, int axis) {
  return get_shape_rank(selection) == 1 ? "Size" : std::array{"Width", "Height", "Depth"}[axis];
}

void draw_axis_slider(Ui& ui, Rect area, const CatalogueSelection& selection, int axis) {
  const int rank = get_shape_rank(selection);
  const Dim3 shape = get_array_shape(selection);
  const i64 max_size = parse_integer(get_selected_entries(selection)[0]->get_text("largest"))
                           .value_or(rank == 1   ? 1 << 28
                                     : rank == 2 ? 16384
                                                 : 2048);
  const std::string name = get_axis_name(selection, axis);
  const auto input =
      ui.draw_slider(to_lower(name), area, shape[axis], 1, axis == 2 ? 64 : max_size);
  if (!input) return;
  std::vector<std::string> sizes(rank);
  for (int dimension = 0; dimension < rank; ++dimension)
    sizes[dimension] = dimension == axis ? *input : std::to_string(shape[dimension]);
  ui.experiment.apply_settings({{"shape", join_strings(sizes, "x")}}, name);
}

void draw_parameter_control(Ui& ui, Rect row, const CatalogueParameter& parameter) {
  if (parameter.max_value == 1) {
    if (ui.draw_button(parameter.name, row, parameter.title,
                       parameter.value != 0 ? ButtonStyle::selected : ButtonStyle::plain)) {
      ui.experiment.apply_settings({{parameter.name, parameter.value != 0 ? "0" : "1"}});
    }
  } else if (const auto input =
                 ui.draw_slider(parameter.name, draw_labelled_row(ui, row, parameter.title),
                                parameter.value, parameter.min_value, parameter.max_value)) {
    ui.experiment.apply_settings({{parameter.name, *input}}, parameter.name);
  }
}

void draw_shape_sliders(Ui& ui, Rect& list, const CatalogueSelection& selection) {
  const int rank = get_shape_rank(selection);
  for (int axis = 0; axis < rank; ++axis) {
    Rect row = draw_labelled_row(ui, list, get_axis_name(selection, axis));
    if (axis == 0 && rank == 2 && selection.classic.empty())
      draw_shape_presets(ui, row.cut_right(25, 2), selection);
    draw_axis_slider(ui, row, selection, axis);
  }
  for (const CatalogueParameter& parameter : get_catalogue_parameters(selection))
    draw_parameter_control(ui, list.cut_top(kControlHeight, 4), parameter);
}

void draw_group_dropdown(Ui& ui, Rect& list, const CatalogueSelection& selection, Group group) {
  const std::string id(get_group_name(group));
  const std::string label = static_cast<char>(std::toupper(id[0])) + id.substr(1);
  constexpr std::size_t kMaxTitleBytes = 20;
  const Entry& entry = find_entry(group, selection[group]);
  const std::string title =
      entry.title.size() > kMaxTitleBytes ? entry.get_text("short", entry.title) : entry.title;
  ui.draw_dropdown(id, draw_labelled_row(ui, list, label),
                   is_one_of(group, {Group::element, Group::operation})
                       ? title.substr(0, title.find(','))
                       : title,
                   [&] { return make_group_items(ui.session, group); });
}

void draw_block_control(Ui& ui, Rect area, const CatalogueSelection& selection, Dim3 block) {
  ExperimentSession& experiment = ui.experiment;
  ui.draw_dropdown("usual blocks", area.cut_right(25, 2), "", [&] {
    const std::vector<std::string> presets[] = {
        {"1", "16", "32", "48", "64", "128", "256", "1024"},
        {"32x8", "16x16", "32x32", "64x4", "8x8", "10x10", "4x64", "1x256"},
        {"32x8", "16x16", "32x4x2", "8x8x4", "4x4x4"}};
    std::vector<MenuItem> items;
    for (const std::string& size : presets[get_block_rank(selection) - 1]) {
      items.push_back({replace_all(size, "x", " × "),
                       [&experiment, size] { experiment.apply_settings({{"block", size}}); },
                       size == format_dim3(block)});
    }
    return items;
  });
  if (const auto input = ui.draw_text_field("block", area, format_dim3(block, " × ")))
    experiment.apply_settings({{"block", *input}});
}

}  // namespace

void draw_picker_row(Ui& ui, Rect row, const std::string& name) {
  const CatalogueSelection selection = ui.experiment.get_setup().selection;
  const auto parameters = get_catalogue_parameters(selection);
  if (const auto parameter = std::ranges::find(parameters, name, &CatalogueParameter::name);
      parameter != parameters.end()) {
    draw_parameter_control(ui, row, *parameter);
  } else if (const auto* group = std::ranges::find(kGroups, name, get_group_name);
             group != std::end(kGroups)) {
    draw_group_dropdown(ui, row, selection, *group);
  } else if (name == "width") {
    draw_axis_slider(ui, draw_labelled_row(ui, row, get_axis_name(selection, 0)), selection, 0);
  } else if (const auto block = get_block_size(selection)) {
    draw_block_control(ui, draw_labelled_row(ui, row, "Block"), selection, *block);
  }
}

void draw_pickers_panel(Ui& ui, Rect area) {
  ExperimentSession& experiment = ui.experiment;
  area = ui.draw_panel(area).shrink_by(-5, 0);
  const bool is_user_kernel = experiment.get_setup().custom.has_value();
  const bool can_restore = !experiment.has_user_kernel() && experiment.has_user_kernel_in_history();
  if (ui.draw_button("own kernel", area.cut_bottom(27, 4),
                     can_restore      ? "Back to your kernel"
                     : is_user_kernel ? "Your kernel"
                                      : "Paste your own kernel",
                     is_user_kernel && !can_restore ? ButtonStyle::selected : ButtonStyle::plain)) {
    if (can_restore) experiment.restore_user_kernel();
    if (!can_restore && !is_user_kernel)
      experiment.set_setup(
          {experiment.get_setup().selection,
           Experiment{.source = std::string(get_embedded_file("kernels/support/starter.cu"))},
           experiment.get_setup().arch});
    ui.view.side_view = "kernel";
    ui.state.should_focus_editor = true;
  }
  ui.draw_scroll_area("pickers", area, [&](Rect& list) {
    draw_entry_rows(ui, list, Group::layout, "LAYOUT");
    draw_entry_rows(ui, list, Group::mapping, "THREAD MAPPING");
    const CatalogueSelection selection = experiment.get_setup().selection;
    const bool is_classic = !selection.classic.empty() && !experiment.get_setup().custom;
    ui.draw_heading(list.cut_top(22).shrink_by(8, 0), "OR A CLASSIC");
    const Rect classics = list.cut_top(kRowHeight, 10);
    const Entry* classic = is_classic ? &find_entry(Group::classic, selection.classic) : nullptr;
    if (ui.draw_list_row("classics", classics,
                         {.label = is_classic ? classic->title : "Transpose, product, …",
                          .is_current = is_classic,
                          .description = is_classic ? classic->description : ""},
                         true)) {
      ui.open_menu("classics", {classics.get_right() + 8, classics.y - 150, 0, 0},
                   make_group_items(ui.session, Group::classic));
    }
    if (experiment.get_setup().custom) {
      if (ui.draw_button("to launch", list.cut_top(kControlHeight), "Launch and arguments"))
        ui.view.side_view = "launch";
      return;
    }
    draw_shape_sliders(ui, list, selection);
    if (const auto block = get_block_size(selection))
      draw_block_control(ui, draw_labelled_row(ui, list, "Block"), selection, *block);
    if (is_classic) return;
    for (const Group group : {Group::element, Group::operation})
      draw_group_dropdown(ui, list, selection, group);
  });
}

}  // namespace wg
