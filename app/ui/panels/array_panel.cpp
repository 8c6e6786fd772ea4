// The array panel: pan, zoom, and click to select a warp.
#include <imgui.h>

#include <cmath>

#include "ui/panels/panels.hpp"

namespace wg {
namespace {

// Returns the data arrays that the kernel may access; a pointer table is drawn with its rows.
std::vector<int> list_selectable_arrays(const PreparedLaunch& prepared) {
  std::vector<int> selectable;
  const auto& arrays = prepared.launch.arrays;
  for (int index = 0; index < std::ssize(arrays); ++index) {
    const bool is_table =
        arrays[index].element.is_pointer() && arrays[index].element.fields[0].target > index;
    if (!arrays[index].internal && !is_table &&
        (prepared.plan.loaded.has_array(index) || prepared.plan.stored.has_array(index)))
      selectable.push_back(index);
  }
  // Sources, then tiles, then destinations.
  std::ranges::stable_sort(selectable, {}, [&](int index) {
    return arrays[index].space == Space::shared ? 1 : prepared.plan.stored.has_array(index) ? 2 : 0;
  });
  return selectable;
}

std::string_view get_colouring_legend(Colouring colouring) {
  constexpr std::string_view kLegends[] = {"drag to pan, scroll to zoom, click to pick a warp",
                                           "one colour for each warp", "one colour for each block",
                                           "blue is touched first, yellow last",
                                           "orange where requests waste bytes"};
  return kLegends[static_cast<int>(colouring)];
}

void draw_header(Ui& ui, Rect area, const Scene& scene, const std::vector<int>& selectable,
                 int shown_array) {
  ViewState& view = ui.view;
  const auto& arrays = scene.get_launch().arrays;
  ui.draw_heading(area.cut_left(44, 4), "ARRAY");
  const std::string name = view.array == kAllArrays ? "side by side" : arrays[shown_array].name;
  ui.draw_dropdown(
      "which array", area.cut_left(std::min(ui.canvas.measure_text(name, {}) + 30, 130.F), 6), name,
      [&] {
        const auto make_item = [&view](std::string label, const std::string& value) {
          return MenuItem{std::move(label),
                          [&view, value] {
                            view.array = value;
                            view.camera = {};
                          },
                          view.array == value};
        };
        std::vector<MenuItem> items{make_item("The selected request's", ""),
                                    make_item("All, side by side", std::string(kAllArrays))};
        for (const int index : selectable)
          items.push_back(make_item(
              arrays[index].name + (arrays[index].space == Space::shared ? " (shared)" : ""),
              arrays[index].name));
        return items;
      },
      13);
  const std::string colouring(kColourings[static_cast<int>(view.colouring)]);
  if (ui.is_export()) {
    if (view.colouring != Colouring::none)
      ui.canvas.draw_label(area, get_colouring_legend(view.colouring),
                           {ui.theme.dim, 12, Font::plain, Align::right});
    return;
  }
  ui.draw_dropdown(
      "colouring", area.cut_right(84, 6),
      view.colouring == Colouring::none ? "Colour" : "By " + colouring,
      [&] {
        std::vector<MenuItem> items;
        for (int index = 0; index < std::ssize(kColourings); ++index) {
          const auto mode = static_cast<Colouring>(index);
          items.push_back({index == 0 ? "Only this warp" : std::format("By {}", kColourings[index]),
                           [&view, mode] {
                             view.colouring = mode;
                             if (view.camera.mode != Camera::Mode::free)
                               view.camera = {mode == Colouring::none ? Camera::Mode::follow
                                                                      : Camera::Mode::fit};
                           },
                           mode == view.colouring});
        }
        return items;
      },
      13);
  const bool is_following = view.camera.mode == Camera::Mode::follow;
  if (ui.draw_button("zoom", area.cut_right(88, 8), is_following ? "Whole array" : "Follow warp",
                     ButtonStyle::plain, 13)) {
    view.camera = {is_following ? Camera::Mode::fit : Camera::Mode::follow};
  }
  const std::string_view legend = get_colouring_legend(view.colouring);
  if (ui.canvas.measure_text(legend, {{}, 10.5F}) < area.w)
    ui.canvas.draw_label(area, legend, {ui.theme.dim, 12, Font::plain, Align::right});
}

void handle_camera_input(Ui& ui, Rect area, const ArrayLayout& layout, bool handles_keys) {
  const ImGuiIO& io = ImGui::GetIO();
  const Point mouse{io.MousePos.x, io.MousePos.y};
  if (ui.is_hovered(area) && io.MouseWheel != 0)
    ui.view.camera = layout.transform_camera({}, mouse, std::pow(1.35, io.MouseWheel));
  if (ui.handle_drag(std::format("array {}", layout.grid.array), area)) {
    const auto cell = layout.find_cell_at(mouse);
    if (io.MouseDragMaxDistanceSqr[0] > 16) {
      ui.view.camera = layout.transform_camera({io.MouseDelta.x, io.MouseDelta.y}, mouse, 1);
    } else if (cell && ImGui::IsMouseReleased(ImGuiMouseButton_Left)) {
      ui.experiment.analysis.select_cell(layout.grid, *cell);
    }
  }
  if (!handles_keys || !ui.is_enabled() || io.WantTextInput || io.KeyCtrl) return;
  const auto read_key_axis = [](ImGuiKey decrease_key, ImGuiKey increase_key) {
    return (ImGui::IsKeyPressed(increase_key) ? 1.F : 0.F) -
           (ImGui::IsKeyPressed(decrease_key) ? 1.F : 0.F);
  };
  const float zoom = read_key_axis(ImGuiKey_Minus, ImGuiKey_Equal);
  const Point shift = io.KeyShift
                          ? Point{-60 * read_key_axis(ImGuiKey_LeftArrow, ImGuiKey_RightArrow),
                                  -40 * read_key_axis(ImGuiKey_UpArrow, ImGuiKey_DownArrow)}
                          : Point{};
  if (zoom == 0 && shift.x == 0 && shift.y == 0) return;
  const Request* request = layout.request;
  const auto box = request == nullptr ? std::nullopt
                                      : layout.get_cell_rect(layout.grid.get_cell(locate_address(
                                            ui.experiment.analysis.get_snapshot()->get_launch(),
                                            request->addresses[request->get_first_lane()])));
  ui.view.camera = layout.transform_camera(shift, box.value_or(layout.cell_area).get_centre(),
                                           std::pow(2.0, zoom));
}

}  // namespace

void draw_array_panel(Ui& ui, Rect area) {
  area = ui.draw_panel(area);
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_snapshot();
  if (snapshot == nullptr) return;
  Scene scene = ui.make_scene(*snapshot);
  std::vector<int> shown_arrays = list_selectable_arrays(*snapshot->prepared);
  const int named_array = snapshot->get_launch().find_array(ui.view.array);
  const int main_array = named_array >= 0 ? named_array : find_main_array(scene.snapshot);
  if (main_array < 0) {
    ui.canvas.draw_label(area, "This kernel has no arrays.",
                         {ui.theme.dim, 14, Font::plain, Align::centre});
    return;
  }
  if (!ui.view.presenting) draw_header(ui, area.cut_top(23, 2), scene, shown_arrays, main_array);
  if (ui.view.array != kAllArrays && ui.view.camera.mode == Camera::Mode::follow &&
      ui.view.colouring == Colouring::none && is_list_traversal(scene, main_array)) {
    draw_linked_list(scene, area, main_array);
    return;
  }
  if (ui.view.array != kAllArrays || shown_arrays.empty()) shown_arrays = {main_array};
  shown_arrays.resize(std::min<std::size_t>(shown_arrays.size(), 6));

  const bool has_titles = shown_arrays.size() > 1 || ui.view.presenting;
  std::vector<AccessMapRegion> access_map_areas;
  const i64 columns = std::min<i64>(std::ssize(shown_arrays), shown_arrays.size() > 4 ? 3 : 2);
  const Point size{(area.w + 14) / to_float(columns),
                   area.h / to_float(ceil_div(std::ssize(shown_arrays), columns))};
  for (i64 index = 0; index < std::ssize(shown_arrays); ++index) {
    Rect array_area{area.x + to_float(index % columns) * size.x,
                    area.y + std::floor(to_float(index) / to_float(columns)) * size.y, size.x - 14,
                    size.y};
    scene.animator = shown_arrays[index] == main_array ? &ui.session.animator : nullptr;
    const DrawnArray drawn = draw_array(scene, array_area, shown_arrays[index], ui.view.camera,
                                        ui.view.colouring, has_titles);
    if (has_titles && drawn.layout.table_depth == 0) {
      ui.canvas.draw_label(
          {array_area.x, array_area.y + 2, drawn.layout.gutter.w - 6, 20},
          snapshot->get_launch().arrays[shown_arrays[index]].name,
          {shown_arrays[index] == main_array ? ui.theme.accent : ui.theme.text, 15, Font::bold});
    }
    if (drawn.access_map_area) access_map_areas.push_back(*drawn.access_map_area);
    handle_camera_input(ui, array_area, drawn.layout, shown_arrays[index] == main_array);
  }
  ui.experiment.analysis.request_access_maps(access_map_areas);
}

}  // namespace wg
