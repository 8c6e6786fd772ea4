// Each kind of advice and fault, what must not raise one, and the fixes that are offered.
#include <algorithm>

#include "base/text.hpp"
#include "diagnostics/fixes/automatic_fix.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

using Kinds = std::set<std::string>;

// `body` follows the usual indices: i in one dimension, x and y in two.
Experiment make_kernel(const std::string& parameters, const std::string& body, Dim3 grid,
                       Dim3 block, const Settings& arguments) {
  return {.source = std::format(
              "__global__ void k({}) {{\n  int i = blockIdx.x * blockDim.x + threadIdx.x, x = i;\n"
              "  int y = blockIdx.y * blockDim.y + threadIdx.y;\n{}\n}}\n",
              parameters, body),
          .grid = grid,
          .block = block,
          .arguments = arguments};
}

Experiment make_1d_kernel(const std::string& body, Dim3 grid = {16}, Dim3 block = {256},
                          const std::string& n = "4096") {
  return make_kernel("float* out, const float* in, int n", body, grid, block,
                     {{"out", "[262144]"}, {"in", "[262144]"}, {"n", n}});
}

Experiment make_2d_kernel(const std::string& body, Dim3 block = {32, 8}) {
  return make_kernel("float* out, const float* in, int n", body, {128 / block.x, 128 / block.y},
                     block, {{"out", "[128][128]"}, {"in", "[128][128]"}, {"n", "128"}});
}

Experiment make_pitched_kernel(const std::string& body) {
  return make_kernel("float* a, size_t pitch, int n", "if (x < n) " + body, {4, 8}, {32, 8},
                     {{"a", "[64][100]:pitched"}, {"pitch", "pitch(a)"}, {"n", "100"}});
}

Kinds get_finding_kinds(const Experiment& experiment, Severity severity) {
  Kinds kinds;
  for (const Finding& found : analyze_experiment(experiment).findings) {
    if (found.severity == severity) kinds.emplace(to_string(found.kind));
  }
  return kinds;
}

void expect_finding(const Experiment& experiment, std::string_view kind, Severity severity,
                    std::string_view expected_text) {
  const Analysis analysis = analyze_experiment(experiment);
  const Finding* found = analysis.find_finding(kind);
  ASSERT_NE(found, nullptr) << kind << " in\n"
                            << experiment.source << "which has "
                            << analysis.findings[0].format_message();
  EXPECT_EQ(found->severity, severity) << found->format_message();
  EXPECT_TRUE(found->format_message().contains(expected_text)) << found->format_message();
}

void expect_advice(const Experiment& experiment, std::string_view kind,
                   std::string_view expected_text) {
  expect_finding(experiment, kind, Severity::advice, expected_text);
}
void expect_fault(const Experiment& experiment, std::string_view kind,
                  std::string_view expected_text) {
  expect_finding(experiment, kind, Severity::fault, expected_text);
}
void expect_note(const Experiment& experiment, std::string_view kind,
                 std::string_view expected_text) {
  expect_finding(experiment, kind, Severity::note, expected_text);
}

constexpr const char* kTile =
    "__shared__ float t[32][32];\nt[threadIdx.y][threadIdx.x] = in[y * n + "
    "x];\n__syncthreads();\nout[y * n + x] = t[threadIdx.x][threadIdx.y];";

TEST(Faults, ALoopThatNeverLeavesItsBarrierOrItsPrintfReachesTheStepLimit) {
  for (const char* body : {"__syncthreads(); out[i] = d;", R"(printf("%d", d);)"}) {
    expect_finding(make_1d_kernel(std::format("for (int d = n; d >= 0; d /= 2) {{ {} }}", body)),
                   "step_limit", Severity::fault, "does not finish");
  }
}

TEST(Advice, AConflictFreeTransposeShowsItsTilesColumn) {
  for (const char* classic : {"transpose-padded", "transpose-swizzled"}) {
    const auto prepared = prepare_launch(make_catalogue_experiment({{"classic", classic}}));
    const BlockTrace trace = trace_block(prepared->plan, 0);
    EXPECT_EQ(explain_request(*prepared, trace, select_representative_request(*prepared, trace), {})
                  .headline,
              "No bank conflict: 1 wavefront");
  }
}

