// `warpglass doctor`: checks this machine's dependencies and suggests how to fix missing ones.
#include <print>

#include "base/text.hpp"
#include "cli/gpu_options.hpp"
#include "cli/json_output.hpp"
#include "compiler/program/toolchain.hpp"
#include "formats/recording.hpp"
#include "platform/sandbox.hpp"
#include "program/run_program.hpp"
#include "ui/backend/offscreen.hpp"
#include "ui/backend/video_encoder.hpp"
#include "ui/backend/window.hpp"

namespace wg {
namespace {

struct CheckResult {
  std::string name;
  bool ok = false;
  std::string detail;
};

// `probe` returns a description on success and throws on failure.
CheckResult run_check(std::string name, std::function_ref<std::string()> probe) {
  const Result<std::string> result = try_invoke(probe);
  return {std::move(name), result.has_value(), result ? *result : result.error().message};
}

std::string check_compiler() {
  Pipeline().prepare_launch(Setup{}.make_experiment());
  return Nvrtc("").describe_version() + "; a kernel compiles";
}

std::string check_nvcc() {
  const std::string version = find_toolchain().describe_version();
  const Experiment experiment{.source = "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n"};
  const ProgramResult result =
      run_program(make_program_source(experiment), {.isolation = Isolation::landlock_if_able});
  if (result.exit_code != 0 || result.launches.empty())
    throw_invalid_input("{}; a program builds, but does not run: {}", version, result.output);
  return version + "; a program runs";
}

std::string check_sandbox() {
  if (!has_landlock())
    throw_invalid_input("this kernel has no Landlock, so whole programs run only with --trust");
  return "Landlock and seccomp confine whole programs";
}

std::string check_display() {
  const Result<std::string> result = try_invoke(Window::describe_driver);
  if (!result)
    throw_invalid_input("{}. `warpglass render` needs no display", result.error().message);
  return *result;
}

std::string check_ffmpeg() {
  constexpr int kFrameSize = 64;
  for (const bool is_gif : {true, false}) {
    VideoEncoder video(is_gif, kFrameSize, kFrameSize);
    video.add_frame(std::vector<u8>(3UZ * kFrameSize * kFrameSize), 1);
    video.finish_encoding();
  }
  return "makes GIF and MP4";
}

std::string check_writable(const std::filesystem::path& directory) {
  const std::filesystem::path probe = directory / "doctor-probe";
  write_file_atomically(probe, "warpglass doctor wrote this");
  std::filesystem::remove(probe);
  return format_bytes(static_cast<i64>(std::filesystem::space(directory).available)) + " free";
}

std::string check_state_directory() {
  std::error_code error;
  std::filesystem::create_directories(get_state_directory(), error);
  const Result<std::string> free_space = try_invoke([&] {
    if (error)
      throw_invalid_input("cannot create {}: {}", get_state_directory().string(), error.message());
    return check_writable(get_state_directory());
  });
  if (!free_space) {
    throw_invalid_input(
        "{}. State is not saved between runs; set XDG_STATE_HOME to another directory",
        free_space.error().message);
  }
  return std::format("{}, {}", get_state_directory().string(), *free_space);
}

std::string check_recordings() {
  const Recordings recordings;
  std::vector<std::string> parts = recordings.get_load_errors();
  for (const Recording& recording : recordings.get_recordings()) {
    parts.push_back(std::format("{} from {}, {}",
                                format_count(std::ssize(recording.timings), "time"), recording.gpu,
                                recording.date));
  }
  if (parts.empty() || !recordings.get_load_errors().empty())
    throw_invalid_input("{}", parts.empty() ? "none" : join_strings(parts, "; "));
  return join_strings(parts, "; ");
}

void check_gpu(const GpuSelection& selection, std::vector<CheckResult>& checks) {
  std::unique_ptr<GpuClient> gpu;
  checks.push_back(run_check("gpu", [&] {
    gpu = connect_gpu(selection);
    const GpuInfo& info = gpu->get_info();
    return std::format("{}, {}, {} free, {} of L2, pitches in multiples of {} bytes{}", info.name,
                       info.arch, format_bytes(info.free_bytes), format_bytes(info.l2_bytes),
                       info.pitch_alignment,
                       info.drives_display ? "; it also drives a display" : "");
  }));
  if (!gpu) return;
  const GpuInfo info = gpu->get_info();
  std::vector<std::string> devices;
  devices.reserve(info.devices.size());
  for (const std::string& name : info.devices)
    devices.push_back(std::format("{}: {}", devices.size(), name));
  checks.push_back({"devices", true, join_strings(devices, ", ")});
  checks.push_back(
      {"driver", true,
       std::format("serves CUDA {}; the GPU worker uses {}", info.driver, info.toolkit)});
  checks.push_back(run_check("counters", [&]() -> std::string {
    const GpuHealth health = gpu->send_request<GpuHealth>(HealthRequest{.with_counters = true});
    if (!health.counters_error.empty()) throw_invalid_input("{}", health.counters_error);
    return "can be read";
  }));
}

}  // namespace

void add_doctor_command(Command root) {
  struct Options {
    GpuSelection gpu;
    bool json = false;
  };
  const auto options = std::make_shared<Options>();
  Command command = root.add_subcommand("doctor", "Say what was found on this machine");
  add_gpu_options(command, options->gpu);
  command.add_flag("--json", options->json, "print JSON");
  command.set_action([options]() -> int {
    std::vector<CheckResult> checks{{"warpglass", true, WG_VERSION},
                                    run_check("toolkit", check_compiler),
                                    run_check("nvcc", check_nvcc),
                                    run_check("sandbox", check_sandbox)};
    check_gpu(options->gpu, checks);
    checks.push_back(run_check("recordings", check_recordings));
    checks.push_back(run_check("display", check_display));
    checks.push_back(run_check("opengl", Offscreen::describe_driver));
    checks.push_back(run_check("ffmpeg", check_ffmpeg));
    checks.push_back(run_check("state", check_state_directory));
    checks.push_back(
        run_check("temporary", [] { return check_writable(TemporaryDirectory().get_path()); }));
    Json out;
    for (const CheckResult& item : checks) {
      out[item.name] = {{"ok", item.ok}, {"detail", item.detail}};
      if (!options->json)
        std::println("{:4}{:12}{}", item.ok ? "ok" : "no", item.name, item.detail);
    }
    if (options->json) print_json(out);
    return kExitSuccess;
  });
}

}  // namespace wg
