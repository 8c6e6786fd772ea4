// The mistakes of a program's host code, with their lines, causes and fixes.
#pragma once

#include "diagnostics/findings.hpp"
#include "runtime/record.hpp"

namespace wg {

struct HostFinding : Finding {
  int location = -1;  // of `line`; -1 if `line` is a Fault::line of the kernel of `launch`
  int call = -1;      // for a crash, the number of calls before it
  int launch = -1;
  int allocation = -1;
  u64 address = 0;  // the offending one
  // The host code caused the launch's access faults, so this replaces their findings.
  bool replaces_access_faults = false;
};

// Faults in the order of their occurrence, then advice, then notes; one of a kind for each line.
std::vector<HostFinding> collect_host_findings(const ProgramRecord& record);

}  // namespace wg
