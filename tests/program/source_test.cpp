// The text-processing steps of a program's build, which need no compiler.
#include "compiler/program/bare_statements.hpp"
#include "compiler/program/build_errors.hpp"
#include "compiler/program/ptx_lines.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "program/program_support.hpp"

namespace wg::test {
namespace {

Diagnostic parse_first_error(const std::string& log) {
  const ProgramSource source{
      .files = {{"src/a.cu", "\n#include \"h.cuh\"\n", {.files = {{"h.cuh", "int x;\nint y;\n"}}}},
                {"src/b.cu", ""}}};
  return parse_build_errors(log, source, "/build/source").front();
}

TEST(ProgramText, OneMainOrBareCudaStatementsMakeAProgram) {
  EXPECT_TRUE(is_program("int main() { return 0; }"));
  EXPECT_TRUE(is_program("__global__ void k() {}\nk<<<1, 1>>>();"));
  EXPECT_TRUE(is_program("float* d;\nCHECK(cudaMalloc(&d, 4));"));
  EXPECT_TRUE(is_program("```cuda\nint main(void)\n{\n}\n```"));
  EXPECT_FALSE(is_program("__global__ void k(float* main) { main[0] = 1; }"));
  EXPECT_FALSE(is_program("void launch(float* d) { cudaMalloc(&d, 4); k<<<1, 1>>>(d); }"));
  EXPECT_FALSE(is_program("// int main() {}\n#if 0\nint main() {}\n#endif\nint main();"));
  EXPECT_FALSE(is_program("cudaError_t cudaMallocChecked(void** p);"));
  EXPECT_FALSE(is_program("int main() {}\nint main() {}"));
}

TEST(ProgramText, BareStatementsMoveIntoAMainWithTheirLines) {
  const std::string wrapped =
      wrap_bare_statements(
          "const int kN = 4;\nint n = kN;\nconst int m = n;\nk<<<1, m>>>();\n"
          "__global__ void k() {}\nfor (;;) { break; }\n",
          {})
          .value();
  const std::size_t main_offset = wrapped.find("int main(");
  EXPECT_LT(wrapped.find("const int kN"), main_offset);
  EXPECT_LT(wrapped.find("__global__"), main_offset);
  EXPECT_TRUE(wrapped.substr(main_offset)
                  .contains("#line 2\nint n = kN;\n#line 3\nconst int m = n;\n#line 4\nk<<<1, "
                            "m>>>();\n#line 6\nfor"));
}

TEST(ProgramText, HeaderLinesMapToTheLinesThatLocateThem) {
  const LocalHeaders headers{
      .files = {{"a.h", "#pragma once\nint a;\n#include \"b.h\"\nint c;\n"}, {"b.h", "\nint b;"}}};
  const std::string text = inline_headers("\n#include \"a.h\"\n#include \"a.h\"\n", headers);
  const HeaderLines lines = map_header_lines(text);
  for (const auto& [header, line] : {std::pair{"a.h", 2}, {"a.h", 4}, {"b.h", 2}}) {
    const SourceLocation location = locate_line(text, lines.at(header)[line - 1]);
    EXPECT_EQ(std::tuple(location.line, location.header, location.header_line),
              std::tuple(2, header, line));
  }
}

TEST(ProgramText, PtxPositionsOfTheUsersFilesAreRenumbered) {
  const std::string ptx =
      ".entry k(\n)\n{\n.loc 2 7 0\n.loc 1 9 3, function_name $L, inlined_at 2 8 5\n}\n"
      ".file 1 \"/cuda/x.h\"\n.file 2 \"/s/caf\\303\\251.cu\"\n";
  EXPECT_EQ(read_ptx_files(ptx).at(2), "/s/café.cu");
  EXPECT_EQ(find_entry_position(ptx, "k").line, 7);
  const std::string rewritten = rewrite_ptx_positions(
      ptx, [](PtxPosition position) { return position.file == 2 ? position.line + 100 : 0; });
  EXPECT_TRUE(rewritten.contains(".loc 1 9 3, function_name $L, inlined_at 65000 108 5"))
      << rewritten;
}

TEST(BuildErrors, KeepTheirFileAndLine) {
  EXPECT_EQ(parse_first_error("a.cu(4): warning #1-D: x\na.cu(1): error: expected a \";\"").line,
            1);
  const Diagnostic in_header = parse_first_error("h.cuh(2): error: bad");
  EXPECT_EQ(std::pair(in_header.line, in_header.message), std::pair(2, "in h.cuh:2: bad"));
  const Diagnostic in_other_file = parse_first_error("b.cu:7:3: error: bad");
  EXPECT_EQ(std::pair(in_other_file.line, in_other_file.message), std::pair(0, "src/b.cu:7: bad"));
  EXPECT_EQ(parse_first_error("/cuda/sort.h(90): error: no operator\n"
                              "    instantiation of \"void f()\" at line 9 of a.cu")
                .line,
            9);
}

TEST(BuildErrors, NameTheLibraryThatIsNotEmulated) {
  const Diagnostic call = parse_first_error(
      "/bin/ld: /build/source/a.cu:12:(.text+0x1f): undefined reference to `cufftPlan1d'");
  EXPECT_EQ(std::pair(call.kind, call.line), std::pair(ErrorKind::unsupported, 12));
  EXPECT_TRUE(call.message.contains("cufftPlan1d, a function of cuFFT"));
  EXPECT_TRUE(parse_first_error("a.cu:1:10: fatal error: cudnn.h: No such file or directory")
                  .message.contains("cuDNN"));
  EXPECT_EQ(parse_first_error("a.cu:3:(.text+0x1): undefined reference to `cube(int)'").kind,
            ErrorKind::compile_error);
}

}  // namespace
}  // namespace wg::test
