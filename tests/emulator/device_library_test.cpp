// malloc, new and cuRAND in a kernel.
#include "support/support.hpp"

namespace wg::test {
namespace {

Analysis analyze_heap_kernel(int mode) {
  return analyze_experiment({.source = R"(
struct Shape { __device__ virtual int get_area() = 0; __device__ virtual ~Shape() {} };
struct Square : Shape { int side; __device__ Square(int s) : side(s) {} __device__ int get_area() { return side * side; } };
struct Point : Shape { __device__ int get_area() { return 0; } };
__global__ void k(int* out, int mode) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  Shape* volatile shape = i % 2 ? (Shape*)new Square(i) : new Point;
  volatile int* values = (int*)malloc(5 * sizeof(int));
  for (int j = 0; j < 5 + (mode == 1); ++j) values[j] = shape->get_area() + j;
  if (mode == 2 || mode == 3) free((int*)values);
  if (mode != 3) out[i] = values[4];
  free((int*)values + (mode == 4));
  delete shape;
  if (mode != 5 || i != 0) return;
  // The heap is reused after free, and exhausted without it.
  for (int j = 0; j < 20; ++j) { char* volatile block = (char*)malloc(1 << 20); out[0] += block != nullptr; free(block); }
  for (out[1] = 0; malloc(1 << 20) != nullptr;) ++out[1];
})",
                             .grid = Dim3{mode == 5 ? 1 : 2},
                             .block = Dim3{mode == 5 ? 1 : 32},
                             .arguments = {{"out", "[64]:zeros"}, {"mode", std::to_string(mode)}}});
}

TEST(Heap, HoldsObjectsWithVirtualFunctions) {
  const Analysis analysis = analyze_heap_kernel(0);
  EXPECT_NE(analysis.findings[0].severity, Severity::fault)
      << analysis.findings[0].format_message();
  const std::vector<double> values = get_final_values(*analysis.prepared, "out");
  for (int i = 0; i < 64; ++i) EXPECT_EQ(values[i], i % 2 * i * i + 4);
}

TEST(Heap, IsLimitedToEightMebibytesAtATime) {
  const std::vector<double> values = get_final_values(*analyze_heap_kernel(5).prepared, "out");
  EXPECT_EQ(values[0], 4 + 20);
  EXPECT_EQ(values[1], 7);
}

TEST(Heap, ReportsOverrunsAndInvalidUsesOfABlock) {
  for (const auto& [mode, kind, line, text] :
       {std::tuple{1, "out_of_bounds", 9, "outside its block"},
        std::tuple{2, "use_after_free", 11, "has been freed"},
        std::tuple{3, "trap", 12, "already been freed"},
        std::tuple{4, "trap", 12, "did not come from malloc"}}) {
    const Analysis analysis = analyze_heap_kernel(mode);
    const Finding* finding = analysis.find_finding(kind);
    ASSERT_NE(finding, nullptr) << mode;
    EXPECT_EQ(finding->line, line);
    EXPECT_EQ(finding->severity, Severity::fault);
    EXPECT_TRUE(finding->format_message().contains(text)) << finding->format_message();
  }
}

// The first four values are Random123's known answer for Philox4x32-10 with a zero key and counter.
// Skipping ahead uses cuRAND's tables, and must agree with drawing the values one by one.
TEST(Curand, GivesTheKnownSequences) {
  const auto prepared = prepare_launch({.source = R"(#include <curand_kernel.h>
__global__ void k(unsigned* out) {
  curandStatePhilox4_32_10_t philox;
  curand_init(0, 0, 0, &philox);
  for (int i = 0; i < 4; ++i) out[i] = curand(&philox);
  curandState drawn, skipped;
  curand_init(7, 3, 0, &drawn);
  curand_init(7, 3, 1000, &skipped);
  float sum = 0;
  for (int i = 0; i < 1000; ++i) sum += curand_uniform(&drawn);
  out[4] = curand(&drawn) == curand(&skipped);
  out[5] = fabsf(sum - 500) < 40;
})",
                                        .grid = Dim3{1},
                                        .block = Dim3{1},
                                        .arguments = {{"out", "[6]"}}});
  EXPECT_EQ(get_final_values(*prepared, "out"),
            (std::vector<double>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8, 1, 1}));
}

}  // namespace
}  // namespace wg::test
