// Correct uses of the runtime API. The argument names the function to run; none has a finding.
#include <cstring>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "expect.cuh"

__global__ void add(int* values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void set_every_other(int* values, int value) { values[2 * threadIdx.x] = value; }
__global__ void copy_values(int* out, const int* in) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void greet(int index) { printf("kernel %d\n", index); }
__global__ void __launch_bounds__(128) use_shared(int* out) {
  __shared__ int fixed[256];
  extern __shared__ int dynamic[];
  fixed[threadIdx.x] = dynamic[16'000 + threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = fixed[31 - threadIdx.x] + dynamic[16'031 - threadIdx.x];
}

__constant__ int factors[4] = {1, 2, 3, 4};
__device__ int counter = 7;
__device__ int* counter_pointer = &counter;
__managed__ int managed_total = 5;
__global__ void use_symbols() { managed_total += (*counter_pointer *= factors[2]); }

int* upload(const std::vector<int>& values) {
  int* device = nullptr;
  EXPECT_OK(cudaMalloc(&device, values.size() * sizeof(int)));
  EXPECT_OK(cudaMemcpy(device, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice));
  return device;
}

std::vector<int> download(const int* device, size_t count) {
  std::vector<int> values(count);
  EXPECT_OK(cudaMemcpy(values.data(), device, count * sizeof(int), cudaMemcpyDeviceToHost));
  return values;
}

std::vector<int> make_sequence(size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

void copy_linear() {
  const std::vector<int> values = make_sequence(1'500'001);  // more than the staging area holds
  const size_t bytes = values.size() * sizeof(int);
  int *first = upload(values), *second = nullptr;
  EXPECT_OK(cudaMalloc(&second, bytes));
  EXPECT_OK(cudaMemcpy(second, first, bytes, cudaMemcpyDefault));
  EXPECT(download(second, values.size()) == values);
  std::vector<int> copy(values.size());
  EXPECT_OK(cudaMemcpy(copy.data(), values.data(), bytes, cudaMemcpyHostToHost));
  EXPECT(copy == values);
  EXPECT_OK(cudaMemset(second + 1, 0x101, 2 * sizeof(int)));
  EXPECT((download(second, 4) == std::vector<int>{0, 0x01010101, 0x01010101, 3}));
  EXPECT_OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  EXPECT_OK(cudaMalloc(&first, 0));
  EXPECT(first == nullptr);
}

void copy_pitched() {
  const std::vector<int> values = make_sequence(100 * 6 * 3);
  int* rows = nullptr;
  size_t pitch = 0;
  EXPECT_OK(cudaMallocPitch(&rows, &pitch, 400, 6));
  EXPECT(pitch == 512);
  EXPECT_OK(cudaMemcpy2D(rows, pitch, values.data(), 400, 400, 6, cudaMemcpyHostToDevice));
  EXPECT_OK(cudaMemset2D(rows + 1, 2 * pitch, 0, 4, 3));
  int corner[3][2];
  EXPECT_OK(cudaMemcpy2D(corner, 8, rows, pitch, 8, 3, cudaMemcpyDeviceToHost));
  EXPECT(corner[0][1] == 0 && corner[1][1] == 101 && corner[2][0] == 200 && corner[2][1] == 0);

  cudaMemcpy3DParms copy = {};
  copy.extent = make_cudaExtent(400, 6, 3);
  EXPECT_OK(cudaMalloc3D(&copy.dstPtr, copy.extent));
  EXPECT(copy.dstPtr.pitch == 512 && copy.dstPtr.xsize == 400 && copy.dstPtr.ysize == 6);
  EXPECT_OK(cudaMemset3D(copy.dstPtr, 0xff, copy.extent));
  copy.srcPtr = make_cudaPitchedPtr(const_cast<int*>(values.data()), 400, 100, 6);
  copy.srcPos = make_cudaPos(8, 1, 1);
  copy.extent = make_cudaExtent(4, 2, 2);
  copy.kind = cudaMemcpyHostToDevice;
  EXPECT_OK(cudaMemcpy3DAsync(&copy));
  const int* volume = static_cast<int*>(copy.dstPtr.ptr);
  EXPECT((download(volume + (6 + 1) * 128, 2) == std::vector<int>{1402, -1}));
}

void copy_arrays() {
  const std::vector<int> values = make_sequence(8 * 4 * 2);
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  EXPECT(format.x == 32 && format.y == 0 && format.f == cudaChannelFormatKindSigned);
  cudaArray_t image = nullptr, volume = nullptr;
  EXPECT_OK(cudaMallocArray(&image, &format, 8, 4));
  EXPECT_OK(cudaMemcpy2DToArray(image, 0, 0, values.data(), 32, 32, 4, cudaMemcpyHostToDevice));
  int pair[2];
  EXPECT_OK(cudaMemcpy2DFromArray(pair, 4, image, 12, 2, 4, 2, cudaMemcpyDeviceToHost));
  EXPECT(pair[0] == 19 && pair[1] == 27);

  cudaMemcpy3DParms copy = {};
  copy.extent = make_cudaExtent(8, 4, 2);
  EXPECT_OK(cudaMalloc3DArray(&volume, &format, copy.extent));
  copy.srcPtr = make_cudaPitchedPtr(const_cast<int*>(values.data()), 32, 8, 4);
  copy.dstArray = volume;
  copy.kind = cudaMemcpyHostToDevice;
  EXPECT_OK(cudaMemcpy3D(&copy));
  copy = {volume, make_cudaPos(6, 3, 1), {}, nullptr, {}, make_cudaPitchedPtr(pair, 8, 2, 1),
          make_cudaExtent(2, 1, 1), cudaMemcpyDeviceToHost};
  EXPECT_OK(cudaMemcpy3D(&copy));
  EXPECT(pair[0] == 62 && pair[1] == 63);
  EXPECT_OK(cudaFreeArray(image));
  EXPECT_ERROR(cudaFreeArray(image), cudaErrorInvalidResourceHandle);
}

void copy_symbols() {
  int value = 0;
  EXPECT_OK(cudaMemcpyFromSymbol(&value, factors, sizeof value, 3 * sizeof(int)));
  EXPECT(value == 4 && managed_total == 5);
  value = 10;
  EXPECT_OK(cudaMemcpyToSymbol(factors, &value, sizeof value, 2 * sizeof(int)));
  use_symbols<<<1, 1>>>();
  use_symbols<<<1, 1>>>();
  int* address = nullptr;
  size_t bytes = 0;
  EXPECT_OK(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), counter));
  EXPECT_OK(cudaGetSymbolSize(&bytes, factors));
  EXPECT(download(address, 1)[0] == 700 && bytes == 16 && managed_total == 775);
  EXPECT_OK(cudaDeviceReset());
  EXPECT_OK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
  EXPECT(value == 7);
}

