// The fix button is offered only for edits that are right for every input.
#include "diagnostics/fixes/automatic_fix.hpp"
#include "base/text.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

// The edited source; empty if no fix is offered.
std::string get_fixed_source(const Experiment& experiment, std::string_view kind) {
  const Analysis analysis = analyze_experiment(experiment);
  const Finding* finding = analysis.find_finding(kind);
  EXPECT_NE(finding, nullptr) << experiment.source;
  if (finding == nullptr) return "";
  const auto rewrite =
      find_verified_fix(*analysis.prepared, analysis.totals, *finding, prepare_launch, {});
  return rewrite ? rewrite->experiment.source : "";
}

struct SwapCase {
  std::string prelude;
  std::string statement;
  std::string host;
  Dim3 grid{4, 2};
  Dim3 block{16, 16};
};

std::string swap_axes(const SwapCase& input) {
  return get_fixed_source({.source = input.prelude + R"(
__global__ void scale(float* a, int rows, int columns) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  int column = blockIdx.y * blockDim.y + threadIdx.y;
  float value = a[row * columns + column];
  )" + input.statement + R"(
  a[row * columns + column] = 2 * value;
}
)" + input.host,
                           .kernel = "scale",
                           .grid = input.grid,
                           .block = input.block,
                           .arguments = {{"a", "[64][32]"}, {"rows", "64"}, {"columns", "32"}}},
                          "swapped_xy");
}

std::string make_main(const std::string& body) {
  return "int main(int argc, char** argv) {\n  float* a;\n  " + body + "\n}\n";
}

#define EXPECT_CONTAINS(text, part) EXPECT_TRUE((text).contains(part)) << (text)

TEST(AxisSwap, TransposesTheHostsDim3VariablesAndTheUsesOfTheirMembers) {
  const std::string fixed =
      swap_axes({.host = make_main("int rows = 64, columns = 32;\n  dim3 block(32, 8);\n"
                                   "  dim3 grid(rows / block.x, columns / block.y);\n"
                                   "  scale<<<grid, block>>>(a, rows, columns);"),
                 .grid = {2, 4},
                 .block = {32, 8}});
  EXPECT_CONTAINS(fixed, "int row = blockIdx.y * blockDim.y + threadIdx.y;");
  EXPECT_CONTAINS(fixed, "dim3 block(8, 32);\n  dim3 grid(columns / block.x, rows / block.y);");
}

TEST(AxisSwap, UpdatesEveryLaunchAndLeavesAnotherKernelsLaunchAlone) {
  const std::string fixed =
      swap_axes({.prelude = "__global__ void clear(float* a) { a[threadIdx.x] = 0; }",
                 .host = make_main("dim3 grid(4, 2);\n  clear<<<grid, 32>>>(a);\n"
                                   "  scale<<<grid, dim3(16, 16)>>>(a, 64, 32);\n"
                                   "  scale<<<dim3(1, 4), dim3(32, 8)>>>(a, 32, 32);")});
  EXPECT_CONTAINS(fixed, "a[threadIdx.x] = 0;");
  EXPECT_CONTAINS(fixed, "dim3 grid(4, 2);\n  clear<<<grid, 32>>>");
  EXPECT_CONTAINS(fixed, "scale<<<dim3(grid.y, grid.x, grid.z), dim3(16, 16)>>>");
  EXPECT_CONTAINS(fixed, "scale<<<dim3(4, 1), dim3(8, 32)>>>");
}

TEST(AxisSwap, KeepsAGridWhoseWidthMayExceedTheLimitOnItsHeight) {
  const std::string fixed =
      swap_axes({.host = make_main("int rows = 64;\n  if (argc > 1) rows = atoi(argv[1]);\n"
                                   "  scale<<<dim3(rows / 16, 2), dim3(16, 16)>>>(a, rows, 32);")});
  EXPECT_CONTAINS(fixed, "int row = blockIdx.x * blockDim.y + threadIdx.y;");
  EXPECT_CONTAINS(fixed, "dim3(rows / 16, 2)");
}

TEST(AxisSwap, ReachesDeviceFunctionsAndMacrosInUntakenBranches) {
  const std::string fixed =
      swap_axes({.prelude = "#define TY threadIdx.y\n__device__ int tx() { return threadIdx.x; }",
                 .statement = "if (rows > 1000) value += tx() - TY;"});
  EXPECT_CONTAINS(fixed, "#define TY threadIdx.x\n__device__ int tx() { return threadIdx.y; }");
}

TEST(AxisSwap, KeepsTheLinesThatItDoesNotEdit) {
  EXPECT_CONTAINS(swap_axes({.prelude = "```cuda", .statement = "// “quoted”\r", .host = "```\n"}),
                  "// “quoted”\r\n");
}

