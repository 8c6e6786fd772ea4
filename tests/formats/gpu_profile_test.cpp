#include "base/text.hpp"
#include "formats/gpu_profile_file.hpp"
#include "formats/gpu_timing.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

TEST(GpuProfileFile, EveryBuiltInProfileSurvivesARoundTrip) {
  EXPECT_EQ(join_strings(list_builtin_gpu_profiles(), " "), "h100 h200");
  for (const std::string& name : list_builtin_gpu_profiles()) {
    const GpuProfile profile = load_gpu_profile(name);
    EXPECT_FALSE(profile.provenance.empty());
    EXPECT_EQ(parse_gpu_profile(serialize_gpu_profile(profile), "copy.toml"), profile);
  }
}

TEST(GpuProfileFile, AnErrorNamesTheKey) {
  const std::string text = serialize_gpu_profile(load_gpu_profile("h100"));
  for (const auto& [from, to, expected] :
       {std::tuple{"sm_count = 132", "sm_count = 0", "'sm_count'"},
        std::tuple{"clock_mhz = ", "clock_mhz = nan # ", "'clock_mhz'"},
        std::tuple{"fp32_lanes = ", "fp32_lanes = 0 # ", "'fp32_lanes' must be from"},
        std::tuple{"l2_bytes", "l3_bytes", "'l3_bytes' is not a key"},
        std::tuple{"\nl1_bytes", "\n# l1_bytes", "l1_bytes"},
        std::tuple{"gpu_profile = 1", "gpu_profile = 2", "bad.toml"}}) {
    const std::string message =
        get_error_message([&] { parse_gpu_profile(replace_all(text, from, to), "bad.toml"); });
    EXPECT_TRUE(message.contains(expected)) << to << ": " << message;
  }
  EXPECT_TRUE(get_error_message([] { load_gpu_profile("h300"); }).contains("h100, h200"));
}

TEST(PredictedTiming, IsComparedOnlyWithItsLikeAndOnlyOutsideItsRange) {
  const auto make_predicted = [](double time_us) {
    return GpuTiming{.median_us = time_us,
                     .source = TimeSource::predicted,
                     .low_us = time_us / 1.2,
                     .high_us = time_us * 1.2};
  };
  EXPECT_FALSE(are_comparable(make_predicted(100), {.median_us = 100}));
  EXPECT_FALSE(has_significant_difference(make_predicted(100), make_predicted(115)));
  EXPECT_TRUE(has_significant_difference(make_predicted(100), make_predicted(125)));
  EXPECT_TRUE(has_significant_difference(make_predicted(125), make_predicted(100)));
}

}  // namespace
}  // namespace wg::test