void share_memory() {
  int *pinned = nullptr, *managed = nullptr, *mapped = nullptr;
  int on_stack[32] = {3};
  EXPECT_OK(cudaMallocHost(&pinned, 128));
  EXPECT_OK(cudaMallocManaged(&managed, 128));
  EXPECT_OK(cudaHostRegister(on_stack, sizeof on_stack, cudaHostRegisterMapped));
  EXPECT_ERROR(cudaHostRegister(on_stack, 4, 0), cudaErrorHostMemoryAlreadyRegistered);
  EXPECT_OK(cudaHostGetDevicePointer(&mapped, on_stack, 0));
  for (int round = 1; round <= 3; ++round) {
    std::memset(pinned, 0, 128);
    pinned[5] = round;
    copy_values<<<1, 32>>>(managed, pinned);
    add<<<1, 32>>>(mapped, 1);
    EXPECT_OK(cudaDeviceSynchronize());
    EXPECT(managed[5] == round && on_stack[0] == 3 + round);
  }
  cudaPointerAttributes attributes;
  EXPECT_OK(cudaPointerGetAttributes(&attributes, managed + 1));
  EXPECT(attributes.type == cudaMemoryTypeManaged && attributes.hostPointer == managed + 1);
  EXPECT_OK(cudaHostUnregister(on_stack));
  EXPECT_OK(cudaPointerGetAttributes(&attributes, on_stack));
  EXPECT(attributes.type == cudaMemoryTypeUnregistered);
  EXPECT_OK(cudaFreeHost(pinned));
  EXPECT_OK(cudaFree(managed));
}

