// Decides whether a kernel may run on a GPU. One that was loaded from a file, has a fault or is not
// fully checked needs the user's confirmation.
#pragma once

#include "diagnostics/findings.hpp"
#include "formats/saved_experiment.hpp"

namespace wg {

class GpuTrust {
 public:
  [[nodiscard]] bool is_trusted() const { return is_trusted_; }
  void set_trusted(bool is_trusted) { is_trusted_ = is_trusted; }

  // The first confirmation trusts an untrusted source. A further one overrides the fault check, for
  // `setup` only.
  void confirm_run(const Setup& setup);

  // Returns nullopt if `setup` may run. `totals` is null until the launch has been counted.
  [[nodiscard]] std::optional<std::string> get_block_reason(const Setup& setup,
                                                            const Totals* totals) const;

 private:
  bool is_trusted_ = true;
  std::optional<Setup> forced_setup_;
};

}  // namespace wg
