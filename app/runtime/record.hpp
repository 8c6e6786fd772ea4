// What a program asked of the CUDA runtime, and what came of it: a plain result that reports and
// views read. An `int` named after a table is an index in it, or -1.
#pragma once

#include <memory>

#include "launch/captured/capture_launch.hpp"
#include "runtime/incident.hpp"

namespace wg {

struct CompiledKernel;
struct HazardReport;
struct Totals;

// Where the user's host code made a call.
struct HostLocation {
  int line = 0;  // 0 if no frame is in the user's files
  std::string file;
  std::string text;  // from the start of that line to the end of its statement
};

enum class CallKind : u8 { allocate, free, copy, set, launch, synchronize, event, callback, other };

// An aligned 8-byte word of copied data that holds a device or a host address.
struct CopiedPointer {
  i64 offset_bytes = 0;  // from the copy's destination
  u64 value = 0;
  bool operator==(const CopiedPointer&) const = default;
};

// Queries that succeed, such as cudaGetDevice, are not recorded.
struct CallRecord {
  std::string name;  // `cudaMemcpy`; a <<<>>> launch is `cudaLaunchKernel`
  CallKind kind = CallKind::other;
  int location = 0;
  int thread = 0;       // of the host; 0 is the main thread
  int stream = -1;      // 0 is the default stream; -1 for a call that is in no stream
  int error = 0;        // the cudaError_t that it returned; see get_error_name
  int allocation = -1;  // allocated or freed
  int launch = -1;
  u64 destination = 0;  // of a copy or a set
  u64 source = 0;
  i64 bytes = 0;
  std::vector<CopiedPointer> pointers;  // the first 64 of a copy to the device
  i64 pointer_count = 0;
  i64 count = 1;  // consecutive calls that are equal in all of the above
  // Predicted, from the start of the first of them to the end of the last.
  double start_us = 0;
  double end_us = 0;
};

struct AllocationRecord : DeviceAllocation {
  std::string name;          // a variable's, or the pointer expression in the source; may be empty
  bool is_array = false;     // a cudaArray
  bool is_symbol = false;    // a variable of a module, `__managed__` ones included
  bool is_internal = false;  // a string literal or a workspace: not for display
  bool is_owned_by_graph = false;  // allocated during a capture
  u64 pointer_address = 0;         // the `&p` that the program passed; 0 for a symbol
  int location = 0;
  int call = -1;
  int free_location = -1;
  int free_call = -1;
  int first_write_call = -1;  // a copy, a set or a launch; the host's own stores are not seen
};

// The launches of one kernel from one call stack with the same configuration. Those with other
// arguments get records of their own, up to a limit, and so does each new fault.
struct LaunchRecord {
  std::string kernel;  // `copy<float>`
  int location = 0;
  int call = -1;  // of the first
  KernelCall configuration;
  i64 count = 1;
  // Of `count`, those that ran with other arguments or contents than `launch` has. They were
  // checked for faults only.
  i64 varied_count = 0;
  bool is_finished = true;  // false if the deadline expired in it
  double duration_us = 0;   // predicted, of one

  std::shared_ptr<const CompiledKernel> compiled;
  // Both are null if the launch was refused. Launch::snapshot is null beyond the snapshots' budget.
  std::shared_ptr<const Launch> launch;
  std::shared_ptr<const Totals> totals;
  std::shared_ptr<HazardReport> hazards;  // of `launch`
  i64 unchecked_count = 0;                // of `count`, those whose hazard check was cut short
};

enum class RunEnd : u8 {
  disconnected,  // killed from outside, or ended by _exit
  exited,        // returned from main, or called exit
  crashed,       // see the HostCrash incident
  stopped,       // by the server: an unsupported call, or a kernel that would not end
  deadline,
};

enum class AddressRegion : u8 { null, device, static_data, heap, stack, invalid };

struct ProgramRecord {
  std::vector<HostLocation> locations{{}};    // index 0 is an unknown location
  std::vector<CallRecord> calls;              // in the order of their arrival
  i64 omitted_call_count = 0;                 // beyond the limit of `calls`
  std::vector<AllocationRecord> allocations;  // by DeviceAllocationId
  std::vector<LaunchRecord> launches;
  std::vector<Incident> incidents;
  int stream_count = 1;
  bool has_timed_events = false;  // the program read a predicted time with cudaEventElapsedTime
  RunEnd end = RunEnd::disconnected;
  int last_location = 0;  // of the last call that began

  u64 image_end = 0;  // of the program's static data
  u64 stack_end = 0;  // of its main thread's stack

  // `device` includes pinned and managed memory. The stacks of other threads count as `heap`.
  [[nodiscard]] AddressRegion classify_address(u64 address) const;
  // The latest allocation whose bytes or guards contain `address`, live or freed; or -1.
  [[nodiscard]] int find_allocation(u64 address) const;
};

std::string_view get_error_name(int error);  // cudaErrorInvalidValue

}  // namespace wg
