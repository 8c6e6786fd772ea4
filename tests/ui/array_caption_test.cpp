// The labels above an array, located through the text overlay of an SVG export.
#include <regex>

#include "support/screen_support.hpp"

namespace wg::test {
namespace {

struct TextExtent {
  double left = 0;
  double right = 0;
};

// Of the first text that matches `pattern` and follows the array panel's heading.
TextExtent find_text_extent(const std::string& svg, const std::string& pattern) {
  const std::regex element(R"~(<text x="([\d.]+)"[^>]* textLength="([\d.]+)"[^>]*>)~" + pattern +
                           "</text>");
  const std::string panel = svg.substr(svg.find(">ARRAY</text>"));
  std::smatch match;
  if (!std::regex_search(panel, match, element)) {
    ADD_FAILURE() << "no text matches " << pattern;
    return {};
  }
  return {std::stod(match[1]), std::stod(match[1]) + std::stod(match[2])};
}

TEST(ArrayCaption, OverlapsNeitherTheRowSizeNorTheArraysName) {
  Screen screen;
  screen.session.experiment.set_setup(
      {.custom = Experiment{.source = "__global__ void k(float* src, float* dst) { *dst = *src; }",
                            .grid = Dim3{1},
                            .block = Dim3{1},
                            .arguments = {{"src", "[1]"}, {"dst", "[1]"}}}});
  screen.wait_until_idle();
  std::string svg = screen.display.render_svg(screen.session);
  EXPECT_LT(find_text_extent(svg, "generated values").right,
            find_text_extent(svg, "1 float = 4 bytes").left);

  screen.session.view.array = kAllArrays;
  screen.wait_until_idle();
  svg = screen.display.render_svg(screen.session);
  EXPECT_LT(find_text_extent(svg, "src").right, find_text_extent(svg, "generated values").left);
}

}  // namespace
}  // namespace wg::test
