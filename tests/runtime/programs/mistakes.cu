// Mistakes of host code. The argument names one. A comment "NAME: KIND: TEXT" marks the line on
// which scenario NAME gets a finding of that kind, whose message contains TEXT.
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>

struct Vector {
  int length;
  float* data;
};
__device__ float device_array[32];
__constant__ float factor;

__global__ void fill(float* out) {
  // host_argument: host_pointer: passes 'host' as 'out', and it points into the host's stack
  // device_symbol: host_pointer: cudaGetSymbolAddress
  // null_argument: out_of_bounds: passes 'unset' as 'out', and it is null
  // failed_allocation: out_of_bounds: allocated nothing
  // kernel_after_free: use_after_free: 'device', which has been freed
  out[threadIdx.x] = 1;
}
__global__ void fill_rows(float** rows) {
  // host_table: host_pointer: Copy the table itself
  // host_rows: host_pointer: at byte 8 of 'table'
  rows[1][threadIdx.x] = 1;
}
__global__ void fill_vector(Vector vector) {
  // host_member: host_pointer: 'vector.data', and it points into the host's heap
  vector.data[threadIdx.x] = 1;
}
__global__ void fill_count(float* out, int count) {
  // size_in_elements: out_of_bounds: cudaMalloc takes bytes
  if (threadIdx.x < count) out[threadIdx.x] = 1;
}
__global__ void fill_volume(cudaPitchedPtr volume, int width) {
  // extent_in_elements: in_padding: make_cudaExtent
  if (threadIdx.x < width) static_cast<float*>(volume.ptr)[threadIdx.x] = 1;
}
__global__ void copy_values(float* out, const float* in) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void check_positive(int value) { assert(value > 0); }
__global__ void greet() { printf("hello\n"); }

// host_recursion: host_crash: overflows its stack
int recurse(int depth) { return depth < 0 ? 0 : recurse(depth + 1) + 1; }

#define SCENARIO(name) if (std::strcmp(argv[1], #name) == 0)

