// Valid sources in less common forms: overloads, shadowed constants, scripts and notebooks.
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "compiler/source/input/notebook.hpp"
#include "platform/files.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

using Json = nlohmann::json;
using Names = std::vector<std::string>;

// Runs one thread, and returns what it leaves in `out[0]`.
double compute_first_output(const std::string& source, const std::string& kernel = "",
                            Settings arguments = {}) {
  arguments["out"] = "[1]";
  return get_final_values(*prepare_launch({.source = source,
                                           .kernel = kernel,
                                           .grid = Dim3{1},
                                           .block = Dim3{1},
                                           .arguments = arguments}),
                          "out")[0];
}

Names list_kernel_names(const std::string& source) {
  Names names;
  const auto prepared = prepare_launch({.source = source});
  for (const KernelName& kernel : prepared->get_kernel().code.kernels) names.push_back(kernel.name);
  return names;
}

std::string make_notebook(const Names& code_cells) {
  Json cells = {{{"cell_type", "markdown"}, {"source", {"`__global__ void prose() {}`"}}}};
  for (const std::string& source : code_cells)
    cells.push_back({{"cell_type", "code"}, {"source", source}});
  return Json{{"nbformat", 4}, {"cells", cells}}.dump();
}

TEST(SourceForms, AQualifierMayFollowExternCWithoutASpace) {
  EXPECT_EQ(compute_first_output("#define HELPER extern \"C\"__device__\n"
                                 "HELPER int get_two() { return 2; }\n"
                                 "extern \"C\"__global__ void k(int* out) { *out = get_two(); }"),
            2);
}

TEST(SourceForms, AShadowedHostConstantIsNotCompiled) {
  const std::string source = R"(
    const int n = atoi(getenv("N"));
    const std::string out = "out.txt";
    const int i = rand(), x = rand();
    const std::vector<float> weights = {1, 2};
    #define TWICE_N (2 * n)
    __global__ void k(int* out, int n) {
      int* weights = out;
      for (int i = 0; i < 3; ++i) *weights = TWICE_N + i + threadIdx.x;
    })";
  EXPECT_EQ(compute_first_output(source, "", {{"n", "5"}}), 12);
}

TEST(SourceForms, AConstantStaysIfAnyUseIsNotShadowed) {
  const std::string source = R"(
    const int a = 1; const int b = 20; const int c = 300; const int d = 4000;
    __device__ int identity(int a) { return a; }
    __global__ void k(int* out, int b) {
      { int c = 0; *out = c; }
      int one = 1;
      *out = identity(a) + ::b + c + (one * d);
    })";
  EXPECT_EQ(compute_first_output(source), 4321);
}

constexpr const char* kOverloads = R"(
  __global__ void k(float*);
  __global__ void k(float* __restrict__ out) { *out = 1; }
  __global__ void k(double* out) { *out = 2; }
  template <class T> __global__ void k(T* out, const int unused) { *out = 3; }
  template <int N> __global__ void k(float* out) { *out = N; }
  int main() {
    double* doubles; cudaMalloc(&doubles, 100 * sizeof(double));
    float* floats; cudaMalloc(&floats, 1000 * sizeof(float));
    k<<<2, 32>>>(doubles);
    k<<<3, 32>>>(floats);
    k<<<4, 32>>>(doubles, 0);
    k<7><<<5, 32>>>(floats);
  })";

TEST(Overloads, EachIsListedAndSelectable) {
  const Names names = list_kernel_names(kOverloads);
  ASSERT_EQ(names, (Names{"k(float*)#1", "k(double*)", "k(T*, int)", "k(float*)#2"}));
  const double expected[] = {1, 2, 3, 7};
  for (std::size_t index = 0; index < names.size(); ++index)
    EXPECT_EQ(compute_first_output(kOverloads, names[index]), expected[index]) << names[index];
  EXPECT_EQ(compute_first_output(kOverloads, "k<9>( float * out )#2"), 9);
}

TEST(Overloads, EachGetsItsOwnLaunch) {
  const std::tuple<std::string, std::string, i64> cases[] = {{"", "k(double*)", 2},
                                                             {"k", "k(double*)", 2},
                                                             {"k(float*)", "k(float*)#1", 3},
                                                             {"k(T*,int)", "k<double>(T*, int)", 4},
                                                             {"k(float*)#2", "k<7>(float*)#2", 5}};
  for (const auto& [selector, expected_name, block_count] : cases) {
    const auto prepared = prepare_launch({.source = kOverloads, .kernel = selector});
    EXPECT_EQ(prepared->get_kernel().name, expected_name);
    EXPECT_EQ(prepared->launch.grid.x, block_count) << selector;
    EXPECT_EQ(prepare_launch(prepared->experiment)->get_kernel().entry,
              prepared->get_kernel().entry);
  }
}

TEST(Overloads, AnUnknownParameterListIsRefusedWithTheKnownOnes) {
  EXPECT_PRED_FORMAT2(
      testing::IsSubstring, "the source has k(float*)#1, k(double*)",
      get_error_message([] { prepare_launch({.source = kOverloads, .kernel = "k(char*)"}); }));
  EXPECT_PRED_FORMAT2(
      testing::IsSubstring, "there is no kernel 'k(int*)'", get_error_message([] {
        prepare_launch({.source = "__global__ void k(float* a) {}", .kernel = "k(int*)"});
      }));
}

