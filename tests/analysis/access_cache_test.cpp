// The executor's cached path must agree with its general path, which is the only one that it takes
// for an observer of load dependencies.
#include <ranges>
#include "analysis/execution/run_launch.hpp"

#include "support/support.hpp"

namespace wg::test {
namespace {

class DependencyObserver : public Observer {
 public:
  i64 handle_request(const RequestEvent& /*event*/) override { return 0; }
  [[nodiscard]] bool should_track_dependencies() const override { return true; }
};

// Each pass changes the pattern, the mask or the alignment, and the last ones overrun `in`.
constexpr const char* kChangingPatterns = R"(template <class T> __device__ void move(
    T* out, const T* in, int pass, int step, int lane_count) {
  __shared__ T tile[160];
  int t = threadIdx.x + blockDim.x * threadIdx.y, lane = t % 32;
  const T* source = in + lane * step / 2 + (step < 0 ? 64 : 0) + 37 * pass + blockIdx.x;
  T* destination = out + (pass * gridDim.x + blockIdx.x) * 256 + (pass % 7 ? t : t * 5 % 128);
  if (lane < lane_count) { tile[t] = source[0]; tile[128 + lane] = in[lane]; }
  __syncthreads();
  if (lane < lane_count) { destination[0] = tile[t / 8 + pass % 3]; destination[128] = source[9]; }
  __syncthreads();
}
__global__ void k(char* out, const char* in, int pass_count) {
  for (int pass = 0; pass < pass_count; ++pass) {
    int step = pass / 4 % 7 - 2, lane_count = pass / 3 % 4 ? 32 : 19;
    move(out, in, pass, step, lane_count);
    move((short*)(out + (1 << 21)), (const short*)in, pass, step, lane_count);
    move((int*)(out + (2 << 21)), (const int*)in, pass, step, lane_count);
    move((double*)(out + (3 << 21)), (const double*)in, pass, step, lane_count);
    move((int4*)(out + (4 << 21)), (const int4*)in, pass, step, lane_count);
    atomicAdd((int*)(out + (5 << 21)) + threadIdx.x * step % 4 + 4, pass);
  }
})";

TEST(AccessCache, ChangesNoValueCountOrFault) {
  const auto compiled =
      prepare_launch({.source = kChangingPatterns,
                      .grid = Dim3{},
                      .block = Dim3{},
                      .arguments = {{"out", "[1]"}, {"in", "[1]"}, {"pass_count", "0"}}})
          ->compiled;
  const auto encode_parameter = []<class T>(T value) {
    return std::bit_cast<std::array<u8, sizeof value>>(value) | std::ranges::to<std::vector>();
  };
  for (const bool is_pitched : {false, true}) {
    std::array<DeviceMemory, 2> memories;
    std::array<Totals, 2> totals;
    for (const int index : {0, 1}) {
      DeviceMemory& memory = memories[index];
      const DeviceAllocation* out = memory.allocate_linear(AllocationKind::device, 6 << 21);
      const DeviceAllocation* in = is_pitched
                                       ? memory.allocate_pitched({2000, 24}, 2048)
                                       : memory.allocate_linear(AllocationKind::device, 49'152);
      u64 position = 0;
      for (u8& byte : memory.get_writable_bytes(in->id)) byte = hash_index(0, position++);
      const Launch launch =
          capture_launch({.grid = {3},
                          .block = {16, 8},
                          .parameters = {encode_parameter(out->address),
                                         encode_parameter(in->address), encode_parameter(90)}},
                         compiled->kernel.signature, memory);
      RunOptions options;
      if (index == 1)
        options.make_observer = [](const Plan&) { return std::make_unique<DependencyObserver>(); };
      totals[index] = run_launch(compiled->program, launch, memory, options).totals;
    }
    EXPECT_TRUE(std::ranges::equal(memories[0].get_bytes({}), memories[1].get_bytes({})));
    EXPECT_EQ(totals[0].sites, totals[1].sites);
    EXPECT_EQ(totals[0].traffic, totals[1].traffic);
    ASSERT_EQ(totals[0].faults.size(), is_pitched ? 2 : 1);
    EXPECT_TRUE(std::ranges::equal(totals[0].faults, totals[1].faults, {}, &Fault::address,
                                   &Fault::address));
  }
}

}  // namespace
}  // namespace wg::test
