#include "program/run_program.hpp"

#include <condition_variable>
#include <future>

#include "compiler/program/build_program.hpp"
#include "platform/process.hpp"
#include "platform/supervision/supervised_process.hpp"
#include "program/diagnose_program.hpp"
#include "program/launch_timer.hpp"
#include "program/limits.hpp"
#include "program/program_verdict.hpp"
#include "program/workspace.hpp"
#include "runtime/server.hpp"
#include "runtime/shim_source.hpp"

namespace wg {
namespace {

namespace fs = std::filesystem;
using Outcome = ProcessOutcome::Kind;
using Stage = ProgramProgress::Stage;

// How long a program may take to end after the server has stopped it.
constexpr std::chrono::seconds kExitTimeout{2};

// Other variables may hold secrets.
constexpr std::array kInheritedVariables = {"LANG",         "LC_ALL",        "TZ",
                                            "OMP_SCHEDULE", "OMP_STACKSIZE", "OMP_NUM_THREADS"};

void confine_process(ProcessSpec& spec, const Toolchain& toolchain, const Workspace& workspace,
                     Isolation isolation) {
  spec.environment = {{"HOME", workspace.get_root()}, {"TMPDIR", workspace.get_root()}};
  for (const char* name : kInheritedVariables) {
    if (std::string value = get_environment_variable(name); !value.empty())
      spec.environment[name] = std::move(value);
  }
  spec.working_directory = workspace.get_working_directory();
  spec.resident_limit_bytes = get_program_memory_limit_bytes();
  spec.disk_limit_bytes = limits::kMaxProgramDiskBytes;
  spec.sandbox = {
      .readable_directories = toolchain.list_library_directories(),
      .writable_directories = {workspace.get_root()},
      // Of address space that may never be touched. The resident limit comes first, and says why.
      .memory_limit_bytes = 8 * spec.resident_limit_bytes,
      .file_size_limit_bytes = limits::kMaxProgramDiskBytes,
      .profile = SandboxProfile::program,
      .readable_files = {spec.command[0], "/etc/ld.so.cache", "/etc/localtime", "/dev/zero",
                         "/dev/random", "/dev/urandom", "/sys/devices/system/cpu/online"},
      .is_landlock_optional = isolation == Isolation::landlock_if_able};
  spec.sandbox->readable_files.append_range(workspace.get_readable_files());
}

ServerOptions make_server_options(ProgramSymbols& symbols, const ProgramOptions& options,
                                  const Deadline& deadline) {
  ServerOptions server{.deadline = deadline,
                       .compile_kernel = std::bind_front(&ProgramSymbols::compile_kernel, &symbols),
                       .locate_call = std::bind_front(&ProgramSymbols::locate_call, &symbols),
                       .describe_array = describe_captured_array};
  if (symbols.get_source().mentions_any({"cudaEventElapsedTime"})) {
    server.predict_duration_us = std::bind_front(&LaunchTimer::predict_duration_us,
                                                 std::make_shared<LaunchTimer>(symbols, deadline));
  }
  if (options.on_progress) {
    server.on_progress = [&](const ServerProgress& progress) {
      options.on_progress({Stage::running, progress.call_count, progress.launch_count,
                           std::string(progress.kernel), progress.launch_fraction});
    };
  }
  return server;
}

// A program that the server has stopped is killed unless it ends by itself.
ProgramRecord serve_process(const SupervisedProcess& process, const ServerOptions& options,
                            const std::stop_token& process_ended) {
  Result<ProgramRecord> record =
      try_invoke([&] { return serve_program(process.get_channel(), options); });
  if (record && (record->end == RunEnd::exited || record->end == RunEnd::disconnected))
    return *std::move(record);
  if (record && record->end != RunEnd::deadline) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, process_ended, kExitTimeout, [] { return false; });
  }
  process.kill_process();
  if (!record) throw Error(record.error());
  return *std::move(record);
}

// Returns false once the output is over its limit.
bool store_output(ProgramResult& result, bool is_stderr, std::string_view bytes) {
  const std::string_view kept =
      bytes.substr(0, limits::kMaxStoredOutputBytes - result.output.size());
  (is_stderr ? result.standard_error : result.standard_output) += kept;
  result.output += kept;
  return kept.size() == bytes.size();
}

