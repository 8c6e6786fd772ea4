// Decoding with some or all of the ptxas passes switched off.
#include "emulator/executor.hpp"
#include "support/event_log.hpp"

namespace wg::test {
namespace {

using ptx::Pass;
using ptx::PassSet;

// Line 2 has adjacent shared loads, line 3 a reload after a shuffle, line 4 a partly used vector,
// line 5 an atomic on a uniform address, and line 6 a loop with lane-dependent trip counts.
constexpr const char* kBody =
    R"(__shared__ int s[128]; for (int i = 0; i < 4; ++i) s[t + 32 * i] = t * i; __syncthreads(); const int* p = s + 4 * (t ^ 1); int sum = p[0] + p[1] + p[2] + p[3];
    sum += __shfl_xor_sync(~0u, in[t], 1); sum += in[t];
    int x; asm volatile("{ .reg .b32 b, c, d; ld.global.v4.b32 {%0, b, c, d}, [%1]; }" : "=r"(x) : "l"(in + 4 * t)); sum += x;
    atomicAdd(out + 32, 1);
    for (int i = t; i < 100 * in[1]; i += t + 1) sum += in[i];
    _Pragma("unroll 1") for (int i = 0; i < in[3]; ++i) if (in[t + i] % 3 == 0) break; else sum += i;
    switch (t % 6) { case 0: sum *= 3; break; case 1: out[40] = 1; break; case 2: sum /= in[2]; break; case 3: out[41] = 1; break; case 4: return; }
    out[t] = sum;)";

const PreparedLaunch& get_prepared_launch() {
  static const auto kPrepared = prepare_kernel_body(kBody);
  return *kPrepared;
}

Program decode_with_passes(PassSet passes) {
  const Kernel& kernel = get_prepared_launch().get_kernel();
  return decode_program(kernel.module, kernel.entry, kernel.signature.variables, passes);
}

std::vector<i64> get_load_widths(PassSet passes, int line) {
  std::vector<i64> widths;
  for (const Site& site : decode_with_passes(passes).sites) {
    if (site.line == line && site.kind == AccessKind::load) widths.push_back(site.bytes);
  }
  return widths;
}

std::vector<i32> compute_output(PassSet passes) {
  const Program program = decode_with_passes(passes);
  const Plan plan = make_plan(program, get_prepared_launch().launch, ValueMode::all);
  MemoryImage memory = plan.fork_memory();
  EventLog log({.receives_sync_events = false});
  Executor executor(plan, memory, log);
  EXPECT_EQ(executor.run_block(0), Executor::Status::finished);
  EXPECT_TRUE(executor.get_faults().empty());
  return read_output(plan, memory);
}

TEST(PassSelection, WithoutAPassTheLoadsAreThoseOfThePtx) {
  using Widths = std::vector<i64>;
  EXPECT_EQ(get_load_widths(PassSet::get_all(), 3), Widths{4});
  EXPECT_EQ(get_load_widths(PassSet::get_all_except({Pass::reuse_values}), 3), (Widths{4, 4}));
  EXPECT_EQ(get_load_widths(PassSet::get_all(), 4), Widths{4});
  EXPECT_EQ(get_load_widths(PassSet::get_all_except({Pass::narrow_loads}), 4), Widths{16});
  EXPECT_EQ(get_load_widths(PassSet::get_all(), 2), Widths{16});
  EXPECT_EQ(get_load_widths(PassSet::get_all_except({Pass::merge_shared_accesses}), 2),
            (Widths{4, 4, 4, 4}));
}

TEST(PassSelection, WithNoPassNoSiteIsMarked) {
  const auto count_marked_sites = [](PassSet passes) {
    return std::ranges::count_if(decode_with_passes(passes).sites, [](const Site& site) {
      return site.instruction.merged || site.instruction.combining != ptx::Combining::never ||
             site.instruction.unrolling != ptx::Unrolling::none;
    });
  };
  EXPECT_EQ(count_marked_sites({}), 0);
  for (const Pass pass : {Pass::merge_shared_accesses, Pass::combine_atomics})
    EXPECT_EQ(count_marked_sites({pass}), 1) << magic_enum::enum_name(pass);
}

TEST(PassSelection, NoPassChangesTheOutput) {
  const std::vector<i32> expected = compute_output({});
  EXPECT_EQ(expected[32], 32);
  EXPECT_EQ(compute_output(PassSet::get_all()), expected);
  for (const Pass pass : magic_enum::enum_values<Pass>()) {
    EXPECT_EQ(compute_output({pass}), expected) << magic_enum::enum_name(pass);
    EXPECT_EQ(compute_output(PassSet::get_all_except({pass})), expected)
        << magic_enum::enum_name(pass);
  }
}

}  // namespace
}  // namespace wg::test
