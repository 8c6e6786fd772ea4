#include <gtest/gtest.h>

#include <regex>

#include "base/text.hpp"
#include "platform/files.hpp"
#include "runtime_support.hpp"

namespace wg::test {
namespace {

struct ExpectedFinding {
  int line = 0;
  std::string kind;
  std::string text;
};

// By scenario. A marker applies to the next line that is no marker.
std::map<std::string, std::vector<ExpectedFinding>> read_markers() {
  const std::regex pattern(R"( *// (\w+): (\w+): (.*))");
  const auto lines = split_string(read_text_file(get_scenario_path("mistakes.cu"), 1 << 20), '\n');
  std::map<std::string, std::vector<ExpectedFinding>> markers;
  int code_line = 0;
  for (int index = static_cast<int>(lines.size()) - 1; index >= 0; --index) {
    if (std::smatch match; std::regex_match(lines[index], match, pattern))
      markers[match[1]].push_back({code_line, match[2], match[3]});
    else
      code_line = index + 1;
  }
  return markers;
}

TEST(HostFindings, EachMistakeIsFoundOnItsLineAndNoOtherFault) {
  const auto markers = read_markers();
  ASSERT_GT(markers.size(), 30);
  for (const auto& [scenario, expected_findings] : markers) {
    const ProgramResult result = run_scenario("mistakes.cu", scenario);
    SCOPED_TRACE(scenario + "\n" + format_findings(result));
    const auto matches = [](const ProgramFinding& finding, const ExpectedFinding& expected) {
      return finding.line == expected.line && to_string(finding.kind) == expected.kind &&
             finding.format_message().contains(expected.text);
    };
    for (const ExpectedFinding& expected : expected_findings) {
      EXPECT_TRUE(std::ranges::any_of(result.findings, std::bind_back(matches, expected)))
          << "expected " << expected.line << ": " << expected.kind << ": " << expected.text;
    }
    for (const ProgramFinding& finding : result.findings) {
      EXPECT_TRUE(finding.severity != Severity::fault ||
                  std::ranges::any_of(expected_findings, std::bind_front(matches, finding)));
    }
  }
}

TEST(HostFindings, AKernelsErrorArrivesAtTheNextWaitAndStaysUntilAReset) {
  const ProgramResult result = run_scenario("mistakes.cu", "sticky_error");
  EXPECT_EQ(result.standard_output,
            "cudaSuccess\ncudaErrorAssert\ncudaErrorAssert\ncudaSuccess\ncudaSuccess\n");
  EXPECT_TRUE(result.standard_error.contains("Assertion `value > 0` failed"));
}

TEST(HostFindings, AnInvalidMessageStopsTheProgram) {
  const ProgramResult result = run_scenario("mistakes.cu", "invalid_message");
  EXPECT_EQ(result.record->end, RunEnd::stopped);
  EXPECT_TRUE(format_findings(result).contains("invalid message"));
}

}  // namespace
}  // namespace wg::test
