#include "cli/program_options.hpp"

#include <print>

#include "base/text.hpp"
#include "compiler/source/kernel_selector.hpp"
#include "platform/files.hpp"
#include "profiling/captured_upload.hpp"
#include "program/limits.hpp"

namespace wg {
namespace {

namespace fs = std::filesystem;

// The program runs in a mirror of its own directory, but the user names files from theirs.
std::string rebase_argument(const std::string& argument, const fs::path& source_directory) {
  std::error_code error;
  if (source_directory.empty() || !fs::path(argument).is_relative() ||
      !fs::is_regular_file(argument, error) || fs::exists(source_directory / argument, error))
    return argument;
  const fs::path relative_path = fs::relative(argument, source_directory, error);
  return error || relative_path.native().starts_with("..") ? argument : relative_path.string();
}

bool is_selected_kernel(const std::string& requested_text, const std::string& launched_text) {
  const KernelSelector requested = parse_kernel_selector(requested_text);
  const KernelSelector launched = parse_kernel_selector(launched_text);
  const auto normalize = [](const std::string& text) { return join_tokens(tokenize_source(text)); };
  return matches_selector(requested, launched) &&
         (requested.template_arguments.empty() ||
          normalize(requested.template_arguments) == normalize(launched.template_arguments));
}

int select_launch(const ProgramResult& result, const std::string& kernel, int launch_number) {
  if (launch_number > std::ssize(result.launches)) {
    throw_invalid_input("--launch must be from 1 to {}, the number of the program's launches",
                        result.launches.size());
  }
  if (launch_number > 0)
    return result.launches[launch_number - 1].prepared ? launch_number - 1 : -1;
  if (kernel.empty()) return select_representative_launch(result);
  const auto found = std::ranges::find_if(result.launches, [&](const ProgramLaunch& launch) {
    return launch.prepared && is_selected_kernel(kernel, launch.kernel);
  });
  return found == result.launches.end() ? -1 : static_cast<int>(found - result.launches.begin());
}

// Why a run says nothing about the kernels, though the program is not at fault; otherwise empty.
std::string explain_missing_launch(const ProgramResult& result, const std::string& kernel,
                                   bool lacks_arguments) {
  const auto is_own_launch = [&](const ProgramLaunch& launch) {
    return kernel.empty() || is_selected_kernel(kernel, launch.kernel);
  };
  if (std::ranges::any_of(result.launches, is_own_launch)) return "";
  if (!result.launches.empty()) return std::format("it never launched {}", kernel);
  const char* hint = lacks_arguments ? " (its arguments go after --)" : "";
  for (const ProgramFinding& finding : result.findings) {
    if (finding.kind == FindingKind::host_crash && lacks_arguments)
      return std::format("it crashed before any launch{}", hint);
    if (finding.kind == FindingKind::unsupported_call || result.end == ProgramEnd::time_limit) {
      if (!is_one_of(finding.kind, {FindingKind::unsupported_call, FindingKind::program_limit}))
        continue;
      return std::format("it launched no kernel. {}{}",
                         finding.line > 0 ? std::format("Line {}: ", finding.line) : "",
                         finding.headline);
    }
    if (finding.severity == Severity::fault) return "";
  }
  const std::string_view output = trim_whitespace(result.output);
  return std::format("it exited with status {} before any launch{}{}", result.exit_code, hint,
                     output.empty() ? ""
                                    : std::format(", after printing \"{:.200}\"",
                                                  output.substr(output.rfind('\n') + 1)));
}

}  // namespace

void add_program_options(Command& command, ProgramCommandOptions& options) {
  command.add_option("--launch", options.launch_number,
                     "which of a program's launches, from 1, as `analyze` lists them");
  command.add_option("--time-limit", options.time_limit_s,
                     std::format("seconds that a program may run ({}); 0 for no limit",
                                 limits::kAnalyzeTimeLimit.count()));
  command.add_flag("--trust", options.is_trusted, "build and run a program outside the sandbox");
  command.add_program_arguments(options.arguments);
}

ProgramOptions make_program_options(const ProgramCommandOptions& options,
                                    const ProgramSource& source) {
  if (options.is_trusted) return {.arguments = options.arguments, .isolation = Isolation::none};
  ProgramOptions result{.output_directory = options.output_directory};
  if (result.output_directory.empty())
    result.output_directory =
        get_cache_directory() / "output" / fs::path(source.files[0].path).stem();
  for (const std::string& argument : options.arguments)
    result.arguments.push_back(rebase_argument(argument, source.directory));
  return result;
}

ProgramAttempt attempt_program(const Experiment& experiment, const std::string& file,
                               const ProgramCommandOptions& options) {
  if (options.launch_number < 0) throw_invalid_input("--launch counts from 1");
  if (options.time_limit_s < -1) throw_invalid_input("--time-limit must not be negative");
  if (file.empty() || !is_program_experiment(experiment)) {
    if (options.launch_number > 0 || !options.arguments.empty())
      throw_invalid_input(
          "--launch and arguments after -- go with a program that has a main, and not with --grid, "
          "--block or --arg");
    return {};
  }
  const ProgramSource source =
      make_program_source(experiment, to_lower(file).ends_with(".warpglass") ? "" : file);
  ProgramOptions run = make_program_options(options, source);
  if (run.arguments.empty()) run.arguments = split_program_arguments(experiment.program_arguments);
  if (options.time_limit_s != 0) {
    run.time_limit = options.time_limit_s > 0 ? std::chrono::seconds(options.time_limit_s)
                                              : limits::kAnalyzeTimeLimit;
  }
  const bool has_kernel = source.mentions_any({"__global__"});
  auto result = try_invoke_with_diagnostics([&] { return run_program(source, run); });
  if (!result && (!has_kernel || options.launch_number > 0)) throw CompileFailure(result.error());
  const auto fall_back = [](std::string_view reason) {
    return ProgramAttempt{.fallback_reason = std::format(
                              "One kernel is analysed alone, not the program: {}.", reason)};
  };
  if (!result) {
    const Diagnostic& error = result.error().front();
    return fall_back(error.line > 0
                         ? std::format("it cannot be built. Line {}: {}", error.line, error.message)
                         : error.message);
  }
  const int launch = select_launch(*result, experiment.kernel, options.launch_number);
  if (has_kernel && options.launch_number == 0) {
    const std::string reason =
        explain_missing_launch(*result, experiment.kernel,
                               run.arguments.empty() && source.files[0].text.contains("argv["));
    if (!reason.empty()) return fall_back(reason);
  }
  return {*std::move(result), launch, run.output_directory};
}

std::shared_ptr<const PreparedLaunch> prepare_selected_launch(
    const Experiment& experiment, const std::string& file, const ProgramCommandOptions& options,
    LaunchContents contents, Pipeline& pipeline, const CompileTarget& target) {
  const ProgramAttempt attempt = attempt_program(experiment, file, options);
  if (attempt.launch >= 0) {
    const auto& captured = attempt.result->launches[attempt.launch].prepared;
    if (contents == LaunchContents::captured) return captured;
    // `--arg` cannot express every launch, such as one with a host pointer.
    Experiment described = captured->experiment;
    described.arch = experiment.arch;
    const auto generated = try_invoke([&] { return pipeline.prepare_launch(described, target); });
    if (generated && contents == LaunchContents::generated) return *generated;
    const auto recompiled = generated.and_then([&](const auto& prepared) {
      return try_invoke([&] {
        auto replaced = replace_kernel(*captured, prepared->compiled);
        check_captured_launch_for_gpu(*replaced);
        return replaced;
      });
    });
    if (recompiled) return *recompiled;
    std::println(stderr, "The program's own contents are not used: {}.",
                 recompiled.error().message);
    if (generated) return *generated;
  }
  if (!attempt.fallback_reason.empty()) std::println(stderr, "{}", attempt.fallback_reason);
  return pipeline.prepare_launch(experiment, target);
}

}  // namespace wg
