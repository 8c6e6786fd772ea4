#include <torch/extension.h>
#include <limits>
#include <algorithm>
template <typename scalar_t>
__global__ void row_max(const scalar_t* __restrict__ x, scalar_t* __restrict__ y, int64_t rows, int64_t cols) {
  int64_t r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows) return;
  scalar_t best = std::numeric_limits<scalar_t>::lowest();
  for (int64_t c = 0; c < cols; ++c) best = std::max(best, x[r * cols + c]);
  y[r] = best;
}
torch::Tensor forward(torch::Tensor x) {
  auto y = torch::empty({x.size(0)}, x.options());
  const int threads = 256;
  AT_DISPATCH_FLOATING_TYPES(x.type(), "row_max", ([&] {
    row_max<scalar_t><<<(x.size(0) + threads - 1) / threads, threads>>>(x.data_ptr<scalar_t>(), y.data_ptr<scalar_t>(), x.size(0), x.size(1));
  }));
  return y;
}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &forward); }
