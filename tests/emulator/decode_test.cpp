// What the decoder refuses, and what it runs that tests/instructions cannot hold to an H100's bits.
#include <algorithm>

#include "analysis/trace.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

Experiment make_single_thread_experiment(const std::string& code,
                                         const std::string& arch = "compute_75") {
  return {.source = std::format("__global__ void k(int* a, int n) {{ {} }}", code),
          .arch = arch,
          .grid = Dim3{1},
          .block = Dim3{1},
          .arguments = {{"a", "[8]:zeros"}, {"n", "7"}}};
}

// No H100 has these, so the values are worked out from the PTX ISA.
TEST(Blackwell, AddsThreeWayExtremesPairsOfFloatsAndMixedSums) {
  const auto prepared = prepare_launch(make_single_thread_experiment(R"(
    float f;
    float2 pair{1, 2};
    const float x = n;
    const short three = 0x4200;  // as a half
    asm("min.f32 %0, %1, 9.0, 4.0;" : "=f"(f) : "f"(x));
    a[0] = f;
    asm("max.abs.f32 %0, %1, 2.0, -9.0;" : "=f"(f) : "f"(x));
    a[1] = f;
    asm("sub.f32.f16 %0, %1, %2;" : "=f"(f) : "h"(three), "f"(x));
    a[2] = f;
    asm("fma.rn.f32.f16 %0, %1, %1, %2;" : "=f"(f) : "h"(three), "f"(x));
    a[3] = f;
    pair = __ffma2_rn(pair, {x, 10}, {100, 200});
    a[4] = pair.x, a[5] = pair.y;)",
                                                                     "compute_100"));
  EXPECT_EQ(get_final_values(*prepared, "a"), (std::vector<double>{4, 9, -4, 16, 107, 220, 0, 0}));
}

TEST(Blackwell, MovesThirtyTwoBytesInOneRequestEvenAcrossAPageOfTheEmulators) {
  const auto prepared =
      prepare_launch({.source = "struct alignas(32) Eight { int v[8]; };\n"
                                "__global__ void k(int* out, const int* in) {\n"
                                "  ((Eight*)out)[threadIdx.x] = ((Eight*)(in + 4))[threadIdx.x]; }",
                      .arch = "compute_100",
                      .grid = Dim3{1},
                      .block = Dim3{256},
                      .arguments = {{"out", "[2048]"}, {"in", "[2052]:iota:offset=4"}}});
  const Cost loads = count_launch(prepared->plan)
                         ->sum_cost(prepared->get_program(), Space::global, AccessKind::load);
  EXPECT_EQ(loads.requests, 8);
  EXPECT_EQ(loads.sectors, 256);
  const std::vector<double> in = get_initial_values(*prepared, "in");
  EXPECT_TRUE(std::ranges::equal(get_final_values(*prepared, "out"), std::span(in).subspan(4)));
}

TEST(Calls, PassOnTheOriginOfEachArgumentAndNoOther) {
  const auto find_parent_request = [](const std::string& second_index) {
    Experiment experiment = make_single_thread_experiment(
        std::format("int b = at(a, n); if (b < 5) a[0] = at(a, {});", second_index));
    experiment.source.insert(0, "__device__ __noinline__ int at(int* a, int i) { return a[i]; }\n");
    return trace_block(prepare_launch(experiment)->plan, 0).warps[0].requests.at(1).parent;
  };
  EXPECT_EQ(find_parent_request("b"), 0);
  EXPECT_EQ(find_parent_request("n - 1"), -1);
}

// The second branch uses no result of its own, so only the first keeps its operand from being
// eliminated.
TEST(Shuffles, AcrossABranchSteerAnAddressWithTheOtherSidesValue) {
  const Analysis analysis =
      analyze_experiment({.source = R"(__global__ void k(int* a, volatile int* b) {
    int lane = threadIdx.x;
    if (lane < 16) {
      a[__shfl_xor_sync(~0u, 0, 16)] = 1;
    } else {
      b[0] = 2;
      b[1] = __shfl_xor_sync(~0u, lane * 8, 16);
    }})",
                          .grid = Dim3{1},
                          .block = Dim3{32},
                          .arguments = {{"a", "[256]"}, {"b", "[2]"}}});
  EXPECT_EQ(analysis.sum_cost(Space::global, AccessKind::store).sectors, 16 + 2);
}

TEST(Hints, AndFencesChangeNoRequest) {
  const Analysis analysis = analyze_experiment(make_single_thread_experiment(R"(
    long policy;
    asm volatile("createpolicy.fractional.L2::evict_last.b64 %0, 0.5;" : "=l"(policy));
    asm volatile("prefetch.global.L2 [%0];" :: "l"(a));
    __nanosleep(n);
    __threadfence();
    asm volatile("st.global.L2::cache_hint.b32 [%0], %1, %2;" :: "l"(a), "r"(n), "l"(policy));)",
                                                                             "compute_80"));
  EXPECT_EQ(analysis.prepared->get_program().sites.size(), 1);
  EXPECT_EQ(get_final_values(*analysis.prepared, "a")[0], 7);
}

