// The launches of a real program, as the findings and views see them.
#include "program/program_support.hpp"

namespace wg::test {
namespace {

Settings make_shapes_program() {
  return {{"include/kernels.cuh", R"(#pragma once
template <class T, int kWidth>
__global__ void transpose(const T* in, T (*out)[kWidth]) {
  __shared__ T tile[kWidth][kWidth];
  tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * kWidth + threadIdx.x];
  __syncthreads();
  out[threadIdx.y][threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
)"},
          {"main.cu", R"(#include <cstdio>
#include <kernels.cuh>
struct Image { float* pixels; int width; };
__constant__ float weights[2][2];
__global__ void scale(Image image, float factor, int offset) { image.pixels[threadIdx.x] *= factor * weights[1][offset + 1]; }
extern "C" __global__ void clear_rows(int** rows) { rows[blockIdx.x][threadIdx.x] = 0; }
namespace volume { static __global__ void clear(cudaPitchedPtr v) { ((double*)((char*)v.ptr + blockIdx.x * v.pitch))[threadIdx.x] = 1.5; } }
void run_other(float* values);
extern "C" int get_answer(void);
int main() {
  float *in, *out;
  cudaMalloc(&in, 1024 * sizeof(float)); cudaMemset(in, 0, 4096);
  cudaMalloc(&out, 1024 * sizeof(float));
  transpose<float, 32><<<1, dim3(32, 32)>>>(in, (float (*)[32])out);
  for (int i = 0; i < 3; ++i) scale<<<1, 32>>>({in + 64, 32}, 0.5f, -1);
  int *host[4], **table;
  cudaMalloc(&table, sizeof host);
  for (int*& row : host) cudaMalloc(&row, 32 * sizeof(int));
  cudaMemcpy(table, host, sizeof host, cudaMemcpyHostToDevice);
  clear_rows<<<4, 32>>>(table);
  for (int i = 0; i < 4; ++i) host[i] = (int*)out + 256 * i;
  cudaMemcpy(table, host, sizeof host, cudaMemcpyHostToDevice);
  clear_rows<<<4, 256>>>(table);
  cudaPitchedPtr v;
  cudaMalloc3D(&v, make_cudaExtent(32 * sizeof(double), 2, 3));
  volume::clear<<<6, 32>>>(v);
  run_other(in);
  printf("%d %s\n", get_answer(), GREETING);
}
)"},
          {"lib/other.cu", R"(
__global__ void gather(float* values) {
  values[threadIdx.x * 32] = 1;
}
void run_other(float* values) { gather<<<1, 32>>>(values); }
)"},
          {"answer.c", R"(#include <omp.h>
int get_answer(void) {
  int class = 0;
#pragma omp parallel num_threads(2) reduction(+ : class)
  class += 21;
  return class;
}
)"}};
}

const Array& get_array(const ProgramLaunch& launch, const std::string& name) {
  return launch.prepared->launch.arrays.at(launch.prepared->launch.find_array(name));
}

TEST(CapturedLaunch, HasTheProgramsNamesTypesShapesAndLines) {
  const SourceDirectory files(make_shapes_program());
  ProgramSource source = read_program_source(
      {files.get_path("main.cu"), files.get_path("lib/other.cu"), files.get_path("answer.c")},
      {files.get_path("include")});
  source.defines["GREETING"] = "\"a, b\"";
  const ProgramResult result = run_program(source);
  ASSERT_EQ(result.output, "42 a, b\n");
  ASSERT_EQ(result.launches.size(), 6);
  EXPECT_FALSE(result.has_fault()) << result.findings.front().format_message();
  const auto expect_launch = [&](int index, const std::string& kernel, int line,
                                 const Settings& arguments) {
    const ProgramLaunch& launch = result.launches[index];
    EXPECT_EQ(std::pair(launch.kernel, launch.line), std::pair(kernel, line));
    EXPECT_EQ(launch.prepared->experiment.arguments, arguments);
  };
  expect_launch(0, "transpose<float, 32>", 14, {{"in", "[1024]"}, {"out", "[32][32]"}});
  expect_launch(1, "scale", 15,
                {{"image.pixels", "[1024]:at=64"},
                 {"image.width", "32"},
                 {"factor", "0.5"},
                 {"offset", "-1"}});
  expect_launch(2, "clear_rows", 20, {{"rows", "[4][32]"}});
  expect_launch(3, "clear_rows", 23, {{"rows", "[4][256]:one-block"}});
  expect_launch(4, "volume::clear", 26, {{"v", "[3][2][32]:pitched:as=double"}});
  expect_launch(5, "gather", 5, {{"values", "[1024]"}});
  EXPECT_EQ(result.launches[1].count, 3);
  EXPECT_EQ(result.launches[5].file, files.get_path("lib/other.cu"));
  EXPECT_EQ(get_array(result.launches[0], "tile").shape, (Dim3{32, 32}));
  EXPECT_EQ(get_array(result.launches[1], "weights").shape, (Dim3{2, 2}));
  EXPECT_EQ(get_array(result.launches[1], "image.pixels").element.name, "float");

  const ProgramFinding* conflict = find_program_finding(result, FindingKind::bank_conflict);
  ASSERT_NE(conflict, nullptr);
  EXPECT_EQ(conflict->line, 2);
  EXPECT_TRUE(conflict->cause.starts_with("At include/kernels.cuh:7.")) << conflict->cause;
  const ProgramFinding* strided = find_program_finding(result, FindingKind::strided);
  ASSERT_NE(strided, nullptr);
  EXPECT_EQ(std::pair(strided->file, strided->line),
            std::pair(files.get_path("lib/other.cu").string(), 3));

  // An edit of the kernel runs on the captured launch.
  const auto compile_edit = [](const std::string& text) {
    return prepare_launch({.source = text})->compiled;
  };
  const PreparedLaunch& captured = *result.launches[5].prepared;
  const auto edited = replace_kernel(
      captured,
      compile_edit("__global__ void gather(float* values) { values[threadIdx.x + 1000] = 1; }"));
  EXPECT_EQ(count_launch(edited->plan).value().faults.at(0).kind, FaultKind::out_of_bounds);
  EXPECT_TRUE(
      get_error_message([&] {
        replace_kernel(
            captured,
            compile_edit("__global__ void gather(float* values, int n) { values[n] = 1; }"));
      }).contains("parameters"));
}

TEST(CapturedLaunch, DeviceCodeMayUseAnotherFiles) {
  const SourceDirectory files({{"a.cu", R"(#include <cstdio>
extern __device__ int base;
__device__ int add_base(int value);
template <class F> __global__ void k(F get) { printf("%d\n", add_base(get()) + base); }
int main() { int two = 2; k<<<1, 1>>>([=] __device__() { return two; }); cudaDeviceSynchronize(); }
)"},
                               {"b.cu",
                                "__device__ int base = 20;\n"
                                "__device__ int add_base(int value) { return value + base; }\n"}});
  const ProgramResult result =
      run_program(read_program_source({files.get_path("a.cu"), files.get_path("b.cu")}, {}));
  EXPECT_EQ(result.output, "42\n");
  EXPECT_EQ(result.launches.at(0).line, 5);
}

}  // namespace
}  // namespace wg::test