ProgramResult execute_program(const ProcessSpec& spec, ProgramSymbols& symbols,
                              const ProgramOptions& options) {
  std::stop_source server_stop;
  std::stop_source process_ended;
  const std::stop_callback forward_stop(options.stop, [&] { server_stop.request_stop(); });
  Deadline deadline{server_stop.get_token()};
  if (options.time_limit) deadline = deadline.limit_duration(*options.time_limit);
  const ServerOptions server_options = make_server_options(symbols, options, deadline);

  SupervisedProcess process(spec);
  std::future<ProgramRecord> record = std::async(std::launch::async, [&] {
    return serve_process(process, server_options, process_ended.get_token());
  });
  ProgramResult result;
  bool is_output_complete = true;
  const Result<ProcessOutcome> outcome = try_invoke([&] {
    return process.wait_for_exit(deadline, [&](bool is_stderr, std::string_view bytes) {
      if (options.on_output) {
        options.on_output(is_stderr ? OutputStream::standard_error : OutputStream::standard_output,
                          bytes);
      } else if (!store_output(result, is_stderr, bytes)) {
        is_output_complete = false;
        process.kill_process();
      }
    });
  });
  const bool has_expired = deadline.is_expired();
  process_ended.request_stop();
  if (!outcome || (outcome->kind != Outcome::exited && outcome->kind != Outcome::signalled))
    server_stop.request_stop();
  result.record = std::make_shared<const ProgramRecord>(record.get());
  if (!outcome) throw Error(outcome.error());
  if (options.stop.stop_requested()) throw_error(ErrorKind::cancelled, "the run was cancelled");

  const bool is_timeout =
      options.time_limit &&
      ((outcome->kind == Outcome::killed && has_expired) || result.record->end == RunEnd::deadline);
  result.exit_code = outcome->kind == Outcome::exited ? outcome->code : 128 + outcome->code;
  result.end = !is_output_complete                      ? ProgramEnd::output_limit
               : outcome->kind == Outcome::memory_limit ? ProgramEnd::memory_limit
               : outcome->kind == Outcome::disk_limit   ? ProgramEnd::disk_limit
               : is_timeout                             ? ProgramEnd::time_limit
               : outcome->kind == Outcome::exited       ? ProgramEnd::exited
                                                        : ProgramEnd::signalled;
  return result;
}

}  // namespace

bool ProgramResult::has_fault() const {
  return std::ranges::contains(findings, Severity::fault, &Finding::severity);
}

ProgramResult run_program(const ProgramSource& source, const ProgramOptions& options) {
  const auto report_stage = [&](Stage stage) {
    if (options.on_progress) options.on_progress({stage});
  };
  const bool is_sandboxed = options.isolation != Isolation::none;
  if (options.isolation == Isolation::sandbox && !has_landlock()) {
    throw_error(ErrorKind::no_sandbox,
                "this kernel has no Landlock, so a program could read and change your files; if "
                "you trust it, give --trust");
  }
  report_stage(Stage::building);
  const Toolchain toolchain = find_toolchain();
  const BuiltProgram program =
      build_program(source, toolchain,
                    {.shim_source = get_shim_source(),
                     .is_sandboxed = is_sandboxed,
                     .is_landlock_optional = options.isolation == Isolation::landlock_if_able,
                     .stop = options.stop});

  report_stage(Stage::running);
  ProcessSpec spec{.command = {program.executable},
                   .name = "./" + fs::path(source.files[0].path).stem().string(),
                   .inherits_stdin = options.inherits_stdin,
                   .has_channel = true};
  spec.command.append_range(options.arguments);
  std::optional<Workspace> workspace;
  if (is_sandboxed)
    confine_process(spec, toolchain, workspace.emplace(source, options.arguments),
                    options.isolation);
  ProgramSymbols symbols(source, program.debug_info);
  ProgramResult result = execute_program(spec, symbols, options);
  if (workspace && result.end != ProgramEnd::disk_limit) {
    result.written_files = workspace->list_written_files();
    if (!options.output_directory.empty())
      workspace->export_files(result.written_files, options.output_directory);
  }

  report_stage(Stage::diagnosing);
  diagnose_program(result, symbols, options);
  return result;
}

int select_representative_launch(const ProgramResult& result) {
  for (const ProgramFinding& finding : result.findings) {
    if (finding.severity < Severity::note && finding.launch >= 0 &&
        result.launches[finding.launch].prepared)
      return finding.launch;
  }
  int selected = -1;
  std::pair<bool, i64> best_rank;
  for (const auto [index, launch] : std::views::enumerate(result.launches)) {
    if (!launch.prepared) continue;
    const std::pair rank{!launch.is_library, launch.totals->count_requests()};
    if (selected < 0 || rank > best_rank) {
      selected = static_cast<int>(index);
      best_rank = rank;
    }
  }
  return selected;
}

}  // namespace wg
