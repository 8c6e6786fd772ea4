// Pastes of the largest size allowed, each made to be the worst case of one step of reading them.
// Work that grew with the square of the size would take hours here. GoogleTest prints each time.
#include "base/limits.hpp"
#include "base/text.hpp"
#include "support/replay.hpp"

namespace wg::test {
namespace {

constexpr std::string_view kKernel =
    "__global__ void k(float* a, int n) {\n"
    "  __shared__ float tile[64];\n"
    "  tile[threadIdx.x] = n;\n"
    "  a[threadIdx.x] = tile[63 - threadIdx.x];\n"
    "}\n";

// In `text`, KERNEL is the kernel and LAUNCH its launch. Each part between two @ is repeated, all
// equally often, until the paste is full; in it $ is the number of the repeat and ^ the next.
struct Paste {
  const char* name;
  const char* text;
  const char* expected_error = "";
};

std::ostream& operator<<(std::ostream& out, const Paste& paste) { return out << paste.name; }

std::string expand_paste(const Paste& paste) {
  const std::vector<std::string> parts =
      split_string(replace_all(replace_all(paste.text, "KERNEL", kKernel), "LAUNCH",
                               "cudaMalloc(&d, 256); k<<<n, 64>>>(d, n);"),
                   '@');
  std::vector<std::string> pieces(parts.size());
  i64 size = 0;
  for (std::size_t index = 0; index < parts.size(); index += 2)
    size += std::ssize(pieces[index] = parts[index]);
  for (i64 repeat = 0; size < limits::kMaxSourceBytes - 200; ++repeat) {
    for (std::size_t index = 1; index < parts.size(); index += 2) {
      size -= std::ssize(pieces[index]);
      if (parts[index].find_first_of("$^") == std::string::npos) {
        pieces[index] += parts[index];
      } else {
        pieces[index] += replace_all(replace_all(parts[index], "$", std::to_string(repeat)), "^",
                                     std::to_string(repeat + 1));
      }
      size += std::ssize(pieces[index]);
    }
  }
  return join_strings(pieces, "");
}

class HugePaste : public testing::TestWithParam<Paste> {
 protected:
  static void SetUpTestSuite() { get_sample(); }
  static const Replay& get_sample() {
    static const Replay kSample = Replay::record_compilation({.source = std::string(kKernel)});
    return kSample;
  }
};

TEST_P(HugePaste, IsReadOrRefused) {
  Replay replay = get_sample();
  if (std::string_view(GetParam().expected_error) == "undefined")
    replay.fail_on_names(std::vector<std::string>(200, "x"));
  const auto kernel = try_invoke([&] {
    return KernelCompiler(replay.make_backend())
        .compile_kernel({.source = expand_paste(GetParam())});
  });
  EXPECT_EQ(kernel.has_value(), *GetParam().expected_error == '\0');
  EXPECT_PRED_FORMAT2(testing::IsSubstring, GetParam().expected_error,
                      kernel ? "" : kernel.error().message);
}

constexpr Paste kPastes[] = {
    {"LineEnds", "KERNEL@\n@"},
    {"Semicolons", "KERNEL@;@"},
    {"ClosingBraces", "KERNEL@}@"},
    {"OpenComments", "KERNEL@/* @"},
    {"OpenRawStrings", "KERNEL@R\"@"},
    {"TypographicQuotesInAComment", "KERNEL// @“”‘’−–&lt;&gt;&amp;\\*\\_\\[\n;;;;;;;;;;// @"},
    {"Prose", "@Why is this so slow for me?\n@KERNEL"},
    {"LostUnderscores", "KERNEL@device int v$;@"},
    {"Headers", "@#include \"h$.h\"\n@KERNEL"},
    {"NestedBrackets", "KERNEL int main() { int n = @(@1@)@; LAUNCH }"},
    {"NestedBlocks", "KERNEL int main() { int n = 1; @{@ LAUNCH @}@ }"},
    {"NestedCalls", "KERNEL int main() { @int f(@ LAUNCH }"},
    {"NestedAllocations", "KERNEL int main() { @cudaMalloc(d,@@)@; LAUNCH }"},
    {"NestedCasts", "KERNEL int main() { k<<<1, 64>>>(@(@d@)@, 1); }"},
    {"NestedNamespaces", "@namespace a{@KERNEL", "256 characters"},
    {"NestedAnonymousNamespaces", "@namespace{enum;@KERNEL"},
    {"NestedConditions", "@#if 1\n;@KERNEL"},
    {"NestedSubscripts", "KERNEL __device__ void f() { __shared__ int @tile[@; }"},
    {"LongCondition", "#if @defined a||@1\n#endif\nKERNEL"},
    {"ConditionsOnALongMacro", "#define A @1+@1\n@#if A\n#endif\n@KERNEL"},
    {"BracesAfterALongHead", "KERNEL@a @@{}@"},
    {"Kernels", "KERNEL@__global__ void k$() {}\n@"},
    {"KernelsAndLaunches", "KERNEL@__global__ void k$() {}\n@ int main() { @f$<<<1, 1>>>();@ }"},
    {"Overloads", "KERNEL@__global__ void k(S$) {}\n@"},
    {"TemplateParameters", "template <@class T$,@> __global__ void k(@T$ a,@) {}", "64 template"},
    {"OpenLaunches", "KERNEL int main() { @<<<@ }"},
    {"OpenLaunchArguments", "KERNEL int main() { @k<<<1, 1>>>(@ }"},
    {"OpenTemplateArguments", "KERNEL int main() { @a<@@b>@<<<1, 1>>>(); }"},
    {"MacroChain", "@#define M$ M^\n@__device__ int v = M0;\nKERNEL"},
    {"MacroBomb", "@#define M$ M^ M^ M^ M^\n@KERNEL int main() { int n = M0; LAUNCH }"},
    {"MacroArgumentBomb", "#define T(x) x x x\nKERNEL int main() { @T(@1@)@; LAUNCH }"},
    {"UsesOfALongMacro", "#define T(x) @x @\nKERNEL int main() { @T()@; LAUNCH }"},
    {"MacroParameters", "#define T(@p$,@) @q @\nKERNEL int main() { T(1); LAUNCH }"},
    {"OneLineFunctions", "KERNEL@int f^(int a) { return f$(a) + f$(a); }\n@"},
    {"ConstantChain", "KERNEL int main() { int n = 1; @n = n + n;@ LAUNCH }"},
    {"ChainedAssignments", "KERNEL void f() { @n = @1; } int main() { LAUNCH }"},
    {"LongDeclaration", "KERNEL int main() { T @*d,@*e; k<<<1, 1>>>(d, 1); }"},
    {"MembersSet", "KERNEL int main() { dim3 n; @n.x = @ LAUNCH }"},
    {"ClassMembers", "struct S { @void f();@ };\nKERNEL"},
    {"ErrorsInALongText", "KERNEL@int x$;@", "undefined"},
};

INSTANTIATE_TEST_SUITE_P(Pastes, HugePaste, testing::ValuesIn(kPastes),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace wg::test