int main(int argc, char** argv) {
  float host[32] = {}, *device, *other, *managed, *pinned, *pitched, *unset = nullptr;
  float** table;
  size_t pitch;
  cudaStream_t first, second;
  // leak: leak: 'device' and 5 other allocations are never freed
  cudaMalloc(&device, sizeof host);
  cudaMalloc(&other, sizeof host);
  cudaMalloc(&table, 2 * sizeof(float*));
  cudaMallocManaged(&managed, sizeof host);
  cudaMallocHost(&pinned, sizeof host);
  cudaMallocPitch(&pitched, &pitch, 8 * sizeof(float), 4);
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  float* rows[2] = {device, other};

  // host_read: device_pointer: The host reads 'device'
  SCENARIO(host_read) return device[3] > 0;
  // allocation_into_table: device_pointer: cudaMalloc runs on the host and writes 'table'
  SCENARIO(allocation_into_table) cudaMalloc(&table[1], 4);
  // host_free: device_pointer: cudaFree
  SCENARIO(host_free) free(device);

  SCENARIO(host_argument) fill<<<1, 32>>>(host);
  SCENARIO(device_symbol) fill<<<1, 32>>>(device_array);
  SCENARIO(host_table) fill_rows<<<1, 32>>>(rows);
  SCENARIO(host_rows) {
    rows[1] = host;
    cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice);
    fill_rows<<<1, 32>>>(table);
  }
  SCENARIO(host_member) fill_vector<<<1, 32>>>({32, new float[32]});
  SCENARIO(null_argument) fill<<<1, 32>>>(unset);
  SCENARIO(failed_allocation) {
    // failed_allocation: ignored_error: cudaErrorMemoryAllocation
    cudaMalloc(&unset, size_t{1} << 40);
    fill<<<1, 32>>>(unset);
  }
  SCENARIO(size_in_elements) {
    cudaMalloc(&unset, 32);
    fill_count<<<1, 32>>>(unset, 32);
  }
  SCENARIO(extent_in_elements) {
    cudaPitchedPtr volume;
    cudaMalloc3D(&volume, make_cudaExtent(32, 4, 4));
    fill_volume<<<1, 32>>>(volume, 32);
  }

  SCENARIO(kernel_after_free) cudaFree(device), fill<<<1, 32>>>(device);
  // copy_after_free: use_after_free: cudaMemcpy reads 'device'
  SCENARIO(copy_after_free) cudaFree(device), cudaMemcpy(host, device, 4, cudaMemcpyDefault);
  // double_free: use_after_free: a second time
  SCENARIO(double_free) cudaFree(device), cudaFree(device);
  // host_after_free: use_after_free: The host writes 'managed'
  SCENARIO(host_after_free) cudaFree(managed), managed[0] = 1;
  // wrong_free: ignored_error: free it with cudaFreeHost
  SCENARIO(wrong_free) cudaFree(pinned);

  // reversed_copy: bad_copy: reversed
  SCENARIO(reversed_copy) cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice);
  // address_of_pointer: bad_copy: Remove the &
  SCENARIO(address_of_pointer) cudaMemcpy(&device, host, 4, cudaMemcpyHostToDevice);
  // long_copy: bad_copy: 132 bytes, but the destination has 128 bytes
  SCENARIO(long_copy) cudaMemcpy(device, host, 132, cudaMemcpyHostToDevice);
  // negative_copy: bad_copy: negative
  SCENARIO(negative_copy) cudaMemcpy(host, device, -argc, cudaMemcpyDeviceToHost);
  // short_host_buffer: bad_copy: 128 bytes, but the buffer from malloc or new has 32 bytes
  SCENARIO(short_host_buffer) cudaMemcpy(device, calloc(32, 1), 128, cudaMemcpyHostToDevice);
  // null_copy: bad_copy: null pointer
  SCENARIO(null_copy) cudaMemcpy(unset, host, 4, cudaMemcpyHostToDevice);
  // invalid_host_buffer: bad_copy: crashes as it writes host memory
  SCENARIO(invalid_host_buffer) cudaMemcpy((void*)0x7000'0000'0000, device, 4, cudaMemcpyDeviceToHost);
  // host_memset: bad_copy: or use memset
  SCENARIO(host_memset) cudaMemset(host, 0, 4);
  // flat_copy: bad_copy: Use cudaMemcpy2D
  SCENARIO(flat_copy) cudaMemcpy(pitched, host, sizeof host, cudaMemcpyHostToDevice);
  // wrong_pitch: bad_copy: Pass the pitch that cudaMallocPitch returned
  SCENARIO(wrong_pitch) cudaMemcpy2D(pitched, 32, host, 32, 32, 4, cudaMemcpyHostToDevice);
  // pitch_in_elements: bad_copy: wider than the pitch of its source
  SCENARIO(pitch_in_elements) cudaMemcpy2D(pitched, pitch, host, 8, 32, 4, cudaMemcpyHostToDevice);
  // symbol_address: bad_copy: no device variable
  SCENARIO(symbol_address) cudaMemcpyToSymbol(&factor, host, 4);

  // large_block: bad_launch: 4,096 threads
  // large_block: ignored_error: cudaErrorInvalidConfiguration
  SCENARIO(large_block) fill<<<1, dim3(64, 64)>>>(device);
  // empty_grid: bad_launch: rounds down
  SCENARIO(empty_grid) fill<<<argc / 256, 256>>>(device);
  // tall_grid: bad_launch: y size is 70,000
  SCENARIO(tall_grid) fill<<<dim3(1, 70'000), 32>>>(device);
  // large_shared_memory: bad_launch: cudaFuncSetAttribute
  SCENARIO(large_shared_memory) fill<<<1, 32, 50'000>>>(device);

  SCENARIO(two_streams) {
    fill<<<1, 32, 0, first>>>(device);
    // two_streams: stream_race: 'copy_values' reads 'device' while 'fill' may still be writing it
    copy_values<<<1, 32, 0, second>>>(other, device);
  }
  SCENARIO(early_host_read) {
    fill<<<1, 32>>>(managed);
    // early_host_read: stream_race: cudaDeviceSynchronize
    return managed[31] == 2;
  }
  SCENARIO(early_host_write) {
    cudaMemcpyAsync(device, pinned, sizeof host, cudaMemcpyHostToDevice, first);
    // early_host_write: stream_race: while cudaMemcpyAsync may still be reading it
    pinned[0] = 1;
  }
  // missing_wait: unwritten_output: never appears
  SCENARIO(missing_wait) greet<<<1, 1>>>();

  SCENARIO(sticky_error) {
    check_positive<<<1, 1>>>(0);
    printf("%s\n", cudaGetErrorName(cudaGetLastError()));
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    printf("%s\n", cudaGetErrorName(cudaMalloc(&unset, 4)));
    printf("%s\n", cudaGetErrorName(cudaDeviceReset()));
    printf("%s\n", cudaGetErrorName(cudaMalloc(&unset, 4)));
  }

  // null_host_write: host_crash: writes through a null pointer
  SCENARIO(null_host_write) unset[argc] = 1;
  // host_abort: host_crash: aborts
  SCENARIO(host_abort) abort();
  SCENARIO(host_recursion) return recurse(0);
  // unsupported: unsupported_call: cudaIpcCloseMemHandle
  SCENARIO(unsupported) cudaIpcCloseMemHandle(device);
  SCENARIO(invalid_message) return write(3, "not a message", 13) + cudaDeviceSynchronize();
}
