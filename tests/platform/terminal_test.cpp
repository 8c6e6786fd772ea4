// No command passes control characters in users' text on to the terminal.
#include "platform/terminal.hpp"

#include <nlohmann/json.hpp>

#include "platform/files.hpp"
#include "support/gpu_support.hpp"

namespace wg::test {
namespace {

void expect_escaped(const ProcessResult& result) {
  EXPECT_MENTIONS(result.output, "\\u001b");
  for (const char* control : {"\x1b", "\a", "\r", "\x9b", "\x7f"})
    EXPECT_FALSE(result.output.contains(control)) << testing::PrintToString(result.output);
}

TEST(Terminal, ControlCharactersAreEscapedAndOtherTextIsKept) {
  EXPECT_EQ(escape_control_characters("\x1b[2J\r\b\x7f"), "\\u001b[2J\\u000d\\u0008\\u007f");
  EXPECT_EQ(escape_control_characters("\xc2\x9b\xc2\x80"), "\\u009b\\u0080");
  EXPECT_EQ(escape_control_characters("\x9b."), "\uFFFD.");
  EXPECT_EQ(escape_control_characters("3 µs\t× ě\u00a0\n"), "3 µs\t× ě\u00a0\n");
}

TEST(Terminal, PrintfOutputIsEscapedAndItsJsonKeepsTheValue) {
  const TemporaryDirectory scratch;
  const auto path = scratch.get_path() / "a.cu";
  write_file_atomically(
      path, R"(__global__ void k() { printf("\033]0;x\007\r%c%c\177\n", 0xc2, 0x9b); })");
  expect_escaped(run_warpglass({"analyze", path, "--grid", "1", "--block", "1"}));
  const ProcessResult json =
      run_warpglass({"analyze", path, "--grid", "1", "--block", "1", "--json"});
  expect_escaped(json);
  EXPECT_EQ(nlohmann::json::parse(json.output)["printed"], "\033]0;x\007\r\xc2\x9b\177\n");
}

TEST(Terminal, SourceLinesNamesAndOptionsAreEscaped) {
  const TemporaryDirectory scratch;
  const auto path = scratch.get_path() / "\x1b[2J.cu";
  write_file_atomically(path, "#error \x1b[2J\xc2\x9b\n__global__ void k() {}\n");
  expect_escaped(run_warpglass({"analyze", path}));
  write_file_atomically(path, "__global__ void k(int n) { assert(n < 0 && \"\x1b[2J\"); }\n");
  expect_escaped(run_warpglass({"analyze", path, "--arg", "n=1"}));
  expect_escaped(run_warpglass({"analyze", path, "--source"}));
  expect_escaped(run_warpglass({"analyze", path, "--kernel", "other\x1b"}));
  expect_escaped(run_warpglass({"--lesson", "\x1b[2J"}));
  expect_escaped(run_warpglass({"list", "--\x1b[2J"}));
}

TEST(Terminal, ACharacterThatSpansTwoBuffersStaysWhole) {
  const TemporaryDirectory scratch;
  std::string source = "__global__ void k() {}\n// ";
  for (int index = 0; index < 20'000; ++index) source += "→";
  source += '\n';
  write_file_atomically(scratch.get_path() / "a.cu", source);
  EXPECT_TRUE(run_warpglass({"analyze", scratch.get_path() / "a.cu", "--source"}).output == source);
}

}  // namespace
}  // namespace wg::test