TEST(Prelude, HasWhatTheHostsHeadersGiveAKernel) {
  const auto prepared = prepare_launch(make_single_thread_experiment(
      "a[0] = std::round(n * M_PI_2), a[1] = offsetof(float4, z), a[2] = INT16_MIN, "
      "a[3] = std::is_same_v<int32_t, int> && std::isinf(HUGE_VAL);"));
  EXPECT_EQ(get_final_values(*prepared, "a"), (std::vector<double>{11, 8, -32768, 1, 0, 0, 0, 0}));
}

TEST(Printf, WritesWhatAnH100Does) {
  const auto prepared = prepare_launch(make_single_thread_experiment(R"(
    const char* none = (const char*)(size_t)a[0];
    printf("%d %u %X %o %c %%|%5d|%-5d|%05d|%+d|%#x|%.3d\n", -n, -n, 255, 8, 'z', n, n, n, n, n, n);
    printf("%ld %llu %hd %hu\n", -5000000000l, ~0ull, 70000 * n, -n);
    printf("%.2f %10.3e %g %a %f %f\n", 2.345, 1e10, 1e-7, 1.0, 1.0f / (n - 7), (n - 7.0f) / (n - 7));
    printf("%*d|%-*d|%y|%d|100%\n", 4, n, 3, n, 8);
    printf("%8s|%.2s|%s|%p|%p\n", "ab", "abc", none, none, none + 16);
    printf("%d\n", printf("%d %d\n", 1, 2));)"));
  EXPECT_EQ(count_launch(prepared->plan)->printf_output,
            "-7 4294967289 FF 10 z %|    7|7    |00007|+7|0x7|007\n"
            "-5000000000 18446744073709551615 31248 65529\n"
            "2.35  1.000e+10 1e-07 0x1p+0 inf nan\n"
            "   7|7  |%y|8|100%\n"
            "      ab|ab|(null)|(nil)|0x10\n"
            "1 2\n2\n");
}

TEST(Decoder, NamesWhatItDoesNotModel) {
  const std::pair<const char*, const char*> cases[] = {
      {R"(asm("prmt.b32.f4e %0, %1, 1, 2;" : "=r"(*a) : "r"(n));)", "prmt.b32.f4e"},
      {R"(asm("cvt.rna.satfinite.tf32.f32 %0, %1;" : "=r"(*a) : "r"(n));)", "cvt.rna.satfinite"},
      {R"(asm("add.s32 %0, %1, 1, 2;" : "=r"(*a) : "r"(n));)", "add.s32"},
      {R"(asm("vabsdiff4.s32.s32.s32 %0, %1, %1, %1;" : "=r"(*a) : "r"(n));)", "vabsdiff4.s32"},
      {R"(asm("mov.u32 %0, %%pm0;" : "=r"(*a));)", "%pm0"},
      {R"(asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(*a));)", "clusters"},
      {R"(asm volatile("barrier.cluster.arrive;");)", "clusters"},
      {R"(asm volatile("wgmma.fence.sync.aligned;");)", "tensor cores"},
      {"*(__int128*)(a + 4) = atomicExch((__int128*)a, __int128(n));", "b128"},
      {"(*(void (**)(int))a)(n);", "function pointer"}};
  for (const auto& [code, name] : cases) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, name, get_error_message([&] {
                          prepare_launch(make_single_thread_experiment(code, "compute_90"));
                        }));
  }
}

TEST(Decoder, GivesALibraryKernelTheLinesOfItsFunctorOnly) {
  const ptx::Module module = ptx::parse_module(R"(.entry library() {
      .loc 2 100 1
      membar.cta;
      .loc 1 7 1, function_name $functor, inlined_at 2 101 1
      membar.cta;
      .loc 2 102 1
      ret; }
    .file 1 "warpglass-input.cu")");
  EXPECT_TRUE(std::ranges::equal(module.functions[0].instructions, std::array{0, 7, 0}, {},
                                 &ptx::Instruction::line));
}

TEST(Decoder, RunsAKernelBesideOneThatCannotBeParsed) {
  const ptx::Module module = ptx::parse_module(R"(.version 8.0
    .target sm_90
    .entry unreadable() { .reg .v4 .f32 vector; { ret; } }
    .entry readable() .maxntid 32, 4, 1 { ret; })");
  EXPECT_FALSE(decode_program(module, "readable", {}).ops.empty());
  EXPECT_EQ(module.find_function("readable")->max_block_threads, 128);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "PTX line 3",
                      get_error_message([&] { decode_program(module, "unreadable", {}); }));
}

}  // namespace
}  // namespace wg::test