void order_streams() {
  constexpr int kChunk = 4096;
  cudaStream_t streams[2];
  cudaEvent_t start, done;
  int *host = nullptr, *device = nullptr;
  EXPECT_OK(cudaStreamCreate(&streams[0]));
  EXPECT_OK(cudaStreamCreateWithFlags(&streams[1], cudaStreamNonBlocking));
  EXPECT_OK(cudaEventCreate(&start));
  EXPECT_OK(cudaEventCreate(&done));
  EXPECT_OK(cudaMallocHost(&host, 2 * kChunk * sizeof(int)));
  EXPECT_OK(cudaMalloc(&device, 2 * kChunk * sizeof(int)));
  EXPECT_OK(cudaEventRecord(start));
  // The host fills one chunk while the other is in flight.
  for (int index = 0; index < 2; ++index) {
    int* chunk = host + index * kChunk;
    std::iota(chunk, chunk + kChunk, 0);
    cudaMemcpyAsync(device + index * kChunk, chunk, kChunk * sizeof(int), cudaMemcpyDefault, streams[index]);
    add<<<kChunk / 256, 256, 0, streams[index]>>>(device + index * kChunk, index + 1);
  }
  EXPECT_OK(cudaEventRecord(done, streams[1]));
  EXPECT_OK(cudaStreamWaitEvent(streams[0], done));
  cudaMemcpyAsync(host, device, 2 * kChunk * sizeof(int), cudaMemcpyDeviceToHost, streams[0]);
  EXPECT_OK(cudaLaunchHostFunc(streams[0], [](void* data) { ++*static_cast<int*>(data); }, host));
  EXPECT_OK(cudaStreamSynchronize(streams[0]));
  EXPECT(host[0] == 2 && host[kChunk + 1] == 3);

  // Interleaved elements share no byte, and the default stream waits for blocking ones.
  set_every_other<<<1, 32, 0, streams[0]>>>(device, -1);
  set_every_other<<<1, 32, 0, streams[1]>>>(device + 1, -2);
  EXPECT_OK(cudaStreamQuery(streams[1]));
  EXPECT((download(device, 2) == std::vector<int>{-1, -2}));

  float elapsed_ms = 0;
  EXPECT_OK(cudaEventRecord(done));
  EXPECT_OK(cudaEventSynchronize(done));
  EXPECT_OK(cudaEventElapsedTime(&elapsed_ms, start, done));
  EXPECT(elapsed_ms > 0.005 && elapsed_ms < 1);
  EXPECT_OK(cudaStreamDestroy(streams[0]));
  EXPECT_ERROR(cudaStreamSynchronize(streams[0]), cudaErrorInvalidResourceHandle);
}

void launch_graph() {
  int* values = upload(std::vector<int>(64));
  cudaStream_t origin, branch;
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&origin);
  cudaStreamCreate(&branch);
  cudaEventCreate(&event);
  EXPECT_OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  add<<<1, 32, 0, origin>>>(values, 1);
  cudaEventRecord(event, origin);
  cudaStreamWaitEvent(branch, event);
  copy_values<<<1, 32, 0, branch>>>(values + 32, values);
  cudaEventRecord(event, branch);
  cudaStreamWaitEvent(origin, event);
  EXPECT_OK(cudaStreamEndCapture(origin, &graph));
  EXPECT(download(values, 64)[32] == 0);
  EXPECT_OK(cudaGraphInstantiate(&executable, graph));
  EXPECT_OK(cudaGraphDestroy(graph));
  for (int pass = 0; pass < 3; ++pass) EXPECT_OK(cudaGraphLaunch(executable, origin));
  EXPECT(download(values, 64)[32] == 3);

  EXPECT_OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  EXPECT_ERROR(cudaStreamSynchronize(origin), cudaErrorStreamCaptureUnsupported);
  EXPECT_ERROR(cudaStreamEndCapture(origin, &graph), cudaErrorStreamCaptureInvalidated);
}

void build_graph() {
  int *values = upload(make_sequence(32)), amount = 2, first = 0;
  cudaGraph_t child, graph;
  cudaGraphNode_t nodes[4];
  cudaGraphExec_t executable;
  cudaGraphCreate(&child, 0);
  cudaGraphCreate(&graph, 0);
  void* arguments[] = {&values, &amount};
  const cudaKernelNodeParams kernel = {reinterpret_cast<void*>(add), 1, 32, 0, arguments};
  EXPECT_OK(cudaGraphAddKernelNode(&nodes[0], child, nullptr, 0, &kernel));
  amount = 100;  // the node has its own copy
  const cudaMemsetParams set = {values, 0, 0x01010101, 4, 32, 1};
  EXPECT_OK(cudaGraphAddMemsetNode(&nodes[1], graph, nullptr, 0, &set));
  EXPECT_OK(cudaGraphAddChildGraphNode(&nodes[2], graph, &nodes[1], 1, child));
  EXPECT_OK(cudaGraphAddMemcpyNode1D(&nodes[3], graph, &nodes[2], 1, &first, values, 4, cudaMemcpyDefault));
  EXPECT_OK(cudaGraphInstantiate(&executable, graph));
  EXPECT(download(values, 2)[1] == 1);
  EXPECT_OK(cudaGraphLaunch(executable, nullptr));
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT(first == 0x01010103);
}

