// Textures, surfaces, and what passes between kernels: heap blocks and function pointers. Prints
// each check that fails. An argument selects a mistake.
#include <cuda_fp16.h>

#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

#include "expect.cuh"

using Texture = cudaTextureObject_t;

template <class T>
cudaResourceDesc make_array(const std::vector<T>& texels, cudaExtent extent, unsigned flags = 0,
                            cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  EXPECT_OK(cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags));
  cudaMemcpy3DParms copy{};
  copy.extent = {extent.width, std::max<size_t>(extent.height, 1), std::max<size_t>(extent.depth, 1)};
  copy.srcPtr = {(void*)texels.data(), extent.width * sizeof(T), extent.width, copy.extent.height};
  copy.dstArray = resource.res.array.array;
  copy.kind = cudaMemcpyHostToDevice;
  EXPECT_OK(cudaMemcpy3D(&copy));
  return resource;
}

cudaTextureDesc make_sampler(cudaTextureAddressMode mode, bool is_filtered = false, bool is_normalized = false) {
  cudaTextureDesc sampler{{mode, mode, mode}, is_filtered ? cudaFilterModeLinear : cudaFilterModePoint};
  sampler.normalizedCoords = is_normalized;
  return sampler;
}

enum Fetch { kIndexed, k1D, k2D, k3D, kLayered, kCubemap, kGather, kSignedBytes };

__managed__ float4 fetched;

__global__ void fetch_texel(Texture texture, Fetch fetch, float x, float y, float z) {
  if (fetch == kIndexed) fetched = tex1Dfetch<float4>(texture, x);
  if (fetch == k1D) fetched = tex1D<float4>(texture, x);
  if (fetch == k2D) fetched = tex2D<float4>(texture, x, y);
  if (fetch == k3D) fetched = tex3D<float4>(texture, x, y, z);
  if (fetch == kLayered) fetched = tex2DLayered<float4>(texture, x, y, z);
  if (fetch == kCubemap) fetched = texCubemap<float4>(texture, x, y, z);
  if (fetch == kGather) fetched = tex2Dgather<float4>(texture, x, y, 0);
  if (fetch == kSignedBytes) fetched.x = tex1D<char2>(texture, x).y;
}

