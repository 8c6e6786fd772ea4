// Runs the launches listed in tests/*/cases.json, and a few more, through the real command line.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "platform/files.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

using Json = nlohmann::json;
using Strings = std::vector<std::string>;

Strings make_exec_command(const std::string& directory, const Json& test_case) {
  Strings arguments{"exec", "--json"};
  for (const std::string file : test_case["files"])
    arguments.push_back(get_data_path(directory) / file);
  arguments.push_back("--");
  arguments.append_range(test_case.value("arguments", Strings()));
  return arguments;
}

Strings make_command(const std::string& directory, const Json& test_case) {
  if (test_case.contains("files")) return make_exec_command(directory, test_case);
  Strings arguments{"analyze", get_data_path(directory) / test_case["file"].get<std::string>(),
                    "--json"};
  for (const std::string& option : test_case.value("options", Strings()))
    arguments.push_back(option);
  if (test_case.contains("kernel"))
    arguments.insert(arguments.end(), {"--kernel", test_case["kernel"]});
  for (const std::string key : {"grid", "block"}) {
    Strings sizes;
    for (const Json& size : test_case.value(key, Json::array())) sizes.push_back(size.dump());
    if (!sizes.empty()) arguments.insert(arguments.end(), {"--" + key, join_strings(sizes, "x")});
  }
  if (test_case.value("shared_bytes", 0) > 0)
    arguments.insert(arguments.end(), {"--shared-bytes", test_case["shared_bytes"].dump()});
  for (const auto& [name, value] : test_case.value("args", Settings()))
    arguments.insert(arguments.end(), {"--arg", std::format("{}={}", name, value)});
  return arguments;
}

bool has_finding(const Json& report, const std::string& kind, const Json& line = {}) {
  return std::ranges::any_of(report["findings"], [&](const Json& finding) {
    return finding["kind"] == kind && (line.is_null() || finding["line"] == line);
  });
}

// With `may_exceed`, the hardware counts up to 3% more sectors for atomics.
void expect_counts(const Json& report, const Json& expected_counts, bool may_exceed) {
  EXPECT_EQ(report["exact"], true);
  for (const auto& [kind, fields] : expected_counts.items()) {
    for (const auto& [field, value] : fields.items()) {
      const i64 emulated = report["totals"].value(kind, Json::object()).value(field, i64{0});
      const bool has_tolerance = may_exceed && kind == "global_atomic" && field == "sectors";
      EXPECT_GE(value, emulated) << kind << ' ' << field;
      EXPECT_LE(value, has_tolerance ? emulated * 103 / 100 : emulated) << kind << ' ' << field;
    }
  }
  for (const auto& [kind, fields] : report["totals"].items())
    EXPECT_TRUE(expected_counts.contains(kind)) << kind;
}

// A case may state `status` (null accepts 0 to 2), `mentions`, `omits`, `counted`, `finds`,
// `never`, `advice` (all of its kinds) and `report` (values by JSON pointer). One with a
// `known_gap` must own up to it instead. One with `files` goes through `exec`, and may state
// `arguments`, `stdout` and `launches`.
void expect_case(const std::string& directory, const Json& test_case,
                 const Settings& environment = {}) {
  const ProcessResult result = run_warpglass(make_command(directory, test_case), environment);
  SCOPED_TRACE(test_case["name"].dump());
  if (test_case.contains("counted") && result.status == 1) {
    // Some kernels that were written only to be counted have hazards.
    const Json findings = Json::parse(result.output)["findings"];
    for (const Json& finding : findings) {
      EXPECT_TRUE(finding["severity"] != "fault" || finding["kind"] == "race" ||
                  finding["kind"] == "uninitialised")
          << finding;
    }
  } else if (const Json status = test_case.value("status", Json(0)); status.is_null()) {
    ASSERT_TRUE(result.status >= 0 && result.status <= 2) << result.output;
  } else {
    ASSERT_EQ(result.status, status.get<int>()) << result.output;
  }
  if (test_case.contains("omits")) {
    EXPECT_FALSE(result.output.contains(test_case["omits"].get<std::string>())) << result.output;
  }
  EXPECT_TRUE(result.output.contains(test_case.value("mentions", ""))) << result.output;
  const Json report = Json::parse(result.output);
  if (test_case.contains("known_gap")) {
    EXPECT_TRUE(has_finding(report, "count_may_differ"));
  } else if (test_case.contains("counted")) {
    expect_counts(report, test_case["counted"], test_case.value("runs_over", false));
  }
  for (const auto& [kind, line] : test_case.value("finds", Json::object_t()))
    EXPECT_TRUE(has_finding(report, kind, line)) << kind << report["findings"];
  for (const std::string& kind : test_case.value("never", Strings()))
    EXPECT_FALSE(has_finding(report, kind)) << report["findings"];
  for (const auto& [pointer, value] : test_case.value("report", Json::object_t())) {
    EXPECT_EQ(report.value(Json::json_pointer(pointer), Json()), value) << pointer;
  }
  if (test_case.contains("stdout")) {
    EXPECT_EQ(report["stdout"], test_case["stdout"]);
  }
  if (test_case.contains("launches")) {
    ASSERT_EQ(report["launches"].size(), test_case["launches"].size());
    for (std::size_t index = 0; index < report["launches"].size(); ++index) {
      for (const auto& [key, value] : test_case["launches"][index].items())
        EXPECT_EQ(report["launches"][index][key], value);
    }
  }
  if (!test_case.contains("advice")) return;
  std::set<std::string> advice;
  for (const Json& finding : report["findings"]) {
    if (finding["severity"] == "advice" ||
        contains_any(finding["message"].dump(), {"we made up", "may not be the kernel's fault"}))
      advice.insert(finding["kind"].get<std::string>());
  }
  EXPECT_EQ(advice, test_case["advice"].get<std::set<std::string>>()) << report["findings"];
}