void query_device() {
  cudaDeviceProp properties;
  EXPECT_OK(cudaGetDeviceProperties(&properties, 0));
  EXPECT(std::strstr(properties.name, "H100") && properties.major == 9 && properties.warpSize == 32);
  EXPECT(properties.multiProcessorCount == 132 && properties.maxGridSize[1] == 65535);
  EXPECT(properties.sharedMemPerBlock == 49152 && properties.totalGlobalMem >= 1 << 30);
  cudaFuncAttributes attributes;
  EXPECT_OK(cudaFuncGetAttributes(&attributes, use_shared));
  EXPECT(attributes.sharedSizeBytes == 1024 && attributes.maxThreadsPerBlock == 128);
  int block_count = 0, block_size = 0;
  EXPECT_OK(cudaOccupancyMaxPotentialBlockSize(&block_count, &block_size, add));
  EXPECT(block_size == 1024 && block_count == 264);
  EXPECT_OK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536));
  EXPECT_OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&block_count, use_shared, 32, 65536));
  EXPECT(block_count == 3);

  int* values = upload(std::vector<int>(32));
  void* arguments[] = {&values};
  EXPECT_OK(cudaLaunchCooperativeKernel(use_shared, 1, 32, arguments, 65536));
  cudaLaunchConfig_t configuration = {1, 32};
  EXPECT_OK(cudaLaunchKernelEx(&configuration, add, values, 1));
  EXPECT(download(values, 1)[0] == 63);
}

void probe_errors() {
  void* pointer = nullptr;
  EXPECT(cudaMalloc(&pointer, size_t{1} << 50) == cudaErrorMemoryAllocation);
  EXPECT(cudaPeekAtLastError() == cudaErrorMemoryAllocation);
  EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation && cudaGetLastError() == cudaSuccess);
  EXPECT_ERROR(cudaMallocPitch(&pointer, reinterpret_cast<size_t*>(&pointer), -1, -1), cudaErrorMemoryAllocation);
  cudaSetDevice(1);
  std::thread([] { EXPECT(cudaGetLastError() == cudaSuccess); }).join();
  EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);
  EXPECT(std::string(cudaGetErrorName(cudaErrorInvalidValue)) == "cudaErrorInvalidValue");
  EXPECT(std::string(cudaGetErrorString(cudaErrorMemoryAllocation)) == "out of memory");
}

void use_threads() {
  int* values = upload(std::vector<int>(4 * 32));
  std::vector<std::thread> threads;
  for (int index = 0; index < 4; ++index) {
    threads.emplace_back([=] {
      for (int pass = 0; pass < 20; ++pass) add<<<1, 32, 0, cudaStreamPerThread>>>(values + 32 * index, index);
      cudaStreamSynchronize(cudaStreamPerThread);
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT(download(values, 4 * 32)[3 * 32] == 60);
}

void print_in_order() {
  std::printf("before\n");
  greet<<<1, 1>>>(1);
  greet<<<1, 1>>>(2);
  std::printf("launched\n");
  EXPECT_OK(cudaDeviceSynchronize());
  std::printf("after\n");
}

void repeat_launches() {
  int *in = upload(make_sequence(32)), *out = upload(std::vector<int>(32));
  for (int pass = 0; pass < 500; ++pass) copy_values<<<1, 32>>>(out, in);
  for (int pass = 0; pass < 50; ++pass) add<<<1, 32>>>(out, 1);
  for (int pass = 0; pass < 50; ++pass) add<<<1, 32>>>(out, pass);
  EXPECT(download(out, 32)[31] == 31 + 50 + 1225);
}

void record_table() {
  int* rows[2];
  for (int*& row : rows) cudaMalloc(&row, 128);
  int** table = nullptr;
  cudaMalloc((void**)&table, sizeof rows);
  EXPECT_OK(cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice));
  cudaFree(table);
}

#define SCENARIO(function) {#function, function}

int main(int, char** argv) {
  const std::map<std::string, void (*)()> scenarios = {
      SCENARIO(copy_linear),    SCENARIO(copy_pitched),    SCENARIO(copy_arrays),
      SCENARIO(copy_symbols),   SCENARIO(share_memory),    SCENARIO(order_streams),
      SCENARIO(launch_graph),   SCENARIO(query_device),    SCENARIO(probe_errors),
      SCENARIO(use_threads),    SCENARIO(print_in_order),  SCENARIO(repeat_launches),
      SCENARIO(record_table), SCENARIO(build_graph),
  };
  scenarios.at(argv[1])();
  report_checks();
}
