// The lines of code that presenter mode shows for an access.
#include "lesson/code_excerpt.hpp"

#include <gtest/gtest.h>

namespace wg::test {
namespace {

constexpr std::string_view kSource = R"(__global__ void other(int* a) { int k = 0; }
__global__ void copy(float* out, float* in, int pitch, int k) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int first = blockIdx.y * 4;
  int unused = 3;
  for (int row = first; row < first + 4; ++row) {
    float* to = out + row * pitch;
    to[col] =
        in[k];
  }
})";

TEST(CodeExcerpt, HasTheWholeStatementAndWhatItDependsOn) {
  EXPECT_EQ(select_excerpt_lines(kSource, 8, 10), (std::vector{3, 4, 6, 7, 8, 9}));
}

TEST(CodeExcerpt, KeepsTheThreadIndexWhenLinesMustBeDropped) {
  EXPECT_EQ(select_excerpt_lines(kSource, 8, 3), (std::vector{3, 8, 9}));
  EXPECT_EQ(select_excerpt_lines("", 1, 4), std::vector{1});
}

}  // namespace
}  // namespace wg::test
