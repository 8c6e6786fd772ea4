// The limits of docs/limits.md from both sides, and input at the edges of the checks.
#include "base/limits.hpp"

#include "base/text.hpp"
#include "formats/saved_experiment.hpp"
#include "support/gpu_support.hpp"
#include "support/replay.hpp"

namespace wg::test {
namespace {

constexpr const char* kStore = "__global__ void k(int* a, long n) { a[threadIdx.x] = n; }\n";

std::string repeat_text(const std::string& part, i64 count) {
  std::string text;
  for (i64 index = 0; index < count; ++index) {
    text +=
        replace_all(replace_all(part, "$", std::to_string(index)), "^", std::to_string(index + 1));
  }
  return text;
}

Experiment make_single_warp_experiment(const std::string& source, const Settings& arguments = {}) {
  return {.source = source, .grid = Dim3{1}, .block = Dim3{32}, .arguments = arguments};
}

std::string get_analysis_error(const Experiment& experiment) {
  return get_error_message([&] { analyze_experiment(experiment); });
}

void expect_limit(i64 maximum, const std::string& expected_text,
                  const std::function<Experiment(i64)>& make_experiment) {
  EXPECT_EQ(get_analysis_error(make_experiment(maximum)), "") << expected_text;
  EXPECT_MENTIONS(get_analysis_error(make_experiment(maximum + 1)), expected_text);
}

TEST(Limits, OfThePastedText) {
  expect_limit(limits::kMaxSourceBytes, "1,048,576 bytes", [](i64 bytes) {
    return make_single_warp_experiment(std::format("{:{}}", kStore, bytes));
  });
  expect_limit(limits::kMaxNamespaceBytes - 2, "256 characters", [](i64 length) {
    return make_single_warp_experiment(
        std::format("namespace {} {{ {} }}", std::string(length, 'n'), kStore));
  });
  expect_limit(limits::kMaxTemplateParameters, "64 template parameters", [](i64 count) {
    return make_single_warp_experiment(
        std::format("template <{} int M> {}", repeat_text("int N$,", count - 1), kStore));
  });
  expect_limit(4096, "4,096 members", [](i64 count) {
    return make_single_warp_experiment(
        std::format("struct S {{ {} }}; __global__ void k(S* a) {{ a->m0 = 0; }}",
                    repeat_text("char m$;", count)));
  });
  expect_limit(limits::kMaxStaticSharedBytes, "49,152", [](i64 bytes) {
    return make_single_warp_experiment(std::format(
        "__global__ void k() {{ __shared__ volatile char s[{}]; s[threadIdx.x] = 1; }}", bytes));
  });
}

TEST(Limits, OfTheArguments) {
  expect_limit(limits::kMaxExpressionTokens / 2, "2,048 tokens", [](i64 terms) {
    return make_single_warp_experiment(kStore, {{"n", repeat_text("+1", terms)}});
  });
  expect_limit(limits::kMaxArrayBytes / 4, "64 GiB", [](i64 count) {
    return make_single_warp_experiment(kStore, {{"a", std::format("[{}]", count)}});
  });
  expect_limit(limits::kMaxSeparateRows, "1,048,576", [](i64 rows) {
    return make_single_warp_experiment("__global__ void k(int** a) { a[threadIdx.x][0] = 1; }",
                                       {{"a", std::format("[{}][4]", rows)}});
  });
  expect_limit(limits::kMaxArrays, "250 arrays", [](i64 count) {
    return make_single_warp_experiment(std::format(
        "struct S {{ int* p[{}]; }}; __global__ void k(S s) {{ s.p[threadIdx.x][0] = 1; }}",
        count));
  });
}

TEST(Limits, OfAType) {
  EXPECT_MENTIONS(get_analysis_error(make_single_warp_experiment(
                      "struct E {}; struct S { E e[1 << 28]; int x; };\n"
                      "__global__ void k(S* a) { a->x = 0; }")),
                  "65,536 parts");
  EXPECT_MENTIONS(get_analysis_error(make_single_warp_experiment(
                      std::format("struct S0 {{ int x; }};\n{}__global__ void k(S300 s) {{}}",
                                  repeat_text("struct S^ { S$ inner; };\n", 300)))),
                  "256 levels");
}

TEST(Limits, OfASavedFile) {
  const auto get_error_with = [](const std::string& suffix) {
    return get_error_message(
        [&] { parse_saved_experiment("warpglass = 1\n[pickers]\n[view]\n" + suffix); });
  };
  EXPECT_MENTIONS(get_error_with(repeat_text("a.", 100'000) + "a = 1"), "16 dotted parts");
  EXPECT_MENTIONS(get_error_with("a = '''x''''\n[" + repeat_text("'='.", 100'000) + "a]"),
                  "16 dotted");
  EXPECT_MENTIONS(get_error_with("a = [" + repeat_text("1,", 200'000) + "]"),
                  "200,000 keys and values");
  EXPECT_EQ(get_error_with(std::string(1024, 'k') + " = 1"), "");
  EXPECT_MENTIONS(get_error_with(std::string(1025, 'k') + " = 1"), "1,024 bytes");
  const std::string dots(300'000, '.');
  EXPECT_EQ(get_error_with(std::format("a = '''\n'{0}'''\nb = \"\\\"{0}\" # {0}", dots)), "");
}

TEST(Limits, ASavedTimeBeyondAnIntegerOpensAgain) {
  SavedExperiment saved;
  saved.measurements.emplace_back().median_us = 0x1p63;
  EXPECT_EQ(parse_saved_experiment(serialize_saved_experiment(saved)), saved);
}

TEST(Limits, ACompilerOutOfMemoryNamesTheLimit) {
  Pipeline out_of_memory([](const CompileRequest&) {
    return CompileReply{
        .log = std::format("{}(3): catastrophic error: out of memory\n", ptx::kSourceName)};
  });
  EXPECT_MENTIONS(
      get_error_message([&] { out_of_memory.prepare_launch(make_single_warp_experiment(kStore)); }),
      "4.3 GB");
}

TEST(Limits, ArgumentsThatNameEachOtherAreEvaluatedOnce) {
  const Experiment chain =
      make_single_warp_experiment("__global__ void k(long a, long b, long c, long d, long e) {}",
                                  {{"a", repeat_text("+b", 1000)},
                                   {"b", repeat_text("+c", 1000)},
                                   {"c", repeat_text("+d", 1000)},
                                   {"d", repeat_text("+e", 1000)},
                                   {"e", "1"}});
  EXPECT_EQ(prepare_launch(chain)->launch.arguments[0].bits, 1'000'000'000'000);
  EXPECT_MENTIONS(get_analysis_error(make_single_warp_experiment(kStore, {{"n", "n + 1"}})),
                  "not a number");
}

TEST(Limits, TheLargestScalarDoesNotOverflowTheGuessedGrid) {
  const auto prepared =
      prepare_launch({.source = "__global__ void k(int* a, size_t n) { if (n) a[blockIdx.x] = 1; }",
                      .arguments = {{"n", "9223372036854775807"}}});
  EXPECT_GT(prepared->launch.grid.x, 1);
}

TEST(Limits, AThousandBarriersAfterAReturnAreChecked) {
  const Analysis run = analyze_experiment(make_single_warp_experiment(
      std::format("__global__ void k(volatile int* a) {{ if (threadIdx.x > 20) return; {} }}",
                  repeat_text("a[$] = 1; __syncthreads();\n", 1000))));
  EXPECT_TRUE(run.totals.faults.empty());
  EXPECT_GT(run.totals.skipped_barrier_line, 0);
}

// Inline assembly can put any text in the PTX.
TEST(Limits, NoNameInTheCompiledCodeIsDeclaredTwice) {
  const auto get_error_with = [](const std::string& from, const std::string& to) {
    static const Replay kSample = Replay::record_compilation(make_single_warp_experiment(kStore));
    Replay sample = kSample;
    sample.plain.ptx = replace_all(sample.plain.ptx, from, to);
    return get_error_message(
        [&] { Pipeline(sample.make_backend()).prepare_launch(sample.complete); });
  };
  EXPECT_MENTIONS(get_error_with("ret;", ".local .b8 _Z1kPil_param_0[1]; ret;"), "twice");
  EXPECT_MENTIONS(get_error_with(".visible .entry", ".func _Z1kPil() { ret; } .entry"), "twice");
}

TEST(Limits, APackedBitFieldIsNotWrittenPastItsParameter) {
  const auto prepared = prepare_launch(make_single_warp_experiment(
      "struct __attribute__((packed)) S { char c; long long bits : 3; };\n"
      "__global__ void k(S s, int* a) { a[0] = s.c + s.bits; }"));
  for (const Argument& argument : prepared->launch.arguments) {
    EXPECT_LE(argument.offset_bytes + argument.bytes,
              prepared->launch.parameter_bytes[argument.parameter]);
  }
}

TEST(HostConstants, AnIfThatReturnsIsNoFunction) {
  const auto prepared = prepare_launch(
      {.source = std::format("{}int main() {{ int* d;\n"
                             "if (a) {{ return 1; }} else if (b) {{ return 2; }}\n"
                             "if (cudaMalloc(&d, 4000)) exit(1); k<<<1, 32>>>(d, 1); }}",
                             kStore)});
  EXPECT_EQ(prepared->experiment.arguments.at("a"), "[1000]");
}

TEST(HostConstants, AreReadAsTheCompilerReadsThem) {
  const auto get_block_width = [](const std::string& before) {
    return prepare_launch(
               {.source = std::format("{}\n{}int main() {{ k<<<1, B>>>(d, 1); }}", before, kStore)})
        ->launch.block.x;
  };
  EXPECT_EQ(get_block_width("const int B = 040;"), 32);
  EXPECT_EQ(get_block_width("const int B = 0b1100000;"), 96);
  EXPECT_EQ(get_block_width(
                "#define A 2\n#define C A\n#if C == 2\n#define B 96\n#else\n#define B 64\n#endif"),
            96);
}

}  // namespace
}  // namespace wg::test
