// Holds what the emulator computes to what a GPU does. The kernels in tests/instructions feed edge
// values through each form of each instruction, and through what course code calls. h100.txt has a
// digest of the H100's results for each of their lines, which AgreeWithARealGpu prints anew.
#include <algorithm>
#include <cstring>
#include <regex>
#include <set>

#include "analysis/outputs.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/toolkit.hpp"
#include "gpu/assemble.hpp"
#include "platform/files.hpp"
#include "profiling/gpu_profiler.hpp"
#include "profiling/gpu_trace.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

using Strings = std::vector<std::string>;

constexpr i64 kSide = 64;
constexpr i64 kThreads = kSide * kSide;

Strings read_lines(const std::string& file) {
  return split_string(read_text_file(get_data_path("instructions") / file, limits::kMaxSourceBytes),
                      '\n');
}

// "a(b|c)" gives "ab" and "ac".
Strings expand_alternatives(const std::string& pattern) {
  const std::size_t open = pattern.find('(');
  if (open == std::string::npos) return {pattern};
  const std::size_t close = pattern.find(')', open);
  Strings items;
  for (const std::string& choice : split_string(pattern.substr(open + 1, close - open - 1), '|')) {
    for (const std::string& rest : expand_alternatives(pattern.substr(close + 1)))
      items.push_back(std::format("{}{}{}", pattern.substr(0, open), choice, rest));
  }
  return items;
}

// A statement that runs one form and puts its result. Its operands are declared in `operands`.
std::string make_statement(const std::string& form, std::set<std::string>& operands) {
  static const std::regex kPiece(R"(([.=$])(\w+))");
  const std::vector<std::smatch> pieces(std::sregex_iterator(form.begin(), form.end(), kPiece), {});
  Strings types;
  for (const std::smatch& piece : pieces) {
    if (piece[1] == "." && ptx::get_type_bits(piece.str(2)) > 1) types.push_back(piece[2]);
  }
  std::string code;
  std::string output;
  std::string result;
  Strings inputs;
  auto cursor = form.begin();
  for (const std::smatch& piece : pieces) {
    if (piece[1] == ".") continue;
    const auto number = parse_integer(piece.str(2));
    const std::string kind = number ? types.at(*number) : piece[2];
    const int bits = ptx::get_type_bits(kind) < 16 ? 32 : ptx::get_type_bits(kind);
    const char* constraint = bits == 16 ? "h" : bits == 32 ? "r" : "l";
    if (piece[1] == "=") {
      output = std::format("u{} r; asm volatile(\"CODE\" : \"={}\"(r)", bits, constraint);
      result = kind == "f64"     ? "__longlong_as_double(r)"
               : kind == "float" ? "double(__uint_as_float(r))"
               : kind == "rough" ? "roughly(__uint_as_float(r))"
                                 : "r";
    } else {
      const bool is_own_kind = kind.contains('f') || ptx::get_type_bits(kind) == 0;
      const std::string source = "any_" + (is_own_kind ? kind : std::to_string(bits));
      operands.insert(std::format("const auto {0}_{1} = {0}({1});", source, inputs.size()));
      inputs.push_back(std::format("\"{}\"({}_{})", constraint, source, inputs.size()));
    }
    code.append(cursor, piece[0].first) += std::format("%{}", piece[1] == "=" ? 0 : inputs.size());
    cursor = piece[0].second;
  }
  code = std::format("{{ .reg .pred p, q; .reg .b32 t; .reg .b64 d; {}{}; }}", code,
                     std::string(cursor, form.end()));
  return std::format("{{ {} : {}); put({}); }}", replace_all(output, "CODE", code),
                     join_strings(inputs, ", "), result);
}

// A file's kernel, and what each row of its results is.
struct InstructionFile {
  struct Line {
    std::string text;
    Strings rows;
  };
  std::string source = join_strings(read_lines("common.cuh"), "\n");
  std::vector<Line> lines;
  i64 rows = 0;

