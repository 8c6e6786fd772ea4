// Times predictions. The baseline is a cycle-level simulator's rate on the same launch.
#include "catalogue/catalogue.hpp"
#include "timing.hpp"
#include "worker/pipeline.hpp"
#include "worker/predictor.hpp"

namespace wg::bench {
namespace {

constexpr double kSimulatedInstructionsPerMs = 12.5;  // Accel-Sim's published rate

void measure_predictions() {
  Pipeline pipeline;
  const auto predictor = pipeline.get_predictor();
  std::vector<std::pair<double, double>> times_ms;
  for (const Group group : {Group::layout, Group::mapping, Group::classic}) {
    for (const Entry& entry : get_entries(group)) {
      for (const std::optional<Dim3> shape :
           {std::optional<Dim3>(), std::optional(Dim3{16384, 16384})}) {
        CatalogueSelection selection{.shape = shape};
        selection[group] = entry.id;
        const auto prepared =
            try_invoke([&] { return pipeline.prepare_launch(compose_experiment(selection)); });
        if (!prepared) continue;
        const double instructions = predictor->predict_time(**prepared).workload.instructions;
        times_ms.emplace_back(measure_cpu_ms([&] { predictor->predict_time(**prepared); }),
                              instructions / kSimulatedInstructionsPerMs);
      }
    }
  }
  std::ranges::sort(times_ms);
  const auto [median_ms, median_baseline_ms] = times_ms[times_ms.size() / 2];
  print_row("Median prediction, CPU time, against Accel-Sim's rate", median_ms, median_baseline_ms);
  print_row("Slowest prediction, CPU time", times_ms.back().first, times_ms.back().second);
}

}  // namespace
}  // namespace wg::bench

int main() { return wg::bench::run_benchmark(wg::bench::measure_predictions); }
