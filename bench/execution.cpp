// Times launches whose every value is computed, on a program's memory.
#include "analysis/execution/run_launch.hpp"
#include "analysis/hazards/check_hazards.hpp"
#include "timing.hpp"
#include "worker/pipeline.hpp"

namespace wg::bench {
namespace {

constexpr int kSide = 768;
constexpr char kSource[] = {
#embed "execution.cu"
};

template <class T>
std::vector<u8> encode_parameter(T value) {
  return std::bit_cast<std::array<u8, sizeof value>>(value) | std::ranges::to<std::vector>();
}

u64 upload_matrix(DeviceMemory& memory, const std::vector<float>& values) {
  const i64 bytes = std::ssize(values) * 4;
  const u64 address = memory.allocate_linear(AllocationKind::device, bytes)->address;
  memory.write_range(address, {reinterpret_cast<const u8*>(values.data()), values.size() * 4});
  return address;
}

LaunchRun run_call(const CompiledKernel& compiled, const KernelCall& call, DeviceMemory& memory) {
  const Launch launch = capture_launch(call, compiled.kernel.signature, memory,
                                       {may_follow_stored_pointers(compiled.program)});
  return run_launch(compiled.program, launch, memory);
}

[[gnu::noipa]] void multiply_matrices(const float* a, const float* b, float* c, int side) {
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      float sum = 0;
      for (int k = 0; k < side; ++k) sum += a[row * side + k] * b[k * side + column];
      c[row * side + column] = sum;
    }
  }
}

std::shared_ptr<const CompiledKernel> compile_kernel(Pipeline& pipeline, const std::string& kernel,
                                                     int tile) {
  return pipeline
      .prepare_launch({.source = std::string(std::begin(kSource), std::end(kSource)),
                       .kernel = kernel,
                       .defines = {{"TILE", std::to_string(tile)}}})
      ->compiled;
}

// Small integers make every sum exact, so the two results must be equal.
void measure_product(Pipeline& pipeline, const std::string& kernel, int tile) {
  std::vector<float> a(i64{kSide} * kSide);
  std::vector<float> b(a.size());
  std::vector<float> expected(a.size());
  for (std::size_t index = 0; index < a.size(); ++index) {
    a[index] = static_cast<float>(hash_index(1, index) % 16);
    b[index] = static_cast<float>(hash_index(2, index) % 16);
  }
  DeviceMemory memory;
  const u64 result = upload_matrix(memory, expected);
  const KernelCall call{.grid = {kSide / tile, kSide / tile},
                        .block = {tile, tile},
                        .parameters = {encode_parameter(upload_matrix(memory, a)),
                                       encode_parameter(upload_matrix(memory, b)),
                                       encode_parameter(result), encode_parameter(kSide)}};
  const auto compiled = compile_kernel(pipeline, kernel, tile);
  const double emulated_ms =
      compute_median(3, [&] { return measure_cpu_ms([&] { run_call(*compiled, call, memory); }); });
  const double plain_ms = compute_median(3, [&] {
    return measure_cpu_ms([&] { multiply_matrices(a.data(), b.data(), expected.data(), kSide); });
  });
  if (std::memcmp(memory.get_range(result, 4).data(), expected.data(), 4 * expected.size()) != 0)
    throw_error(ErrorKind::internal, "{} differs from the plain loop", kernel);
  print_row(std::format("768x768 product, {}, {}x{} threads, CPU time against a plain loop", kernel,
                        tile, tile),
            emulated_ms, plain_ms);

  const double check_ms = compute_median(3, [&] {
    return measure_cpu_ms([&] {
      Launch launch = capture_launch(call, compiled->kernel.signature, memory);
      memory.take_snapshot(launch);
      if (check_hazards(decode_hazard_kernel(compiled->kernel), launch).has_hazard())
        throw_error(ErrorKind::internal, "{} has a hazard", kernel);
    });
  });
  print_row("The same with the hazard check, against without", emulated_ms + check_ms, emulated_ms);
}

void measure_repeats(Pipeline& pipeline) {
  constexpr int kCopySide = 2048;
  DeviceMemory memory;
  const std::vector<float> values(i64{kCopySide} * kCopySide, 1);
  const KernelCall call{
      .grid = {kCopySide / 16, kCopySide / 16},
      .block = {16, 16},
      .parameters = {encode_parameter(upload_matrix(memory, values)),
                     encode_parameter(upload_matrix(memory, values)), encode_parameter(kCopySide)}};
  const auto compiled = compile_kernel(pipeline, "copy", 16);
  const auto measure_launches = [&](int launch_count) {
    return compute_median(5, [&] {
      return measure_cpu_ms([&] {
        LaunchRun run;
        for (int launch = 0; launch < launch_count; ++launch) {
          if (!is_repeated_launch(run, memory)) run = run_call(*compiled, call, memory);
        }
      });
    });
  };
  print_row("1,000 identical launches of a 2048x2048 copy, CPU time against one",
            measure_launches(1000), measure_launches(1));
}

}  // namespace
}  // namespace wg::bench

int main() {
  using namespace wg::bench;
  return run_benchmark([] {
    wg::Pipeline pipeline;
    for (const char* kernel : {"naive", "tiled"}) {
      for (const int tile : {16, 32}) measure_product(pipeline, kernel, tile);
    }
    measure_repeats(pipeline);
  });
}
