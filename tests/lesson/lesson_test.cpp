// The lesson format and its templates. The built-in lessons have tests of their own.
#include <algorithm>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "lesson/challenge.hpp"
#include "lesson/glossary.hpp"
#include "lesson/progress.hpp"
#include "lesson/text_template.hpp"
#include "platform/files.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

std::string read_sample() {
  return read_text_file(get_data_path("formats/version-1.lesson"), limits::kMaxSavedFileBytes);
}
Lesson parse_sample_lesson() { return parse_lesson(read_sample(), "mine.lesson"); }

std::string get_parse_error(const std::string& from, const std::string& to) {
  return get_error_message([&] { parse_lesson(replace_all(read_sample(), from, to), "a"); });
}

std::string fill_sample_text(std::string_view text) {
  const LessonStep step = parse_sample_lesson().steps[0];
  const Analysis analysis = analyze_experiment(step.setup.make_experiment());
  return expand_placeholders(text, step, {analysis.prepared.get(), &analysis.totals});
}

std::string format_time_sentence(double us, const std::optional<Measurement>& other) {
  return expand_placeholders(
      "{time}", parse_sample_lesson().steps[1],
      {.time = Measurement{.gpu = "G", .median_us = us, .spread_us = 2}, .baseline_time = other});
}

ChallengeResult check_answer(const std::string& body) {
  const LessonStep step = parse_sample_lesson().steps[3];
  Experiment answer = step.setup.make_experiment();
  answer.source = "__global__ void f(int* out) {" + body + "}";
  return ChallengeChecker(*step.challenge,
                          *prepare_launch(step.challenge->solution.make_experiment()), nullptr)
      .check_answer(*prepare_launch(answer));
}

TEST(LessonFile, VersionOneOpens) {
  const Lesson lesson = parse_sample_lesson();
  EXPECT_EQ(lesson.id, "mine");
  ASSERT_EQ(lesson.steps.size(), 4);
  EXPECT_EQ(lesson.steps[0].view.at("warp"), "1");
  EXPECT_EQ(lesson.steps[1].setup, lesson.steps[0].setup);
  EXPECT_EQ(lesson.steps[1].baseline, lesson.steps[0].setup);
  EXPECT_EQ(lesson.steps[1].prediction->answer, 1);
  EXPECT_TRUE(lesson.steps[1].host[0].boxes[1].on_device);
  EXPECT_EQ(lesson.steps[2], find_lesson("sectors").steps[0]);
  EXPECT_EQ(lesson.steps[3].challenge->solution.custom->arguments,
            lesson.steps[3].setup.custom->arguments);
}

TEST(LessonFile, EveryLessonIsSavedAndFoundAgainUnchanged) {
  const TemporaryDirectory directory;
  std::vector<Lesson> lessons = get_course_lessons();
  lessons.insert(lessons.end(), {get_class_lesson(), parse_sample_lesson()});
  for (const Lesson& lesson : lessons) {
    const std::filesystem::path path = directory.get_path() / (lesson.id + ".lesson");
    save_lesson(lesson, path);
    EXPECT_TRUE(find_lesson(path) == lesson) << lesson.id;
  }
}

TEST(LessonFile, OpensTheSameFromAnyEditor) {
  const TemporaryDirectory directory;
  std::string text = "\xef\xbb\xbf" + replace_all(read_sample(), "\n", "\r\n\r\n");
  for (const auto& [from, to] : Settings{{"[step", "[Step"},
                                         {"words", "WORDS"},
                                         {"\"warp\"", "\"Warp\""},
                                         {"\"device\"", "\"Device\""}}) {
    text = replace_all(text, from, to);
  }
  write_file_atomically(directory.get_path() / "mine.lesson", text);
  EXPECT_TRUE(load_lesson(directory.get_path() / "mine.lesson") == parse_sample_lesson());
}

TEST(LessonFile, RefusalsGiveTheLineAndTheCause) {
  EXPECT_TRUE(get_parse_error("lesson = 1", "lesson = 9").contains("format version 9"));
  EXPECT_TRUE(
      get_parse_error("\"warp\"", "\"wrap\"").starts_with("a:7: 'part' must be one of headline,"));
  EXPECT_TRUE(get_parse_error("answer = 2", "answer = 3").contains("from 1 to 2"));
  EXPECT_TRUE(get_parse_error("step = 1", "step = 2").contains("from 1 to 1"));
  EXPECT_TRUE(get_parse_error("to = \"data\"", "to = \"date\"").contains("must name a box"));
  EXPECT_TRUE(get_parse_error("sectors/1", "sectors/99").contains("must name a built-in lesson"));
  EXPECT_TRUE(get_error_message([] {
                find_lesson("nothing");
              }).contains("the lessons are threads, sectors"));
}

TEST(LessonFile, ALessonThatWouldNotOpenLeavesTheOldFile) {
  const TemporaryDirectory directory;
  const std::filesystem::path path = directory.get_path() / "mine.lesson";
  save_lesson(parse_sample_lesson(), path);
  EXPECT_TRUE(get_error_message([&] { save_lesson(Lesson{}, path); }).contains("at least one"));
  EXPECT_TRUE(load_lesson(path) == parse_sample_lesson());
}

