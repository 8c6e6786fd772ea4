// `analyze` and `export` on a whole program: the verdict, the selected launch and the fallback.
#include <nlohmann/json.hpp>

#include "program/program_support.hpp"
#include "support/gpu_support.hpp"

namespace wg::test {
namespace {

constexpr const char* kModesProgram = R"(#include <cstdio>
#include <cstring>
__global__ void fill(float* a) { a[blockIdx.x * 256 + threadIdx.x] = 1; }
__global__ void spin(float* a, long n) { for (long i = 0; i < n; ++i) a[threadIdx.x] = a[threadIdx.x] * 0.5f + a[256]; }
int main(int argc, char** argv) {
  if (argc < 2) return puts("usage: modes MODE"), 2;
  float* a;
  cudaMalloc(&a, 1 << 20);
  fill<<<1024, 256>>>(a);
  if (!strcmp(argv[1], "spin")) spin<<<1, 256>>>(a, 1L << 26);
  if (!strcmp(argv[1], "twice")) fill<<<512, 256>>>(a + 131072);
  cudaFree(a);
  return !strcmp(argv[1], "fail");
}
)";

class ProgramCommands : public testing::Test {
 protected:
  nlohmann::json analyze_file(std::vector<std::string> options, int expected_status,
                              const std::string& name = "modes.cu") const {
    options.insert(options.begin(), {"analyze", files.get_path(name), "--json"});
    const ProcessResult result = run_warpglass(options);
    EXPECT_EQ(result.status, expected_status) << result.output;
    return nlohmann::json::parse(result.output);
  }

  SourceDirectory files{{{"modes.cu", kModesProgram},
                         {"missing.cu", std::string("#include \"absent.h\"\n") + kModesProgram},
                         {"host.cu", "int main() {\n  return absent;\n}\n"}}};
};

TEST_F(ProgramCommands, TheVerdictClaimsOnlyWhatRan) {
  const nlohmann::json whole = analyze_file({"--", "plain"}, 0);
  EXPECT_EQ(whole["findings"].back()["kind"], "fine") << whole;
  EXPECT_TRUE(whole["findings"].back()["message"].dump().contains("Never launched: spin"));
  EXPECT_EQ(whole["totals"]["global_store"]["requests"], 8192);
  EXPECT_TRUE(whole["guessed"].empty() && whole["from_host_code"].empty());
  EXPECT_EQ(analyze_file({"--", "fail"}, 1)["findings"].back()["kind"], "partly_checked");

  const nlohmann::json stopped = analyze_file({"--time-limit", "2", "--", "spin"}, 0);
  EXPECT_EQ(stopped["end"], "time_limit");
  EXPECT_TRUE(std::ranges::any_of(stopped["findings"], [](const nlohmann::json& finding) {
    return finding["kind"] == "program_limit" && finding["line"] == 10;
  })) << stopped;
  EXPECT_NE(stopped["findings"].back()["kind"], "fine");
}

TEST_F(ProgramCommands, OptionsSelectALaunchOrOneKernelAlone) {
  EXPECT_EQ(analyze_file({"--launch", "2", "--", "twice"}, 0)["grid"][0], 512);
  EXPECT_TRUE(analyze_file({"--launch", "3", "--", "twice"}, 2).dump().contains("from 1 to 2"));
  EXPECT_FALSE(analyze_file({"--grid", "2"}, 0).contains("launches"));
  const ProcessResult exported = run_warpglass(
      {"export", files.get_path("modes.cu"), "--host", "--launch", "2", "--", "twice"});
  EXPECT_TRUE(exported.output.contains("512")) << exported.output;
  const ProcessResult timed =
      run_warpglass({"time", files.get_path("modes.cu"), "--json", "--gpu-via",
                     make_mock_worker_command(), "--launch", "2", "--", "twice"});
  EXPECT_TRUE(timed.output.contains(R"("moved_bytes": 524288)")) << timed.output;
  EXPECT_FALSE(timed.output.contains("not used")) << timed.output;
}

TEST_F(ProgramCommands, AProgramThatCannotRunHasItsKernelAnalysedAlone) {
  const nlohmann::json without_arguments = analyze_file({}, 0);
  EXPECT_EQ(without_arguments["kernel"], "fill");
  EXPECT_TRUE(without_arguments["program_not_run"].dump().contains("usage: modes MODE"));
  EXPECT_TRUE(analyze_file({}, 0, "missing.cu")["program_not_run"].dump().contains("absent.h"));
  EXPECT_EQ(analyze_file({}, 2, "host.cu")["findings"][0]["line"], 2);
}

}  // namespace
}  // namespace wg::test
