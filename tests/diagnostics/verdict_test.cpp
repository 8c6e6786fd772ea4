// A verdict claims only what was checked, and a fault is lowered only by what it depends on.
#include "diagnostics/verdict.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "lesson/challenge.hpp"
#include "platform/files.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

// `body` may use the usual indices: i in one dimension, x and y in two.
Experiment make_verdict_kernel(const std::string& parameters, const std::string& body,
                               const std::string& host_code = "") {
  return {.source = std::format(
              "__global__ void k({}) {{\n  int i = blockIdx.x * blockDim.x + threadIdx.x, x = i;\n"
              "  int y = blockIdx.y * blockDim.y + threadIdx.y;\n{}\n}}\n{}",
              parameters, body, host_code)};
}

Experiment make_stated_launch(const std::string& body, const std::string& host_code = "") {
  Experiment experiment = make_verdict_kernel("float* a, int n", body, host_code);
  experiment.grid = {16};
  experiment.block = {64};
  experiment.arguments = {{"a", "[65536]"}, {"n", "1024"}};
  return experiment;
}

void expect_verdict_finding(const Experiment& experiment, std::string_view kind, Severity severity,
                            std::string_view expected_text = "") {
  SCOPED_TRACE(experiment.source);
  const Analysis analysis = analyze_experiment(experiment);
  const Finding* finding = analysis.find_finding(kind);
  ASSERT_NE(finding, nullptr) << analysis.findings[0].format_message();
  EXPECT_EQ(finding->severity, severity) << finding->format_message();
  EXPECT_TRUE(finding->format_message().contains(expected_text)) << finding->format_message();
  EXPECT_EQ(analysis.find_finding("fine") != nullptr, kind == "fine");
}

void expect_partial_verdict(const Experiment& experiment, std::string_view expected_text) {
  expect_verdict_finding(experiment, "partly_checked", Severity::note, expected_text);
}

TEST(Verdicts, FineNeedsAStatedLaunchOfTheOnlyKernel) {
  expect_verdict_finding(make_stated_launch("a[i] = 1;"), "fine", Severity::fine);
  expect_partial_verdict(make_stated_launch("a[i] = 1;", "__global__ void second() {}"),
                         "the kernel second");
  expect_partial_verdict(make_verdict_kernel("float* a", "a[i] = 1;"),
                         "the grid, the block, 'a' (guessed)");
  expect_partial_verdict(
      make_verdict_kernel("float* a", "a[i] = 1;",
                          "int main() { float* d; cudaMalloc(&d, 256); k<<<1, 64>>>(d); }"),
      "read from host code");
  expect_partial_verdict(make_stated_launch("if (a[i] > 2) a[i * 32] = 0;"),
                         "the contents of a (generated)");
}

TEST(Verdicts, AGuessedTemplateArgumentIsNamedInTheVerdictAndTheHeadline) {
  Experiment experiment = make_stated_launch("a[i + OFFSET * 8] = 1;");
  experiment.source.insert(0, "template <int OFFSET> ");
  expect_partial_verdict(experiment, "the template arguments (guessed)");
  const auto prepared = prepare_launch(experiment);
  const Finding headline = explain_request(*prepared, trace_block(prepared->plan, 0), {}, {});
  EXPECT_EQ(headline.severity, Severity::note);
  EXPECT_TRUE(headline.cause.contains("template arguments")) << headline.cause;
  experiment.kernel = "k<4>";
  expect_verdict_finding(experiment, "fine", Severity::fine);
}

TEST(Verdicts, ASampleIsNeverFine) {
  const auto prepared = prepare_launch(make_stated_launch("a[i] = 1;"));
  const auto totals = estimate_launch(prepared->plan, std::chrono::milliseconds(1));
  const std::vector<Finding> findings = collect_findings(*prepared, totals.value_or(Totals{}));
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].kind, FindingKind::partly_checked);
  EXPECT_TRUE(findings[0].cause.contains("outside the sample"));
}

TEST(Verdicts, WasteOutsideTheUsualBlocksAndPassesIsReported) {
  expect_verdict_finding(make_stated_launch("a[blockIdx.x == 5 ? i * 32 : i] = 1;"), "strided",
                         Severity::advice);
  expect_verdict_finding(make_stated_launch("#pragma unroll 1\nfor (int k = 0; k < 100; ++k)\n"
                                            "a[k * 64 + threadIdx.x * (k < 60 ? 1 : 32)] = 1;"),
                         "unexplained_waste", Severity::note);
}

