// Times every layout, mapping, classic and lesson step as the window runs them, and the sweeps.
// Each row is the slowest of its kind; `--all` also prints every time, on standard error.
#include "base/text.hpp"
#include "screen.hpp"

namespace wg::bench {
namespace {

using namespace std::chrono_literals;

class SlowestTimes {
 public:
  explicit SlowestTimes(bool prints_all) : prints_all_(prints_all) {}

  void add_time(const std::string& row, const std::string& label, double ms) {
    if (prints_all_) std::println(stderr, "{:10.2f}  {}: {}", ms, row, label);
    const auto found = std::ranges::find(rows_, row, &Row::name);
    Row& slowest = found != rows_.end() ? *found : rows_.emplace_back(row);
    ++slowest.count;
    if (ms > slowest.ms) slowest = {row, label, ms, slowest.count};
  }

  void print_rows() const {
    for (const Row& row : rows_)
      print_row(std::format("{}, slowest of {}: {}", row.name, row.count, row.label), row.ms);
  }

 private:
  struct Row {
    std::string name;
    std::string label;
    double ms = 0;
    int count = 0;
  };
  bool prints_all_;
  std::vector<Row> rows_;
};

// Each entry at a small shape, its usual one and, where it has rows and columns, the largest.
std::vector<CatalogueSelection> list_experiments() {
  std::vector<CatalogueSelection> selections;
  for (const Group group : {Group::layout, Group::mapping, Group::classic}) {
    for (const Entry& entry : get_entries(group)) {
      CatalogueSelection selection;
      selection[group] = entry.id;
      if (find_incompatibility(selection)) selection.layout = "flat-3d";
      const int rank = get_shape_rank(selection);
      std::vector<Dim3> shapes{{67, rank > 1 ? 45 : 1, rank > 2 ? 3 : 1},
                               get_array_shape(selection)};
      if (rank == 2 && group != Group::classic) shapes.push_back({16384, 16384});
      for (const Dim3 shape : shapes) {
        selection.shape = shape;
        if (try_invoke([&] { compose_experiment(selection); }) &&
            !std::ranges::contains(selections, selection))
          selections.push_back(selection);
      }
    }
  }
  selections.push_back({.layout = "row-pointers", .shape = Dim3{256, 100'000}});
  selections.push_back(
      {.mapping = "row-per-thread", .shape = Dim3{500'000, 32}, .block = Dim3{32}});
  return selections;
}

void time_experiment(Offscreen& screen, Session& session, const CatalogueSelection& choices,
                     SlowestTimes& rows) {
  AnalysisSession& analysis = session.experiment.analysis;
  const std::string name =
      format_selection_title(choices) + ", " + format_dim3(get_array_shape(choices));
  const auto show_selection = [&](const CatalogueSelection& requested) {
    session.experiment.set_catalogue_selection(requested);
    wait_for_snapshot(session);
  };
  rows.add_time("Picked, new picture", name, measure_wall_ms([&] { show_selection(choices); }));

  // A size is an argument, so this compiles nothing, except where the layout's type holds it.
  CatalogueSelection next = choices;
  i64& size = (*next.shape)[get_shape_rank(choices) > 1 ? 1 : 0];
  rows.add_time("Shape changed, new picture", name, measure_median_ms(5, [&] {
                  --size;
                  show_selection(next);
                }));
  rows.add_time("Shape changed, first totals", name, measure_wall_ms([&] {
                  show_selection(choices);
                  wait_until(session,
                             [&] { return analysis.get_current_snapshot()->totals != nullptr; });
                }));
  i64 block = 0;
  rows.add_time(
      "Warp changed, new picture", name, measure_median_ms(5, [&] {
        block = (block + 1) % analysis.get_current_snapshot()->get_launch().grid.get_count();
        analysis.select_request(block, 1);
        wait_until(session,
                   [&] { return analysis.get_current_snapshot()->request_id.block == block; });
      }));
  analysis.stop_counting();
  analysis.clear_selection();
  screen.render_until_idle(session, 20s);
  rows.add_time("A frame at 1080p", name, measure_frame_ms(screen, session, 5));
}

void time_lessons(Offscreen& screen, Session& session, SlowestTimes& rows) {
  for (const Lesson& lesson : get_course_lessons()) {
    for (int step = 0; step < std::ssize(lesson.steps); ++step) {
      const std::string name = std::format("{}, step {}", lesson.id, step + 1);
      const double picture_ms = measure_wall_ms([&] {
        session.player.start_lesson(lesson, step, true);
        wait_for_snapshot(session);
      });
      rows.add_time("Lesson step, picture", name, picture_ms);
      rows.add_time("Lesson step, exact figures", name,
                    picture_ms + measure_wall_ms([&] {
                      wait_until(session, [&] { return session.is_idle(); });
                    }));
      session.player.answer = -1;
      rows.add_time("Lesson step, a frame at 1080p", name, measure_frame_ms(screen, session, 3));
    }
  }
  session.player.close_lesson();
}

void time_sweeps(Session& session, SlowestTimes& rows) {
  ExperimentSession& experiment_session = session.experiment;
  const auto time_sweep = [&](const std::string& row, const SweepPlan& plan) {
    const std::string name =
        std::format("{} over {}", format_selection_title(plan.base.selection), plan.x.name);
    std::optional<Sweep> sweep;
    const double drawn_ms = measure_wall_ms([&] {
      sweep.emplace(experiment_session.pipeline, experiment_session.gpu, plan, nullptr);
      while (sweep->get_view()->completed_count == 0) std::this_thread::sleep_for(1ms);
    });
    rows.add_time(row + ", every point drawn", name, drawn_ms);
    rows.add_time(row + ", exact", name,
                  drawn_ms + measure_wall_ms([&] { sweep->wait_until_done(); }));
  };
  for (const char* mapping : {"down-column", "stride", "chunks"}) {
    const Setup setup{.selection = {.layout = "flat", .mapping = mapping}};
    for (const SweepAxis& axis : list_sweep_axes(
             setup, *experiment_session.pipeline.prepare_launch(setup.make_experiment())))
      time_sweep("A sweep", {setup, axis});
  }
  time_sweep("The heat map", make_heat_map_plan({}));
}

}  // namespace
}  // namespace wg::bench

int main(int count, char** arguments) {
  using namespace wg::bench;
  return run_benchmark([&] {
    SlowestTimes rows(count > 1 && std::string_view(arguments[1]) == "--all");
    wg::Offscreen screen(1920, 1080);
    wg::Session session({.device = wg::kNoDevice}, [] {});
    screen.render_until_idle(session, 20s);
    for (const wg::CatalogueSelection& choices : list_experiments())
      time_experiment(screen, session, choices, rows);
    time_lessons(screen, session, rows);
    time_sweeps(session, rows);
    rows.print_rows();
  });
}
