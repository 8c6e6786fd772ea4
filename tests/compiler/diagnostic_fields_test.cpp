// The data that a Diagnostic carries in fields, and the lines of headers that messages name.
#include "support/support.hpp"

namespace wg::test {
namespace {

std::vector<Diagnostic> collect_diagnostics(const std::string& source,
                                            const std::string& header = "") {
  Experiment experiment{.source = source};
  experiment.headers.files["util.cuh"] = header;
  return try_invoke_with_diagnostics([&] { return prepare_launch(experiment); }).error_or({});
}

TEST(DiagnosticFields, EachUndefinedConstantIsNamed) {
  const auto diagnostics =
      collect_diagnostics("__global__ void k(int* a) {\n  a[0] = TILE;\n  a[1] = count;\n}\n");
  ASSERT_EQ(diagnostics.size(), 2);
  EXPECT_EQ(diagnostics[0].missing_constant, "TILE");
  EXPECT_EQ(diagnostics[1].missing_constant, "");
}

TEST(DiagnosticFields, AnErrorOtherThanACompileFailureIsASingleDiagnostic) {
  const auto result =
      try_invoke_with_diagnostics([]() -> int { throw_invalid_input("size is 0"); });
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error(), (std::vector<Diagnostic>{{ErrorKind::bad_input, 0, "size is 0"}}));
}

TEST(DiagnosticFields, ASecondUnsupportedInstructionNamesItsHeaderLine) {
  const auto diagnostics = collect_diagnostics(
      "#include \"util.cuh\"\n__global__ void k() {\n  asm volatile(\"pmevent 1;\");\n  f();\n}\n",
      "\n__device__ __noinline__ void f() { asm volatile(\"pmevent 2;\"); }\n");
  ASSERT_EQ(diagnostics.size(), 1);
  EXPECT_EQ(diagnostics[0].line, 3);
  EXPECT_TRUE(
      diagnostics[0].message.contains("; nor, on line 2 of util.cuh, the instruction pmevent"))
      << diagnostics[0].message;
}

TEST(DiagnosticFields, ARedefinitionNamesTheHeaderLineOfTheFirstDefinition) {
  const auto diagnostics = collect_diagnostics(
      "#include \"util.cuh\"\n__device__ float limit;\n__global__ void k(int* a) { *a = limit; }\n",
      "\n\n__device__ int limit;\n");
  ASSERT_FALSE(diagnostics.empty());
  EXPECT_TRUE(diagnostics[0].message.contains("line 3 of util.cuh")) << diagnostics[0].message;
}

}  // namespace
}  // namespace wg::test
