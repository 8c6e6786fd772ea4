// The choice between exact totals and an estimate.
#include "support/support.hpp"

namespace wg::test {
namespace {

using namespace std::chrono_literals;

std::shared_ptr<const PreparedLaunch> prepare_fill() {
  return prepare_launch(
      {.source = "__global__ void k(int* a) { a[blockIdx.x * 32 + threadIdx.x] = 1; }",
       .grid = Dim3{4096},
       .block = Dim3{32},
       .arguments = {{"a", "[131072]"}}});
}

TEST(CountOrEstimate, CountsExactlyWithNoTimeout) {
  const Totals totals = count_or_estimate(prepare_fill()->plan, {}).value_or(Totals{});
  EXPECT_TRUE(totals.exact);
  EXPECT_EQ(totals.count_requests(), 4096);
}

TEST(CountOrEstimate, EstimatesWithAZeroTimeout) {
  const Totals totals =
      count_or_estimate(prepare_fill()->plan, {.count_timeout = 0ms}).value_or(Totals{});
  EXPECT_FALSE(totals.exact);
  EXPECT_EQ(totals.count_requests(), 4096);
}

}  // namespace
}  // namespace wg::test
