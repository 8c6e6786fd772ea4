// The order of the depth-first walk, on which block ordering and access merging depend.
#include "ptx/blocks.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

TEST(DepthFirstWalk, VisitsBranchTargetsFirstAndFindsBackEdges) {
  // Blocks 1 to 3 are a loop that may skip block 2. Block 5 is unreachable.
  const ptx::DepthFirstWalk walk = ptx::walk_depth_first({{.fallthrough = 1},
                                                          {.branch_target = 3, .fallthrough = 2},
                                                          {.fallthrough = 3},
                                                          {.branch_target = 1, .fallthrough = 4},
                                                          {},
                                                          {.branch_target = 0}});
  std::string edges;
  for (const auto& [from, to, is_back_edge] : walk.edges)
    edges += std::format("{}-{}{} ", from, to, is_back_edge ? "(back)" : "");
  EXPECT_EQ(edges, "0-1 1-3 3-1(back) 3-4 1-2 2-3 ");
  EXPECT_EQ(walk.postorder, (std::vector{4, 3, 2, 1, 0}));
  EXPECT_TRUE(walk.is_descendant(4, 1));
  EXPECT_FALSE(walk.is_descendant(3, 2));
  EXPECT_FALSE(walk.is_descendant(5, 0));
}

}  // namespace
}  // namespace wg::test
