// Thrust's algorithms against the standard library's. Prints each check that fails.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/scan.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

#include "expect.cuh"

bool has_values(const thrust::device_vector<int>& actual, const std::vector<int>& expected) {
  std::vector<int> values(actual.size());
  thrust::copy(actual.begin(), actual.end(), values.begin());
  return values == expected;
}

// Enough elements for several blocks, which then look back at each other.
int main() {
  std::vector<int> host(20000);
  for (unsigned i = 0; i < host.size(); ++i) host[i] = i * 2654435761U >> 18;
  thrust::device_vector<int> device(host.begin(), host.end());
  EXPECT(thrust::reduce(device.begin(), device.end()) == std::accumulate(host.begin(), host.end(), 0));
  thrust::transform(device.begin(), device.end(), device.begin(), thrust::negate<int>());
  std::transform(host.begin(), host.end(), host.begin(), std::negate<int>());
  EXPECT(has_values(device, host));
  thrust::inclusive_scan(device.begin(), device.end(), device.begin());
  std::partial_sum(host.begin(), host.end(), host.begin());
  EXPECT(has_values(device, host));
  report_checks();
}
