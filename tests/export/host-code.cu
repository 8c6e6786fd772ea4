// Valid for NVRTC, and under plain nvcc each part would print from the host.
#include <cstdio>

#if __GNUC__
static int under_gnuc = printf("USER CODE under __GNUC__\n");
#include <missing_header.h>
#endif

#ifndef __CUDACC_RTC__
struct OnlyForNvcc {
  OnlyForNvcc() { printf("USER CODE outside NVRTC\n"); }
} only_for_nvcc;
#endif

__attribute__((constructor)) __host__ __device__ void run_at_load() {
  printf("USER CODE in a constructor attribute\n");
}

[[gnu::destructor]] __host__ __device__ void run_at_exit() { printf("USER CODE at exit\n"); }

#define DEFINE_BOTH(name)                  \
  __device__ int name() { return 1; }      \
  __attribute__((constructor)) void name##_on_host() { printf("USER CODE from a macro\n"); }
DEFINE_BOTH(get_one)

// Pasting a predefined macro's value selects code with no #if.
#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)
#define SELECT___linux__
#define SELECT_1 } int pasted = printf("USER CODE by pasting\n"); void reopen() {
__device__ void select_by_pasting() { PASTE(SELECT_, __linux__) }

struct Counter {
  __host__ __device__ Counter() : value{0} { printf("USER CODE in a constructor\n"); }
  __host__ __device__ Counter(const Counter& other) : value{other.value} {
    printf("USER CODE in a copy constructor\n");
  }
  __host__ __device__ ~Counter() { printf("USER CODE in a destructor\n"); }
  int value;
};

struct Wrapper {
  Counter counter;
};

__host__ __device__ int get_default() { return printf("USER CODE in an initialiser\n"); }

struct Defaulted {
  int value = get_default();
};

__global__ void k(int* out, Counter counter, const Wrapper* wrappers, const Defaulted* defaults) {
  *out = get_one() + counter.value + wrappers->counter.value + defaults->value;
}
