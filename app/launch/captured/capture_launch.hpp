// Makes an ordinary Launch from a running program's call of a kernel.
#pragma once

#include "launch/captured/captured_memory.hpp"
#include "launch/captured/device_memory.hpp"
#include "launch/signature.hpp"

namespace wg {

struct KernelCall {
  Dim3 grid;
  Dim3 block;
  i64 shared_bytes = 0;  // dynamic
  std::vector<std::vector<u8>> parameters;
  // By index in Signature::variables. A variable with 0 or no entry starts from its initialiser.
  std::vector<u64> variable_addresses;
  bool is_cooperative = false;

  bool operator==(const KernelCall&) const = default;
};

struct CaptureOptions {
  // Whether to include the allocations that memory points to, which reads all of the contents.
  // False is safe if `may_follow_stored_pointers` is false for the kernel.
  bool follows_pointers = true;
  // Called for each array that is no variable, once the argument or the table that leads to it is
  // set. It may refine the array. The pointers in an array are then grouped by their offset in
  // `element`: each group becomes one array, and the `target` of the field at that offset.
  std::function<void(Launch& launch, int array)> describe_array;
};

// Array i is variable i. Then come the allocations that the parameters point to, one array each,
// and those that these point to: the rows of a table, or the nodes of a list, are one array with
// separate rows, however many they are. Arrays consist of bytes, and are named after parameters.
// Each pointer in a parameter is an Argument, and the other bytes are unsigned ones; a host or
// null pointer has no array. Of `signature`, only the variables and the names of arguments are
// used.
//
// Before or after `run_launch`, a caller may refine the result for display without invalidating
// totals or addresses: names, `element`, `shape`, `rank`, `table`, the pitch of an array that has
// no separate rows, and the arguments. Each array must keep its size, and the arguments their
// bytes and arrays.
//
// To replay the launch later, call DeviceMemory::take_snapshot before running it. Without that,
// a replay throws if an address or a branch depends on the contents.
Launch capture_launch(const KernelCall& call, const Signature& signature,
                      const DeviceMemory& memory, const CaptureOptions& options = {});

}  // namespace wg
