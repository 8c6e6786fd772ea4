// Presenter mode, predictions, motion and what an export leaves out.
#include "ui/presenter/presenter.hpp"
#include "base/text.hpp"
#include "support/screen_support.hpp"
#include "ui/backend/subtitles.hpp"

namespace wg::test {
namespace {

float find_smallest_font_size(const std::string& svg) {
  constexpr std::string_view kAttribute = "font-size=\"";
  float smallest = 1000;
  for (std::size_t offset = svg.find(kAttribute); offset != std::string::npos;
       offset = svg.find(kAttribute, offset + 1))
    smallest = std::min(smallest, std::stof(svg.substr(offset + kAttribute.size(), 8)));
  return smallest;
}

void start_class_step(Screen& screen, int step_number) {
  screen.session.player.start_lesson(get_class_lesson(), step_number - 1, true);
  screen.wait_until_idle();
}

TEST(Presenter, NoTextOfTheClassIsUnder20PixelsOrCutOff) {
  Screen screen;
  screen.press_key(ImGuiKey_F5);
  LessonPlayer& player = screen.session.player;
  for (start_class_step(screen, 1); player.get_step() != nullptr; player.advance_step(1)) {
    screen.wait_until_idle();
    const std::string svg = screen.display.render_svg(screen.session);
    EXPECT_GE(find_smallest_font_size(svg) * kPresenterZoom, 20) << player.get_step()->title;
    EXPECT_FALSE(svg.contains("…</text>")) << player.get_step()->title;
  }
}

TEST(Presenter, AQuestionShowsNoAnswerAndTheStepsSliderWorksAfterIt) {
  Screen screen;
  screen.press_key(ImGuiKey_F5);
  start_class_step(screen, 5);
  const std::string svg = screen.display.render_svg(screen.session);
  EXPECT_TRUE(svg.contains(">lanes</text>"));
  EXPECT_FALSE(contains_any(svg, {"where 4 would do", "× sectors", "fetches"}));
  screen.click_control("choice 0");
  EXPECT_EQ(screen.session.player.answer, 0);
  EXPECT_TRUE(screen.display.render_svg(screen.session).contains("8 sectors where 4 would do"));
  screen.fill_field("stride", "4");
  EXPECT_TRUE(screen.display.render_svg(screen.session).contains("16 sectors where 4 would do"));
  screen.click_control("back to step");
  EXPECT_EQ(screen.session.experiment.get_setup(), screen.session.player.get_step()->setup);
}

TEST(Presenter, ANoticeMovesNoControl) {
  Screen screen;
  const Point before = screen.get_control_center("play");
  screen.press_key(ImGuiKey_P);
  ASSERT_FALSE(screen.session.experiment.notice.empty());
  EXPECT_EQ(screen.get_control_center("play").y, before.y);
  screen.click_control("dismiss");
  EXPECT_TRUE(screen.session.experiment.notice.empty());
}

TEST(Presenter, AnExportHasNoButtonHintOrDriverMessage) {
  Offscreen display(1280, 720, true);
  Session session({.device = kNoDevice}, [] {});
  session.experiment.apply_settings({{"mapping", "down-column"}});
  session.experiment.notice = "a notice";
  display.render_until_idle(session, std::chrono::seconds(120));
  const std::string svg = display.render_svg(session);
  EXPECT_TRUE(svg.contains("This warp fetches 1,024 bytes to use 128"));
  for (const char* text :
       {"Swap x and y", "Play", "Whole array", "drag to pan", "type to edit", "No live time",
        "No GPU", "a notice", "Hide", "Threads", "warpglass record"})
    EXPECT_FALSE(svg.contains(std::format(">{}", text))) << text;
}

TEST(Presenter, PaddingIsDrawnInProportionToItsBytes) {
  Screen screen;
  const auto measure_padding = [&](const char* shape) {
    screen.session.experiment.apply_settings({{"layout", "pitched"}, {"shape", shape}});
    screen.wait_until_idle();
    HoverState hover;
    const Scene scene{screen.display.get_renderer(), find_theme("dark"), screen.get_snapshot(),
                      hover};
    return lay_out_array(scene, {0, 0, 620, 220}, find_main_array(scene.snapshot), {})
        .columns.padding.value()
        .length;
  };
  EXPECT_NEAR(measure_padding("4097x64") / measure_padding("4205x64"), 508.0 / 76, 0.01);
}

TEST(Presenter, ALinkedListIsDrawnAsItsHops) {
  Screen screen;
  screen.session.experiment.apply_settings(
      {{"classic", "list-walk"}, {"shape", "4096"}, {"hops", "64"}});
  screen.wait_until_idle();
  screen.session.experiment.analysis.select_request(0, 0, 2);
  screen.wait_until_idle();
  const std::string svg = screen.display.render_svg(screen.session);
  for (const char* text : {">hop 0<", ">[0]<", ">hop 11<"}) EXPECT_TRUE(svg.contains(text)) << text;
}

TEST(LaneAnimator, ALaneMovesOnlyAfterThePictureChanges) {
  LaneAnimator animator;
  const auto get_x = [&](double time_s, u64 picture_key, float target_x) {
    animator.set_time(time_s);
    animator.begin_frame(picture_key);
    return animator.interpolate_lane(0, 0, {target_x, 0, 1, 1}).x;
  };
  EXPECT_EQ(get_x(0, 1, 10), 10);
  EXPECT_EQ(get_x(5, 1, 20), 20);  // panned
  EXPECT_EQ(get_x(6, 2, 120), 20);
  EXPECT_NEAR(get_x(6.26, 2, 120), 70, 1);
  EXPECT_TRUE(animator.is_moving());
  EXPECT_EQ(get_x(6 + LaneAnimator::kDurationS, 2, 120), 120);
  EXPECT_FALSE(animator.is_moving());
}

TEST(Subtitles, SentencesShareTheTimeAndMarkupStaysText) {
  Subtitles subtitles;
  subtitles.add_text("`a<b>` --> c.\n\nIs that so?", 3599, 3610);
  EXPECT_EQ(subtitles.get_document(), std::string(kSubtitleHeader) +
                                          "\n00:59:59.000 --> 01:00:04.500\na&lt;b&gt; --&gt; c.\n"
                                          "\n01:00:04.500 --> 01:00:10.000\nIs that so?\n");
}

}  // namespace
}  // namespace wg::test
