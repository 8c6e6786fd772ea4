// Time, bandwidth and sectors against one parameter, or layouts against mappings.
#include <cmath>

#include "analysis/performance/hierarchy.hpp"
#include "base/text.hpp"
#include "platform/files.hpp"
#include "ui/panels/time/time_widgets.hpp"

namespace wg {
namespace {

constexpr const char* kHeatMap = "heat map";

struct Series {
  const char* title;
  Color color;
  std::function<std::optional<double>(const SweepPoint&)> get_value;
  std::function<std::string(double)> format_value;
};

// The classics solve one problem for each size, however many bytes they touch.
bool shows_time_per_byte(const SweepView& sweep) {
  return sweep.plan.base.selection.classic.empty() && has_unequal_work(sweep.get_times());
}

void handle_point_input(Ui& ui, Rect area, const SweepPoint& point, const std::string& title) {
  std::string text = point.is_counted
                         ? std::format("{} sectors per request ({}).",
                                       format_short_number(point.get_sectors_per_request()),
                                       point.exact ? "emulated" : "estimated")
                         : "";
  if (point.time && !ui.view.times_hidden)
    text += std::format(" {}, {}.", format_time_value(*point.time),
                        describe_timing_source(*point.time));
  ui.show_tooltip(area, title, std::string(trim_whitespace(text + " " + point.error_message)));
  if (!point.is_counted || !ui.handle_press("point " + title, area)) return;
  ui.experiment.set_setup(point.setup);
  ui.view.page = "explore";
}

void draw_chart(Ui& ui, Rect area, const SweepView& sweep, const Series& series) {
  Canvas& canvas = ui.canvas;
  canvas.draw_label(area.cut_top(22, 14), series.title, {series.color, 14, Font::bold});
  double max_value = 0;
  for (const SweepPoint& point : sweep.points)
    max_value = std::max(max_value, series.get_value(point).value_or(0));
  canvas.draw_line({area.x, area.get_bottom()}, {area.get_right(), area.get_bottom()},
                   ui.theme.faint);
  if (max_value == 0) {
    canvas.draw_label(area, sweep.is_running ? "…" : "No point has a value.",
                      {ui.theme.dim, 14, Font::plain, Align::centre});
    return;
  }
  const float step = area.w / to_float(sweep.points.size());
  float labels_end_x = 0;
  for (const SweepPoint& point : sweep.points) {
    const auto value = series.get_value(point);
    if (!value) continue;
    const float height = std::max(area.h * to_float(*value / max_value), 1.F);
    const Rect bar =
        Rect{area.x + to_float(point.x) * step, area.get_bottom() - height, step, height}.shrink_by(
            std::max(step * 0.15F, (step - 56) / 2), 0);
    canvas.fill_rect(
        bar, point.is_current ? series.color : series.color.blend_with(ui.theme.panel, 0.35F), 2);
    const TextStyle style{ui.theme.text, 12, Font::plain, Align::centre};
    const float half_width = canvas.measure_text(series.format_value(*value), style) / 2;
    if (bar.get_centre().x - half_width < labels_end_x) continue;
    canvas.draw_text({bar.get_centre().x, bar.y - 9}, series.format_value(*value), style);
    labels_end_x = bar.get_centre().x + half_width + 4;
  }
}

void draw_charts(Ui& ui, Rect area, const SweepView& sweep) {
  const SweepAxis& axis = sweep.plan.x;
  ui.canvas.draw_label(area.cut_bottom(20), axis.title,
                       {ui.theme.text, 14, Font::bold, Align::centre});
  const float step = area.w / to_float(sweep.points.size());
  const Rect labels = area.cut_bottom(22);
  for (const SweepPoint& point : sweep.points) {
    const Rect column{area.x + to_float(point.x) * step, area.y, step, area.h + labels.h};
    if (ui.is_hovered(column)) ui.canvas.fill_rect(column, ui.theme.control, 4);
    ui.canvas.draw_label(
        {column.x, labels.y, step, labels.h}, axis.values[point.x],
        {point.is_current ? ui.theme.accent : ui.theme.dim, 13, Font::plain, Align::centre});
    handle_point_input(ui, column, point, std::format("{} {}", axis.title, axis.values[point.x]));
  }
  using Value = std::optional<double>;
  std::vector<Series> series_list{{"Sectors per request", ui.theme.warn,
                                   [](const SweepPoint& point) {
                                     return point.is_counted
                                                ? Value(point.get_sectors_per_request())
                                                : Value();
                                   },
                                   format_short_number}};
  if (!ui.view.times_hidden) {
    const std::function<std::string(double)> format_time =
        sweep.is_predicted ? format_predicted_duration : format_duration;
    series_list.push_back({sweep.is_predicted ? "Predicted time" : "Time", ui.theme.accent,
                           [](const SweepPoint& point) {
                             return point.time ? Value(point.time->median_us) : Value();
                           },
                           format_time});
    if (shows_time_per_byte(sweep)) {
      series_list.push_back(
          {sweep.is_predicted ? "Predicted time per GB used" : "Time per GB used", ui.theme.accent,
           [](const SweepPoint& point) {
             return point.time ? Value(point.time->get_us_per_gigabyte()) : Value();
           },
           format_time});
    }
    series_list.push_back(
        {sweep.is_predicted ? "Predicted bandwidth, GB/s" : "Bandwidth, GB/s", ui.theme.good,
         [](const SweepPoint& point) {
           return point.time ? Value(point.time->get_gigabytes_per_second()) : Value();
         },
         format_short_number});
  }
  const float height = area.h / to_float(series_list.size());
  for (const Series& series : series_list)
    draw_chart(ui, area.cut_top(height).shrink_by(0, 3), sweep, series);
}

void draw_heat_map(Ui& ui, Rect area, const SweepView& sweep) {
  constexpr float kHeadingAngleRadians = 0.62F;
  const SweepAxis& mappings = sweep.plan.x;
  const SweepAxis& layouts = *sweep.plan.y;
  // If at most half of the counted points have a time, show sectors instead.
  const i64 timed_count = std::ranges::count_if(
      sweep.points, [](const SweepPoint& point) { return point.time.has_value(); });
  const bool shows_time =
      !ui.view.times_hidden &&
      2 * timed_count > std::ranges::count_if(sweep.points, &SweepPoint::is_counted);
  const bool is_per_byte = shows_time_per_byte(sweep);
  const auto get_point_value = [&](const SweepPoint& point) {
    if (!shows_time) return point.get_sectors_per_request();
    if (!point.time) return 0.0;
    return is_per_byte ? point.time->get_us_per_gigabyte() : point.time->median_us;
  };
  double min_value = 1e18;
  for (const SweepPoint& point : sweep.points)
    min_value =
        get_point_value(point) > 0 ? std::min(min_value, get_point_value(point)) : min_value;
  const Rect names = area.cut_left(150, 4);
  const Rect top = area.cut_top(96, 2);
  area.cut_right(56);  // for the last heading, which slants to the right
  ui.canvas.draw_paragraph({names.x, top.get_bottom() - 40, names.w, 40},
                           !shows_time          ? "Sectors per request; more orange is more"
                           : is_per_byte        ? "µs per GB used; more orange is slower"
                           : sweep.is_predicted ? "Predicted µs; more orange is slower"
                                                : "Time in µs; more orange is slower",
                           {ui.theme.dim, 13});
  const Point cell{area.w / to_float(mappings.values.size()),
                   std::min(area.h / to_float(layouts.values.size()), 70.F)};
  const auto get_short_title = [](Group group, const std::string& id) {
    return find_entry(group, id).get_text("short", find_entry(group, id).title);
  };
  for (const SweepPoint& point : sweep.points) {
    const Rect box = Rect{area.x + to_float(point.x) * cell.x, area.y + to_float(point.y) * cell.y,
                          cell.x, cell.y}
                         .shrink_by(1.5F, 1.5F);
    const std::string mapping = get_short_title(Group::mapping, mappings.values[point.x]);
    const std::string layout = get_short_title(Group::layout, layouts.values[point.y]);
    if (point.y == 0)
      ui.canvas.draw_rotated_glyphs({box.x + box.w * 0.35F, top.get_bottom() - 6}, mapping,
                                    {ui.theme.text, 14}, kHeadingAngleRadians);
    if (point.x == 0)
      ui.canvas.draw_label({names.x, box.y, names.w, box.h}, layout,
                           {ui.theme.text, 14, Font::plain, Align::right});
    const double value = get_point_value(point);
    ui.canvas.fill_rect(box,
                        value > 0 ? ui.theme.selected.blend_with(
                                        ui.theme.warn, to_float(std::log2(value / min_value) / 4.5))
                                  : ui.theme.recessed,
                        4);
    if (value > 0)
      ui.canvas.draw_label(box, format_short_number(value),
                           {value > 9 * min_value ? ui.theme.on_accent : ui.theme.text, 14,
                            Font::bold, Align::centre});
    if (point.is_current) ui.canvas.draw_outline(box, ui.theme.text, 4, 2);
    handle_point_input(ui, box, point, std::format("{}, {}", layout, mapping));
  }
}

// Also starts the selected sweep if it differs from the displayed one.
void draw_axis_list(Ui& ui, Rect list, const AnalysisSnapshot& snapshot) {
  Session& session = ui.session;
  const Setup& setup = ui.experiment.get_setup();
  std::vector<SweepAxis> axes = list_sweep_axes(setup, *snapshot.prepared);
  std::erase_if(axes, [](const SweepAxis& axis) { return axis.values.empty(); });
  if (!setup.custom && setup.selection.classic.empty())
    axes.push_back({kHeatMap, "Layouts by mappings", {}});
  if (axes.empty()) return;
  if (!std::ranges::contains(axes, session.sweep_axis, &SweepAxis::name))
    session.sweep_axis = axes[0].name;
  ui.draw_heading(list.cut_top(26).shrink_by(8, 0), "VARY");
  for (const SweepAxis& axis : axes) {
    if (ui.draw_list_row("sweep " + axis.name, list.cut_top(26),
                         {.label = axis.title, .is_current = axis.name == session.sweep_axis})) {
      session.sweep_axis = axis.name;
      session.sweep.reset();
    }
  }
  const SweepAxis& axis = *std::ranges::find(axes, session.sweep_axis, &SweepAxis::name);
  const SweepPlan plan = axis.name == kHeatMap
                             ? make_heat_map_plan(setup.selection, ui.experiment.cache)
                             : SweepPlan{setup, axis, std::nullopt, ui.experiment.cache};
  if (!session.sweep || session.sweep->get_view()->plan != plan)
    session.sweep.emplace(ui.experiment.pipeline, ui.experiment.gpu, plan, ui.experiment.wake);
}

}  // namespace

void draw_sweep_page(Ui& ui, Rect area) {
  Session& session = ui.session;
  const Rect list = ui.draw_panel(area.cut_left(ui.view.pickers_width, 6)).shrink_by(-5, 0);
  area = ui.draw_panel(area).shrink_by(4, 2);
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_current_snapshot();
  const auto block_reason = ui.experiment.get_gpu_view().state == GpuView::State::absent
                                ? std::nullopt
                                : ui.experiment.get_gpu_block_reason();
  if (snapshot == nullptr || !snapshot->totals || block_reason) {
    ui.canvas.draw_label(area, block_reason.value_or("Waiting for the experiment…"),
                         {ui.theme.dim, 15, Font::plain, Align::centre});
    return;
  }
  draw_axis_list(ui, list, *snapshot);
  if (!session.sweep) return;
  const auto sweep = session.sweep->get_view();
  Rect strip = area.cut_top(28, 6);
  if (ui.draw_button("csv", ui.cut_button_rect(strip, "Save CSV…"), "Save CSV…")) {
    show_file_dialog(session, "Save this sweep", "sweep.csv", true, [sweep](const auto& path) {
      write_file_atomically(path, format_sweep_csv(*sweep));
    });
  }
  if (sweep->is_running &&
      ui.draw_button(
          "cancel sweep", strip.cut_right(130, 6),
          sweep->completed_count == 0
              ? "Cancel"
              : std::format("{} of {}: cancel", sweep->completed_count, sweep->points.size())))
    session.sweep->cancel_sweep();
  const CatalogueSelection& base = sweep->plan.base.selection;
  const std::string title =
      sweep->plan.y ? std::format("{}, {}, {}", find_entry(Group::operation, base.operation).title,
                                  base.element, format_dim3(get_array_shape(base), "×"))
                    : ui.experiment.get_title();
  strip.cut_left(ui.canvas.draw_label(strip, title, {ui.theme.text, 19, Font::bold}), 14);
  const auto first_timed = std::ranges::find_if(
      sweep->points, [](const SweepPoint& point) { return point.time.has_value(); });
  const std::string text = std::format(
      "Sectors {}. {}Click a point to open it.",
      std::ranges::all_of(sweep->points, &SweepPoint::exact) ? "emulated" : "partly estimated",
      first_timed == sweep->points.end()
          ? ""
          : "Times " + describe_timing_source(*first_timed->time) + ". ");
  ui.canvas.draw_label(strip, text, {ui.theme.dim, 13});
  (sweep->plan.y ? draw_heat_map : draw_charts)(ui, area, *sweep);
}

}  // namespace wg
