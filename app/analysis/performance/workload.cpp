#include "analysis/performance/workload.hpp"

namespace wg {

void MemoryWork::add_scaled(const MemoryWork& other, double factor) {
  using M = MemoryWork;
  constexpr std::array kCounts{
      &M::global_requests, &M::global_wavefronts, &M::shared_wavefronts,  &M::read_sectors,
      &M::write_sectors,   &M::read_used_bytes,   &M::write_used_bytes,   &M::l2_read_lines,
      &M::l2_read_sectors, &M::l2_write_lines,    &M::l2_write_sectors,   &M::l2_partial_sectors,
      &M::integer_atomics, &M::float_atomics,     &M::refetched_granules, &M::rewritten_sectors};
  static_assert(sizeof(M) == kCounts.size() * sizeof(double));
#pragma GCC unroll 16
  for (const auto count : kCounts) this->*count += factor * other.*count;
}

}  // namespace wg