float4 sample(cudaResourceDesc resource, cudaTextureDesc sampler, Fetch fetch, float x, float y = 0, float z = 0) {
  Texture texture = 0;
  EXPECT_OK(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
  fetch_texel<<<1, 1>>>(texture, fetch, x, y, z);
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_OK(cudaDestroyTextureObject(texture));
  return fetched;
}

void check_textures() {
  std::vector<float> ramp(96);
  for (int i = 0; i < 96; ++i) ramp[i] = 10 + i;
  const auto row = make_array(ramp, {4, 0, 0});
  EXPECT(sample(row, make_sampler(cudaAddressModeClamp), k1D, 2.99f).x == 12);
  EXPECT(sample(row, make_sampler(cudaAddressModeClamp), k1D, -7).x == 10);
  EXPECT(sample(row, make_sampler(cudaAddressModeWrap), k1D, 5).x == 13);  // needs normalised coordinates
  EXPECT(sample(row, make_sampler(cudaAddressModeWrap, false, true), k1D, -0.7f).x == 11);
  EXPECT(sample(row, make_sampler(cudaAddressModeMirror, false, true), k1D, 1.3f).x == 12);
  EXPECT(sample(row, make_sampler(cudaAddressModeWrap, true, true), k1D, 0).x == 11.5f);
  EXPECT(sample(row, make_sampler(cudaAddressModeClamp, true), k1D, 1.8f).x == 11 + 77 / 256.0f);
  auto bordered = make_sampler(cudaAddressModeBorder, true);
  bordered.borderColor[0] = 3;
  EXPECT(sample(row, bordered, k1D, 4).x == 8);

  const auto filtered = make_sampler(cudaAddressModeClamp, true);
  const auto plane = make_array(ramp, {4, 3, 0});
  EXPECT(sample(plane, filtered, k2D, 1.75f, 1).x == 10 + 1.25f + 4 * 0.5f);
  const float4 corners = sample(plane, make_sampler(cudaAddressModeClamp), kGather, 2, 1);
  EXPECT(corners.x == 15 && corners.y == 16 && corners.z == 12 && corners.w == 11);
  EXPECT(sample(make_array(ramp, {4, 3, 2}), filtered, k3D, 1, 2, 0.75f).x == 10 + 0.5f + 4 * 1.5f + 12 * 0.25f);
  EXPECT(sample(make_array(ramp, {4, 3, 2}, cudaArrayLayered), filtered, kLayered, 1, 0.5f, 9).x == 22.5f);
  const auto cube = make_array(ramp, {4, 4, 6}, cudaArrayCubemap);
  EXPECT(sample(cube, make_sampler(cudaAddressModeWrap), kCubemap, 1, 0.8f, 0.3f).x == 10 + 1);
  EXPECT(sample(cube, make_sampler(cudaAddressModeWrap), kCubemap, 0.3f, -0.8f, -1).x == 10 + 5 * 16 + 3 * 4 + 1);

  auto normalizing = make_sampler(cudaAddressModeClamp);
  normalizing.readMode = cudaReadModeNormalizedFloat;
  const float4 color = sample(make_array<uchar4>({{0, 51, 255, 102}}, {1, 0, 0}), normalizing, k1D, 0);
  EXPECT(color.x == 0 && color.y == 0.2f && color.z == 1 && color.w == 0.4f);
  EXPECT(sample(make_array<short>({-32768}, {1, 0, 0}), normalizing, k1D, 0).x == -1);
  const auto bytes = make_array<char2>({{1, 2}, {3, -4}}, {2, 0, 0});
  EXPECT(sample(bytes, make_sampler(cudaAddressModeClamp), kSignedBytes, 1).x == -4);
  EXPECT(sample(make_array<__half>({1.0f, 2.5f}, {2, 0, 0}, 0, cudaCreateChannelDescHalf()), filtered, k1D, 1).x == 1.75f);
  Texture texture = 0;
  EXPECT(cudaCreateTextureObject(&texture, &bytes, &filtered, nullptr) == cudaErrorInvalidFilterSetting);
  cudaGetLastError();

  cudaResourceDesc memory{cudaResourceTypeLinear};
  auto& linear = memory.res.linear;
  linear = {nullptr, cudaCreateChannelDesc<float4>(), 96 * sizeof(float)};
  cudaMalloc(&linear.devPtr, linear.sizeInBytes);
  cudaMemcpy(linear.devPtr, ramp.data(), linear.sizeInBytes, cudaMemcpyHostToDevice);
  EXPECT(sample(memory, {}, kIndexed, 23).w == 105);
  EXPECT(sample(memory, {}, kIndexed, 24).x == 0);
  memory.resType = cudaResourceTypePitch2D;
  memory.res.pitch2D = {linear.devPtr, cudaCreateChannelDesc<float2>(), 3, 4, 64};
  EXPECT(sample(memory, make_sampler(cudaAddressModeClamp), k2D, 9, 2).y == 10 + 2 * 16 + 2 * 2 + 1);
}

__global__ void transpose_surface(cudaSurfaceObject_t out, cudaSurfaceObject_t in, int x_scale) {
  const int x = threadIdx.x, y = threadIdx.y;
  surf2Dwrite(surf2Dread<int>(in, 4 * (x + 1), y, cudaBoundaryModeClamp) + surf2Dread<int>(in, 4 * x, y - 9, cudaBoundaryModeZero),
              out, x_scale * y, x);
}

void check_surfaces(int x_scale) {
  const std::vector<int> values = {1, 2, 3, 4, 5, 6};
  const auto in = make_array(values, {3, 2, 0}, cudaArraySurfaceLoadStore);
  cudaResourceDesc out{cudaResourceTypeArray};
  const auto format = cudaCreateChannelDesc<int>();
  cudaMallocArray(&out.res.array.array, &format, 2, 3, cudaArraySurfaceLoadStore);
  cudaSurfaceObject_t surfaces[2];
  cudaCreateSurfaceObject(&surfaces[0], &out);
  cudaCreateSurfaceObject(&surfaces[1], &in);
  transpose_surface<<<1, dim3(3, 2)>>>(surfaces[0], surfaces[1], x_scale);
  std::vector<int> result(6);
  EXPECT_OK(cudaMemcpy2DFromArray(result.data(), 8, out.res.array.array, 0, 0, 8, 3, cudaMemcpyDeviceToHost));
  EXPECT((result == std::vector<int>{2, 5, 3, 6, 3, 6}));
}

struct Shape {
  __host__ __device__ virtual int get_area() const { return 1; }
};
struct Square : Shape {
  int side = 5;
  __host__ __device__ int get_area() const override { return side * side; }
};
__device__ int negate(int value) { return -value; }
__device__ int (*device_negate)(int) = negate;
__managed__ int area;

__global__ void create_shape(Shape** shape) { *shape = malloc(20 << 20) != nullptr ? new Square : nullptr; }
__global__ void destroy_shape(Shape** shape) { free(*shape); }
__global__ void measure_shape(Shape** shape, int (*transform)(int)) { area = transform((*shape)->get_area()); }

void check_pointers(bool uses_host_address, bool frees_early) {
  Shape** shape = nullptr;
  cudaMalloc(&shape, sizeof *shape);
  int (*transform)(int) = abs;
  if (!uses_host_address) cudaMemcpyFromSymbol(&transform, device_negate, sizeof transform);
  create_shape<<<1, 1>>>(shape);
  if (frees_early) destroy_shape<<<1, 1>>>(shape);
  measure_shape<<<1, 1>>>(shape, transform);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess && area == -25);
}

int main(int argc, char** argv) {
  const auto is_selected = [&](const char* mistake) { return argc > 1 && strcmp(argv[1], mistake) == 0; };
  cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20);
  if (argc == 1) check_textures();
  if (is_selected("no-texture")) fetch_texel<<<1, 1>>>(0, k1D, 0, 0, 0);
  check_surfaces(is_selected("x-in-texels") ? 1 : is_selected("outside-surface") ? 8 : 4);
  check_pointers(is_selected("host-function"), is_selected("freed-object"));
  report_checks();
}