TEST(Advice, LanesOfAnAtomicOnOneAddressTakeTurns) {
  expect_advice(make_1d_kernel("atomicAdd(out, in[i]);"), "atomic_contention",
                "visits 1 sector 32 times");
}

TEST(Advice, AnAtomicThatPtxasCombinesIsFineAndNoBroadcast) {
  const Analysis counting = analyze_experiment(make_1d_kernel("atomicAdd((int*)out, 1);"));
  EXPECT_EQ(counting.findings[0].kind, FindingKind::fine);
  const BlockTrace trace = trace_block(counting.prepared->plan, 0);
  EXPECT_EQ(explain_request(*counting.prepared, trace, {}, counting.findings).headline,
            "One atomic for 32 lanes");
}

TEST(Advice, NamesTheCauseOfWastedSectors) {
  expect_advice(make_2d_kernel("out[x * n + y] = in[x * n + y];"), "swapped_xy",
                "threadIdx.x picks the row");
  expect_advice(make_2d_kernel("out[x * n + y] = in[y * n + x];"), "strided",
                "tile in shared memory");
  expect_advice(make_1d_kernel("out[i] = in[i * 4];"), "strided",
                "threadIdx.x moves 16 bytes in 'in'");
  expect_advice(make_1d_kernel("for (int k = 0; k < 8; ++k) out[i * 8 + k] = in[i * 8 + k];"),
                "strided", "a piece of its own");
  expect_advice(make_1d_kernel("out[i] = in[i + 1];"), "unaligned_start", "4 bytes into");
  expect_advice(make_catalogue_experiment({{"shape", "1025x64"}}), "unaligned_start",
                "A row takes 4,100 bytes");
  expect_advice(make_2d_kernel("out[y * n + x] = in[y * n + x];", {4, 8}), "narrow_block",
                "4 threads wide");
  expect_advice(make_catalogue_experiment({{"mapping", "gather"}, {"shape", "256x64"}}),
                "scattered", "'index'");
}

TEST(Advice, TellsAPartlyUsedStructFromASplitOne) {
  expect_advice(make_catalogue_experiment({{"layout", "array-of-structs"}, {"shape", "256x64"}}),
                "partial_struct", "16 bytes and the kernel needs 4");
  expect_note(make_catalogue_experiment({{"element", "float3"}, {"shape", "256x64"}}),
              "split_struct", "3 requests");
}

TEST(Advice, OnPointerChasingIsOnlyANoteWhereItIsCheap) {
  expect_advice(make_catalogue_experiment({{"layout", "row-pointers"}, {"shape", "256x256"}}),
                "pointer_chase", "Two reads");
  expect_advice(make_catalogue_experiment({{"layout", "triple-pointers"}, {"shape", "64x64x4"}}),
                "pointer_chase", "Three accesses");
  expect_advice(
      make_catalogue_experiment({{"classic", "list-walk"}, {"shape", "64"}, {"hops", "100"}}),
      "pointer_chase", "A chain of");
  expect_note(make_catalogue_experiment({{"layout", "plane-table"}, {"shape", "64x64x15"}}),
              "pointer_chase", "costs little");
}

TEST(Advice, GivesThePaddingThatRemovesABankConflict) {
  expect_advice(make_2d_kernel(kTile, {32, 32}), "bank_conflict", "Rows of 33 instead of 32");
  expect_advice(make_1d_kernel("__shared__ float s[512];\ns[2 * threadIdx.x] = "
                               "in[i];\n__syncthreads();\nout[i] = s[threadIdx.x];"),
                "bank_conflict", "odd stride");
}