  explicit InstructionFile(const std::string& file) {
    std::set<std::string> operands;
    std::string code;
    for (const std::string& text : read_lines(file)) {
      Line line{text};
      if (file.ends_with(".cu")) {
        code.append(text) += '\n';
        for (auto index = text.find("put("); index != std::string::npos;
             index = text.find("put(", index + 1))
          line.rows.push_back(text.substr(index, text.find(", put(", index) - index));
      } else if (!text.empty() && !text.starts_with('#')) {
        line.rows = expand_alternatives(text);
        for (const std::string& form : line.rows)
          code.append(make_statement(form, operands)) += '\n';
      }
      rows += std::ssize(line.rows);
      if (!line.rows.empty()) lines.push_back(std::move(line));
    }
    source += file.ends_with(".cu")
                  ? code
                  : std::format(
                        "__global__ void forms(u64* out, u64* cells) {{\n"
                        "Results put = begin_forms(out, cells);\n{}\n{}}}",
                        join_strings({operands.begin(), operands.end()}, "\n"), code);
  }

  [[nodiscard]] std::shared_ptr<const PreparedLaunch> prepare_for_arch(int arch) const {
    return prepare_launch({.source = source,
                           .arch = std::format("compute_{}", arch),
                           .grid = Dim3{kSide},
                           .block = Dim3{kSide},
                           .shared_bytes = 0,
                           .arguments = {{"out", std::format("[{}]:zeros", rows * kThreads)},
                                         {"cells", std::format("[{}]:zeros", 8 * kThreads)}}});
  }

  [[nodiscard]] StorageSpan get_result_span(const PreparedLaunch& prepared) const {
    return {prepared.launch.find_array("out"), 0, rows * kThreads * 8};
  }

  [[nodiscard]] std::vector<u8> emulate_results(const PreparedLaunch& prepared) const {
    const Outputs outputs(prepared.get_program(), prepared.launch);
    for (const Fault& fault : outputs.get_faults())
      ADD_FAILURE() << to_string(fault.kind) << " in "
                    << split_string(source, '\n').at(fault.line - 1);
    const StorageSpan span = get_result_span(prepared);
    return outputs.read_span({span.array, span.offset, span.bytes});
  }

  // Of each line's text and results.
  [[nodiscard]] Strings compute_digests(const std::vector<u8>& results) const;
};

u64 read_result(const std::vector<u8>& results, i64 index) {
  u64 value = 0;
  std::memcpy(&value, results.data() + 8 * index, 8);
  return value;
}

Strings InstructionFile::compute_digests(const std::vector<u8>& results) const {
  Strings items;
  i64 next = 0;
  for (const Line& line : lines) {
    u64 digest = 0;
    for (const char character : line.text) digest = hash_index(digest, character);
    for (const i64 end = next + std::ssize(line.rows) * kThreads; next < end; ++next)
      digest = hash_index(digest, read_result(results, next));
    items.push_back(std::format("{:08x}", digest >> 32));
  }
  return items;
}

// The record has a line for each file: its name, then its lines' digests.
Strings read_recorded_digests(const std::string& file) {
  for (const std::string& line : read_lines("h100.txt")) {
    if (line.starts_with(file + ' ')) return split_string(line.substr(file.size() + 1), ' ');
  }
  return {};
}

// CUDA 13 dropped the cards before Turing.
bool is_supported_arch(int arch) { return arch >= 75 || find_toolkit().major < 13; }

struct FileCase {
  std::string file;
  std::vector<int> archs;  // each is compiled to other instructions
  bool is_traced = false;  // its addresses are compared too
};

std::ostream& operator<<(std::ostream& out, const FileCase& file_case) {
  return out << file_case.file;
}

class Instructions : public testing::TestWithParam<FileCase> {};

TEST_P(Instructions, GiveTheResultsOfAnH100) {
  const InstructionFile instructions(GetParam().file);
  const Strings recorded = read_recorded_digests(GetParam().file);
  EXPECT_EQ(recorded.size(), instructions.lines.size());
  for (const int arch : GetParam().archs) {
    if (!is_supported_arch(arch)) continue;
    const auto prepared = instructions.prepare_for_arch(arch);
    const Strings digests = instructions.compute_digests(instructions.emulate_results(*prepared));
    for (std::size_t i = 0; i < digests.size(); ++i) {
      EXPECT_TRUE(std::ranges::contains(recorded, digests[i]))
          << "compute_" << arch << ": " << instructions.lines[i].text;
    }
  }
}

