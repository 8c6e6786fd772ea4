#include <nlohmann/json.hpp>

#include "support/support.hpp"

namespace wg::test {
namespace {

TEST(PredictCommand, AgreesWithAnalyzeAndFollowsTheProfile) {
  const auto run_json = [](const std::string& command, const std::string& profile) {
    const ProcessResult result = run_warpglass({command, "--mapping", "down-column", "--shape",
                                                "1000x1000", "--json", "--gpu-profile", profile});
    EXPECT_EQ(result.status, 0) << result.output;
    return nlohmann::json::parse(result.output);
  };
  const nlohmann::json h100 = run_json("predict", "h100");
  for (const char* key : {"time_us", "low_us", "high_us", "l2_read_sectors", "l2_write_sectors",
                          "dram_read_bytes", "warps_per_sm"})
    EXPECT_GT(h100.at(key), 0) << key;
  EXPECT_EQ(h100["origin"], "predicted");
  EXPECT_EQ(h100["bottleneck"], "l2_writes");
  EXPECT_TRUE(h100["caveats"].empty());  // so ptxas gave its register count
  EXPECT_EQ(run_json("analyze", "h100")["prediction"]["time_us"], h100["time_us"]);
  EXPECT_LT(run_json("predict", "h200")["time_us"], h100["time_us"]);
  EXPECT_EQ(run_warpglass({"predict", "--gpu-profile", "missing.toml"}).status, 2);
}

}  // namespace
}  // namespace wg::test
