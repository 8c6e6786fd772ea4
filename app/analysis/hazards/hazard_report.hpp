// The result of a hazard check: races, reads of uninitialised memory, and unwritten output.
#pragma once

#include <memory>
#include <optional>

#include "emulator/program.hpp"

namespace wg {

// One thread's access.
struct ThreadAccess {
  i64 block = 0;
  int thread = 0;
  int site = 0;  // in HazardReport::program
  int line = 0;
  AccessKind kind = AccessKind::load;

  [[nodiscard]] int get_warp() const { return thread / kWarpSize; }
};

// The smallest group that holds both threads of a race.
enum class RaceScope : u8 { warp, block, grid };

// What a racing kernel lacks.
enum class Remedy : u8 {
  barrier,            // between the first access and the second
  split_statement,    // one statement reads, then writes: a variable and a barrier between the two
  atomic,             // both threads read, modify and write the element
  second_kernel,      // one block consumes what another produces
  second_array,       // global memory is updated in place
  distinct_elements,  // the threads store different values through the same expression
  fence,              // a lock or a flag has no fence
  device_scope,       // an atomic is limited to its block
};

// A value that the emulator computed; nullopt if it is whatever shared memory held before.
using RaceValue = std::optional<double>;

// What happens when one access of a race executes before the other.
struct RaceOrder {
  std::array<RaceValue, 3> element_values;  // before both, between the two, and after both
  // The reading thread's first store that the order affects. With none, or with no read, the array
  // is -1 and the value is the one that is read, or left in the element.
  ArrayLocation result_location;
  RaceValue result;
  bool is_result_loaded_value = false;
};

struct Race {
  // `first` precedes `second` in the program, if either does.
  ThreadAccess first;
  ThreadAccess second;
  ArrayLocation location;
  u64 address = 0;
  RaceScope scope = RaceScope::warp;
  bool assumes_lockstep = false;  // lanes of one warp, through volatile shared memory
  bool is_within_block = false;   // the same lines also race between threads of one block
  int barrier_count = 0;          // the barriers passed before both; 0 for RaceScope::grid
  Remedy remedy = Remedy::barrier;
  int signal_line = 0;  // of an atomic or volatile write that would order the two, given a fence
  // With `first` first, and with `second` first. Set by replay_races, if it can run them.
  std::array<std::optional<RaceOrder>, 2> orders;
};

struct UninitialisedRead {
  ThreadAccess access;
  Space space = Space::shared;
  ArrayLocation location;  // for local memory: no array, and the byte within the variable
  u64 address = 0;
};

// Offsets into an array's storage, or addresses.
struct ByteInterval {
  i64 begin = 0;
  i64 end = 0;
  bool operator==(const ByteInterval&) const = default;
};

// The part of an output array that the launch misses.
struct UnwrittenOutput {
  enum class Cause : u8 { small_grid, overlapping_stores };
  int array = 0;
  int line = 0;  // of a store to the array
  Cause cause = Cause::small_grid;
  int axis = 0;  // along which the grid is too small
  std::vector<ByteInterval> ranges;
};

struct HazardReport {
  enum class Coverage : u8 { complete, timeout, memory_limit, fatal_fault };

  std::shared_ptr<const Program> program;  // with the accesses of the source
  Coverage coverage = Coverage::complete;
  bool has_access_fault = false;     // a lane went out of bounds, and was left out
  bool depends_on_contents = false;  // other contents of global memory may give another report
  bool is_output_copied = false;     // a program later copies what the launch wrote to the host
  i64 checked_block_count = 0;
  i64 shadow_bytes = 0;     // the peak
  std::vector<Race> races;  // one for each pair of lines and array; the faults first
  std::vector<UninitialisedRead> uninitialised_reads;
  std::vector<UnwrittenOutput> unwritten_outputs;

  [[nodiscard]] bool is_complete() const { return coverage == Coverage::complete; }
  // Whether the results depend on the order of threads or on memory that nothing wrote.
  [[nodiscard]] bool has_hazard() const { return !races.empty() || !uninitialised_reads.empty(); }
};

}  // namespace wg
