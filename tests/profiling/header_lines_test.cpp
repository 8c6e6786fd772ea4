// Messages of `verify` and `time` about a kernel in a header name that header and its line.
#include "profiling/gpu_trace.hpp"
#include "support/gpu_support.hpp"

namespace wg::test {
namespace {

std::shared_ptr<const PreparedLaunch> prepare_header_kernel(const std::string& shape) {
  return prepare_launch(
      {.source = "// The kernel.\n#include \"store.cuh\"\n",
       .grid = Dim3{2},
       .block = Dim3{32},
       .arguments = {{"a", shape}},
       .headers = {
           .files = {
               {"store.cuh",
                "\n\n__global__ void k(int* a) { a[blockIdx.x * 32 + threadIdx.x] = 1; }\n"}}}});
}

TEST(HeaderLines, ATraceDifferenceNamesTheHeader) {
  const auto prepared = prepare_header_kernel("[64]");
  const auto difference = find_first_trace_difference(*prepared, trace_block(prepared->plan, 0),
                                                      trace_block(prepared->plan, 1));
  EXPECT_MENTIONS(difference.value_or(TraceDifference{}).text,
                  "to a[0] on line 3 of store.cuh in the emulator");
  EXPECT_EQ(describe_line(*prepared, 1), "line 1");
}

TEST(HeaderLines, AFaultThatBlocksTheGpuNamesTheHeader) {
  const auto prepared = prepare_header_kernel("[40]");
  const Totals totals = compute_totals_within(prepared->plan, std::chrono::seconds(10));
  const Diagnostic diagnostic =
      try_invoke([&] { throw_on_fault(*prepared, totals); }).error_or(Diagnostic{});
  EXPECT_EQ(diagnostic.kind, ErrorKind::at_fault);
  EXPECT_EQ(diagnostic.line, 2);
  EXPECT_MENTIONS(diagnostic.message, "in store.cuh:3: not run on the GPU");
}

}  // namespace
}  // namespace wg::test
