// Advice names only counts and layouts that it has computed.
#include "support/support.hpp"

namespace wg::test {
namespace {

Experiment make_experiment(const std::string& body, Dim3 block,
                           const std::string& index = "[1024]") {
  return {.source =
              "__global__ void k(float* out, const float* in, const int* index) {\n"
              "  int x = threadIdx.x, y = threadIdx.y, i = y * blockDim.x + x;\n" +
              body + "\n}\n",
          .grid = Dim3{1},
          .block = block,
          .arguments = {{"out", "[4096]"}, {"in", "[65536]"}, {"index", index}}};
}

// The store is on line 4 and the load on line 6.
Experiment make_transpose(const std::string& type, i64 side, i64 row_length,
                          const std::string& store = "s[y][x]",
                          const std::string& load = "s[x][y]") {
  return make_experiment(std::format("__shared__ {} s[{}][{}];\n{} = in[i];\n__syncthreads();\n"
                                     "out[i] = {};",
                                     type, side, row_length, store, load),
                         {side, side});
}

std::string get_cause(const Experiment& experiment, std::string_view kind, int line) {
  for (const Finding& finding : analyze_experiment(experiment).findings) {
    if (to_string(finding.kind) == kind && finding.line == line) return finding.cause;
  }
  return "";
}

TEST(BankAdvice, SaysThatAWarpSpansTwoPaddedRowsAndThatNoPaddingCuresBothAccesses) {
  const Experiment experiment = make_transpose("float", 16, 17);
  EXPECT_EQ(get_cause(experiment, "bank_conflict", 4),
            "The warp spans 2 rows of 17 elements, and their banks overlap: s[0][0] and s[1][15] "
            "are both in bank 0. No padding that fits removes every conflict. A swizzle does: rows "
            "of 16, with column c of row r at c ^ (r % 16).");
  EXPECT_TRUE(get_cause(experiment, "bank_conflict", 6)
                  .contains("Rows of 18 cure this access but leave a 2-way conflict on line 4."));
  const Experiment padded = make_transpose("float", 16, 18);
  EXPECT_NE(get_cause(padded, "bank_conflict", 4), "");
  EXPECT_EQ(get_cause(padded, "bank_conflict", 6), "");
  const Experiment swizzled =
      make_transpose("float", 16, 16, "s[y][x ^ (y % 16)]", "s[x][y ^ (x % 16)]");
  EXPECT_EQ(analyze_experiment(swizzled).find_finding("bank_conflict"), nullptr);
}

TEST(BankAdvice, NamesAPaddingThatLeavesNoConflictOnceCompiled) {
  for (const char* type : {"float", "double", "short", "char"}) {
    const Analysis analysis = analyze_experiment(make_transpose(type, 32, 32));
    const Finding* finding = analysis.find_finding("bank_conflict");
    ASSERT_NE(finding, nullptr) << type;
    EXPECT_TRUE(finding->cause.contains("remove every conflict")) << finding->cause;
    EXPECT_EQ(analyze_experiment(make_transpose(type, 32, 32 + finding->padding))
                  .find_finding("bank_conflict"),
              nullptr)
        << type;
  }
}

TEST(BankAdvice, CountsTheAccessesOfTheLastWarpToo) {
  // Rows of 33 put the anti-diagonal that the last warp reads in one bank.
  const std::string cause = get_cause(
      make_transpose("float", 32, 32, "s[y][x]", "s[x][y == 31 ? 31 - x : y]"), "bank_conflict", 6);
  EXPECT_FALSE(cause.contains("Rows of 33 instead of 32 remove")) << cause;
  EXPECT_TRUE(cause.contains("No padding that fits removes every conflict")) << cause;
}

TEST(SectorAdvice, PromisesThatSortingHelpsOnlyWhereItDoes) {
  const std::string gather = "out[i] = in[index[i]];";
  EXPECT_TRUE(get_cause(make_experiment(gather, {256}, "[256]:shuffled"), "scattered", 3)
                  .contains("Sorted within the block, they would need at most 4."));
  const std::string sparse = get_cause(
      make_experiment("out[i] = in[index[i] * 64];", {256}, "[256]:shuffled"), "scattered", 3);
  EXPECT_TRUE(sparse.contains("only where their values are close")) << sparse;
}

TEST(SectorAdvice, CountsTheSectorsThatEachUnalignedRowAdds) {
  const std::string cause =
      get_cause(make_experiment("out[i] = in[y * 64 + x + 1];", {16, 16}), "unaligned_start", 3);
  EXPECT_TRUE(cause.contains("into 2 more")) << cause;
}

}  // namespace
}  // namespace wg::test
