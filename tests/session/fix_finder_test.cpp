// What a suggested fix says about the launches in the kernel's text.
#include "session/fix_finder.hpp"

#include "support/support.hpp"

namespace wg::test {
namespace {

constexpr const char* kSwappedKernel = R"(__global__ void scale(float* a) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  int column = blockIdx.y * blockDim.y + threadIdx.y;
  a[row * 32 + column] *= 2;
}
)";

// Returns nullopt if no fix is suggested.
std::optional<bool> does_fix_include_launches(const std::string& host_code) {
  const Experiment experiment{.source = kSwappedKernel + host_code,
                              .kernel = "scale",
                              .grid = Dim3{4, 2},
                              .block = Dim3{16, 16},
                              .arguments = {{"a", "[64][32]"}}};
  const Analysis analysis = analyze_experiment(experiment);
  const AnalysisSnapshot snapshot{.prepared = analysis.prepared,
                                  .headline = analysis.findings.at(0),
                                  .totals = std::make_shared<Totals>(analysis.totals)};
  const Setup setup{.custom = experiment};
  FixFinder finder(get_pipeline(), [] {});
  do {
    finder.update_search(setup, &snapshot, {});
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  } while (finder.is_busy());
  return finder.get_fix(setup, snapshot.headline).transform([](const SuggestedFix& fix) {
    return fix.includes_host_launches;
  });
}

TEST(FixFinder, ALaunchIsRecognisedWhenItsBracketsAreSpaced) {
  EXPECT_EQ(does_fix_include_launches(
                "void run(float* a) { scale << <dim3(4, 2), dim3(16, 16) >> > (a); }"),
            true);
}

TEST(FixFinder, AnotherKernelsLaunchDoesNotCount) {
  EXPECT_EQ(
      does_fix_include_launches("__global__ void other() {}\nvoid run() { other<<<1, 1>>>(); }"),
      false);
}

}  // namespace
}  // namespace wg::test