TEST(Overloads, ALaunchBelongsToTheNamespaceThatItNames) {
  const std::string source =
      "namespace a { __global__ void k(int* out) { *out = 1; } }\n"
      "namespace b { __global__ void k(int* out) { *out = 2; } }\n"
      "int main() { int* p; b::k<<<1, 1>>>(p); }";
  EXPECT_EQ(compute_first_output(source), 2);
}

TEST(PythonScript, OnlyItsCudaStringsAreCompiledAndNoLineMoves) {
  const std::string script = R"py("""It's a demo of __global__ void k() { }; see "notes"."""
import torch  # don't """
FACTOR = 3
common = '''
__device__ int add_one(int x) { return x + 1; }
'''
def build():
    """Builds the
    module; slowly."""
    source = f"""
__global__ void k(int* out) {{
  *out = add_one({FACTOR}) + '\\n';
}}"""
    return load_inline("m", cpp_sources=["torch::Tensor run();"], cuda_sources=[common + source])
)py";
  EXPECT_EQ(compute_first_output(script), 14);
  EXPECT_EQ(prepare_launch({.source = script})->get_kernel().code.kernels[0].first_line, 11);
}

TEST(PythonScript, AKernelMayBeSplitOverAdjacentLiterals) {
  EXPECT_EQ(
      compute_first_output("import cupy\n"
                           "k = cupy.RawKernel('extern \"C\" __global__ void k(int* out)\\n'\n"
                           "                   '{ *out = 5; }\\n', 'k')\n"),
      5);
}

TEST(Notebook, EachCellWithAKernelIsAProgramOfItsOwn) {
  const std::string source = convert_notebook(
      make_notebook(
          {"!nvcc --version", "%%writefile src/util.h\n#pragma once\nconst int kBase = 10;\n",
           ("%%writefile add.cu\n#include \"util.h\"\n#define N 1\nstruct S { int v; };\n"
            "__global__ void add(int* out) { *out = kBase + N; }\n"),
           "%%writefile -a add.cu\nint main() { int* p; add<<<N, 32>>>(p); }",
           "print('not a __global__ kernel')",
           ("%%cuda\n#define N 2\nstruct S { float v; };\n"
            "__global__ void add(int* out) { *out = N; }\n"
            "int main() { int* p; add<<<N, 32>>>(p); }"),
           "common = r'''\n#define SEVEN 7\n'''",
           "source = common + r'''\n__global__ void last(int* out) { *out = SEVEN; }\n'''"}),
      "lab.ipynb");
  EXPECT_EQ(list_kernel_names(source), (Names{"add#1", "add#2", "last"}));
  EXPECT_EQ(compute_first_output(source), 11);
  EXPECT_EQ(compute_first_output(source, "add#2"), 2);
  EXPECT_EQ(compute_first_output(source, "last"), 7);
  EXPECT_EQ(prepare_launch({.source = source})->launch.grid.x, 1);
  const auto second = prepare_launch({.source = source, .kernel = "add#2"});
  EXPECT_EQ(second->launch.grid.x, 2);
  EXPECT_EQ(second->get_kernel().name, "add#2");
  EXPECT_EQ(second->get_kernel().code.full_source, source);
}

TEST(Notebook, ADamagedOrEmptyOneIsRefusedByName) {
  const std::pair<std::string, std::string> cases[] = {
      {R"({"cells": [)", "lab.ipynb is not a Jupyter notebook"},
      {R"({"worksheets": []})", "'cells' not found"},
      {R"({"cells": [{"cell_type": "code", "source": 3}]})", "is not a Jupyter notebook"},
      {make_notebook({"x = 1"}), "lab.ipynb has no __global__ function"}};
  for (const auto& [text, message] : cases) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, message,
                        get_error_message([&] { convert_notebook(text, "lab.ipynb"); }));
  }
}

TEST(Notebook, CommandsReadOneWithLargeOutputsAndNeverOverwriteIt) {
  const TemporaryDirectory directory;
  const std::string path = directory.get_path() / "Lab.IPYNB";
  const Json cell = {
      {"cell_type", "code"},
      {"source", {"%%cuda\r\n", "__global__ void fill(int* out) { out[threadIdx.x] = 1; }"}},
      {"outputs", {std::string(2 << 20, 'x')}}};
  write_file_atomically(path, Json{{"cells", {cell}}}.dump());
  const ProcessResult analysis = run_warpglass({"analyze", path, "--json"});
  ASSERT_EQ(analysis.status, 0) << analysis.output;
  EXPECT_EQ(Json::parse(analysis.output)["kernel"], "fill");
  EXPECT_EQ(run_warpglass({"export", path, "-o", path}).status, 2);
  EXPECT_TRUE(run_warpglass({"export", path}).output.contains("fill<<<"));
}

}  // namespace
}  // namespace wg::test
