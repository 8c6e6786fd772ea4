// A fully resolved experiment: sizes, arrays and the value of every parameter.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "launch/array.hpp"

namespace wg {

// One scalar or pointer among the kernel's parameters; a struct gives one for each member.
struct Argument {
  std::string name;
  int parameter = 0;
  i64 offset_bytes = 0;  // within the parameter
  i64 bytes = 4;
  Scalar scalar = Scalar::sint;
  u64 bits = 0;
  int array = -1;  // a pointer to `bits` bytes past this array's first element
  bool operator==(const Argument&) const = default;
};

struct CapturedMemory;
struct MemorySnapshot;

struct Launch {
  Dim3 grid;
  Dim3 block;
  i64 shared_bytes = 0;  // dynamic
  std::vector<i64> parameter_bytes;
  std::vector<Argument> arguments;
  std::vector<Array> arrays;
  bool is_cooperative = true;  // whether the kernel may synchronize its grid
  // For a running program's launch: see launch/captured/captured_memory.hpp.
  std::shared_ptr<const CapturedMemory> captured;
  std::shared_ptr<const MemorySnapshot> snapshot;
  bool operator==(const Launch&) const = default;

  [[nodiscard]] int get_warps_per_block() const {
    return static_cast<int>(ceil_div(block.get_count(), kWarpSize));
  }
  [[nodiscard]] int find_array(std::string_view name) const;  // -1 if there is none
};

// Returns a row's start address, in the emulator or on a GPU.
using RowAddress = std::function<u64(int array, i64 row)>;

// The bytes of each parameter.
std::vector<std::vector<u8>> pack_parameters(const Launch& launch, const RowAddress& address);

// Base addresses for display. Counts do not depend on them, since every allocation starts on a
// cache line.
struct Placement {
  bool from_gpu = false;
  std::vector<std::vector<u64>> bases;  // by array, then allocation
  bool operator==(const Placement&) const = default;

  [[nodiscard]] u64 get_row_address(const Launch& launch, int array, i64 row) const;
};

// Places the allocations consecutively, as cudaMalloc usually does. Captured arrays keep the
// program's addresses.
Placement generate_placement(const Launch& launch);

}  // namespace wg
