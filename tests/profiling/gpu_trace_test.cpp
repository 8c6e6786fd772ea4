// The instrumented PTX is run by the emulator, which stands in for a GPU here: its log must read
// back as the trace of the plain kernel.
#include "profiling/gpu_trace.hpp"

#include "analysis/outputs.hpp"
#include "gpu/assemble.hpp"
#include "ptx/instrument.hpp"
#include "support/gpu_support.hpp"

namespace wg::test {
namespace {

constexpr const char* kKernel = R"(
__constant__ int table[4] = {3, 1, 4, 1};
__device__ __noinline__ int pair_at(const int* from, int i) { return from[i] + from[i + 1]; }
__global__ void mixed(int* out, const int* in) {
  __shared__ int tile[160];
  int t = threadIdx.y * blockDim.x + threadIdx.x;
  for (int i = t; i < 160; i += 40) tile[i] = in[blockIdx.x + i];
  __syncthreads();
  int sum = tile[4 * t] + tile[4 * t + 1] + table[t % 4];
  if (t % 3 == 0) sum += pair_at(tile, t) + pair_at(in, in[t]);
  atomicAdd(&out[t % 5], sum);
})";

std::shared_ptr<const PreparedLaunch> prepare_mixed_kernel() {
  return prepare_launch({.source = kKernel,
                         .grid = Dim3{3},
                         .block = Dim3{10, 4},
                         .arguments = {{"out", "[5]"}, {"in", "[200]"}}});
}

// Places the arrays at the emulator's addresses.
Placement make_emulated_placement(const Launch& launch) {
  Placement placement;
  for (int array = 0; array < std::ssize(launch.arrays); ++array) {
    placement.bases.push_back(
        {get_emulated_row_address(launch, array, 0) - launch.arrays[array].start_bytes});
  }
  return placement;
}

// The control variable must be among the first arrays, as variables are, so the others move up.
std::vector<u8> run_instrumented(const PreparedLaunch& prepared, i64 block, i64 capacity,
                                 Placement& placement) {
  std::vector<Variable> variables = prepared.get_kernel().signature.variables;
  const auto control = static_cast<int>(variables.size());
  variables.push_back(
      {.name = "control", .symbol = ptx::kLogControlSymbol, .bytes = sizeof(ptx::LogControl)});
  const auto make_byte_array = [](i64 bytes) {
    return Array{.element = *make_builtin_element("char"),
                 .shape = {bytes},
                 .pitch_bytes = bytes,
                 .contents = {.kind = Contents::Kind::bytes}};
  };
  Launch launch = prepared.launch;
  launch.arrays.insert(launch.arrays.begin() + control, make_byte_array(sizeof(ptx::LogControl)));
  for (Argument& argument : launch.arguments) argument.array += argument.array >= control ? 1 : 0;
  const auto log = static_cast<int>(launch.arrays.size());
  const auto log_bytes = static_cast<i64>(
      sizeof(ptx::LogHeader) + capacity * launch.block.get_count() * sizeof(ptx::LogRecord));
  launch.arrays.push_back(make_byte_array(log_bytes));
  const auto set = std::bit_cast<std::array<u8, sizeof(ptx::LogControl)>>(
      ptx::LogControl{get_emulated_row_address(launch, log, 0), static_cast<u64>(block),
                      static_cast<u64>(capacity)});
  launch.arrays[control].contents.bytes.assign(set.begin(), set.end());

  placement = make_emulated_placement(launch);
  placement.bases.pop_back();
  placement.bases.erase(placement.bases.begin() + control);
  const Program program = decode_program(ptx::parse_module(make_instrumented_ptx(prepared)),
                                         prepared.get_kernel().entry, variables);
  const Outputs outputs(program, launch);
  EXPECT_TRUE(outputs.get_faults().empty());
  return outputs.read_span({log, 0, log_bytes});
}

BlockTrace trace_from_log(const PreparedLaunch& prepared, const BlockTrace& emulated, i64 block,
                          i64 capacity) {
  Placement placement;
  const std::vector<u8> log = run_instrumented(prepared, block, capacity, placement);
  return read_trace_log(prepared, placement, log, emulated);
}

TEST(GpuTrace, TheInstrumentedKernelAssembles) {
  EXPECT_TRUE(
      assemble_ptx(make_instrumented_ptx(*prepare_mixed_kernel()), 90).starts_with("\177ELF"));
  EXPECT_MENTIONS(get_error_message([] { assemble_ptx("nonsense", 90); }), "cannot be assembled");
}

TEST(GpuTrace, TheLogReadsBackAsTheSameRequests) {
  const auto prepared = prepare_mixed_kernel();
  const BlockTrace emulated = trace_block(prepared->plan, 1);
  const BlockTrace traced =
      trace_from_log(*prepared, emulated, 1, compute_log_capacity(prepared->launch, emulated));
  EXPECT_TRUE(traced.finished);
  EXPECT_EQ(
      find_first_trace_difference(*prepared, emulated, traced).value_or(TraceDifference{}).text,
      "");
  const auto summarise_trace = [](const BlockTrace& trace) {
    std::vector<std::tuple<int, Space, u32, i64, i64, LaneAddresses>> rows;
    for (const WarpTrace& warp : trace.warps) {
      for (const Request& request : warp.requests)
        rows.emplace_back(request.site, request.space, request.mask, request.parent,
                          request.dependency_depth, request.addresses);
    }
    return rows;
  };
  EXPECT_GT(summarise_trace(traced).size(), 20);
  EXPECT_TRUE(summarise_trace(traced) == summarise_trace(emulated));
}

// The logging copy is too long to be unrolled, so its own lanes stay together for longer.
TEST(GpuTrace, AnUnrolledLoopKeepsTheRealKernelsLanes) {
  const auto prepared =
      prepare_launch({.source = "__global__ void k(int* a) { for (int i = threadIdx.x; "
                                "i < (int)blockDim.x; ++i) a[i] += 1; }",
                      .grid = Dim3{1},
                      .block = Dim3{32},
                      .arguments = {{"a", "[32]"}}});
  const BlockTrace emulated = trace_block(prepared->plan, 0);
  const BlockTrace traced =
      trace_from_log(*prepared, emulated, 0, compute_log_capacity(prepared->launch, emulated));
  EXPECT_TRUE(std::ranges::any_of(prepared->get_program().sites, [](const Site& site) {
    return site.instruction.unrolling == ptx::Unrolling::divergent;
  }));
  EXPECT_EQ(traced.warps[0].count, emulated.warps[0].count);
  EXPECT_EQ(
      find_first_trace_difference(*prepared, emulated, traced).value_or(TraceDifference{}).text,
      "");
}

TEST(GpuTrace, OtherAddressesAreShownAsLoggedAndNamed) {
  const auto prepared = prepare_mixed_kernel();
  const BlockTrace emulated = trace_block(prepared->plan, 1);
  const auto difference =
      find_first_trace_difference(*prepared, emulated, trace_from_log(*prepared, emulated, 2, 64));
  EXPECT_MENTIONS(difference->text,
                  "lane 0: access 1 is to in[1] on line 7 in the emulator and to in[2]");
  EXPECT_FALSE(difference->is_grouping_only);
}

TEST(GpuTrace, OtherLanesAreADifferenceOfGrouping) {
  const auto prepared = prepare_mixed_kernel();
  const BlockTrace emulated = trace_block(prepared->plan, 0);
  BlockTrace split = emulated;
  auto& requests = split.warps[0].requests;
  requests.insert(requests.begin(), requests[0]);
  requests[0].mask = 0xffff;
  requests[1].mask = 0xffff0000;
  EXPECT_TRUE(find_first_trace_difference(*prepared, emulated, split)->is_grouping_only);
}

TEST(GpuTrace, AFullLogSaysSoAndAgreesAsFarAsItGoes) {
  const auto prepared = prepare_mixed_kernel();
  const BlockTrace emulated = trace_block(prepared->plan, 0);
  const BlockTrace traced = trace_from_log(*prepared, emulated, 0, 3);
  EXPECT_FALSE(traced.finished);
  EXPECT_EQ(traced.warps[0].count, 3);
  EXPECT_FALSE(find_first_trace_difference(*prepared, emulated, traced));
}

}  // namespace
}  // namespace wg::test
