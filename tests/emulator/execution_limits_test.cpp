// Loops, barriers, stacks and atomics, whose verdicts depend on evidence and on the target.
#include <algorithm>

#include "support/support.hpp"

namespace wg::test {
namespace {

struct KernelOptions {
  std::string prelude;
  std::string arch;
  Dim3 grid{1};
  Dim3 block{32};
  i64 n = 1;
};

// `body` is on line 2 if the prelude has no line break.
Analysis analyze_kernel(const std::string& body, const KernelOptions& options = {}) {
  return analyze_experiment(
      {.source = std::format(
           "{} __global__ void k(int* out, int* flag, int n) {{ int t = threadIdx.x;\n{}\n}}\n",
           options.prelude, body),
       .arch = options.arch,
       .grid = options.grid,
       .block = options.block,
       .arguments = {
           {"out", "[4096]:zeros"}, {"flag", "[2]:zeros"}, {"n", std::to_string(options.n)}}});
}

void expect_first_finding(const Analysis& analysis, std::string_view kind, Severity severity,
                          std::string_view text) {
  ASSERT_FALSE(analysis.findings.empty());
  const Finding& finding = analysis.findings[0];
  SCOPED_TRACE(analysis.prepared->experiment.source + finding.format_message());
  EXPECT_EQ(to_string(finding.kind), kind);
  EXPECT_EQ(finding.severity, severity);
  EXPECT_TRUE(finding.format_message().contains(text));
  EXPECT_EQ(analysis.find_finding("fine"), nullptr);
  EXPECT_FALSE(analysis.totals.faults.empty()) << "the launch must be kept off the GPU";
}

void expect_no_fault(const Analysis& analysis) {
  EXPECT_TRUE(analysis.totals.exact && analysis.totals.faults.empty())
      << analysis.prepared->experiment.source << analysis.findings[0].format_message();
}

TEST(Loops, ARepeatedStateProvesALoopEndless) {
  for (const char* body : {
           "for (int i = t; i < 64; i += n - 1) out[i] += 1;",
           // The counter forms an address and is tested after the loop.
           "int c = 0; for (int x = t; x != 1; x = x % 2 ? 3 * x + 1 : x / 2) out[++c & 63] = x; "
           "if (c > n) flag[0] = c;",
           "for (int d = n; d != 7; d /= 2) for (int j = 0; j < 300 * n; ++j) out[j] += d;",
           "while (atomicCAS(flag, 0, 1) != 0) {} out[0] += 1;",
           "__shared__ volatile int changed; do { __syncthreads(); changed = 0; __syncthreads(); "
           "if (t < n) changed = 1; __syncthreads(); } while (changed);",
       }) {
    const Analysis analysis = analyze_kernel(body, {.block = {64}});
    expect_first_finding(analysis, "step_limit", Severity::fault, "has repeated");
    EXPECT_EQ(analysis.findings[0].line, 2);
  }
}

TEST(Loops, ALoopWithNoExitIsEndlessThoughItsCounterMoves) {
  expect_first_finding(
      analyze_kernel("for (unsigned i = n; i >= 0; --i) if (i % 1000003 == 0) atomicAdd(out, 1);"),
      "step_limit", Severity::fault, "no exit");
}

TEST(Loops, ProgressInAnyKindOfMemoryOrInAnotherWarpIsNoRepetition) {
  for (const char* body : {
           "volatile int* c = flag; while (*c / 65536 < n) { __syncthreads(); if (t == 32) "
           "atomicAdd(flag, 8); __syncthreads(); }",
           "__shared__ volatile int c[2]; if (t == 0) { c[0] = c[1] = 0; while (c[1] < n) if "
           "(++c[0] > 99999) c[1] = 1; } out[t] = 1;",
           "int c[4] = {}; while (c[n] < 20000) ++c[(n * n) & 3]; out[t] = c[t & 3];",
           "if (t == 0) while (atomicAdd(flag, 0) == 0) {} else if (t == 32) { for (int i = 0; i < "
           "50000 * n; ++i) out[i & 63] += atomicAdd(flag + 1, 0) == 7; atomicExch(flag, 1); }",
           "const long long start = clock64(); while (clock64() - start < 1000000) {} out[t] = 1;",
       }) {
    expect_no_fault(analyze_kernel(body, {.block = {64}}));
  }
}

TEST(Loops, ALongLoopInOneThreadIsCountedExactlyAndGetsAdvice) {
  constexpr i64 kIterationCount = 1
                                  << 20;  // a barrier counts as 64 steps, so over 2^26 steps in all
  const Analysis analysis =
      analyze_kernel("for (int i = 0; i < n; ++i) { out[i & 4095] = i; __syncthreads(); }",
                     {.block = {1}, .n = kIterationCount});
  expect_no_fault(analysis);
  EXPECT_EQ(analysis.sum_cost(Space::global, AccessKind::store).requests, kIterationCount);
  ASSERT_NE(analysis.find_finding("few_blocks"), nullptr);
  EXPECT_EQ(analysis.find_finding("few_blocks")->headline, "One thread does all the work");
}

TEST(Loops, TheStepLimitWithoutEvidenceIsNoFault) {
  expect_first_finding(
      analyze_kernel(R"(for (int i = 0; i < n; ++i) printf("%d", i);)", {.n = 1 << 30}),
      "emulation_limit", Severity::note, "may yet end");
}

TEST(Loops, WaitingForALaterBlockIsNoFault) {
  expect_no_fault(
      analyze_kernel("volatile int* f = flag; if (blockIdx.x == 1) *f = 1; else while (*f == 0) {}",
                     {.grid = {2}}));
}

TEST(Loops, AnEstimateRunsBlocksThatWaitForEarlierOnesInOrder) {
  const Analysis analysis = analyze_kernel(
      "if (t == 0) { while (atomicAdd(flag, 0) != blockIdx.x) {} atomicAdd(flag, 1); }",
      {.grid = {64}});
  expect_no_fault(analysis);
  EXPECT_EQ(estimate_launch(analysis.prepared->plan, {}).value_or(Totals{}).sites,
            analysis.totals.sites);
}

TEST(SpinLocks, WithinAWarpDeadlockOnlyWithoutIndependentThreadScheduling) {
  const std::string body =
      "while (atomicCAS(flag, 0, 1) != 0) {} out[0] += 1; atomicExch(flag, 0);";
  for (const i64 block_count : {1, 4}) {
    expect_first_finding(
        analyze_kernel(body, {.arch = "compute_61", .grid = {block_count}, .block = {64}}),
        "step_limit", Severity::fault, "independent thread scheduling");
  }
  expect_no_fault(analyze_kernel(body, {.arch = "compute_70", .block = {64}}));
}

TEST(SpinLocks, ThatNeedNoLaneOfTheirOwnWarpFinishOnEveryTarget) {
  for (const char* body : {
           "if (t % 32 == 0) { while (atomicCAS(flag, 0, 1) != 0) {} out[0] += 1; atomicExch(flag, "
           "0); }",
           "for (bool done = false; !done;) if (atomicCAS(flag, 0, 1) == 0) { out[0] += 1; "
           "__threadfence(); atomicExch(flag, 0); done = true; }",
           "int old = *flag, expected; do { expected = old; old = atomicCAS(flag, expected, "
           "expected + 1); } while (old != expected);",
           "volatile int* f = flag; if (t == 0) while (*f == 0) {} if (t == 32) *f = 1;",
       }) {
    expect_no_fault(analyze_kernel(body, {.arch = "compute_61", .block = {64}}));
  }
}

TEST(Barriers, OnlyAlignedOnesMustBeTheSameInstruction) {
  const auto make_body = [](int first_arm_size, std::string_view first, std::string_view second) {
    return std::format(
        "__shared__ int s[64]; if (t >= {}) {{ s[t] = t;\n{};\n}} else {{\n{};\nout[t] = s[63 - "
        "t]; }}",
        first_arm_size, first, second);
  };
  const std::string_view unaligned = "__barrier_sync(0)";
  for (const int first_arm_size : {32, 5}) {
    const std::string body = make_body(first_arm_size, unaligned, unaligned);
    const Analysis analysis = analyze_kernel(body, {.block = {64}});
    expect_no_fault(analysis);
    EXPECT_EQ(get_final_values(*analysis.prepared, "out")[2], 61);
    EXPECT_NE(analyze_kernel(body, {.arch = "compute_61", .block = {64}})
                  .find_finding("divergent_barrier"),
              nullptr);
  }
  for (const std::string_view other : {"__syncthreads()", "__barrier_sync(1)"})
    EXPECT_NE(analyze_kernel(make_body(32, unaligned, other), {.block = {64}})
                  .find_finding("divergent_barrier"),
              nullptr);
}

TEST(Recursion, IsJudgedAgainstTheDefaultStackSize) {
  const std::string function =
      "__device__ __noinline__ int f(int n) { return n == 0 ? 1 : (f(n - 1) >> 1) ^ n; }";
  const auto analyze_depth = [&](i64 depth, const std::string& host_code = "") {
    return analyze_kernel("out[t] = f(n);", {.prelude = function + host_code, .n = depth});
  };
  expect_no_fault(analyze_depth(16));
  expect_first_finding(analyze_depth(70), "stack_size", Severity::advice, "cudaLimitStackSize");
  expect_first_finding(analyze_depth(200), "stack_overflow", Severity::fault, "cudaLimitStackSize");
  const Analysis raised =
      analyze_depth(200, "int main() { cudaDeviceSetLimit(cudaLimitStackSize, 16384); }");
  expect_first_finding(raised, "stack_size", Severity::note, "host code sets that limit");
  EXPECT_TRUE(raised.totals.exact);
}

TEST(Recursion, AWarningAboutTheStackHidesNoFault) {
  expect_first_finding(
      analyze_kernel(
          "out[t] = f(n); *(int*)(size_t)flag[0] = 1;",
          {.prelude =
               "__device__ __noinline__ int f(int n) { return n == 0 ? 1 : (f(n - 1) >> 1) ^ n; }",
           .n = 70}),
      "out_of_bounds", Severity::fault, "null pointer");
}

constexpr const char* kLocalArrays =
    "int a[8], b[8], c[8]; for (int j = 0; j < 8; ++j) { a[j] = out[j]; b[j] = out[j + 8]; c[j] = "
    "out[j + 16]; } "
    "flag[0] = a[t % 8] + b[t % 8] + c[t % 8]; ";
constexpr const char* kSumFunction =
    "__device__ __noinline__ int sum(const int* p, int count) { int s = 0; while (count-- > 0) s "
    "+= *p++; return s; }";

TEST(LocalArrays, AnOverrunIntoANeighbourIsOutOfBounds) {
  for (const char* access :
       {"out[t] = b[7 + n];", "out[t] = b[-n];", "b[7 + n] = 1; out[t] = b[t % 8];",
        "out[t] = sum(b + 2, 6 + n);", "out[t] = b[(unsigned)t - n];"}) {
    expect_first_finding(
        analyze_kernel(std::string(kLocalArrays) + access, {.prelude = kSumFunction, .block = {8}}),
        "out_of_bounds", Severity::fault, "local array");
  }
}

TEST(LocalArrays, CorrectCodeRaisesNoFault) {
  const std::string prelude =
      std::string(kSumFunction) +
      " struct S { int n; int a[5]; char c[3]; }; union U { int i[4]; char c[16]; };"
      " __device__ __noinline__ int read_struct(S s, int i) { return s.a[i] + s.c[i % 3]; }"
      " __device__ __noinline__ int recurse(const int* p, int d) { int v[3] = {p[d % 3], d, 1};"
      " return d == 0 ? v[p[2]] : recurse(v, d - 1) + v[d % 3]; }";
  for (const char* body : {
           "out[t] = sum(t % 2 ? a : b, 8) + sum(c + 5, 3 * n);",
           "for (int* p = b + 8; p != b;) out[t] += *--p * n;",
           "S s{n}; s.a[t % 5] = t; s.c[t % 3] = 1; out[t] = sum(s.a, 5) + sum(&s.n, 6) + "
           "read_struct(s, t % 5);",
           "U u{}; u.i[t % 4] = t; out[t] = u.c[t % 16];",
           "{ int x[4] = {}; x[t % 4] = 1; out[t] = sum(x, 4); } { int y[40] = {}; y[t] = 1; "
           "out[t] += sum(y, 40); }",
           "int m[4][4] = {}; m[t % 4][n] = 1; out[t] = sum(m[0], 16);",
           "c[2] = 1; out[t] = recurse(c, 4 + n);",
       }) {
    expect_no_fault(analyze_kernel(std::string(kLocalArrays) + body, {.prelude = prelude}));
  }
  const Analysis printing = analyze_kernel(
      std::string(kLocalArrays) +
          R"(char s[3] = "ab"; s[n] = 'c'; printf("%d ", n); printf("%s %.1f %d", s, 0.5, b[n]);)",
      {.block = {1}});
  expect_no_fault(printing);
  EXPECT_EQ(printing.totals.printf_output, "1 ac 0.5 0");
}

TEST(Atomics, APartialWarpCombinesByTheRuleOfTheTarget) {
  // A full warp and one of 8 lanes.
  const auto count_sectors = [](const std::string& body, const std::string& arch) {
    return analyze_kernel(body, {.arch = arch, .block = {40}})
        .sum_cost(Space::global, AccessKind::atomic)
        .get_hardware_sectors();
  };
  for (const char* body : {"atomicAdd(flag, t);", "atomicMax(flag, n);"}) {
    EXPECT_EQ(count_sectors(body, ""), 1 + 8) << body;
    EXPECT_EQ(count_sectors(body, "compute_80"), 1 + 1) << body;
  }
  EXPECT_EQ(count_sectors("atomicAdd(flag, n);", ""), 1 + 1);
  EXPECT_EQ(count_sectors("out[t] = atomicAdd(flag, t);", "compute_80"), 1 + 8);
}

}  // namespace
}  // namespace wg::test
