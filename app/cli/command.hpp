// The interface through which each subcommand registers itself.
#pragma once

#include <functional>
#include <memory>

#include "catalogue/catalogue.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own
class App;
}

namespace wg {

enum ExitStatus : u8 {
  kExitSuccess = 0,
  kExitKernelFault = 1,
  kExitInvalidInput = 2,
  kExitNoGpu = 3
};

constexpr const char* kGpuProfileHelp =
    "the GPU that times are predicted for: h100, h200 or a file from `calibrate`";

// The options that specify an experiment: a catalogue selection, a .cu file or a saved file.
struct SetupOptions {
  std::string file;
  Settings catalogue_settings;  // layout, mapping, element, operation, classic, shape
  std::string kernel;
  std::string grid;
  std::string block;
  std::string shared_bytes;
  std::string arch;
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  std::vector<std::string> defines;
  std::vector<std::string> include_directories;

  [[nodiscard]] Setup make_setup() const;
};

// Parses NAME=VALUE `pairs` into `settings`. A NAME without a value gets `default_value`, or is an
// error if that is null.
void parse_assignments(const std::vector<std::string>& pairs, std::string_view option,
                       Settings& settings, const char* default_value = nullptr);

std::string normalize_arch(const std::string& arch);  // `90` and `sm_90` are `compute_90`

// Keeps CLI11, which is slow to compile, out of the commands' files.
class Command {
 public:
  explicit Command(CLI::App& app) : app_(app) {}

  Command add_subcommand(const std::string& name, const std::string& help);
  void add_flag(const std::string& names, bool& value, const std::string& help);
  void add_option(const std::string& names, std::string& value, const std::string& help);
  void add_option(const std::string& names, int& value, const std::string& help);
  void add_option(const std::string& names, std::vector<std::string>& values,
                  const std::string& help);
  void add_files(std::vector<std::string>& paths, const std::string& help);
  void add_program_arguments(std::vector<std::string>& arguments);  // the words after `--`
  void add_experiment_options(SetupOptions& options);

  // An Error that `action` throws is printed, as JSON under --json, and sets the exit status.
  void set_action(std::function<int()> action);

 private:
  CLI::App& app_;
};

int run_command_line(int argc, char** argv, const std::function<void(Command)>& register_commands);

void add_window_command(Command root);
void add_analyze_command(Command root);
void add_exec_command(Command root);
void add_render_command(Command root);
void add_export_command(Command root);
void add_grade_command(Command root);
void add_student_copy_command(Command root);
void add_list_command(Command root);
void add_predict_command(Command root);
void add_calibrate_command(Command root);
void add_time_command(Command root);
void add_verify_command(Command root);
void add_sweep_command(Command root);
void add_record_command(Command root);
void add_doctor_command(Command root);

}  // namespace wg
