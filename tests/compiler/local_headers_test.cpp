// Headers beside an opened file, and in the directories of -I.
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "compiler/header_files.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "exporter/export.hpp"
#include "formats/saved_experiment.hpp"
#include "platform/files.hpp"
#include "session/experiment_session.hpp"
#include "support/gpu_support.hpp"
#include "support/nvcc_support.hpp"

namespace wg::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStoreValue =
    "#include \"config.cuh\"\n__global__ void k(int* a) { *a = VALUE; }\n";

class Headers : public testing::Test {
 protected:
  void write_file(const std::string& name, std::string_view text) const {
    fs::create_directories((directory / name).parent_path());
    write_file_atomically(directory / name, text);
  }

  [[nodiscard]] Experiment open_source(std::string_view text,
                                       const std::vector<std::string>& directories = {}) const {
    write_file("main.cu", text);
    return {.source = std::string(text),
            .grid = Dim3{},
            .block = Dim3{},
            .arguments = {{"a", "[1]"}},
            .headers = read_local_headers(source_path, text,
                                          resolve_include_directories(source_path, directories))};
  }

  static double get_output(const Experiment& experiment) {
    return get_final_values(*prepare_launch(experiment), "a")[0];
  }

  TemporaryDirectory scratch;
  fs::path directory = scratch.get_path() / "project";
  fs::path source_path = directory / "main.cu";
};

TEST_F(Headers, NestedGuardedAndCyclicHeadersWithHostCodeCompile) {
  write_file("config.cuh",
             "#pragma once\n#include <iostream>\n#include \"detail/one.h\"\n"
             "#include \"detail/two.h\"\ninline void print() { std::cout << 1; }\n"
             "#define VALUE (twice(kBase) + __LINE__)");
  write_file("detail/one.h", "#pragma once\n#include \"two.h\"\n#include \"../config.cuh\"\n");
  write_file("detail/two.h",
             "#ifndef TWO\n#define TWO\nconst int kBase = 20;\n"
             "__device__ int twice(int x) { return 2 * x; }\n#endif\n");
  const Experiment experiment = open_source(kStoreValue);
  EXPECT_EQ(get_output(experiment), 42);
  EXPECT_EQ(remove_inlined_headers(prepare_launch(experiment)->get_kernel().code.full_source),
            kStoreValue);
}

TEST_F(Headers, AnIncludeThatAConditionSkipsChangesNeitherLinesNorLaterIncludes) {
  write_file("config.cuh", "#pragma once\n__device__ int get_base() { return 100; }\n");
  EXPECT_EQ(get_output(open_source("#ifdef UNSET\n#include \"config.cuh\"\n#endif\n"
                                   "#if __has_include(\"config.cuh\")\n#include \"config.cuh\"\n"
                                   "#endif\n#include \"config.cuh\"\n"
                                   "__global__ void k(int* a) { *a = get_base() + __LINE__; }\n")),
            108);
}

TEST_F(Headers, AnEditedHeaderIsCompiledAgain) {
  for (const int value : {1, 2}) {
    write_file("config.cuh", std::format("#define VALUE {}\n", value));
    EXPECT_EQ(get_output(open_source(kStoreValue)), value);
  }
}

TEST_F(Headers, DotFilesAndFilesOutsideTheDirectoriesAreNotRead) {
  for (const char* name : {"../outside.h", ".hidden.h", ".git/config.h", "inside.h"})
    write_file(name, "#define VALUE 3\n");
  fs::create_symlink("../outside.h", directory / "escape.h");
  fs::create_symlink(".hidden.h", directory / "reveal.h");
  fs::create_directory_symlink("..", directory / "up");
  fs::create_symlink("inside.h", directory / "alias.h");
  const auto is_read = [&](const std::string& name, const std::vector<std::string>& others = {}) {
    return !open_source(std::format("#include \"{}\"\n", name), others).headers.files.empty();
  };
  for (const char* name :
       {"../outside.h", ".hidden.h", ".git/config.h", "escape.h", "reveal.h", "up/outside.h"})
    EXPECT_FALSE(is_read(name)) << name;
  EXPECT_FALSE(is_read(scratch.get_path() / "outside.h"));
  EXPECT_TRUE(is_read("alias.h"));
  EXPECT_TRUE(is_read("../outside.h", {scratch.get_path()}));
}