TEST(TextTemplate, NumbersComeFromTheAnalysis) {
  EXPECT_EQ(
      fill_sample_text(
          "{load.each.sectors} of {load.sectors}, {100 * load.used_bytes / load.fetched_bytes}%"),
      "8 of 512, 50%");
  EXPECT_EQ(fill_sample_text("{pitch(in)}, {bytes(in):bytes}, {stride}, {block.warps}"),
            "4,096, 16,384 bytes, 2, 8");
}

TEST(TextTemplate, OtherBracesAreLeftAlone) {
  for (const char* text : {"{1, 2, 3}", "`if (a) {n}`", "{nonsense}", "{ {", "{}", "%s {:d}"})
    EXPECT_EQ(fill_sample_text(text), text);
}

TEST(TextTemplate, AwaitedNumbersAndMissingTimesReadWell) {
  EXPECT_EQ(expand_placeholders("It has {load.sectors}. {time} Next.", {}, {}), "It has …. Next.");
}

TEST(TextTemplate, ADifferenceIsClaimedOnlyBeyondTheSpreads) {
  const Measurement other{.gpu = "G", .median_us = 100, .spread_us = 2};
  EXPECT_EQ(format_time_sentence(103, other),
            "On the G it takes 103 µs, about the same as before (100 µs).");
  EXPECT_EQ(format_time_sentence(148, other),
            "On the G it takes 148 µs, 48% more than before (100 µs).");
  EXPECT_EQ(format_time_sentence(80, other),
            "On the G it takes 80 µs, 20% less than before (100 µs).");
  EXPECT_EQ(format_time_sentence(460, other),
            "On the G it takes 460 µs, 4.6× as long as before (100 µs).");
  EXPECT_EQ(format_time_sentence(25, other),
            "On the G it takes 25 µs, 4× as fast as before (100 µs).");
}

TEST(TextTemplate, TimesFromTwoGpusAreNotCompared) {
  EXPECT_EQ(format_time_sentence(25, Measurement{.gpu = "H", .median_us = 100}),
            "On the G it takes 25 µs.");
}

TEST(Challenge, SaysWhatIsStillWrong) {
  EXPECT_TRUE(check_answer("out[31 - threadIdx.x] = 1;").passed);
  EXPECT_EQ(check_answer("out[threadIdx.x] = 2;").message,
            "The output is not right yet: out[0] is 2, but should be 1.");
  EXPECT_TRUE(check_answer("if (threadIdx.x == 0) for (int i = 0; i < 32; ++i) out[i] = 1; "
                           "__syncthreads(); out[threadIdx.x] = 1;")
                  .message.contains("store.used_bytes is 256"));
  EXPECT_FALSE(
      check_answer("out[threadIdx.x] = 1; if (threadIdx.x == 0 && out[32] == 9) out[0] = 0;")
          .passed);
}

TEST(MemoryDiagram, PointersStayAndAccessesLastOneLine) {
  const std::vector<HostLine> lines = {
      {.boxes = {{"images", "device addresses"}, {"pixels", "", true}},
       .arrows = {{"images", "pixels"}}},
      {.boxes = {{"d_table"}, {"table", "room for the pointers", true}},
       .arrows = {{"d_table", "table"}}},
      {.boxes = {{"table", "device addresses", true}},
       .arrows = {{"images", "table", MemoryArrow::Kind::copies}, {"table", "pixels"}}},
      {.boxes = {{"argument"}}, .arrows = {{"argument", "table", MemoryArrow::Kind::forbidden}}},
      {.boxes = {{"argument"}}, .arrows = {{"argument", "table"}}}};
  const auto count_arrows = [&](int line, MemoryArrow::Kind kind) {
    return std::ranges::count(compute_memory_diagram(lines, line).arrows, kind, &MemoryArrow::kind);
  };
  EXPECT_EQ(count_arrows(3, MemoryArrow::Kind::forbidden), 1);
  EXPECT_EQ(count_arrows(4, MemoryArrow::Kind::forbidden), 0);
  EXPECT_EQ(count_arrows(4, MemoryArrow::Kind::points), 4);
  EXPECT_EQ(compute_memory_diagram(lines, 1).boxes[3].contents, "room for the pointers");
  EXPECT_EQ(compute_memory_diagram(lines, 2).boxes[3].contents, "device addresses");
}

TEST(MemoryDiagram, AnOverwrittenPointerLosesItsArrow) {
  const std::vector<MemoryArrow> arrows =
      compute_memory_diagram(find_lesson("swapped").steps[5].host, 2).arrows;
  EXPECT_EQ(arrows, (std::vector<MemoryArrow>{{"d_in", "second array"}}));
}

TEST(Glossary, FindsWordsAsTheyStandInASentence) {
  for (const auto& [word, name] : Settings{{"Sectors,", "sector"},
                                           {"warp's", "warp"},
                                           {"(pitched)", "pitch"},
                                           {"`__syncthreads()`", "barrier"}}) {
    ASSERT_NE(find_term(word), nullptr) << word;
    EXPECT_EQ(find_term(word)->name, name);
  }
  EXPECT_EQ(find_term("the"), nullptr);
  EXPECT_EQ(find_term("..."), nullptr);
}

TEST(Progress, IsKeptBetweenStarts) {
  const TemporaryDirectory directory;
  EXPECT_TRUE(load_progress(directory.get_path() / "new").empty());
  const CourseProgress progress{{"sectors", {3, true}}, {"my \"own\"", {0, false}}};
  save_progress(progress, directory.get_path() / "new");
  EXPECT_EQ(load_progress(directory.get_path() / "new"), progress);
}

}  // namespace
}  // namespace wg::test