TEST(Advice, OnAConflictThatPtxasMayMergeAwayIsOnlyANote) {
  const auto make_product = [](int row_floats) {
    return make_1d_kernel(
        std::format("__shared__ float a[2048], b[512];\n"
                    "a[i] = b[i] = in[i]; __syncthreads();\n"
                    "float sums[8][8] = {{}};\n"
                    "for (int k = 0; k < 8; ++k)\n"
                    "  for (int r = 0; r < 8; ++r)\n"
                    "    for (int c = 0; c < 8; ++c) sums[r][c] += a[i * {} + r * 128 + k] "
                    "* b[k * 8 + c];\n"
                    "for (int k = 0; k < 64; ++k) out[k * 32 + i] = sums[k / 8][k % 8];",
                    row_floats),
        {1}, {32});
  };
  expect_note(make_product(4), "bank_conflict", "may merge");
  expect_advice(make_product(32), "bank_conflict", "128 bytes apart");
}

TEST(Advice, NotesWhereSeveralBranchesLoadOneSharedWord) {
  expect_note(
      make_1d_kernel("__shared__ float s[128]; s[i] = in[i]; __syncthreads(); float sum = in[0];\n"
                     "if (in[i + 32] > .4f) { sum = 1 / sum; sum = sum * .5f + s[i * 4 + 1]; }\n"
                     "sum = sum * .5f + s[i * 4 + 1];\n"
                     "if (in[i + 64] > .4f) out[i + 32] = sum * s[i * 4];\n"
                     "out[i] = sum;",
                     {1}, {32}),
      "count_may_differ", "Several branches");
}

TEST(Faults, AreFoundInWhatAMergedLoadWasAskedForAndNotInItsSpareBytes) {
  const auto make_reader = [](const char* sum) {
    return make_1d_kernel(
        std::format("__shared__ float s[7]; if (i < 7) s[i] = in[i]; __syncthreads();\n"
                    "const float* p = s + i % 2 * 4; out[i] = {};",
                    sum),
        {1}, {32});
  };
  EXPECT_EQ(get_finding_kinds(make_reader("p[0] * p[1] + p[2]"), Severity::fault), Kinds{});
  expect_fault(make_reader("p[0] * p[1] + p[2] * p[3]"), "out_of_bounds", "'s'");
}

TEST(Advice, JudgesTheLaunchAsAWhole) {
  expect_advice(make_1d_kernel("out[i] = in[i];", {16}, {48}), "idle_lanes",
                "16 of every 64 lanes");
  expect_advice(
      make_1d_kernel("for (; i < n; i += 32) out[i] = in[i] + in[n - 1 - i];", {1}, {32}, "262144"),
      "few_blocks", "Only 1 block");
  expect_advice(make_catalogue_experiment({{"classic", "product-coalesced"}, {"shape", "128"}}),
                "reread", "tile in shared memory");
  expect_advice(make_1d_kernel("for (int k = 0; k < 16; ++k) out[i] += in[k * n + i];"),
                "global_sum", "local variable");
}

TEST(Advice, ReachesWhatFollowsALongLoop) {
  for (const std::string iteration_count : {"1024", "8192"}) {
    expect_advice(
        make_1d_kernel(
            "float s = 0;\nfor (int k = 0; k < n; ++k) s += in[k * 32 + i];\nout[i * 8] = s;", {1},
            {32}, iteration_count),
        "strided", "'out'");
  }
}

TEST(Advice, IsRankedByWasteAndSaidOnce) {
  const auto ranked =
      analyze_experiment(make_1d_kernel("float v = in[i + 1];\nout[i * 8] = v;")).findings;
  ASSERT_EQ(ranked.size(), 2);
  EXPECT_EQ(ranked[0].kind, FindingKind::strided);
  EXPECT_EQ(ranked[0].line, 5);
  EXPECT_EQ(std::ranges::count(
                analyze_experiment(make_2d_kernel("out[x * n + y] += in[x * n + y];")).findings,
                FindingKind::swapped_xy, &Finding::kind),
            1);
}

