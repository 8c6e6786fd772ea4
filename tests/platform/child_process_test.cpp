#include "platform/child_process.hpp"

#include <gtest/gtest.h>

namespace wg::test {
namespace {

std::string read_to_end(ChildProcess& child) {
  std::string output;
  while (child.read_stdout(output)) {
  }
  return output;
}

TEST(ChildProcess, PassesInputEnvironmentAndExitStatus) {
  ChildProcess child;
  ASSERT_FALSE(child.start_command({"/bin/sh", "-c", "cat; echo $WORD >&2; exit 3"},
                                   {.environment = {{"WORD", "second"}}, .merges_stderr = true}));
  EXPECT_EQ(child.write_stdin("first "), 6);
  child.close_stdin();
  EXPECT_EQ(read_to_end(child), "first second\n");
  EXPECT_EQ(child.wait_for_exit(), 3);
}

TEST(ChildProcess, WritingToAnExitedProcessFailsWithoutASignal) {
  ChildProcess child;
  ASSERT_FALSE(child.start_command({"/bin/sh", "-c", "echo failed >&2"}, {}));
  EXPECT_EQ(child.drain_stderr(), "failed\n");
  EXPECT_EQ(child.wait_for_exit(), 0);
  EXPECT_EQ(child.write_stdin("x"), std::nullopt);
}

TEST(ChildProcess, AMissingProgramIsAnError) {
  EXPECT_EQ(ChildProcess().start_command({"/nonexistent/program"}, {}),
            std::errc::no_such_file_or_directory);
}

}  // namespace
}  // namespace wg::test
