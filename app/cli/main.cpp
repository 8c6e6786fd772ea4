#include <cstdio>
#include <string_view>

#include "cli/command.hpp"
#include "compiler/program/host_debug_info.hpp"
#include "platform/process.hpp"
#include "platform/supervision/supervisor.hpp"
#include "platform/terminal.hpp"
#include "worker/askpass_relay.hpp"
#include "worker/serve.hpp"

int main(int argc, char** argv) {
  wg::ignore_file_size_signal();
  if (argc == 2 && std::string_view(argv[1]) == "worker") return wg::serve_worker();
  if (argc > 2 && argv[1] == wg::kSuperviseCommand)
    return wg::run_supervisor({argv + 2, argv + argc});
  if (argc > 2 && argv[1] == wg::kInspectCommand)
    return wg::run_program_inspector({argv + 2, argv + argc});
  if (const auto relay_status = argc == 2 ? wg::relay_prompt(argv[1]) : std::nullopt)
    return *relay_status;
  wg::install_output_filters();
  const int status = wg::run_command_line(argc, argv, [](wg::Command root) {
    wg::add_window_command(root);
    wg::add_analyze_command(root);
    wg::add_predict_command(root);
    wg::add_exec_command(root);
    wg::add_calibrate_command(root);
    wg::add_time_command(root);
    wg::add_verify_command(root);
    wg::add_sweep_command(root);
    wg::add_record_command(root);
    wg::add_render_command(root);
    wg::add_export_command(root);
    wg::add_grade_command(root);
    wg::add_student_copy_command(root);
    wg::add_list_command(root);
    wg::add_doctor_command(root);
  });
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  std::fputs("warpglass: cannot write the output; is its disk full?\n", stderr);
  return wg::kExitInvalidInput;
}
