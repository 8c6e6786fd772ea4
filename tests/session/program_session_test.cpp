// The states of a program's run, with a runner that the test controls in place of nvcc.
#include "session/program/program_session.hpp"

#include "base/text.hpp"
#include "runtime/record.hpp"
#include "session/editing/source_editor.hpp"
#include "support/gpu_support.hpp"

namespace wg::test {
namespace {

using ProgramState = ProgramSession::State;

// Prints its source and arguments. The source's words decide how it ends.
ProgramResult run_fake_program(const ProgramSource& source, const ProgramOptions& options) {
  const std::string& text = source.files[0].text;
  if (text.contains("no_landlock") && options.isolation == Isolation::sandbox)
    throw_error(ErrorKind::no_sandbox, "this kernel has no Landlock");
  if (text.contains("unbuildable")) throw Error(ErrorKind::compile_error, 1, "a header is missing");
  if (text.contains("endless")) {
    options.on_progress({ProgramProgress::Stage::running});
    wait_until([&] { return options.stop.stop_requested(); });
    throw_error(ErrorKind::cancelled, "the run was cancelled");
  }
  auto record = std::make_shared<ProgramRecord>();
  if (text.contains("extra_call")) record->calls.push_back({.name = "cudaSetDevice"});
  for (const char* name : {"cudaDeviceSynchronize", "cudaGetLastError", "cudaDeviceReset"})
    record->calls.push_back({.name = name});
  return {.output = text + "\n" + join_strings(options.arguments, "|"), .record = record};
}

class ProgramStates : public testing::Test {
 protected:
  ProgramStates() { program.set_runner(run_fake_program); }

  void set_body(const std::string& body) {
    editor.set_source("__global__ void k(float* a) { a[threadIdx.x] = 1; }\nint main() { " + body +
                      " }");
  }
  void wait_for_state(ProgramState state) {
    ASSERT_TRUE(wait_until([&] {
      session.update_state();
      return program.get_state() == state;
    }));
  }

  ExperimentSession session{{.device = kNoDevice}, [] {}, PromptMode::in_view};
  SourceEditor editor{session};
  ProgramSession& program = session.get_program();
};

TEST_F(ProgramStates, ARunOfOlderTextIsNeverCurrent) {
  set_body("first;");
  wait_for_state(ProgramState::finished);
  program.select_call(1);
  set_body("extra_call;");
  EXPECT_EQ(program.get_current_run(), nullptr);
  EXPECT_MENTIONS(program.get_run()->result.output, "first");
  wait_for_state(ProgramState::finished);
  EXPECT_MENTIONS(program.get_current_run()->result.output, "extra_call");
  // The selection follows its call, which has moved.
  EXPECT_EQ(program.get_run()->timeline.get_entry(program.get_selected_call()).label,
            "cudaGetLastError");
}

TEST_F(ProgramStates, AnEndlessRunReportsProgressAndCanBeCancelled) {
  set_body("endless;");
  ASSERT_TRUE(wait_until([&] {
    session.update_state();
    return program.get_progress().stage == ProgramProgress::Stage::running;
  }));
  program.cancel_run();
  ASSERT_TRUE(wait_until([&] {
    session.update_state();
    return !program.is_busy();
  }));
  EXPECT_EQ(program.get_state(), ProgramState::cancelled);
  EXPECT_TRUE(program.get_build_errors().empty());
}

TEST_F(ProgramStates, WithoutLandlockHostCodeWaitsForConsent) {
  set_body("no_landlock;");
  wait_for_state(ProgramState::needs_consent);
  EXPECT_EQ(program.get_run(), nullptr);
  program.allow_run_without_landlock();
  wait_for_state(ProgramState::finished);
}

TEST_F(ProgramStates, TextThatCannotBeBuiltShowsItsKernelAlone) {
  set_body("unbuildable;");
  wait_for_state(ProgramState::not_built);
  EXPECT_EQ(program.get_build_errors()[0].message, "a header is missing");
  ASSERT_TRUE(wait_until([&] {
    session.update_state();
    return session.analysis.get_current_snapshot() != nullptr;
  }));
  EXPECT_EQ(session.get_title(), "k");
}

TEST_F(ProgramStates, ArgumentsReachTheProgramAndItsSavedFile) {
  set_body("");
  session.edit_experiment([](Experiment& edited) { edited.program_arguments = R"(-n 4 "a b")"; },
                          "");
  wait_for_state(ProgramState::finished);
  EXPECT_EQ(program.get_run()->output_lines.back(), "-n|4|a b");
  EXPECT_EQ(parse_saved_experiment(serialize_saved_experiment(session.make_saved_state())).setup,
            session.get_setup());
}

TEST_F(ProgramStates, AProgramPastedOverItsKernelDropsTheKernelsLaunch) {
  editor.set_source("__global__ void copy(float* out) {}\nint main() {}");
  EXPECT_TRUE(program.is_active());
  session.edit_experiment([](Experiment& edited) { edited.grid = Dim3{2}; }, "");
  EXPECT_FALSE(program.is_active());
}

}  // namespace
}  // namespace wg::test
