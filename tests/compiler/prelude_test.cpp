// What kernels take from host headers behaves as it does under nvcc.
#include "support/gpu_support.hpp"

namespace wg::test {
namespace {

Experiment make_experiment(const std::string& preamble, const std::string& body, i64 threads = 1) {
  return {.source = std::format("{}\n__global__ void k(int* a, size_t n) {{ {} }}", preamble, body),
          .grid = Dim3{},
          .block = Dim3{threads},
          .arguments = {{"a", std::format("[{}]", threads)}, {"n", "7"}}};
}

double get_last_output(const Experiment& experiment) {
  return get_final_values(*prepare_launch(experiment), "a").back();
}

TEST(Prelude, InfinityNanAndOffsetofAreConstantExpressions) {
  EXPECT_EQ(get_last_output(make_experiment(
                "struct S { int x; float y[3]; };\n__device__ float table[] = {INFINITY, NAN};",
                "constexpr float low = -INFINITY, nan = NAN; constexpr double high = HUGE_VAL;"
                "static_assert(offsetof(S, y[1]) == 8 && std::max(2, 3) == 3);"
                "*a = low < 0 && isinf(high) && __float_as_int(nan) == 0x7fc00000;")),
            1);
}

TEST(Prelude, Int64IsLongWithAndWithoutTheToolkitsHeaders) {
  const std::string body =
      "uint64_t i = 9; long* same = (std::int64_t*)nullptr; decltype(INT64_MAX)* also = same;"
      "*a = min(i, n) + std::min<int>(n, 1);";
  for (const char* preamble :
       {"", "#include <cuda/std/cstdint>\nusing Wide = cuda::std::int64_t;\n__device__ Wide w;",
        "#include <cuda_pipeline.h>"})
    EXPECT_EQ(get_last_output(make_experiment(preamble, body)), 8) << preamble;
}

TEST(Prelude, HasCufftsElementTypes) {
  for (const char* preamble : {"#include <cufft.h>", ""}) {
    EXPECT_EQ(get_last_output(make_experiment(
                  preamble, "cufftComplex z{1, 2}; *a = z.y + sizeof(cufftDoubleComplex);")),
              18);
  }
}

TEST(Prelude, CubsUmbrellaHeaderGivesItsBlockPrimitives) {
  EXPECT_EQ(get_last_output(make_experiment("#include <cub/cub.cuh>\nusing namespace cub;",
                                            "using Scan = BlockScan<int, 64>;"
                                            "__shared__ Scan::TempStorage storage;"
                                            "Scan(storage).InclusiveSum(2, a[threadIdx.x]);",
                                            64)),
            128);
}

TEST(Prelude, AssertFollowsNdebug) {
  const auto fires = [](const std::string& preamble, const Settings& defines = {}) {
    Experiment experiment = make_experiment(preamble, "assert(n == 0); *a = 1;");
    experiment.defines = defines;
    return !analyze_experiment(experiment).totals.faults.empty();
  };
  EXPECT_TRUE(fires(""));
  EXPECT_TRUE(fires("#include <cassert>"));
  EXPECT_TRUE(fires("#include <cassert>\n#define NDEBUG"));
  EXPECT_TRUE(fires("#undef NDEBUG\n#include <assert.h>", {{"NDEBUG", "1"}}));
  EXPECT_FALSE(fires("#define NDEBUG\n#include <cassert>"));
  EXPECT_FALSE(fires("#define NDEBUG 1"));
  EXPECT_FALSE(fires("", {{"NDEBUG", "1"}}));
}

}  // namespace
}  // namespace wg::test
