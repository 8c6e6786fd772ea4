// Fuzzes each parser that we wrote, and the emulator. The compiler is only asked for the seeds.
#include <algorithm>
#include <deque>
#include <set>

#include "base/expression.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/dwarf.hpp"
#include "emulator/executor.hpp"
#include "exporter/export.hpp"
#include "lesson/text_template.hpp"
#include "platform/files.hpp"
#include "stress/fuzzer.hpp"
#include "support/replay.hpp"

namespace wg::test {
namespace {

using namespace std::chrono_literals;

// Kernels from the test files, chosen at random: more of them for a longer run.
std::vector<Replay> record_samples(Fuzzer& fuzzer, const std::string& directory) {
  std::set<std::filesystem::path> files;
  for (const auto& file : std::filesystem::recursive_directory_iterator(get_data_path(directory))) {
    if (file.path().extension() == ".cu") files.insert(file.path());
  }
  const std::string common =
      read_text_file(get_data_path("instructions/common.cuh"), limits::kMaxSourceBytes);
  std::vector<Experiment> pending;
  for (const auto& file : files) {
    std::string source = read_text_file(file, limits::kMaxSourceBytes);
    if (file.parent_path().filename() == "instructions") source.insert(0, common);
    if (contains_any(source, {"cub/", "cooperative_groups", "fib("}))
      continue;  // slow to compile or run
    for (const KernelName& kernel : extract_device_code(source).kernels)
      pending.push_back({.source = source, .kernel = kernel.name, .grid = Dim3{2}});
  }
  std::vector<Replay> replays;
  while (!pending.empty() && std::ssize(replays) < 8 + fuzzer.get_iteration_count() / 200) {
    std::swap(pending[fuzzer.get_random_index(pending.size())], pending.back());
    if (auto sample = try_invoke([&] { return Replay::record_compilation(pending.back()); }))
      replays.push_back(*std::move(sample));
    pending.pop_back();
  }
  return replays;
}

template <class Text>
Strings collect_texts(const std::vector<Replay>& replays, const Text& text) {
  Strings texts(replays.size());
  std::ranges::transform(replays, texts.begin(), text);
  return texts;
}

struct NullObserver : Observer {
  i64 handle_request(const RequestEvent& /*event*/) override { return 0; }
};

Deadline make_short_deadline() { return Deadline{}.limit_duration(20ms); }

Executor::Status run_first_block(const Plan& plan) {
  MemoryImage memory = plan.fork_memory();
  NullObserver observer;
  return Executor(plan, memory, observer, make_short_deadline()).run_block(0);
}

// Emulates the first block with all its values, and then as the window does.
void emulate_and_diagnose(const PreparedLaunch& prepared) {
  const Plan full_plan = make_plan(prepared.get_program(), prepared.launch, ValueMode::all);
  if (run_first_block(full_plan) == Executor::Status::cancelled) return;
  const BlockTrace trace = trace_block(prepared.plan, 0, {.deadline = make_short_deadline()});
  const auto totals =
      count_launch(prepared.plan, {.deadline = make_short_deadline(), .threads = 1});
  if (!totals) return;
  const std::vector<Finding> findings = collect_findings(prepared, *totals, make_short_deadline());
  EXPECT_FALSE(findings.empty());
  EXPECT_NE(
      explain_request(prepared, trace, select_representative_request(prepared, trace), findings)
          .headline,
      "");
}

TEST(Fuzz, PastedTextAndItsLaunch) {
  Fuzzer fuzzer(600);
  const std::vector<Replay> replays = record_samples(fuzzer, "students");
  std::deque<KernelCompiler> compilers;  // each caches its signature
  for (const Replay& sample : replays) compilers.emplace_back(sample.make_backend());
  const Strings dictionary = split_string(
      "(@)@{@}@<@>@<<<@>>>@[@]@;@,@=@&@*@\"@/*@\n#if 0\n@\n#else\n@\n#endif\n@\n#define n n n\n@"
      "\n#define F(a, b) a b(\n@\n#elif defined N && N > 1\n@ F(@\n```\n@ template<@ struct @"
      " __global__ @ operator@ namespace @ dim3 @ sizeof(@“@\\\n@()@static_cast@ typedef @ using @"
      " enum @ __shared__ @.x@R\"(@**@ global @ extern \"C\" {@ return @::@ const @\n#include \"",
      '@');
  fuzzer.fuzz_parser(
      collect_texts(replays, [](const Replay& sample) { return sample.complete.source; }),
      dictionary, [&](const std::string& text, std::size_t seed) {
        if (const std::size_t variant = fuzzer.get_random_index(16); variant < 2) {
          Replay sample = replays[seed];
          if (variant == 0) sample.fail_on_names({"n", "N"});
          Pipeline(sample.make_backend()).prepare_launch({.source = text});
          return;
        }
        const Kernel kernel = compilers[seed].compile_kernel({.source = text});
        EXPECT_EQ(std::ranges::count(kernel.code.text, '\n'), std::ranges::count(text, '\n'));
        EXPECT_EQ(kernel.code.text.size(), kernel.code.full_source.size());
      });
}

TEST(Fuzz, CompiledCodeInTheEmulator) {
  Fuzzer fuzzer(600);
  std::vector<Replay> replays = record_samples(fuzzer, "");
  std::deque<Pipeline> pipelines;  // each caches its signature
  for (Replay& sample : replays) {
    pipelines.emplace_back(sample.make_backend());
    if (fuzzer.get_random_index(4) > 0)
      sample.complete.block = Dim3{40};  // quick, and with a partial warp
  }
  const Strings dictionary = split_string(
      "u8 s16 u32 s32 b64 s64 f16 f32 f64 f16x2 pred v2. v4. shared local const param global ld st "
      "atom mov cvt selp setp shl div rem bfe bfi mul mad wide. hi. bra ret call exit bar shfl "
      "vote "
      "@%p1\t ! { } [ ] _ |%p1 %r1 %rd1 %p1 %f1 %SP %laneid %clock64 +8 -4 .align\t3 "
      ".reg\t.b64\t%r1;",
      ' ');
  i64 iteration = 0;
  fuzzer.fuzz_parser(
      collect_texts(replays, [](const Replay& sample) { return sample.plain.ptx; }), dictionary,
      [&](const std::string& text, std::size_t seed) {
        replays[seed].plain.ptx = text;
        // The paste itself need not be read again, but each round must miss the cache.
        replays[seed].complete.source = std::format("// {}", ++iteration);
        emulate_and_diagnose(*pipelines[seed].prepare_launch(replays[seed].complete));
      });
}

// A line of tests/instructions with one of each (a|b), and any operand for each =KIND and $KIND.
std::string generate_instruction(std::string_view form, Fuzzer& fuzzer) {
  static const Strings kCommonOperands =
      split_string("%r1 %r2 %rd1 %rd2 %rd3 %rd4 7 -1 0f7FC00000", ' ');
  static const Strings kRareOperands =
      split_string("p !q %h _ {%r1,%r2} %r1|p %laneid %clock [%rd1] local", ' ');
  std::string code;
  while (!form.empty()) {
    std::size_t length = 1;
    if (form[0] == '(' && form.contains(')')) {
      length = form.find(')') + 1;
      const Strings selection = split_string(form.substr(1, length - 2), '|');
      code += selection[fuzzer.get_random_index(selection.size())];
    } else if (form[0] == '=' || form[0] == '$') {
      length = std::min(form.find_first_of(",;|}] ", 1), form.size());
      const Strings& from = fuzzer.get_random_index(12) == 0 ? kRareOperands : kCommonOperands;
      code += from[fuzzer.get_random_index(form[0] == '=' ? 6 : from.size())];
    } else {
      code += form[0];
    }
    form.remove_prefix(length);
  }
  return code;
}

TEST(Fuzz, SingleInstructionsWithAnyOperands) {
  Strings seeds = {
      "ld.(global.|shared.|const.|)(u8|s16|u32|f64) =0, [(%rd1|%rd2|local)+(0|6|-8|8184)]",
      "ld.(local|param).(u8|s16|u32|f64) =0, [(%rd1|local|k0)+(0|6|-8|56|64)]",
      "ld.(v2.u8|v2.u64) {=0, =0}, [(%rd1|local|k0)+(0|16|48|4080)]",
      "(st|red.add).(local.|param.|)(u16|u32|u64) [(%rd1|%rd2|local|k0)+(0|4|62|64)], $0",
      "st.v4.(u8|u32|u64) [(%rd1|local)+(0|32|48|4064)], {$0, $0, $0, $0}",
      "atom.(add|min|exch|inc).(u32|u64|f32|f16x2) =0, [(%rd1|%rd2|local)+(0|2|60)], $0",
      "atom.cas.(b16|b32|b64) =0, [%rd1+(0|8)], $0, $0",
      "st.local.u64 [local], $0; st.local.u64 [local+8], $0; call vprintf, (local, local)",
      "setp.lt.u32 p, $0, $0; @(|!)p (bra end|exit|ret|trap|bar.sync 0|bar.warp.sync $0)",
      "bar.red.(popc.u32|and.pred) =0, 0, p"};
  for (const char* file : {"conversions", "integers", "reals", "together"}) {
    const auto path = get_data_path("instructions") / std::format("{}.forms", file);
    for (const std::string& line :
         split_string(read_text_file(path, limits::kMaxSourceBytes), '\n')) {
      if (!line.empty() && line[0] != '#') seeds.push_back(line);
    }
  }
  const Launch launch = prepare_launch({.source = "__global__ void k(long* a) { *a = 0; }",
                                        .grid = Dim3{1},
                                        .block = Dim3{40},
                                        .arguments = {{"a", "[1024]:random=-9e18..9e18"}}})
                            ->launch;
  Fuzzer fuzzer(3000);
  const Strings dictionary =
      split_string("pred b8 u8 s16 b64 f16 f16x2 f64 .sat .rn .ftz .wide .cc ,$0 @p\t", ' ');
  fuzzer.fuzz_parser(seeds, dictionary, [&](const std::string& text, std::size_t seed) {
    const std::string ptx = std::format(
        ".entry k(.param .u64 k0) {{ .local .align 16 .b8 local[64]; .reg .pred p, q;\n"
        ".reg .b16 %h; .reg .b32 t, %r<3>; .reg .b64 d, %rd<5>; ld.param.u64 %rd1, [k0];\n"
        "mad.wide.u32 %rd2, %tid.x, 104, %rd1; ld.u64 %rd3, [%rd2]; ld.u32 %r1, [%rd2+8];\n"
        "mov.b64 %rd4, 0x8000000000000000; mov.b32 %r2, 0x80000000;\n{};\nend: }}",
        generate_instruction(fuzzer.get_random_index(4) == 0 ? seeds[seed] : text, fuzzer));
    const Program program = decode_program(ptx::parse_module(ptx), "k", {});
    run_first_block(make_plan(program, launch, ValueMode::all));
  });
}

TEST(Fuzz, DebugInformation) {
  Fuzzer fuzzer(600);
  const std::vector<Replay> replays = record_samples(fuzzer, "students");
  std::vector<Kernel> kernels;
  std::vector<ptx::Module> modules;
  Strings seeds;  // each byte as a number, so that a mutation does not shift the others
  for (const Replay& sample : replays) {
    kernels.push_back(KernelCompiler(sample.make_backend()).compile_kernel(sample.complete));
    modules.push_back({.sections = ptx::parse_module(sample.debug.ptx).sections});
    std::string& bytes = seeds.emplace_back();
    for (const u8 byte : modules.back().sections[".debug_info"]) bytes += std::format("{} ", byte);
  }
  fuzzer.fuzz_parser(seeds, {"0 "}, [&](const std::string& text, std::size_t seed) {
    ptx::Module module = modules[seed];
    std::vector<u8>& info = module.sections[".debug_info"] = {};
    for (const std::string& number : split_string(text, ' '))
      info.push_back(static_cast<u8>(parse_integer(number).value_or(0)));
    std::vector<u8>& abbreviations = module.sections[".debug_abbrev"];
    if (fuzzer.get_random_index(4) == 0)
      abbreviations[fuzzer.get_random_index(abbreviations.size())] = fuzzer.get_random_index(64);
    const Signature signature = read_debug_types(module, kernels[seed].entry);
    for (const ArgumentSlot& slot : get_argument_slots(signature)) {
      const Type& type = signature.types[slot.type];
      EXPECT_LE(slot.offset_bytes + type.bytes,
                signature.types[signature.parameters[slot.parameter].type].bytes);
      const Element element = make_element(signature, get_innermost_type(signature, slot.type));
      for (const Field& field : element.fields)
        EXPECT_LE(field.offset_bytes + field.bytes * field.count, element.bytes);
    }
  });
}

TEST(Fuzz, Arguments) {
  Fuzzer fuzzer(400);
  const std::vector<Replay> replays = record_samples(fuzzer, "students");
  std::vector<std::shared_ptr<const CompiledKernel>> kernels;
  kernels.reserve(replays.size());
  for (const Replay& sample : replays)
    kernels.push_back(Pipeline(sample.make_backend()).prepare_launch(sample.complete)->compiled);
  const Strings dictionary = split_string(
      "[ ] [7] [2][3] : .. - / * << ( pitch( null n :pitched :pitch=516 :offset=3 :at=2 :one-block "
      ":scattered :ragged :column-major :host :as=uchar4 :as=double :as=half :zeros :fill=7 "
      ":iota=3 "
      ":shuffled=5 :list :ring :lengths=9 :seed=4 :random=-5..900",
      ' ');
  const auto list_arguments = [](const Replay& sample) {
    std::string lines = "\n";
    for (const auto& [name, text] : sample.complete.arguments) lines += text + "\n";
    return lines;
  };
  fuzzer.fuzz_parser(collect_texts(replays, list_arguments), dictionary,
                     [&](const std::string& text, std::size_t seed) {
                       Experiment experiment = replays[seed].complete;
                       const Strings lines = split_string(text, '\n');
                       std::size_t line = 0;
                       for (auto& [name, value] : experiment.arguments) {
                         value = lines[++line % lines.size()];
                         if (value.starts_with('[') && fuzzer.get_random_index(4) == 0)
                           value += dictionary[fuzzer.get_random_index(dictionary.size())];
                       }
                       const PreparedLaunch prepared(kernels[seed], experiment,
                                                     kDefaultPitchAlignment);
                       emulate_and_diagnose(prepared);
                       EXPECT_FALSE(generate_host_code(prepared).empty());
                     });
}

TEST(Fuzz, Expressions) {
  const Strings seeds = {"(n + 255) / 256 * 4", "static_cast<int>(ceil(n / 2.5f)) << 3",
                         "n > 0x10 && !b.x ? min(n, 1'000) : -~sizeof(float4) % 7",
                         "(unsigned long)sqrt(1e6) ^ ceil_div(std::max(n, 3), 0b11) | pitch(in)"};
  const Strings dictionary =
      split_string("( ) - * / % << >> ? : , . :: < > min( (int) (double) n 0x 1e .5", ' ');
  Fuzzer(3000).fuzz_parser(seeds, dictionary, [](const std::string& text, std::size_t) {
    const auto value =
        evaluate_expression(text, [](const std::string&) { return Number::from_integer(1000); });
    if (!value) throw_invalid_input("no value");
    if (value->is_float || value->integer == std::numeric_limits<i64>::min()) return;
    EXPECT_EQ(evaluate_expression(value->to_string()).value_or(Number{}).integer, value->integer);
  });
}

Strings get_toml_dictionary() {
  return split_string(
      "[@]@[[@]]@{@}@=@\"@'''@.@,@\n@\\u0000@\r\n@nan@true@1979-05-27@\n[kernel]\n@\n[pickers]\n@"
      "\n[[step]]\n@\nshape = \"9x9x9\"\n@{time}@{load.sectors / 0}@`@[]@{}",
      '@');
}

TEST(Fuzz, SavedFilesOpenTheSameWhenSavedAgain) {
  Strings seeds{
      read_text_file(get_data_path("formats/version-1.warpglass"), limits::kMaxSavedFileBytes)};
  for (const wg::Setup& setup : collect_lesson_setups())
    seeds.push_back(serialize_saved_experiment({.setup = setup}));
  Fuzzer(1000).fuzz_parser(seeds, get_toml_dictionary(), [](const std::string& text, std::size_t) {
    const SavedExperiment saved = parse_saved_experiment(text);
    EXPECT_EQ(try_invoke([&] { return parse_saved_experiment(serialize_saved_experiment(saved)); }),
              saved);
    std::ignore = saved.setup.make_experiment();
  });
}

TEST(Fuzz, LessonsOpenTheSameWhenSavedAgain) {
  Strings seeds{
      read_text_file(get_data_path("formats/version-1.lesson"), limits::kMaxSavedFileBytes)};
  for (const Lesson& lesson : get_course_lessons()) seeds.push_back(serialize_lesson(lesson));
  Fuzzer(200).fuzz_parser(seeds, get_toml_dictionary(), [](const std::string& text, std::size_t) {
    const Lesson lesson = parse_lesson(text, "a.lesson");
    EXPECT_EQ(try_invoke([&] { return parse_lesson(serialize_lesson(lesson), "a.lesson"); }),
              lesson);
    for (const LessonStep& step : lesson.steps) expand_placeholders(step.text, step, {});
  });
}

}  // namespace
}  // namespace wg::test
