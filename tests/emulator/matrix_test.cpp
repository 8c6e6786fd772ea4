// Tensor core instructions, against products computed on the host.
#include "support/support.hpp"

namespace wg::test {
namespace {

// Small integers, which every element type holds exactly.
double get_a(int row, int k) { return (row * 7 + k * 3) % 11; }
double get_b(int k, int column) { return (k * 5 + column * 2) % 13; }
double get_c(int row, int column) { return row - 2 * column; }

constexpr const char* kElementFunctions = R"(
__device__ int get_a(int row, int k) { return (row * 7 + k * 3) % 11; }
__device__ int get_b(int k, int column) { return (k * 5 + column * 2) % 13; }
__device__ int get_c(int row, int column) { return row - 2 * column; }
)";

struct Product {
  int m = 0;
  int n = 0;
  int k = 0;
};

// `out` holds each product in turn, row by row.
void expect_products(const std::string& source, const std::vector<Product>& products) {
  std::vector<double> expected;
  for (const auto [m, n, k] : products) {
    for (int index = 0; index < m * n; ++index) {
      double& sum = expected.emplace_back(get_c(index / n, index % n));
      for (int i = 0; i < k; ++i) sum += get_a(index / n, i) * get_b(i, index % n);
    }
  }
  const Analysis analysis =
      analyze_experiment({.source = kElementFunctions + source,
                          .arch = "compute_90",
                          .grid = Dim3{1},
                          .block = Dim3{32},
                          .arguments = {{"out", std::format("[{}]", expected.size())}}});
  EXPECT_NE(analysis.findings[0].severity, Severity::fault)
      << analysis.findings[0].format_message();
  EXPECT_EQ(get_final_values(*analysis.prepared, "out"), expected);
}

TEST(Wmma, MultipliesEveryTypeShapeAndLayout) {
  expect_products(R"(#include <mma.h>
using namespace nvcuda::wmma;
template <int M, int N, int K, class Tag, class In, class Out, class LayoutA, class LayoutB>
__device__ void multiply(float*& out, char* scratch, layout_t layout) {
  constexpr int kStride = 48;
  In* a = (In*)scratch;
  In* b = (In*)(scratch + 12288);
  Out* c = (Out*)(scratch + 24576);
  const auto locate = [](bool is_row_major, int row, int column) {
    return is_row_major ? row * kStride + column : column * kStride + row;
  };
  for (int i = threadIdx.x; i < 1024; i += 32) {
    a[locate(std::is_same_v<LayoutA, row_major>, i / 32, i % 32)] = In(float(get_a(i / 32, i % 32)));
    b[locate(std::is_same_v<LayoutB, row_major>, i / 32, i % 32)] = In(float(get_b(i / 32, i % 32)));
    c[locate(layout == mem_row_major, i / 32, i % 32)] = Out(float(get_c(i / 32, i % 32)));
  }
  __syncwarp();
  fragment<matrix_a, M, N, K, Tag, LayoutA> a_fragment;
  fragment<matrix_b, M, N, K, Tag, LayoutB> b_fragment;
  fragment<accumulator, M, N, K, Out> sum;
  load_matrix_sync(a_fragment, a, kStride);
  load_matrix_sync(b_fragment, b, kStride);
  load_matrix_sync(sum, c, kStride, layout);
  mma_sync(sum, a_fragment, b_fragment, sum);
  store_matrix_sync(c, sum, kStride, layout == mem_row_major ? mem_col_major : mem_row_major);
  __syncwarp();
  for (int i = threadIdx.x; i < M * N; i += 32) out[i] = c[locate(layout != mem_row_major, i / N, i % N)];
  __syncwarp();
  out += M * N;
}
__global__ void k(float* out) {
  __shared__ __align__(32) char s[36864];
  multiply<16, 16, 16, half, half, float, row_major, row_major>(out, s, mem_row_major);
  multiply<32, 8, 16, half, half, half, col_major, col_major>(out, s, mem_col_major);
  multiply<8, 32, 16, half, half, half, row_major, col_major>(out, s, mem_row_major);
  multiply<8, 32, 16, __nv_bfloat16, __nv_bfloat16, float, col_major, row_major>(out, s, mem_col_major);
  multiply<16, 16, 8, precision::tf32, float, float, col_major, col_major>(out, s, mem_row_major);
  multiply<16, 16, 16, signed char, signed char, int, col_major, col_major>(out, s, mem_row_major);
  multiply<32, 8, 16, unsigned char, unsigned char, int, row_major, row_major>(out, s, mem_col_major);
  multiply<8, 8, 4, double, double, double, row_major, row_major>(out, s, mem_col_major);
})",
                  {{16, 16, 16},
                   {32, 8, 16},
                   {8, 32, 16},
                   {8, 32, 16},
                   {16, 16, 8},
                   {16, 16, 16},
                   {32, 8, 16},
                   {8, 8, 4}});
}

