// Which of a paste's kernels to run, and with which template arguments.
#pragma once

#include "compiler/source/device_code.hpp"
#include "compiler/source/host/host_launch.hpp"

namespace wg {

struct KernelChoice {
  const KernelName* declared = nullptr;  // null for a macro-generated kernel
  std::optional<HostLaunch> launch;
  std::string name;  // `copy<float>`; empty if nothing names one
  bool name_guessed = false;
};

// Selects the `requested` kernel, or else the first that the host launches, or else the first.
// Removes the others from `code`, and binds the template arguments in `constants`.
KernelChoice choose_kernel(const std::string& requested, DeviceCode& code, Constants& constants);

// `outer::inner::name` without its scopes.
std::string_view get_unqualified_name(std::string_view qualified);

}  // namespace wg
