#include "cli/command.hpp"

#include <CLI/CLI.hpp>
#include <print>
#include <sstream>

#include "cli/report.hpp"

namespace wg {
namespace {

constexpr const char* kProgramArgumentOption = "--program-argument";

// CLI11 cannot tell the words after `--` from a command's files, so each becomes the value of an
// option. The result is in reverse order, as CLI11 takes it.
std::vector<std::string> list_command_words(int argc, char** argv) {
  std::vector<std::string> words;
  bool is_program_argument = false;
  for (int index = 1; index < argc; ++index) {
    const std::string word = argv[index];
    if (is_program_argument) {
      words.insert(words.end(), {kProgramArgumentOption, word});
    } else if (word == "--" && index > 2) {
      is_program_argument = true;
    } else {
      words.push_back(word);
    }
  }
  std::ranges::reverse(words);
  return words;
}

}  // namespace

Command Command::add_subcommand(const std::string& name, const std::string& help) {
  return Command(*app_.add_subcommand(name, help));
}

void Command::add_flag(const std::string& names, bool& value, const std::string& help) {
  app_.add_flag(names, value, help);
}

void Command::add_option(const std::string& names, std::string& value, const std::string& help) {
  app_.add_option(names, value, help);
}

void Command::add_option(const std::string& names, int& value, const std::string& help) {
  app_.add_option(names, value, help);
}

void Command::add_option(const std::string& names, std::vector<std::string>& values,
                         const std::string& help) {
  // Uses a callback, since CLI11 would parse the brackets of `[4096]` as a list.
  app_.add_option_function<std::string>(
          names, [&values](const std::string& value) { values.push_back(value); }, help)
      ->trigger_on_parse();
}

void Command::add_files(std::vector<std::string>& paths, const std::string& help) {
  app_.add_option("file", paths, help);
}

void Command::add_program_arguments(std::vector<std::string>& arguments) {
  add_option(kProgramArgumentOption, arguments, "");
  app_.get_option(kProgramArgumentOption)->group("");
  app_.footer("A whole program's own arguments go last, after --.");
}

void Command::add_experiment_options(SetupOptions& options) {
  add_option("file", options.file, "a .cu file or a saved .warpglass experiment");
  for (const Group group : kGroups) {
    const std::string name(get_group_name(group));
    add_option("--" + name, options.catalogue_settings[name],
               std::format("one of the {}s that `warpglass list` shows", name));
  }
  add_option("--shape", options.catalogue_settings["shape"], "WIDTHxHEIGHT[xDEPTH], in elements");
  add_option("--set", options.parameters,
             "NAME=VALUE: a setting of the layout or mapping, such as stride=4");
  add_option("--block", options.block, "threads in a block, XxYxZ");
  add_option("--kernel", options.kernel, "which kernel of the file, as in 'copy<float>'");
  add_option("--grid", options.grid, "blocks in the grid, XxYxZ");
  add_option("--shared-bytes", options.shared_bytes, "dynamic shared memory for each block");
  add_option("--arg", options.arguments,
             "NAME=VALUE: an argument, such as n=1024 or in=[768][1025]:pitched");
  add_option("-D", options.defines, "NAME=VALUE: a macro");
  add_option("-I", options.include_directories, "a directory to search for the file's headers");
  add_option("--arch", options.arch, "the compile target, such as compute_90");
}

void Command::set_action(std::function<int()> action) {
  app_.final_callback([&app = app_, action = std::move(action)] {
    if (!app.get_subcommands().empty()) return;
    const auto is_json = [](const CLI::Option* option) {
      return option->check_lname("json") && option->count() > 0;
    };
    const CLI::Option* file = app.get_option_no_throw("file");
    const int status =
        run_reporting_errors(action, !app.get_options(is_json).empty(),
                             file != nullptr && file->count() > 0 ? file->results().front() : "");
    if (status != kExitSuccess) throw CLI::RuntimeError(status);
  });
}

int run_command_line(int argc, char** argv, const std::function<void(Command)>& register_commands) {
  CLI::App app("Shows how CUDA warps touch memory. With no command it opens the window.",
               "warpglass");
  app.set_version_flag("--version", "warpglass " WG_VERSION);
  app.require_subcommand(0, 1);
  register_commands(Command(app));
  try {
    app.parse(list_command_words(argc, argv));
  } catch (const CLI::RuntimeError& error) {
    return error.get_exit_code();
  } catch (const CLI::ParseError& error) {
    // std::cout and std::cerr would bypass the filters of platform/terminal.hpp.
    std::ostringstream help;
    std::ostringstream message;
    const int status = app.exit(error, help, message);
    std::print("{}", help.view());
    std::print(stderr, "{}", message.view());
    return status == 0 ? kExitSuccess : kExitInvalidInput;
  }
  return kExitSuccess;
}

}  // namespace wg
