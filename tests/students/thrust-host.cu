#include <thrust/device_vector.h>
#include <vector>
#include <iostream>
namespace demo { namespace kernels {
template <typename T>
__global__ void axpy(T a, const T* __restrict__ x, T* __restrict__ y, std::size_t n) {
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) y[i] += a * x[i];
}
}}
int main() {
  constexpr std::size_t N = 1 << 16;
  thrust::device_vector<double> x(N, 1.0), y(N);
  std::vector<double> h(N);
  demo::kernels::axpy<<<32, 256>>>(2.0, thrust::raw_pointer_cast(x.data()), thrust::raw_pointer_cast(y.data()), x.size());
  std::cout << y[0] << std::endl;
}