TEST(Verdicts, APassedChallengeNamesWhatWasNotChecked) {
  const auto solution = prepare_launch(make_stated_launch("a[i] = 1;"));
  const auto answer =
      prepare_launch(make_stated_launch("a[i] = 1;", "__global__ void second() {}"));
  const ChallengeChecker checker({.condition = "store.requests > 0"}, *solution, nullptr);
  EXPECT_FALSE(checker.check_answer(*solution).message.contains("Not checked"));
  EXPECT_TRUE(checker.check_answer(*answer).message.contains("kernel second"));
}

TEST(OffByOne, IsNotHiddenByAGuessedArraySize) {
  const std::pair<const char*, const char*> kernels[] = {
      {"float* a, int n", "if (i <= n) a[i] *= 2;"},
      {"float* a", "if (i <= 1000) a[i] = 1;"},
      {"float* a, size_t n", "if (i > n) return;\na[i] = 1;"},
      {"float* a, int n", "if (threadIdx.x <= n) a[threadIdx.x] = 1;"},
      {"float* a, int n", "for (; i <= n; i += gridDim.x * blockDim.x) a[i] = 1;"},
      {"float* a, int n", "for (int k = 1; k <= n; ++k) a[k] = k;"},
      {"float* a, float* b, int n", "if (i < n) b[n - i] = a[i];"},
      {"float* a, float* b, int n", "if (i > 0 && i < n) b[i] = a[i - 1] + a[i + 1];"},
      {"float* a, int w, int h", "if (x <= w && y < h) a[y * w + x] = 1;"},
      {"float* a, int w, int h", "if (x < w && y <= h) a[y * w + x] = 1;"},
      {"float* a, int w, int h", "if (i <= w * h) a[i] = 1;"},
      {"char* a, int w, int h", "if (x <= w && y <= h) a[3 * (y * w + x) + 2] = 1;"},
      {"float** a, int w, int h", "if (x <= w && y < h) a[y][x] = 1;"},
      {"float* a, float* b, int w, int h",
       "if (i >= h) return;\nfloat s = 0;\nfor (int k = 0; k <= w; ++k) s += a[i * w + k];\n"
       "b[i] = s;"}};
  for (const auto& [parameters, body] : kernels)
    expect_verdict_finding(make_verdict_kernel(parameters, body), "out_of_bounds", Severity::note,
                           "(guessed)");
}

TEST(OffByOne, IsNotReportedForAnArrayThatIsMeantToBeLonger) {
  const std::pair<const char*, const char*> kernels[] = {
      {"float* a, float* b, int n", "if (i < n) b[i] = a[i + 1] - a[i];"},
      {"float* a, float* b, int n", "if (i < n) b[i + 1] = a[i] + a[i + 1] + a[i + 2];"},
      {"float* a, float* b, int n", "if (i == 0) b[0] = 0;\nif (i < n) b[i + 1] = a[i];"},
      {"float* a, float* b, int n", "if (i >= 1 && i <= n) b[i] = a[i - 1] + a[i + 1];"},
      {"int* rows, int* b, int n", "if (i < n) b[i] = rows[i + 1] - rows[i];"},
      {"float* a, float* b", "if (i < 1000) b[i] = a[i + 1] - a[i];"},
      {"int* offsets, int n", "if (i <= n) offsets[i] = 4 * i;"},
      {"float* a, int n", "if (i <= n - 1) a[i] = 1;"},
      {"float* a, int w, int h", "if (x <= w && y <= h) a[y * (w + 1) + x] = 1;"},
      {"float* a, float* b, int w, int h",
       "if (x < w && y < h) b[y * w + x] = a[y * w + x] + a[(y + 1) * w + x];"}};
  for (const auto& [parameters, body] : kernels)
    EXPECT_TRUE(analyze_experiment(make_verdict_kernel(parameters, body)).totals.faults.empty())
        << body;
}

Experiment make_tile_kernel(const std::string& body) {
  return make_verdict_kernel("float* a, int n",
                             "__shared__ float s[32];\ns[i % 32] = i;\n__syncthreads();\n" + body);
}

