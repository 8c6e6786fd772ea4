// Kernels whose types and names a host program must take care over.
#include <cuda_fp16.h>

#include <iostream>

#define check_status(x) (x)
#define block 64

namespace shapes {
struct Point {
  float x, y;
};
}  // namespace shapes

struct Image {
  const float* pixels;
  int width;
  float gains[2];
};

struct Row {
  short* values;
  int count;
};

struct Node {
  int value;
  Node* next;
};

struct Sealed {
  const int scale;
  float* data;
};

enum Mode { kPlain, kDoubled };

__constant__ float weights[4];
__device__ int total;

// A host function, and a comment that goes with it.
void greet() { std::cout << "@main@"; }

__global__ void in_namespace(float* out, const shapes::Point* points, shapes::Point by) {
  out[threadIdx.x] = points[threadIdx.x].x * by.x + points[threadIdx.x].y;
}

__global__ void by_struct(float* out, Image image, Sealed sealed) {
  out[threadIdx.x] = image.pixels[threadIdx.x + image.width] * image.gains[1] +
                     sealed.data[threadIdx.x] * sealed.scale;
}

__global__ void const_table(double* out, const double** rows, Mode mode, bool negate) {
  const double value = rows[threadIdx.x % 4][threadIdx.x] * (mode == kDoubled ? 2 : 1);
  out[threadIdx.x] = negate ? -value : value;
}

__global__ void struct_table(int* out, const Row* rows, const Node* list) {
  int sum = rows[threadIdx.x % 4].values[threadIdx.x];
  for (const Node* at = list; at != nullptr; at = at->next) sum += at->value * (at - list);
  out[threadIdx.x] = sum;
}

__global__ void symbols(__half* out, const __half* in, const bool* flags, const void* raw) {
  const float value = __half2float(in[threadIdx.x]) * weights[threadIdx.x % 4];
  out[threadIdx.x] = __float2half(flags[threadIdx.x] ? value : ((const float*)raw)[threadIdx.x]);
  atomicAdd(&total, check_status(1));
}

template <class T, int kStep>
__global__ void grid(T* out, const T* in, int row, int grid) {
  extern __shared__ float stage[];
  stage[block * threadIdx.x] = in[row * threadIdx.x + kStep] * SCALE;
  out[threadIdx.x] = stage[block * threadIdx.x] + grid;
}
