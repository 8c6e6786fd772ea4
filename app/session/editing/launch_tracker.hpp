// Decides which launch settings still apply while a kernel's source is edited. Each result is
// derived from the settings as they were given, so no intermediate keystroke can lose them.
#pragma once

#include <set>

#include "launch/experiment.hpp"

namespace wg {

enum class LaunchPolicy : u8 {
  same_kernel,  // a launch that was set for one kernel would mislead another, so it is dropped
  always,       // a challenge is checked with the lesson's launch, whatever the kernel is called
};

struct KernelDeclaration {
  std::string name;
  std::set<std::string> parameter_words;
  std::size_t suffix_hash = 0;  // of the source after the name; renaming leaves it unchanged
};

class LaunchTracker {
 public:
  explicit LaunchTracker(Experiment original);

  [[nodiscard]] const std::string& get_kernel_name() const { return latest_kernel_.name; }

  // The original experiment with `source`, less the arguments of parameters that are gone.
  Experiment apply_source(const std::string& source, LaunchPolicy policy);

 private:
  Experiment original_;  // without its source
  bool was_program_;
  KernelDeclaration original_kernel_;
  KernelDeclaration latest_kernel_;  // the last version that was recognised as the same kernel
};

}  // namespace wg
