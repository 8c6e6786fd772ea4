// `warpglass exec`: runs a whole program with no GPU. Its input and output pass through.
#include <mutex>

#include "base/text.hpp"
#include "cli/program_options.hpp"
#include "cli/program_report.hpp"
#include "platform/terminal.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

struct ExecOptions {
  std::vector<std::string> files;
  std::vector<std::string> include_directories;
  std::vector<std::string> defines;
  std::string arch;
  std::string standard;
  ProgramCommandOptions program;
  bool json = false;
};

// Passes on the program's output. While a terminal shows nothing new, it shows the progress there.
class Console {
 public:
  ~Console() { clear_progress(); }

  void write_output(OutputStream stream, std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    clear_progress();
    std::FILE* file = stream == OutputStream::standard_output ? stdout : stderr;
    if (std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size() || std::fflush(file) != 0)
      throw_invalid_input("cannot write the program's output; is its disk full?");
    is_at_line_start_ = bytes.ends_with('\n');
    next_progress_time_ = Deadline::Clock::now() + kProgressDelay;
  }

  void show_progress(const ProgramProgress& progress) {
    const std::scoped_lock lock(mutex_);
    if (progress.kernel.empty()) return clear_progress();
    if (!is_at_line_start_ || Deadline::Clock::now() < next_progress_time_) return;
    next_progress_time_ = Deadline::Clock::now() + 200ms;
    const std::string text =
        std::format("launch {}, {:.40}: {:.0f}%", format_integer(progress.launch_count),
                    progress.kernel, 100 * progress.launch_fraction);
    print_progress(std::format("{:<{}}", text, progress_width_));
    progress_width_ = std::max(progress_width_, text.size());
  }

 private:
  static constexpr auto kProgressDelay = 2s;

  void clear_progress() {
    if (progress_width_ > 0) print_progress(std::string(std::exchange(progress_width_, 0), ' '));
  }

  std::mutex mutex_;
  Deadline::Clock::time_point next_progress_time_ = Deadline::Clock::now() + kProgressDelay;
  std::size_t progress_width_ = 0;
  bool is_at_line_start_ = true;
};

ProgramResult run_with_console(const ProgramSource& source, ProgramOptions options, bool json) {
  Console console;
  options.inherits_stdin = true;
  if (!json) options.on_output = std::bind_front(&Console::write_output, &console);
  if (is_stderr_terminal())
    options.on_progress = std::bind_front(&Console::show_progress, &console);
  return run_program(source, options);
}

int run_exec(const ExecOptions& options) {
  if (options.files.empty()) throw_invalid_input("exec needs a program: warpglass exec FILE.cu");
  ProgramSource source =
      read_program_source(options.files, options.include_directories, options.program.is_trusted);
  parse_assignments(options.defines, "-D", source.defines, "1");
  source.arch = normalize_arch(options.arch);
  source.standard = options.standard;
  const ProgramOptions run = make_program_options(options.program, source);
  const ProgramResult result = run_with_console(source, run, options.json);
  if (options.json) {
    print_json(serialize_program(result, run.output_directory));
  } else {
    print_program_findings(stderr, result, run.output_directory);
  }
  return get_program_exit_status(result);
}

}  // namespace

void add_exec_command(Command root) {
  const auto options = std::make_shared<ExecOptions>();
  Command command = root.add_subcommand(
      "exec", "Run a whole program with no GPU, and check its calls and launches");
  command.add_files(options->files, "the program's .cu, .cpp and .c files");
  command.add_option("-I", options->include_directories, "a directory to search for headers");
  command.add_option("-D", options->defines, "NAME=VALUE: a macro");
  command.add_option("--arch", options->arch, "the compile target; compute_90 by default");
  command.add_option("--std", options->standard, "the language standard, such as c++20");
  command.add_option("--output-directory", options->program.output_directory,
                     "where to put the files that the program writes");
  command.add_flag("--trust", options->program.is_trusted,
                   "build and run it outside the sandbox, in the current directory");
  command.add_flag("--json", options->json, "print JSON, which holds the program's output");
  command.add_program_arguments(options->program.arguments);
  command.set_action([options] { return run_exec(*options); });
}

}  // namespace wg
