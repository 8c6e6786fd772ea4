// Exported programs under nvcc: they compile, and none of the user's text runs on the host.
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/source/preprocess.hpp"
#include "support/nvcc_support.hpp"

namespace wg::test {

void expect_nvcc_accepts(const Settings& programs) {
  Settings batches;  // the programs' bodies, by the includes that precede them
  int program_count = 0;
  for (const auto& [name, program] : programs) {
    const std::size_t includes_start = program.find("#include");
    const std::size_t body_start = program.find("namespace wg {");
    const std::string includes = program.substr(includes_start, body_start - includes_start);
    // These mean something else inside a namespace, so such a program is compiled alone.
    if (program.contains("extern \"C\"")) {
      batches[std::format("// {}\n", name)] = program;
      continue;
    }
    std::string save_macros;
    std::string restore_macros;
    for (const auto& [macro, definition] : preprocess_source(program, {}).macros) {
      save_macros += std::format("#pragma push_macro(\"{}\")\n", macro);
      restore_macros += std::format("#pragma pop_macro(\"{}\")\n", macro);
    }
    batches[includes] +=
        std::format("{}namespace program_{} {{\n#line 1 \"{}\"\n{}}}\n{}", save_macros,
                    program_count++, name, program.substr(body_start), restore_macros);
  }
  const TemporaryDirectory directory;
  const std::string path = directory.get_path() / "batch.cu";
  for (const auto& [includes, bodies] : batches) {
    write_file_atomically(path, includes + bodies);
    // -cuda runs the device and the host front end, and neither ptxas nor the host compiler.
    const ProcessResult result =
        run_nvcc({"-cuda", "-arch=compute_75", "-code=compute_75", "-Xcicc=-O0",
                  "-Werror=cross-execution-space-call", path, "-o", path + ".ii"});
    EXPECT_EQ(result.status, 0) << result.output;
  }
}

namespace {

using Json = nlohmann::json;
using namespace std::chrono_literals;

Experiment parse_case(const std::string& directory, const Json& entry) {
  const Json& file = entry.contains("files") ? entry.at("files").at(0) : entry.at("file");
  Experiment experiment{.source = read_text_file(get_data_path(directory) / file.get<std::string>(),
                                                 limits::kMaxSourceBytes),
                        .kernel = entry.value("kernel", ""),
                        .arguments = entry.value("args", Settings())};
  const auto options = entry.value("options", std::vector<std::string>());
  for (std::size_t index = 0; index + 1 < options.size(); ++index) {
    const std::vector<std::string> parts = split_string(options[index + 1], '=');
    if (options[index] == "-D") experiment.defines[parts[0]] = parts.size() > 1 ? parts[1] : "1";
    if (options[index] == "--arch") experiment.arch = "compute_" + parts[0];
  }
  // The launch's size does not change whether its program compiles.
  experiment.grid = Dim3{1};
  if (entry.contains("block")) experiment.block = Dim3{32};
  return experiment;
}

Experiment load_export_sample(const std::string& file_name) {
  return {.source = read_text_file(get_data_path("export") / file_name, limits::kMaxSourceBytes),
          .grid = Dim3{1},
          .block = Dim3{1}};
}

TEST(ExportWithNvcc, EveryPasteCaseCompiles) {
  if (!is_nvcc_expected()) GTEST_SKIP() << "nvcc was not found; `./run test` installs it";
  Settings programs;
  for (const std::string directory : {"pastes", "students"}) {
    for (const Json& entry : Json::parse(
             read_text_file(get_data_path(directory) / "cases.json", limits::kMaxSourceBytes))) {
      if (entry.value("status", 0) == 2) continue;
      const std::string name = std::format("{}/{}", directory, entry["name"].get<std::string>());
      SCOPED_TRACE(name);
      const auto prepared = prepare_launch(parse_case(directory, entry));
      programs[name] = export_prepared(*prepared, Deadline{}.limit_duration(20ms));
    }
  }
  ASSERT_GT(programs.size(), 60);
  expect_nvcc_accepts(programs);
}

TEST(ExportWithNvcc, WhatThePreludeOffersCompiles) {
  if (!is_nvcc_expected()) GTEST_SKIP() << "nvcc was not found; `./run test` installs it";
  Experiment experiment = load_export_sample("prelude.cu");
  // Names that the prelude gains are tested with no change here.
  const std::string prelude(get_embedded_file("kernels/support/prelude.cuh"));
  const std::vector<Token> tokens = tokenize_source(prelude);
  std::string uses = "__device__ void use_prelude_names() {\n";
  for (std::size_t index = 1; index + 1 < tokens.size(); ++index) {
    const std::vector<Token> words = tokens[index].kind == Token::Kind::directive
                                         ? tokenize_directive(tokens[index])
                                         : std::vector<Token>();
    if (words.size() > 2 && words[0] == "define" && !words[1].text.starts_with("WARPGLASS") &&
        words[1].get_end_offset() != words[2].offset)
      uses += std::format("  (void)({});\n", words[1].text);
    if (tokens[index] == "::" && is_one_of(tokens[index - 1].text, {"using", ","}))
      uses += std::format("  {{ using std::{}; }}\n", tokens[index + 1].text);
  }
  experiment.source += uses + "}\n";
  expect_nvcc_accepts({{"prelude.cu", export_prepared(*prepare_launch(experiment))}});
}

TEST(ExportWithNvcc, NoCodeOfTheUsersRunsOnTheHost) {
  if (!is_nvcc_expected()) GTEST_SKIP() << "nvcc was not found; `./run test` installs it";
  const TemporaryDirectory directory;
  const std::string program = directory.get_path() / "program";
  write_file_atomically(program + ".cu",
                        export_prepared(*prepare_launch(load_export_sample("host-code.cu"))));
  const ProcessResult build = run_nvcc({"-arch=sm_75", program + ".cu", "-o", program});
  ASSERT_EQ(build.status, 0) << build.output;
  // The message is absent from the host's code and data, so no path through main() can print it.
  const ProcessResult host_code =
      run_nvcc({"-cuda", "-arch=sm_75", program + ".cu", "-o", program + ".ii"});
  ASSERT_EQ(host_code.status, 0) << host_code.output;
  EXPECT_FALSE(read_text_file(program + ".ii", limits::kMaxSavedFileBytes).contains("USER CODE"));
  // With no GPU, main() is reached and stops at its first call into CUDA.
  const ProcessResult result = run_process({program}, {{"CUDA_VISIBLE_DEVICES", ""}});
  EXPECT_TRUE(result.output.starts_with("line ")) << result.output;
}

TEST(ExportedSource, HasTheBranchesThatNvrtcTookAndNoOthers) {
  const std::string program = export_prepared(*prepare_launch({.source = R"(
#if __GNUC__
int host_only = system("true");
#elif defined(M_PI) && __CUDA_ARCH__ >= 700
#define VALUE 41
#else
#define VALUE 43
#endif
#define UNUSED std::cout
__global__ void k(int* out) {
#ifdef __CUDACC_RTC__
  *out = VALUE;
#endif
})"}));
  EXPECT_TRUE(
      program.contains("#define VALUE 41\n__global__ void k(int* out) {\n  *out = VALUE;\n}"))
      << program;
  EXPECT_FALSE(contains_any(program, {"#if", "host_only", "VALUE 43", "UNUSED"})) << program;
}

TEST(ExportedSource, ExpandsMacrosAsTheCompilerDoes) {
  const std::string program = export_prepared(*prepare_launch({.source = R"(
#define JOIN(a, b) a##b
#define TEXT(x) #x
#define LOG(format, ...) printf(format, ##__VA_ARGS__)
#define CALL(f, ...) f(1 __VA_OPT__(,) __VA_ARGS__)
#define KERNEL(name) __global__ void JOIN(name, _kernel)(int* out) { \
  LOG(TEXT(a + "b")); LOG("%d", JOIN(, 2)); *out = CALL(abs) + CALL(min, JOIN(1, 0)); }
KERNEL(my)
)"}));
  const std::string compact = replace_all(replace_all(program, " ", ""), "\n", "");
  EXPECT_TRUE(compact.contains(
      R"(voidmy_kernel(int*out){printf("a+\"b\"");printf("%d",2);*out=abs(1)+min(1,10);})"))
      << program;
}

TEST(ExportedSource, RefusesDigraphs) {
  const auto prepared =
      prepare_launch({.source = "__global__ void k(int* out) { <% *out = 1; %> }"});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "cannot export '<%'",
                      get_error_message([&] { export_prepared(*prepared); }));
}

}  // namespace
}  // namespace wg::test
