// Host and device memory after one call of a program, as boxes and the arrows between them.
#pragma once

#include <string>
#include <vector>

#include "base/numbers.hpp"

namespace wg {

struct ProgramRecord;

struct MemoryCell {
  enum class Kind : u8 {
    pointer,
    data,  // host data, or memory whose writes are not seen
    unwritten,
    written,
    freed,
    ellipsis,  // stands for the cells that are left out
    actor,     // a kernel or the host's code
    faulting_actor,
  };
  Kind kind = Kind::data;
  std::string text;
  std::string detail;  // its address
};

// A variable, a buffer, the allocations of one source line, or the code that is running.
struct MemoryNode {
  bool is_on_device = false;
  bool is_involved = false;  // in the call
  std::string caption;
  std::vector<MemoryCell> cells;
};

struct CellId {
  int node = -1;
  int cell = 0;
  bool operator==(const CellId&) const = default;
};

struct MemoryLink {
  enum class Kind : u8 { points, copies, passes, forbidden };
  Kind kind = Kind::points;
  CellId from;
  CellId to;
  std::string label;
  bool operator==(const MemoryLink&) const = default;
};

struct MemoryMap {
  std::vector<MemoryNode> nodes;  // each side in the order of its appearance
  std::vector<MemoryLink> links;
  i64 omitted_node_count = 0;

  [[nodiscard]] const MemoryCell& get_cell(CellId id) const {
    return nodes[id.node].cells[id.cell];
  }
};

// `call` may be the number of calls, for a crash after the last.
MemoryMap make_memory_map(const ProgramRecord& record, i64 call);

}  // namespace wg
