// What a kernel's faults mean for the program: the error that a GPU would return, and the host
// pointer that caused them.
#pragma once

#include "runtime/runtime.hpp"

namespace wg {

struct ExecutedLaunch {
  int index = 0;        // of its LaunchRecord
  bool is_new = false;  // it is the one that the record describes
  const KernelCall& call;
  const Launch& launch;
  const Totals& totals;
};

// Stops the program after a fault with which a GPU would hang, or that the emulator cannot get
// past.
void handle_kernel_faults(Runtime& runtime, const ExecutedLaunch& executed);

}  // namespace wg