TEST_P(Instructions, AgreeWithARealGpu) {
  const auto found = try_invoke([] { return std::make_unique<GpuClient>(GpuSelection()); });
  if (!found) GTEST_SKIP() << found.error().message;
  GpuClient& gpu = **found;
  const auto arch =
      static_cast<int>(*parse_integer(replace_all(gpu.get_info().arch, "compute_", "")));
  if (arch < GetParam().archs[0]) GTEST_SKIP() << "this GPU lacks some of the instructions";
  const InstructionFile instructions(GetParam().file);
  const auto prepared = instructions.prepare_for_arch(arch);
  GpuProfiler profiler(gpu, JobSlot::primary, prepared);
  const std::vector<u8> measured =
      gpu.send_request<ByteBuffer>(
             OutputRequest{JobSlot::primary, {instructions.get_result_span(*prepared)}})
          .data;
  const std::vector<u8> emulated = instructions.emulate_results(*prepared);

  std::string report;
  i64 first = 0;
  for (const InstructionFile::Line& line : instructions.lines) {
    for (const std::string& row : line.rows) {
      Strings mismatches;
      for (i64 index = first; index < first + kThreads; ++index) {
        if (read_result(measured, index) == read_result(emulated, index)) continue;
        mismatches.push_back(std::format("({},{}) {:x} not {:x}", index % kSide,
                                         index / kSide % kSide, read_result(measured, index),
                                         read_result(emulated, index)));
      }
      first += kThreads;
      if (mismatches.empty()) continue;
      report +=
          std::format("{}: {} differ; {}; {}; {}\n", row, mismatches.size(), mismatches.front(),
                      mismatches[mismatches.size() / 2], mismatches.back());
    }
  }
  EXPECT_TRUE(report.empty()) << "At (thread, block) the GPU gives:\n" << report;
  EXPECT_TRUE(arch != 90 ||
              instructions.compute_digests(measured) == read_recorded_digests(GetParam().file))
      << "h100.txt should have:\n"
      << GetParam().file << ' ' << join_strings(instructions.compute_digests(measured), " ");
  if (!GetParam().is_traced) return;
  const BlockTrace trace = trace_block(prepared->plan, 5);
  const auto difference =
      find_first_trace_difference(*prepared, trace, profiler.record_trace(trace));
  EXPECT_TRUE(!difference || difference->is_grouping_only) << difference->text;
}

INSTANTIATE_TEST_SUITE_P(
    Kernels, Instructions,
    testing::Values(FileCase{"integers.forms", {90}}, FileCase{"reals.forms", {90}},
                    FileCase{"conversions.forms", {90}}, FileCase{"together.forms", {90}},
                    FileCase{"intrinsics.cu", {60, 90, 120}}, FileCase{"maths.cu", {60, 120}},
                    FileCase{"halves.cu", {60, 86, 90, 120}}, FileCase{"warps.cu", {60, 120}, true},
                    FileCase{"groups.cu", {75, 120}, true},
                    FileCase{"standard.cu", {60, 120}, true}, FileCase{"cub.cu", {60, 120}, true},
                    FileCase{"calls.cu", {60, 120}, true},
                    FileCase{"memory.cu", {60, 90, 120}, true}),
    [](const auto& file_case) { return split_string(file_case.param.file, '.')[0]; });

// As an H100 counts. CUB's scan loads an item of a vector again after some shuffles.
TEST(PtxasPasses, ReusesWhatAVectorLoadBrought) {
  const auto prepared = InstructionFile("cub.cu").prepare_for_arch(90);
  const Cost loads = count_launch(prepared->plan)
                         ->sum_cost(prepared->get_program(), Space::shared, AccessKind::load);
  EXPECT_EQ(loads.requests, 20864);
  EXPECT_EQ(loads.wavefronts, 22336);
}

TEST(Instrumenter, WritesCodeThatAssemblesForEachKindOfAddressFromPascalToBlackwell) {
  const InstructionFile instructions("memory.cu");
  for (const int arch : {60, 90, 120}) {
    if (!is_supported_arch(arch)) continue;
    const auto prepared = instructions.prepare_for_arch(arch);
    EXPECT_EQ(get_error_message([&] { assemble_ptx(make_instrumented_ptx(*prepared), arch); }), "");
  }
}

}  // namespace
}  // namespace wg::test
