#include "runtime/recording/call_text.hpp"

#include <gtest/gtest.h>

namespace wg::test {
namespace {

TEST(CallText, AnAllocationIsNamedAfterItsPointer) {
  EXPECT_EQ(find_allocated_name("CHECK(cudaMalloc((void **)&d_in, n));"), "d_in");
  EXPECT_EQ(find_allocated_name("cudaMalloc(reinterpret_cast<void**>(&(m.rows[i])), n);"),
            "m.rows[i]");
  EXPECT_EQ(find_allocated_name("cudaMalloc(&a, n); cudaMalloc(&b, n);"), "");
}

TEST(CallText, LaunchArgumentsLoseTheirCasts) {
  EXPECT_EQ(find_launch_arguments("k<int><<<1, dim3(2, 2)>>>((float*)in, f(a, b));"),
            (std::vector<std::string>{"in", "f(a,b)"}));
}

TEST(CallText, OnlyAWholeStatementDiscardsAResult) {
  EXPECT_TRUE(is_result_discarded("if (p) cudaFree(p);", "cudaFree"));
  for (const char* statement :
       {"CHECK(cudaFree(p));", "error = cudaFree(p);", "return cudaFree(p);", "(void)cudaFree(p);",
        "cudaFree(p));", "release(p);"})
    EXPECT_FALSE(is_result_discarded(statement, "cudaFree")) << statement;
}

}  // namespace
}  // namespace wg::test