// The PTX ISA specifies these fragments, so the kernel reads and writes their elements itself.
TEST(Mma, TakesFragmentsFromLdmatrixOrFromRegisters) {
  expect_products(R"(
__global__ void k(float* out) {
  __shared__ __align__(16) __half a[16][24], b[16][8], d[16][8];
  const int lane = threadIdx.x, group = lane / 4, member = lane % 4;
  for (int i = lane; i < 256; i += 32) a[i / 16][i % 16] = get_a(i / 16, i % 16);
  for (int i = lane; i < 128; i += 32) b[i / 8][i % 8] = get_b(i / 8, i % 8);
  __syncwarp();
  const auto get_address = [](void* pointer) { return unsigned(__cvta_generic_to_shared(pointer)); };
  unsigned x[4], y[2];
  float c[4];
  for (int i = 0; i < 4; ++i) c[i] = get_c(group + i / 2 * 8, 2 * member + i % 2);
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
      : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]) : "r"(get_address(&a[lane % 16][lane / 16 * 8])));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];"
      : "=r"(y[0]), "=r"(y[1]) : "r"(lane < 16 ? get_address(b[lane]) : 1));
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
  const __half2 pairs[2] = {__floats2half2_rn(c[0], c[1]), __floats2half2_rn(c[2], c[3])};
  asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1,%2};"
      :: "r"(get_address(d[lane % 16])), "r"(*(unsigned*)&pairs[0]), "r"(*(unsigned*)&pairs[1]) : "memory");
  __syncwarp();
  for (int i = lane; i < 128; i += 32) out[i] = d[i / 8][i % 8];

  // Without the rounding of the conversion, the tensor core would truncate these.
  for (int i = 0; i < 4; ++i) {
    const float value = get_a(group + i % 2 * 8, member + i / 2 * 4);
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(x[i]) : "f"(value * (1 - 1.0f / 8192)));
    c[i] = get_c(group + i / 2 * 8, 2 * member + i % 2);
  }
  for (int i = 0; i < 2; ++i) y[i] = __float_as_uint(get_b(member + 4 * i, group));
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
  for (int i = 0; i < 4; ++i) out[128 + (group + i / 2 * 8) * 8 + 2 * member + i % 2] = c[i];
})",
                  {{16, 8, 16}, {16, 8, 8}});
}

TEST(Wmma, AStrideThatLeavesTheArrayIsOutOfBounds) {
  const Analysis analysis = analyze_experiment({.source = R"(#include <mma.h>
using namespace nvcuda::wmma;
__global__ void k(float* out, int stride) {
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 1);
  store_matrix_sync(out, sum, stride, mem_row_major);
})",
                                                .grid = Dim3{1},
                                                .block = Dim3{32},
                                                .arguments = {{"out", "[256]"}, {"stride", "32"}}});
  ASSERT_NE(analysis.find_finding("out_of_bounds"), nullptr);
  EXPECT_EQ(analysis.find_finding("out_of_bounds")->line, 6);
}

}  // namespace
}  // namespace wg::test
