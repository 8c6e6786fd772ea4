// The evidence of host mistakes that the server collects. runtime/rules turns it into findings.
#pragma once

#include <variant>

#include "base/error.hpp"
#include "emulator/fault.hpp"
#include "launch/experiment.hpp"

namespace wg {

// A fatal signal in the host code, or a call that was given an address that it would crash on.
struct HostCrash {
  int signal = 0;
  u64 address = 0;  // of a memory access; all ones if the processor did not report it
  bool is_write = false;
  bool is_in_call = false;  // the runtime made the access for the program
  bool is_stack_overflow = false;
};

// A kernel's access through a pointer that it cannot use, or beyond its allocation.
struct KernelFault {
  int launch = 0;
  Fault fault;
  u64 address = 0;  // as the program sees it
  i64 access_bytes = 0;
  bool is_host_memory = false;  // the host can read `address`
  // Where the kernel got the pointer: a parameter or an allocation, at `origin_offset_bytes`.
  int parameter = -1;
  int origin_allocation = -1;
  i64 origin_offset_bytes = 0;
  u64 pointer = 0;
  std::string symbol;           // the `__device__` variable whose host shadow `pointer` is
  std::vector<u64> host_words;  // the first words at `pointer`, if it is a host address
};

enum class CopyProblem : u8 {
  swapped_direction,  // both pointers contradict the direction
  host_as_device,     // the direction calls a pageable host address a device address
  device_as_host,     // the reverse, which CUDA leaves undefined but carries out
  null_pointer,
  freed,
  too_large,
  outside_array,
  outside_host_block,
  width_exceeds_pitch,
  wrong_pitch,      // not the pitch of the allocation
  flat_as_pitched,  // a linear copy of a pitched allocation's rows
  not_a_symbol,
};

// Of a copy or a set.
struct CopyMistake {
  CopyProblem problem = CopyProblem::null_pointer;
  bool is_destination = true;  // the side that the fields below describe
  u64 address = 0;
  int allocation = -1;
  Dim3 extent;  // x is in bytes
  i64 pitch_bytes = 0;
  int direction = 0;  // cudaMemcpyKind
  Dim3 capacity;      // of a cudaArray or a host block; x is in bytes
};

enum class LaunchProblem : u8 {
  empty,
  block_size,
  block_axis,
  grid_axis,
  launch_bounds,
  shared_memory,
  cooperative_grid,
};

struct LaunchRefusal {
  int launch = 0;
  LaunchProblem problem = LaunchProblem::empty;
  i64 value = 0;
  i64 limit = 0;
  int axis = 0;
};

// A pointer that the call cannot free: freed already, interior, or from another allocator.
struct InvalidFree {
  u64 address = 0;
  int allocation = -1;
  bool was_freed = false;
};

struct FailedCall {
  int error = 0;
  bool is_sticky = false;      // the error of an earlier kernel
  bool was_retrieved = false;  // by cudaGetLastError or cudaPeekAtLastError
  i64 bytes = 0;               // of an allocation
};

// The server stopped the program. A line in `diagnostic` is one of a kernel.
struct UnsupportedCall {
  Diagnostic diagnostic;
};

// Two operations, or the host and one, with no synchronization between them.
struct StreamRace {
  struct Side {
    std::string name;  // of a kernel or a call; empty for the host's own access
    int location = 0;
    int stream = -1;
    bool is_write = false;
  };
  Side first;
  Side second;
  u64 address = 0;
};

// The program exited while a kernel's printf output was still buffered.
struct UnflushedOutput {
  int launch = 0;
};

enum class LibraryProblem : u8 { invalid_argument, host_pointer, freed, out_of_bounds };

// Of a cuBLAS call.
struct LibraryMistake {
  LibraryProblem problem = LibraryProblem::invalid_argument;
  std::string cause;
};

// A copy to the host reads device memory that nothing has written.
struct UnwrittenCopy {
  u64 address = 0;  // the first such byte
  i64 bytes = 0;
  int launch = -1;  // the last that wrote the allocation
  int array = -1;   // the allocation, in that launch
};

struct Incident {
  std::variant<HostCrash, KernelFault, CopyMistake, LaunchRefusal, InvalidFree, FailedCall,
               UnsupportedCall, StreamRace, UnflushedOutput, LibraryMistake, UnwrittenCopy>
      evidence;
  int location = 0;
  int call = 0;           // for an incident outside any call, the number of calls before it
  std::string call_name;  // empty outside any call
};

}  // namespace wg