TEST(Assumptions, DoNotLowerAFaultThatOccursForAllTheirValues) {
  for (const char* body :
       {"float t = 0;\nfor (int k = 0; k <= 32; ++k) t += s[k];\n"
        "if (i < n) a[i] = t;",
        "if (i < n) a[i] = s[threadIdx.x - 1];",
        "for (; i < n; i += gridDim.x * blockDim.x) a[i] = s[32 + threadIdx.x % 2];",
        "if (i > 0 && i < n - 1) a[i] = s[32 + i % 2];"})
    expect_verdict_finding(make_tile_kernel(body), "out_of_bounds", Severity::fault);
}

TEST(Assumptions, LowerAFaultWhoseAddressControlFlowOrAllocationDependsOnThem) {
  expect_verdict_finding(make_tile_kernel("a[i] = s[n];"), "out_of_bounds", Severity::note,
                         "'n' (guessed)");
  for (const char* body :
       {"for (int k = 0; k < n; ++k) a[i] += s[k];", "if (n > 32) a[i] = s[32 + i % 2];",
        "if (n < 100000) a[i] = s[32 + i % 2];"})
    expect_verdict_finding(make_tile_kernel(body), "out_of_bounds", Severity::note,
                           "'n' (guessed)");
  expect_verdict_finding(make_tile_kernel("a[i] = s[(int)(a[i] * 64)];"), "out_of_bounds",
                         Severity::note, "the contents of a");
  Experiment sized = make_verdict_kernel("float* a, int n", "a[100000] = 1;");
  sized.arguments = {{"a", "[n]"}};
  expect_verdict_finding(sized, "out_of_bounds", Severity::note, "'n' (guessed)");
}

TEST(Assumptions, IncludeValuesReadFromHostCodeUntilTheUserStatesThem) {
  Experiment experiment = make_verdict_kernel(
      "float* a", "a[i] = 1;",
      "int main() { float* d; cudaMalloc(&d, 1024); dim3 g(256); g.x /= 64; k<<<g, 64>>>(d); }");
  expect_verdict_finding(experiment, "out_of_bounds", Severity::note, "read from host code");
  experiment.grid = {256};
  experiment.block = {64};
  experiment.arguments = {{"a", "[256]"}};
  expect_verdict_finding(experiment, "out_of_bounds", Severity::fault);
}

TEST(Assumptions, IncludeAnInitialiserThatTheHostMayOverwrite) {
  Experiment experiment = make_stated_launch("a[i * step] = 1;");
  experiment.source.insert(0, "__device__ int step = 1000;\n");
  expect_verdict_finding(experiment, "out_of_bounds", Severity::fault);
  experiment.source += "void set(int v) { cudaMemcpyToSymbol(step, &v, sizeof v); }";
  expect_verdict_finding(experiment, "out_of_bounds", Severity::note, "step");
}

TEST(Assumptions, AStatedHostPointerIsAFaultThatMentionsHmm) {
  Experiment experiment = make_verdict_kernel("float* a", "a[i] = 1;");
  experiment.arguments = {{"a", ":host"}};
  expect_verdict_finding(experiment, "host_pointer", Severity::fault, "HMM");
}

TEST(GeneratedContents, AreMarkedInTextAndJson) {
  const TemporaryDirectory directory;
  const std::string file = directory.get_path() / "k.cu";
  write_file_atomically(file, R"(__global__ void k(int* a) { printf("%d\n", a[0]); })");
  const std::string text = run_warpglass({"analyze", file}).output;
  EXPECT_TRUE(text.contains("The contents of a are generated.")) << text;
  EXPECT_TRUE(text.contains("printed, from generated contents of a:")) << text;
  const auto report = nlohmann::json::parse(run_warpglass({"analyze", file, "--json"}).output);
  EXPECT_EQ(report["generated_contents"], nlohmann::json{"a"});
  EXPECT_EQ(report["printed_from_generated"], nlohmann::json{"a"});
  EXPECT_FALSE(report["not_checked"].empty());
  EXPECT_FALSE(
      run_warpglass({"analyze", file, "--arg", "a=[1]:zeros"}).output.contains("generated"));
}

}  // namespace
}  // namespace wg::test
