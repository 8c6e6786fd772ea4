// `warpglass calibrate`: measures this GPU's profile.
#include <print>

#include "base/text.hpp"
#include "cli/gpu_options.hpp"
#include "formats/gpu_profile_file.hpp"
#include "formats/recording.hpp"
#include "platform/output_file.hpp"
#include "profiling/calibration.hpp"

namespace wg {
namespace {

struct CalibrateOptions {
  GpuSelection gpu;
  std::string output;
};

void print_calibration(const Calibration& calibration) {
  constexpr double kMaxError = 0.15;
  std::println(stderr, "{:<24}{:>10}  {:<16}{:>10}{:>11}", "constant", "value", "kernel",
               "measured", "predicted");
  for (const Calibration::Result& result : calibration.results) {
    const auto key =
        std::ranges::find(get_profile_number_keys(), result.constant, &ProfileKey<double>::member);
    const bool is_poor_fit = std::abs(result.predicted_us / result.measured_us - 1) > kMaxError;
    std::println(stderr, "{:<24}{:>10.4g}  {:<16}{:>10}{:>11}{}", key->name,
                 calibration.profile.*result.constant, result.kernel,
                 format_duration(result.measured_us), format_duration(result.predicted_us),
                 is_poor_fit ? "  the model does not fit this" : "");
  }
}

int run_calibration(const CalibrateOptions& options) {
  OutputFile output(options.output);
  const auto gpu = connect_gpu(options.gpu);
  const GpuInfo info = gpu->get_info();
  Pipeline pipeline;
  Calibration calibration = calibrate_profile(
      make_initial_profile(info), pipeline, make_target(info),
      [&](const std::shared_ptr<const PreparedLaunch>& prepared, CacheMode cache) {
        return GpuProfiler(*gpu, JobSlot::primary, prepared).measure_time(cache).median_us;
      });
  calibration.profile.provenance = std::format(
      "Measured by warpglass calibrate on {}, {}, with a CUDA {} driver. The constants that it "
      "does "
      "not measure follow the H100's.",
      info.name, format_current_date(), info.driver);
  print_calibration(calibration);
  if (const auto health = gpu->send_request<GpuHealth>(HealthRequest{});
      health.other_process_count > 0 || !health.throttle_reason.empty())
    std::println(stderr, "The GPU is shared or throttled, so the profile may be too slow.");
  if (options.output.empty()) {
    std::print("{}", serialize_gpu_profile(calibration.profile));
  } else {
    output.write(serialize_gpu_profile(calibration.profile));
    std::println(stderr, "Use it with --gpu-profile {}", options.output);
  }
  return kExitSuccess;
}

}  // namespace

void add_calibrate_command(Command root) {
  const auto options = std::make_shared<CalibrateOptions>();
  Command command =
      root.add_subcommand("calibrate", "Measure a GPU's profile, for predicted times");
  add_gpu_options(command, options->gpu);
  command.add_option("-o,--output", options->output, "write the profile to this file");
  command.set_action([options] { return run_calibration(*options); });
}

}  // namespace wg
