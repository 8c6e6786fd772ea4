// Helper kernels that the GPU worker launches before and after the timed kernel.

// Blocks the stream until the host has enqueued a whole batch and set `*is_ready`, so that no timed
// interval includes a wait for the host. Times out after about 0.1 s.
extern "C" __global__ void wait_for_host(const volatile int* is_ready) {
  const long long start = clock64();
  while (*is_ready == 0 && clock64() - start < 200000000) {
  }
}

// Reads a buffer of zeros, which replaces the contents of L2 with clean lines. Writing it would
// leave dirty lines, and the measured time would include their write-back.
extern "C" __global__ void flush_l2(int4* zeros, size_t count) {
  int bits = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    const int4 value = zeros[i];
    bits |= value.x | value.y | value.z | value.w;
  }
  if (bits != 0) zeros->x = 0;  // never runs, but keeps the loads from being optimised away
}

// Must match the struct in app/gpu/arrays.cpp.
struct RestoreChunk {
  char* live_address;
  char* backup_address;
  size_t bytes;
};

// Each block saves or restores one chunk of an array that the timed kernel modifies.
extern "C" __global__ void copy_chunks(const RestoreChunk* chunks, int is_saving) {
  const RestoreChunk chunk = chunks[blockIdx.x];
  const char* source = is_saving ? chunk.live_address : chunk.backup_address;
  char* destination = is_saving ? chunk.backup_address : chunk.live_address;
  const bool is_aligned = ((size_t)source | (size_t)destination) % sizeof(int4) == 0;
  const size_t vector_count = is_aligned ? chunk.bytes / sizeof(int4) : 0;
  for (size_t i = threadIdx.x; i < vector_count; i += blockDim.x) {
    ((int4*)destination)[i] = ((const int4*)source)[i];
  }
  for (size_t i = vector_count * sizeof(int4) + threadIdx.x; i < chunk.bytes; i += blockDim.x) {
    destination[i] = source[i];
  }
}
