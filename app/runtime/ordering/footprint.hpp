// The memory that an operation touches: a cheap hull of each allocation, and the exact bytes, which
// are computed only when two hulls overlap.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "analysis/hazards/address_set.hpp"
#include "base/deadline.hpp"

namespace wg {

struct CompiledKernel;
struct Launch;

struct AccessHull {
  u64 begin = 0;
  u64 end = 0;
  bool is_write = false;

  auto operator<=>(const AccessHull&) const = default;
};

struct TouchedBytes {
  AddressSet read;
  AddressSet written;

  void add_access(u64 address, i64 bytes, bool is_write) {
    const auto begin = static_cast<i64>(address);
    (is_write ? written : read).add_range({begin, begin + bytes});
  }
};

class OperationFootprint {
 public:
  OperationFootprint(std::vector<AccessHull> hulls, std::function<TouchedBytes()> compute_bytes)
      : hulls_(std::move(hulls)), compute_bytes_(std::move(compute_bytes)) {}

  [[nodiscard]] const std::vector<AccessHull>& get_hulls() const { return hulls_; }
  const AddressSet& get_bytes(bool is_write) {
    if (!bytes_) bytes_ = compute_bytes_();
    return is_write ? bytes_->written : bytes_->read;
  }

 private:
  std::vector<AccessHull> hulls_;
  std::function<TouchedBytes()> compute_bytes_;
  std::optional<TouchedBytes> bytes_;
};

// Replays a captured launch. Atomic and volatile accesses are left out, since kernels synchronize
// through them. The result is partial if the replay needs a snapshot that the launch lacks.
TouchedBytes compute_touched_bytes(const CompiledKernel& compiled, const Launch& launch,
                                   const Deadline& deadline);

}  // namespace wg