TEST_F(Headers, AnErrorNamesTheHeaderAndPointsAtItsInclude) {
  write_file("config.cuh", "#include \"empty.h\"\n\n#include \"bad.h\"\n");
  write_file("empty.h", "\n\n\n");
  write_file("bad.h", "#pragma once\n#include \"empty.h\"\n__device__ int f() { return typo; }\n");
  const auto prepared =
      try_invoke([&] { return prepare_launch(open_source("\n" + std::string(kStoreValue))); });
  ASSERT_FALSE(prepared);
  EXPECT_EQ(prepared.error().line, 2);
  EXPECT_MENTIONS(prepared.error().message, "in bad.h:3: identifier \"typo\" is undefined");
}

TEST_F(Headers, AKernelInAnIncludeDirectoryIsLaunchedAndItsFindingNamesItsLine) {
  write_file("../include/kernel.cuh",
             "#define THREADS 64\n__global__ void k(float* a) {\n  a[threadIdx.x * 32] = 1;\n}\n");
  write_file("main.cu", "\n#include <kernel.cuh>\nint main() { k<<<1, THREADS>>>(a); }\n");
  const ProcessResult result =
      run_warpglass({"analyze", source_path, "-I", scratch.get_path() / "include", "--arg",
                     "a=[2048]", "--json"});
  const auto report = nlohmann::json::parse(result.output);
  EXPECT_EQ(report["accesses"][0]["line"], 2);
  EXPECT_EQ(report["accesses"][0]["requests"], 2);
  EXPECT_EQ(report["findings"][0]["kind"], "strided");
  EXPECT_EQ(report["findings"][0]["line"], 2);
  EXPECT_MENTIONS(report["findings"][0].dump(), "../include/kernel.cuh:3");
  EXPECT_MENTIONS(run_warpglass({"analyze", source_path, "-I", directory / "none"}).output,
                  "is not a directory");
}

TEST_F(Headers, ASavedExperimentAndAnExportHoldTheirHeaders) {
  write_file("config.cuh", "#pragma once\n#define VALUE 1234\n");
  const SavedExperiment saved{.setup = {.custom = open_source(kStoreValue)}};
  fs::remove(directory / "config.cuh");
  const SavedExperiment reopened =
      parse_saved_experiment(serialize_saved_experiment(saved), "saved");
  EXPECT_EQ(reopened.setup.custom, saved.setup.custom);
  const std::string exported = export_prepared(*prepare_launch(reopened.setup.make_experiment()));
  EXPECT_MENTIONS(exported, "#define VALUE 1234");
  EXPECT_FALSE(contains_any(exported, {"#include \"", "#pragma warpglass"})) << exported;
}

TEST_F(Headers, ASavedExperimentReadsNoDirectory) {
  write_file("config.cuh", "#define VALUE 1\n");
  save_experiment({.setup = {.custom = Experiment{.source = std::string(kStoreValue),
                                                  .headers = {.include_directories = {"."}}}}},
                  directory / "saved.warpglass");
  EXPECT_MENTIONS(run_warpglass({"analyze", directory / "saved.warpglass"}).output,
                  "\"VALUE\" is undefined");
}

TEST_F(Headers, TheGpuWorkerGetsTheHeaders) {
  write_file("config.cuh", "#define VALUE 1\n");
  write_file("main.cu", kStoreValue);
  const ProcessResult result =
      run_warpglass({"time", source_path, "--grid", "1", "--block", "1", "--arg", "a=[1]",
                     "--gpu-via", make_mock_worker_command()});
  EXPECT_MENTIONS(result.output, "Measured on Mock GPU");
}

TEST_F(Headers, TheWindowReloadsAHeaderAndKeepsTypedText) {
  write_file("config.cuh", "#define VALUE 1\n");
  write_file("main.cu", kStoreValue);
  for (const char* name : {"config.cuh", "main.cu"})
    fs::last_write_time(directory / name, fs::file_time_type::clock::now() - std::chrono::hours(1));
  ExperimentSession experiment_session({.device = kNoDevice}, [] {}, {});
  experiment_session.open_source(source_path);
  const std::string typed = replace_all(std::string(kStoreValue), "void k(", "void renamed(");
  experiment_session.edit_source(typed);
  write_file("config.cuh", "#define VALUE 2\n");
  experiment_session.update_state();
  const Experiment shown = experiment_session.get_setup().make_experiment();
  EXPECT_EQ(shown.source, typed);
  EXPECT_EQ(shown.headers.files, (Settings{{"config.cuh", "#define VALUE 2\n"}}));
}

}  // namespace
}  // namespace wg::test
