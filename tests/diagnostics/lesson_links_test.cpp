#include "diagnostics/lesson_links.hpp"

#include <magic_enum/magic_enum.hpp>

#include "lesson/lesson.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

std::string find_error_lesson(const std::string& source) {
  const auto result = try_invoke([&] { return prepare_launch({.source = source}); });
  EXPECT_FALSE(result.has_value());
  return result ? "" : find_lesson_link(result.error()).lesson_id;
}

TEST(LessonLinks, EveryLinkNamesAStepOfABuiltInLesson) {
  for (const FindingKind kind : magic_enum::enum_values<FindingKind>()) {
    const LessonLink link = find_lesson_link(kind);
    if (link.lesson_id.empty()) continue;
    EXPECT_LE(link.step, std::ssize(find_lesson(link.lesson_id).steps)) << to_string(kind);
  }
}

TEST(LessonLinks, ARuleCanNameAnotherLessonThanItsKinds) {
  const auto find_strided_lesson = [](const Settings& changes) {
    const Analysis analysis = analyze_experiment(make_catalogue_experiment(changes));
    const Finding* finding = analysis.find_finding("strided");
    return finding != nullptr ? find_lesson_link(*finding).lesson_id : "no finding";
  };
  EXPECT_EQ(find_strided_lesson({{"mapping", "stride"}, {"shape", "65536"}}), "sectors");
  EXPECT_EQ(find_strided_lesson({{"mapping", "chunks"}, {"shape", "65536"}}), "chunks");
  EXPECT_EQ(find_strided_lesson({{"classic", "transpose-naive"}, {"shape", "256x256"}}),
            "transpose");
}

TEST(LessonLinks, SubscriptErrorsLinkToTheirLessons) {
  EXPECT_EQ(find_error_lesson("__global__ void k(float* d) { d[1][2] = 0; }"), "subscripts");
  EXPECT_EQ(find_error_lesson("__global__ void k(float2* d) { d[1][2].x = 0; }"), "subscripts");
  EXPECT_EQ(find_error_lesson("__global__ void k(cudaPitchedPtr a) { a[0][1][2] = 0; }"),
            "volumes");
  EXPECT_EQ(find_error_lesson("struct S { int v; };\n__global__ void k(S s) { s[0] = 0; }"), "");
  EXPECT_EQ(find_error_lesson("__global__ void k(float* d) { d[1] = x; }"), "");
}

}  // namespace
}  // namespace wg::test