TEST(Advice, RaisesNoFalseAlarm) {
  const Experiment fine[] = {
      make_1d_kernel("out[i] = in[0];"),
      make_1d_kernel("out[i] = in[i / 8];"),
      make_1d_kernel("out[i] = in[n - 1 - i];"),
      make_1d_kernel("out[i] = in[i ^ 5];"),
      make_1d_kernel("((float4*)out)[i] = ((const float4*)in)[i];"),
      make_1d_kernel("if (i < n) out[i] = in[i];", {16}, {256}, "4001"),
      make_1d_kernel(
          "__shared__ float4 s[256];\ns[threadIdx.x] = ((const "
          "float4*)in)[i];\n__syncthreads();\n((float4*)out)[i] = s[255 - threadIdx.x];"),
      make_2d_kernel(replace_all(kTile, "[32][32]", "[32][33]"), {32, 32}),
      make_2d_kernel("out[y * n + x] = in[y * n + x];", {16, 16}),
      make_catalogue_experiment(
          {{"layout", "column-major"}, {"mapping", "down-column"}, {"shape", "256x256"}}),
      make_catalogue_experiment({{"layout", "pitched"}, {"shape", "1025x64"}}),
      make_catalogue_experiment({{"classic", "reduce-sequential"}, {"shape", "65536"}})};
  for (const Experiment& experiment : fine) {
    EXPECT_EQ(get_finding_kinds(experiment, Severity::advice), Kinds()) << experiment.source;
    expect_finding(experiment, "fine", Severity::fine, "not modelled");
  }
}

TEST(Faults, NameTheThreadTheIndexAndTheLikelyCause) {
  expect_fault(make_1d_kernel("out[i] = in[i + 262000];"), "out_of_bounds",
               "Thread 144 of block 0 reads in[262144]");
  expect_fault(make_1d_kernel("out[i - 1] = 0;"), "out_of_bounds",
               "4 bytes before the start of 'out'");
  expect_fault(
      make_1d_kernel("out[i] = ((const float2*)(in + 1))[i].x * ((const float2*)(in + 1))[i].y;"),
      "misaligned", "multiple of 8");
  expect_fault(make_pitched_kernel("a[y * n + x] = 1;"), "in_padding",
               "width is used where the pitch belongs");
  expect_fault(make_pitched_kernel("a[y * pitch + x] = 1;"), "out_of_bounds", "pitch is in bytes");
  expect_fault(make_pitched_kernel("a[(y + 1) * pitch / 4 + x] = 1;"), "out_of_bounds",
               "Check the index");
  expect_fault(make_kernel("char* a, int n", "a[i * n] = 1;", {1}, {32},
                           {{"a", "[3200000000]"}, {"n", "100000000"}}),
               "out_of_bounds", "int has overflowed");
  expect_fault(make_kernel("float* a, int n", "if (i < n) a[i] = 1;", {4}, {256},
                           {{"a", "[250]"}, {"n", "1000"}}),
               "out_of_bounds", "sizeof(float)");
  expect_fault(make_kernel("float* a", "a[i] = 1;", {1}, {32}, {{"a", "null"}}), "out_of_bounds",
               "null pointer");
  expect_fault(make_catalogue_experiment(
                   {{"layout", "plane-table"}, {"shape", "64x8x3"}, {"host_table", "1"}}),
               "host_pointer", "the table of pointers itself");
}

TEST(Faults, AreJudgedAgainstTheArrayThatThePointerCameFrom) {
  expect_fault(make_kernel("float** a", "a[0][i] = 1;", {1}, {256}, {{"a", "[8][128]"}}),
               "out_of_bounds", "its row");
  expect_fault(make_1d_kernel("__shared__ float s[64], t[64];\ns[i] = t[i % 64] = "
                              "in[i];\n__syncthreads();\nout[i] = s[0] + t[1];",
                              {1}, {128}),
               "out_of_bounds", "s[64]");
}

