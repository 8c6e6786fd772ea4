// `grade` and `student-copy`, as a teacher runs them.
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "lesson/lesson.hpp"
#include "support/gpu_support.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

std::string make_smoothing_kernel(const std::string& body) {
  return "__global__ void smooth(float* out, const float* in, int n) {\n"
         "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  " +
         body + "\n}\n";
}

constexpr const char* kSmoothingSolution = "if (i < n) out[i] = in[i] * 0.3f + 0.7f;";

class Homework : public testing::Test {
 protected:
  Homework() { write_lesson("global.sectors <= global.fewest_sectors"); }

  void write_lesson(const std::string& condition) {
    wg::Setup starter{
        .custom = Experiment{
            .source = make_smoothing_kernel("for (int k = 0; k < 2; ++k) if (2 * i + k < n) "
                                            "out[2 * i + k] = in[2 * i + k] * 0.3f + 0.7f;"),
            .grid = Dim3{16},
            .block = Dim3{128},
            .arguments = {{"out", "[2048]"}, {"in", "[2048]"}, {"n", "2048"}}}};
    wg::Setup solution = starter;
    solution.custom->source = make_smoothing_kernel(kSmoothingSolution);
    save_lesson({.title = "Homework",
                 .steps = {{.title = "A <b> & \"c\"",
                            .setup = starter,
                            .challenge = Challenge{"Coalesce.", condition, {}, solution}}}},
                get_path("a.lesson"));
    std::filesystem::create_directory(get_path("answers"));
  }

  [[nodiscard]] std::string get_path(const std::string& name) const {
    return directory_.get_path() / name;
  }

  void write_answer(const std::string& name, const std::string& body) const {
    write_file_atomically(get_path("answers/" + name), make_smoothing_kernel(body));
  }

  // By file name; a pass is the empty string.
  [[nodiscard]] Settings grade_directory(const std::string& lesson) const {
    Settings reasons;
    for (const auto& grade : nlohmann::json::parse(
             run_warpglass({"grade", get_path(lesson), get_path("answers"), "--json"}).output))
      reasons[std::filesystem::path(grade["file"].get<std::string>()).stem()] =
          grade["passed"] ? "" : grade["reason"];
    return reasons;
  }

 private:
  TemporaryDirectory directory_;
};

TEST_F(Homework, EachWrongAnswerFailsAloneWithItsReasonInBothCopies) {
  write_answer("right.cu", "if (i < n) out[i] = (3 * in[i] + 7) / 10;");
  write_answer("one-wrong.cu", "if (i < n) out[i] = in[i] * 0.3f + (i == 1234 ? 0.71f : 0.7f);");
  write_answer("unguarded.cu", "out[i] = in[i] * 0.3f + 0.7f;");
  write_answer("fixed-size.cu", "if (i < 2048) out[i] = in[i] * 0.3f + 0.7f;");
  write_answer(
      "racy.cu",
      "__shared__ float t[128]; t[threadIdx.x ^ 64] = 0; t[threadIdx.x] = i < n ? in[i] : 0;"
      "__syncthreads(); if (i < n) out[i] = t[threadIdx.x] * 0.3f + 0.7f;");
  write_answer("endless.cu", "for (long k = 0; k != -1 - n; k += 2) out[i] += k;");
  write_answer("broken.cu", "out[i] = ;");
  write_answer(
      "slow.cu",
      "if (i < n) { i = n == 2048 ? i % 32 * 64 + i / 32 : i; out[i] = in[i] * 0.3f + 0.7f; }");
  write_file_atomically(get_path("answers/borrowed.cu"), "#include \"right.cu\"\n");
  std::filesystem::create_symlink("right.cu", get_path("answers/link.cu"));

  ASSERT_EQ(
      run_warpglass({"student-copy", get_path("a.lesson"), "-o", get_path("b.lesson")}).status, 0);
  EXPECT_FALSE(read_text_file(get_path("b.lesson"), 1 << 20).contains(kSmoothingSolution));
  for (const char* lesson : {"a.lesson", "b.lesson"}) {
    const Settings reasons = grade_directory(lesson);
    EXPECT_EQ(reasons.at("right"), "");
    EXPECT_MENTIONS(reasons.at("one-wrong"),
                    lesson[0] == 'a' ? "out[1234] is" : "out[1232] to out[1247]");
    EXPECT_MENTIONS(reasons.at("unguarded"), "With n = 381");
    EXPECT_MENTIONS(reasons.at("fixed-size"), "With n = 381");
    EXPECT_MENTIONS(reasons.at("racy"), "has a race");
    EXPECT_MENTIONS(reasons.at("endless"), "loop");
    EXPECT_MENTIONS(reasons.at("broken"), "Line 3 does not compile");
    EXPECT_MENTIONS(reasons.at("slow"), "global.sectors is 4,096");
    EXPECT_NE(reasons.at("borrowed"), "");
    EXPECT_MENTIONS(reasons.at("link"), "link");
  }
}

TEST_F(Homework, NamesAndReasonsStayTextInCsvAndXml) {
  write_answer("=1+1,\"<x>\".cu", "nothing();");
  const ProcessResult result =
      run_process({"env", "-C", get_path("answers"), get_program_path(), "grade", "../a.lesson",
                   "=1+1,\"<x>\".cu", "-o", "../g.csv", "-o", "../g.xml"});
  EXPECT_EQ(result.status, 1);
  EXPECT_MENTIONS(read_text_file(get_path("g.csv"), 1 << 20),
                  "file,passed,reason,time_us\n\"'=1+1,\"\"<x>\"\".cu\",false,");
  EXPECT_MENTIONS(read_text_file(get_path("g.xml"), 1 << 20),
                  "classname=\"A &lt;b&gt; &amp; &quot;c&quot;\" "
                  "name=\"=1+1,&quot;&lt;x&gt;&quot;.cu\"><failure message=\"Line 3");
}

TEST_F(Homework, AConditionMayNameThePredictedTimeAndAMisspeltNameIsRefused) {
  write_answer("right.cu", kSmoothingSolution);
  write_lesson("predicted.time_us < 0.1");
  EXPECT_MENTIONS(grade_directory("a.lesson").at("right"), "predicted.time_us is");
  write_lesson("predicted.time_us < 100");
  EXPECT_EQ(grade_directory("a.lesson").at("right"), "");
  write_lesson("global.sektors < 100");
  const ProcessResult result = run_warpglass({"grade", get_path("a.lesson"), get_path("answers")});
  EXPECT_EQ(result.status, 2);
  EXPECT_MENTIONS(result.output, "the nearest is `global.sectors`");
}

}  // namespace
}  // namespace wg::test
