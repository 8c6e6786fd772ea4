// Times the steps from text to counts.
#include "base/text.hpp"
#include "catalogue/catalogue.hpp"
#include "diagnostics/findings.hpp"
#include "timing.hpp"
#include "worker/pipeline.hpp"

namespace wg::bench {
namespace {

using namespace std::chrono_literals;

Experiment make_catalogue_experiment(const Settings& changes) {
  return compose_experiment(apply_selection_changes({}, changes));
}

// All that the first picture needs.
void analyze_first_request(Pipeline& pipeline, const Experiment& experiment) {
  const auto prepared = pipeline.prepare_launch(experiment);
  const BlockTrace trace = trace_block(prepared->plan, 0);
  if (explain_request(*prepared, trace, select_representative_request(*prepared, trace), {})
          .headline.empty())
    throw_error(ErrorKind::internal, "no headline");
}

// Each run changes the last statement, ours and the baseline's alike, so that no cache has seen the
// text. NVRTC keeps one on disk where there is a driver.
void measure_edit(std::string_view name, Pipeline& pipeline, const Nvrtc& nvrtc,
                  const Experiment& original, int run_count) {
  auto edit_number = std::chrono::system_clock::now().time_since_epoch() / 1ms % 1'000'000;
  const auto make_edited_experiment = [&] {
    Experiment experiment = original;
    experiment.source.insert(experiment.source.rfind(';'), std::format(" + {}", ++edit_number));
    return experiment;
  };
  analyze_first_request(pipeline, original);
  print_row(name,
            measure_median_ms(run_count,
                              [&] { analyze_first_request(pipeline, make_edited_experiment()); }),
            compute_median(run_count, [&] {
              const CompileRequest request{.text = make_edited_experiment().source,
                                           .arch = std::string(kArchWithoutGpu)};
              return measure_wall_ms([&] {
                if (nvrtc.compile_source(request).ptx.empty())
                  throw_error(ErrorKind::internal, "the baseline of '{}' does not compile", name);
              });
            }));
}

void measure_edits(Pipeline& pipeline) {
  const Nvrtc nvrtc("");
  measure_edit("Kernel edited, against bare NVRTC", pipeline, nvrtc, make_catalogue_experiment({}),
               21);
  Experiment groups = make_catalogue_experiment({});
  groups.source = "#include <cooperative_groups.h>\n" +
                  replace_all(groups.source, "  if (",
                              "  cooperative_groups::this_thread_block().sync();\n  if (");
  measure_edit("The same with cooperative groups", pipeline, nvrtc, groups, 3);
  Experiment many = make_catalogue_experiment({});
  const std::string one = many.source;
  for (int copy = 0; std::ranges::count(many.source, '\n') < 2000; ++copy)
    many.source.insert(0, replace_all(one, "copy", std::format("other{}", copy)));
  many.kernel = "copy";
  measure_edit("The same in a 2,000-line paste", pipeline, nvrtc, many, 3);
}

// The baseline: each request's 32 addresses, worked out in C++, sorted and counted.
template <bool DownColumn>
i64 count_copy_sectors(i64 side) {
  i64 sectors = 0;
  for (i64 y = 0; y < side; ++y) {
    for (i64 x = 0; x < side; x += kWarpSize) {
      for (const i64 base : {i64{0}, 4 * side * side}) {
        std::array<i64, kWarpSize> touched{};
        for (i64 lane = 0; lane < kWarpSize; ++lane)
          touched[lane] = (base + 4 * (DownColumn ? (x + lane) * side + y : y * side + x + lane)) /
                          kSectorBytes;
        std::ranges::sort(touched);
        sectors += std::ranges::unique(touched).begin() - touched.begin();
      }
    }
  }
  return sectors;
}

void measure_totals(Pipeline& pipeline, const std::string& mapping, i64 (*plain)(i64)) {
  const auto prepared = pipeline.prepare_launch(
      make_catalogue_experiment({{"shape", "8192x8192"}, {"mapping", mapping}}));
  i64 emulated_sectors = 0;
  i64 baseline_sectors = 0;
  const auto count = [&] {
    emulated_sectors =
        count_launch(prepared->plan).value_or(Totals{}).sum_traffic().requested_sectors;
  };
  const double emulated_ms = compute_median(3, [&] { return measure_cpu_ms(count); });
  const double plain_ms = compute_median(3, [&] {
    return measure_cpu_ms([&] { baseline_sectors = plain(prepared->launch.grid.x * kWarpSize); });
  });
  if (emulated_sectors != baseline_sectors)
    throw_error(ErrorKind::internal, "the emulator counts {} sectors and the plain loop {}",
                emulated_sectors, baseline_sectors);
  print_row(std::format("Exact totals, 8192x8192 {}, CPU time against a plain loop", mapping),
            emulated_ms, plain_ms);
}

}  // namespace
}  // namespace wg::bench

int main() {
  using namespace wg::bench;
  return run_benchmark([] {
    wg::Pipeline pipeline;
    measure_edits(pipeline);
    measure_totals(pipeline, "along-row", count_copy_sectors<false>);
    measure_totals(pipeline, "down-column", count_copy_sectors<true>);
  });
}