Json read_cases(const std::string& directory) {
  const Json cases =
      Json::parse(read_text_file(get_data_path(directory) / "cases.json", limits::kMaxSourceBytes));
  EXPECT_FALSE(cases.empty());
  return cases;
}

void expect_cases(const std::string& directory) {
  for (const Json& test_case : read_cases(directory)) expect_case(directory, test_case);
}

Json count_loads(const std::string& options) {
  return Json::parse(run_warpglass(split_string("analyze --json " + options, ' '))
                         .output)["totals"]["global_load"];
}

void expect_refused(const std::string& options, std::string_view expected_text) {
  const ProcessResult result = run_warpglass(split_string("analyze " + options, ' '));
  EXPECT_EQ(result.status, 2) << options;
  EXPECT_TRUE(result.output.contains(expected_text)) << options << ": " << result.output;
}

TEST(Cases, CountsAreThoseOfTheHardwaresCounters) { expect_cases("counters"); }
TEST(Cases, CourseKernelsMatchTheHardwareOrSayWhyNot) { expect_cases("counters/more"); }
TEST(Cases, PastesGiveTheirStatedResults) { expect_cases("pastes"); }

TEST(Cases, RegressionsGiveTheirStatedResults) { expect_cases("regressions"); }
TEST(Cases, HazardsAreFoundWithNoFalseAlarm) { expect_cases("races"); }
TEST(Cases, LocksFencesAndEdgesAreJudged) { expect_cases("races/more"); }

// With no nvcc, so that the launch is read from the text, unless the case has `files`.
TEST(Cases, ProgramsAsStudentsHaveThemAreReadAndJudged) {
  const Settings no_nvcc{{"WARPGLASS_NVCC_PREFIX", get_data_path("students")}};
  for (const Json& test_case : read_cases("students"))
    expect_case("students", test_case, test_case.contains("files") ? Settings() : no_nvcc);
}

// In shards, which can run in parallel: each case takes a run of nvcc.
constexpr int kProgramShardCount = 4;
class ProgramCases : public testing::TestWithParam<int> {};

TEST_P(ProgramCases, GiveTheirStatedResults) {
  const Json cases = read_cases("programs");
  for (std::size_t index = GetParam(); index < cases.size(); index += kProgramShardCount)
    expect_case("programs", cases[index]);
}
INSTANTIATE_TEST_SUITE_P(Shard, ProgramCases, testing::Range(0, kProgramShardCount));

TEST(AnalyzeCommand, CountsTheLoadsOfEachLayout) {
  const std::tuple<std::string, int, int> expected[] = {
      {"--layout flat --mapping down-column --shape 1024x1024 --block 16x16", 32768, 524288},
      {"--layout pitched --mapping along-row --shape 1025x1024 --block 32x8", 33792, 132096},
      {"--layout row-pointers --mapping along-row --shape 1025x256 --block 32x8", 25344, 49920}};
  for (const auto& [options, requests, sectors] : expected) {
    const Json expected_counts = count_loads(options);
    EXPECT_EQ(expected_counts["requests"], requests) << options;
    EXPECT_EQ(expected_counts["sectors"], sectors) << options;
  }
}

TEST(AnalyzeCommand, NamesTheLimitThatAShapeOrBlockBreaks) {
  expect_refused("--shape 0x4", "from 1 to");
  expect_refused("--shape=-4x4", "from 1 to");
  expect_refused("--shape 4x4x4x4", "one to three");
  expect_refused("--shape 99999999999999999999x2", "2,147,483,647");
  expect_refused("--shape 2000000000x2000000000", "1,073,741,824");
  expect_refused("--shape 1x1000000", "65,535");
  expect_refused("--block 64x32", "1024");
  expect_refused("--layout flat-3d --block 1x1x65", "64");
  expect_refused("--layout row-pointers --mapping 1d --shape 2x2000000", "1,048,576");
  expect_refused("--layout diagonal", "row-pointers");
  expect_refused("--mapping stride --set stride=0", "from 1 to 128");
  expect_refused("--arch 12", "compute_75");
}

TEST(AnalyzeCommand, NamesTheLimitThatAPasteBreaks) {
  const TemporaryDirectory directory;
  const std::string file = directory.get_path() / "k.cu";
  const std::string plain = "__global__ void k(int* a) { a[threadIdx.x] = 1; }";
  const std::array<std::string, 3> cases[] = {
      {plain + std::string(limits::kMaxSourceBytes, ' '), "", "1,048,576 bytes"},
      {plain, " --arg a=[68719476736]", "64 GiB"},
      {plain, " --arg a=[4]:at=4", "at="},
      {plain, " --grid 2147483647x65535 --block 32", "1,099,511,627,776 threads"},
      {plain, " --shared-bytes 300000", "232,448"},
      {"__global__ void k(int* a, int n) { int v[20000]; for (int i = 0; i < n; ++i) v[a[i]] = i; "
       "a[0] = v[n]; }",
       "", "65,536 bytes"},
      {"struct S { int* p[300]; };\n__global__ void k(S s) { s.p[threadIdx.x][0] = 1; }", "",
       "250 arrays"}};
  for (const auto& [source, options, limit] : cases) {
    write_file_atomically(file, source);
    expect_refused(file + options, limit);
  }
}

}  // namespace
}  // namespace wg::test
