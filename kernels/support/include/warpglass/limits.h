// <limits> in terms of <cuda/std/limits>, which is included first.
namespace std {
using ::cuda::std::numeric_limits;
}