TEST(AxisSwap, IsWithheldWhereAnUntakenBranchDependsOnTheWarp) {
  for (const char* statement :
       {"if (rows > 1000) value = __shfl_down_sync(~0u, value, 1);",
        "if (rows > 1000) value = __ballot_sync(~0u, value > 0);",
        R"(if (rows > 1000) { int id; asm("mov.u32 %0, %%tid.x;" : "=r"(id)); value = id; })",
        "if (rows > 1000) atomicAdd(a, value);",
        "if (rows > 1000) { uint3 id = threadIdx; value = id.x; }",
        "\n#ifdef SHIFT\nvalue = __shfl_down_sync(~0u, value, 1);\n#endif"})
    EXPECT_EQ(swap_axes({.statement = statement}), "") << statement;
}

TEST(AxisSwap, IsWithheldWhereAReadOfTheIndicesCannotBeEdited) {
  for (const char* prelude :
       {"__device__ int id() { return threadIdx.x; }\n"
        "__global__ void other(int* a) { a[id()] = 1; }",
        "#define GET(x) threadIdx.x\n__device__ int id() { return GET(y); }"}) {
    EXPECT_EQ(swap_axes({.prelude = prelude, .statement = "if (rows > 1000) value = id();"}), "")
        << prelude;
  }
}

TEST(AxisSwap, IsWithheldWhereALaunchCannotBeEdited) {
  for (const std::string& host :
       {make_main("cudaLaunchKernel((void*)scale, dim3(4, 2), dim3(32, 8), nullptr);"),
        make_main("scale<<<get_grid(), get_block()>>>(a, 64, 32);"),
        "#define RUN scale<<<dim3(4, 2), dim3(32, 8)>>>\n" + make_main("RUN(a, 64, 32);")})
    EXPECT_EQ(swap_axes({.host = host}), "") << host;
}

std::string pad_tile(const std::string& statement, const std::string& prelude = "") {
  return get_fixed_source({.source = prelude + R"(
const int kTile = 32;
__global__ void transpose(float* out, const float* in, int n) {
  __shared__ float tile[kTile][kTile];
  int x = threadIdx.x;
  for (int j = 0; j < kTile; j += 8) tile[threadIdx.y + j][x] = in[(threadIdx.y + j) * n + x];
  __syncthreads();
  for (int j = 0; j < kTile; j += blockDim.y)
    if (x < n) out[(threadIdx.y + j) * n + x] = tile[x][threadIdx.y + j];
  )" + statement + "\n}\n",
                           .grid = Dim3{1},
                           .block = Dim3{32, 8},
                           .arguments = {{"out", "[32][32]"}, {"in", "[32][32]"}, {"n", "32"}}},
                          "bank_conflict");
}

TEST(TilePadding, IsOfferedWhereEveryUseIsAnElementInsideItsRow) {
  for (const char* statement :
       {"", "if (n > 32) out[x] = fmaxf(AT(x, 31 - x), tile[n][n & 31]);",
        "if (n > 32) for (int y = threadIdx.y; y < 32; ++y) atomicAdd(&tile[x][y], 1);"}) {
    EXPECT_CONTAINS(pad_tile(statement, "#define AT(r, c) tile[r][c]"), "tile[kTile][kTile + 1];");
  }
}

TEST(TilePadding, IsWithheldWhereAnUntakenBranchIndexesTheTileFlat) {
  for (const char* value :
       {"tile[0][n]", "tile[0][threadIdx.y * 32 + x]", "((float*)tile)[n]", "(&tile[0][0])[n]",
        "*(tile[1] + n)", "sizeof(tile)", "FLAT(tile[0][0])[n]", "offset(tile[0][0], n)"}) {
    EXPECT_EQ(pad_tile(std::format("if (n > 32) out[x] = {};", value),
                       "#define FLAT(e) (&(e))\n"
                       "__device__ float offset(float& e, int n) { float* p = &e; return p[n]; }"),
              "")
        << value;
  }
}

TEST(TilePadding, IsWithheldWhereAReferenceOrAWrittenIndexMayLeaveTheRow) {
  for (const char* statement : {"if (n > 32) { float& e = tile[0][0]; out[x] = (&e)[n]; }",
                                "if (n > 32) { int c = x; c += n; out[x] = tile[0][c]; }",
                                "if (n > 32) for (int c = 0; c <= 32; ++c) out[c] = tile[0][c];",
                                "\n#ifdef FLAT\nout[x] = tile[0][n];\n#endif"})
    EXPECT_EQ(pad_tile(statement), "") << statement;
}

// Which thread's store comes last depends on the warps, and the values differ by under 1e-5.
TEST(AxisSwap, IsWithheldIfTheOutputChangesInItsLastBits) {
  EXPECT_EQ(swap_axes({.prelude = "__device__ float last;",
                       .statement = "if (row + column == 15) last = 1 + row * 2e-7f;"}),
            "");
}

}  // namespace
}  // namespace wg::test
