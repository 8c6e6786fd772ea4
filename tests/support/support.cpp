#include "support/support.hpp"

#include <reproc++/run.hpp>

#include "analysis/hazards/check_hazards.hpp"
#include "analysis/outputs.hpp"
#include "diagnostics/hazard_findings.hpp"
#include "launch/contents.hpp"
#include "platform/files.hpp"
#include "support/ptx_cache.hpp"

namespace wg::test {
namespace {

std::vector<double> decode_values(
    const Launch& launch, const std::string& name,
    const std::function<std::vector<u8>(const Outputs::Span&)>& read) {
  const int index = launch.find_array(name);
  const Array& array = launch.arrays.at(index);
  std::vector<double> values;
  for (i64 row = 0; row < array.get_row_count(); ++row) {
    const std::vector<u8> bytes = read({index, row * array.pitch_bytes, array.get_row_bytes()});
    for (i64 offset = 0; offset < array.get_row_bytes(); offset += array.element.bytes) {
      for (const Field& field : array.element.fields) {
        for (i64 i = 0; i < field.count; ++i) {
          values.push_back(decode_scalar(field.scalar, field.bytes,
                                         &bytes[offset + field.offset_bytes + i * field.bytes]));
        }
      }
    }
  }
  return values;
}

}  // namespace

std::filesystem::path get_data_path(const std::string& name) {
  return std::filesystem::path(WG_TEST_DIRECTORY) / name;
}
std::filesystem::path get_program_path() {
  return get_executable_path().parent_path() / "warpglass";
}
std::filesystem::path get_mock_driver_directory() { return WG_MOCK_DRIVER; }

KernelCompiler::Backend make_test_backend() {
  return make_cached_backend(get_executable_path().parent_path().parent_path() / "ptx-cache");
}

Pipeline& get_pipeline() {
  static Pipeline shared(make_test_backend());
  return shared;
}

std::shared_ptr<const PreparedLaunch> prepare_launch(const Experiment& experiment) {
  return get_pipeline().prepare_launch(experiment);
}
Experiment make_catalogue_experiment(const Settings& changes) {
  return compose_experiment(apply_selection_changes({}, changes));
}

Cost Analysis::sum_cost(Space space, AccessKind kind) const {
  return totals.sum_cost(prepared->get_program(), space, kind);
}

const Finding* Analysis::find_finding(std::string_view kind) const {
  const auto found = std::ranges::find(
      findings, kind, [](const Finding& finding) { return to_string(finding.kind); });
  return found == findings.end() ? nullptr : &*found;
}

Analysis analyze_experiment(const Experiment& experiment) {
  Analysis analysis{.prepared = prepare_launch(experiment)};
  analysis.totals = count_launch(analysis.prepared->plan).value_or(Totals{});
  analysis.findings =
      collect_findings(*analysis.prepared, analysis.totals, check_hazards(*analysis.prepared));
  return analysis;
}

std::vector<double> get_final_values(const PreparedLaunch& prepared, const std::string& array) {
  const Outputs outputs(prepared.get_program(), prepared.launch);
  EXPECT_TRUE(outputs.get_faults().empty()) << to_string(outputs.get_faults()[0].kind);
  return decode_values(prepared.launch, array,
                       [&](const Outputs::Span& span) { return outputs.read_span(span); });
}

std::vector<double> get_initial_values(const PreparedLaunch& prepared, const std::string& array) {
  MemoryImage memory = prepared.plan.fork_memory();
  return decode_values(prepared.launch, array, [&](const Outputs::Span& span) {
    std::vector<u8> bytes(span.bytes);
    memory.read_bytes(get_array_allocation_id(span.array), span.offset, bytes);
    return bytes;
  });
}

std::string get_error_message(const std::function<void()>& work) {
  const auto result = try_invoke(work);
  return result ? "" : result.error().message;
}

std::vector<std::string> prepend_environment(std::vector<std::string> command,
                                             const Settings& environment) {
  if (environment.empty()) return command;
  for (const auto& [name, value] : environment)
    command.insert(command.begin(), std::format("{}={}", name, value));
  command.insert(command.begin(), "env");
  return command;
}

ProcessResult run_process(const std::vector<std::string>& command, const Settings& environment) {
  reproc::options options;
  options.redirect.err.type = reproc::redirect::pipe;
  ProcessResult result;
  std::string errors;
  result.status = reproc::run(prepend_environment(command, environment), options,
                              reproc::sink::string(result.output), reproc::sink::string(errors))
                      .first;
  result.output += errors;
  return result;
}

ProcessResult run_warpglass(std::vector<std::string> arguments, const Settings& environment) {
  arguments.insert(arguments.begin(), get_program_path());
  return run_process(arguments, environment);
}

}  // namespace wg::test

// No test may touch the user's own state, or open a window on their screen.
int main(int count, char** arguments) {
  const wg::TemporaryDirectory state;
  setenv("XDG_STATE_HOME", state.get_path().c_str(), 1);
  // Programs that were built once stay built.
  setenv("XDG_CACHE_HOME", (wg::test::get_program_path().parent_path() / "../cache").c_str(), 1);
  setenv("WARPGLASS_PROGRAM", wg::test::get_program_path().c_str(), 0);
  unsetenv("DISPLAY");
  unsetenv("WAYLAND_DISPLAY");
  testing::InitGoogleTest(&count, arguments);
  return RUN_ALL_TESTS();
}