TEST(Faults, ThatEndTheLaunchLeaveNoCounts) {
  expect_fault(make_1d_kernel("if (threadIdx.x < 16) __syncthreads();\nout[i] = 1;"),
               "divergent_barrier", "Only 16 of 256");
  expect_fault(make_1d_kernel("assert(i != 300);"), "assert_failed", "Thread 44 of block 1");
  expect_fault(make_1d_kernel("if (i == 3) __trap();"), "trap", "Thread 3");
  Experiment deep = make_1d_kernel("out[i] = down(n);");
  deep.source.insert(
      0,
      "__device__ __noinline__ float down(int n) { return n == 0 ? 1 : 1 / (n + down(n - 1)); }\n");
  expect_fault(deep, "stack_overflow", "depth of 256");
  EXPECT_FALSE(analyze_experiment(deep).totals.complete);
}

TEST(Faults, AnEarlyReturnBeforeABarrierIsOnlyANote) {
  expect_note(make_1d_kernel("if (i >= n) return;\nout[i] = 1;\n__syncthreads();\nout[i] += in[i];",
                             {1}, {256}, "100"),
              "barrier_after_exit", "do not wait");
}

TEST(Guesses, AreNeverHeldAgainstTheKernel) {
  expect_note(make_kernel("float* a", "a[i - 1] = 1;", {1}, {32}, {}), "out_of_bounds",
              "'a' (guessed)");
  expect_note(make_1d_kernel("assert(in[i] > 0.5f);"), "assert_failed", "the contents of in");
  expect_note(make_kernel("float* out, const float* in, const int* at", "out[i] = in[at[i]];", {16},
                          {256}, {}),
              "scattered", "the contents of at");
}

TEST(Pastes, AnErrorInAnotherKernelStopsNothing) {
  Experiment two = make_1d_kernel("out[i] = in[i];");
  two.source += "__global__ void unfinished(float* a) { a[0] = oops; }";
  EXPECT_EQ(prepare_launch(two)->get_kernel().code.notes,
            std::vector<std::string>{"Left out 1 other kernel."});
  two.kernel = "unfinished";
  EXPECT_TRUE(get_error_message([&] { prepare_launch(two); }).contains("oops"));
}

TEST(Pastes, AMacroThatNamesItselfDoesNotHideTheLaunch) {
  const auto prepared = prepare_launch(
      {.source = "#define twice twice twice\n__global__ void k(int* a) { a[threadIdx.x] = 1; }\n"
                 "int main() { twice; k<<<3, 64>>>(a); }"});
  EXPECT_EQ(prepared->launch.grid, Dim3{3});
}

std::optional<AutomaticFix> find_fix(const Experiment& experiment, std::string_view kind) {
  const Analysis analysis = analyze_experiment(experiment);
  const Finding* found = analysis.find_finding(kind);
  EXPECT_NE(found, nullptr) << kind;
  return found == nullptr
             ? std::nullopt
             : find_verified_fix(*analysis.prepared, analysis.totals, *found, prepare_launch, {});
}

TEST(AutomaticFixes, SwapAxesAndPadTilesAndThenNothingIsLeftToFix) {
  const Experiment swapped =
      find_fix(make_2d_kernel("out[x * n + y] = 2 * in[x * n + y];"), "swapped_xy")
          .value_or(AutomaticFix{})
          .experiment;
  ASSERT_TRUE(swapped.source.contains("i = blockIdx.y * blockDim.y + threadIdx.y"));
  EXPECT_EQ(get_finding_kinds(swapped, Severity::advice), Kinds());
  const Experiment padded = find_fix(make_2d_kernel(kTile, {32, 32}), "bank_conflict")
                                .value_or(AutomaticFix{})
                                .experiment;
  ASSERT_TRUE(padded.source.contains("t[32][32 + 1]"));
  EXPECT_EQ(get_finding_kinds(padded, Severity::advice), Kinds());
}

TEST(AutomaticFixes, AreWithheldIfTheOutputWouldChange) {
  EXPECT_FALSE(
      find_fix(make_2d_kernel(std::string(kTile) + "\nout[y * n + x] += sizeof(t);", {32, 32}),
               "bank_conflict"));
}

}  // namespace
}  // namespace wg::test
