// Builds a whole program with nvcc, runs it in the sandbox against the emulated CUDA runtime, and
// diagnoses its host code and every launch.
#pragma once

#include <functional>

#include "compiler/program/program_source.hpp"
#include "diagnostics/findings.hpp"
#include "program/captured_launch.hpp"

namespace wg {

struct ProgramRecord;

enum class Isolation : u8 {
  sandbox,           // without Landlock, run_program throws `no_sandbox`
  landlock_if_able,  // the user has agreed to run with seccomp and resource limits alone
  none,              // --trust
};

enum class OutputStream : u8 { standard_output, standard_error };

struct ProgramProgress {
  enum class Stage : u8 { building, running, diagnosing };
  Stage stage = Stage::building;
  i64 call_count = 0;
  i64 launch_count = 0;
  std::string kernel;          // the one being emulated, if any
  double launch_fraction = 0;  // of its blocks
};

struct ProgramOptions {
  std::vector<std::string> arguments;
  Isolation isolation = Isolation::sandbox;
  std::stop_token stop;
  // Of the run alone. When it expires the result holds what ran, and says where it stopped.
  std::optional<std::chrono::milliseconds> time_limit;
  bool inherits_stdin = false;  // otherwise the program reads an empty input
  // Receives the files that the program wrote. Empty: they are listed, then deleted.
  std::filesystem::path output_directory;
  // These are called from other threads. With `on_output`, output has no limit and is not stored.
  std::function<void(OutputStream, std::string_view)> on_output;
  std::function<void(const ProgramProgress&)> on_progress;
};

struct ProgramFinding : Finding {
  std::string file;  // the ProgramFile::path, or the header, that `line` is in
  int launch = -1;   // index in ProgramResult::launches
  i64 call = -1;     // index in ProgramRecord::calls
};

// The launches of one kernel from one host line with the same grid and block.
struct ProgramLaunch {
  std::string kernel;  // `copy<float>`
  std::string file;    // of the host line
  int line = 0;
  Dim3 grid;
  Dim3 block;
  i64 count = 1;
  std::vector<int> record_launches;  // indices in ProgramRecord::launches

  // These describe one of them: the first that faults, or else the first. `prepared` is null if it
  // was refused or not captured.
  std::shared_ptr<const PreparedLaunch> prepared;
  std::shared_ptr<const Totals> totals;
  std::vector<Finding> findings;  // as collect_findings returns them; empty beyond a limit
  std::string kernel_file;        // the ProgramFile::path that their lines are in
  bool is_library = false;        // the kernel is not the user's own, but for example Thrust's
};

enum class ProgramEnd : u8 {
  exited,
  signalled,
  time_limit,
  memory_limit,
  disk_limit,
  output_limit
};

struct ProgramResult {
  std::string standard_output;
  std::string standard_error;
  std::string output;  // both, in the order of their arrival
  ProgramEnd end = ProgramEnd::exited;
  int exit_code = 0;  // 128 plus the number of a fatal signal, as in a shell
  std::vector<std::string> written_files;

  std::shared_ptr<const ProgramRecord> record;
  std::vector<ProgramLaunch> launches;
  // Of the host code and all launches: faults, advice, then notes. With no fault and no advice the
  // last is the verdict, which is `fine` only if `unchecked` is empty.
  std::vector<ProgramFinding> findings;
  std::vector<std::string> unchecked;  // noun phrases, for format_unchecked

  [[nodiscard]] bool has_fault() const;
};

// Throws CompileFailure if the program cannot be built, or an Error of kind `no_toolkit`,
// `no_sandbox` or `cancelled`. Whatever the program itself does is a result. Thread-safe.
ProgramResult run_program(const ProgramSource& source, const ProgramOptions& options = {});

// The launch to describe by default: that of the first fault or advice, or else the user's own with
// the most requests. Returns -1 if no launch was captured.
int select_representative_launch(const ProgramResult& result);

}  // namespace wg
