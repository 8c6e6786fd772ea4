#include "session/export_job.hpp"

#include "base/text.hpp"
#include "platform/child_process.hpp"
#include "platform/files.hpp"
#include "worker/connection.hpp"

namespace wg {
namespace fs = std::filesystem;
namespace {

using namespace std::chrono_literals;

// Runs `command`, calling `report` with its latest output line. Returns whether it succeeded.
bool run_child_process(const std::vector<std::string>& command, const Deadline& deadline,
                       const std::function<void(std::string)>& report) {
  ChildProcess child;
  if (const std::error_code error =
          child.start_command(command, {.merges_stderr = true, .termination_timeout = 1s}))
    throw_invalid_input("cannot start the export: {}", error.message());
  std::string output;
  while (!deadline.is_expired()) {
    const auto ready = child.poll_streams(100ms);
    if (ready && !ready->has_stdout) continue;
    if (!child.read_stdout(output)) return child.wait_for_exit(5s) == 0;
    output.erase(0, trim_whitespace(output).find_last_of("\r\n") + 1);
    report(std::string(trim_whitespace(output)));
  }
  return false;
}

// Writes the child's input file to `input_directory`, and returns its command line.
std::vector<std::string> prepare_export_command(const ExportRequest& request,
                                                const fs::path& input_directory) {
  if (to_lower(request.output_path.extension().string()) == ".lesson") {
    const fs::path input_path = input_directory / "teacher.lesson";
    save_lesson(*request.lesson, input_path);
    return {get_local_worker_command()[0], "student-copy",
            "--output=" + fs::absolute(request.output_path).string(), input_path.string()};
  }
  const bool is_program = to_lower(request.output_path.extension().string()) == ".cu";
  std::vector<std::string> command{get_local_worker_command()[0], is_program ? "export" : "render",
                                   "--output=" + fs::absolute(request.output_path).string()};
  if (!is_program) {
    command.insert(command.end(),
                   {"--no-gpu", "--size=" + request.size, "--theme=" + request.theme});
    if (!request.view.empty()) command.push_back("--view=" + request.view);
    if (!request.has_motion) command.emplace_back("--no-motion");
  }
  if (!is_program && request.lesson) {
    const fs::path input_path = input_directory / "whole.lesson";
    save_lesson(*request.lesson, input_path);
    command.push_back("--lesson=" + input_path.string());
  } else {
    const fs::path input_path = input_directory / "screen.warpglass";
    save_experiment(request.experiment, input_path);
    command.push_back(input_path.string());
  }
  return command;
}

}  // namespace

void ExportJob::start_export(ExportRequest request) {
  on_status_("Exporting…");
  job_.start_work(
      [this, request = std::move(request)](const Deadline& deadline, const Job::Deliver& deliver) {
        const auto post_status = [&](const std::string& line) {
          deliver([this, line] { on_status_(line); });
        };
        const auto result = try_invoke([&] {
          const TemporaryDirectory input_directory;
          if (run_child_process(prepare_export_command(request, input_directory.get_path()),
                                deadline, post_status))
            post_status(std::format("Wrote {}.", request.output_path.string()));
        });
        if (!result) post_status(result.error().message);
      });
}

}  // namespace wg
