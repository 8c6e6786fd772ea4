// Uses what a paste gets with no #include, and what NVRTC accepts with no execution space.
const float kWeights[3] = {1, 2, 1};
const dim3 kBlock(4, 4);
constexpr int square(int x) { return x * x; }
constexpr int kCount = square(2);
constexpr float kLargest = std::numeric_limits<float>::max();

struct Pair {
  int first;
  float second;
};

template <class T>
__device__ T apply_math(T x) {
  int exponent = 0;
  T whole = 0;
  return std::abs(x) + std::ceil(x) + std::copysign(x, x) + std::fma(x, x, x) + std::fmod(x, x) +
         std::isfinite(x) + std::isinf(x) + std::isnan(x) + std::signbit(x) + std::lround(x) +
         std::hypot(x, x) + std::pow(x, 2) + std::pow(x, x) + std::sqrt(x) + std::erf(x) +
         std::frexp(x, &exponent) + std::modf(x, &whole) + std::log2(x) + std::fmax(x, x) +
         std::clamp(x, T(0), T(1)) + std::numeric_limits<T>::lowest();
}

__global__ void k(uchar* bytes, __nv_bfloat16* brain, half* halves, cufftComplex* spectrum,
                  float* out, int64_t count) {
  using Scan = cub::WarpReduce<int>;
  static_assert(std::is_same_v<std::conditional_t<true, uint, ushort>, std::uint32_t>);
  __shared__ int tile[kCount + sizeof(Scan::TempStorage)];
  ulong low = std::min<ulong>(count, 3);
  ulong high = std::max(low, 2ul);
  std::swap(low, high);
  tile[0] = offsetof(Pair, second) + kBlock.x + square(bytes[0]) + UINT64_C(1) + ssize_t(low);
  assert(tile[0] != INT_MIN);
  if (count < 0) printf("%" PRId64 "\n", count);
  *out = apply_math(*out) + apply_math(double(*out)) + std::expf(*out) + kWeights[bytes[0] % 3] +
         __bfloat162float(*brain) + __half2float(*halves) + spectrum->x + tile[0] / kLargest;
}
