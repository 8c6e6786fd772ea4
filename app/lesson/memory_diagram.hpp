// A diagram of host and device memory, updated by each line of allocation code.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/numbers.hpp"

namespace wg {

struct MemoryBox {
  std::string name;      // `d_rows`; unique in its diagram
  std::string contents;  // "15 pointers"
  bool on_device = false;
  bool operator==(const MemoryBox&) const = default;
};

struct MemoryArrow {
  enum class Kind : u8 {
    points,     // `from` holds the address of `to`; persists on later lines
    copies,     // cudaMemcpy copies from `from` to `to`; shown on this line only
    forbidden,  // the host dereferences a device pointer, or the reverse; shown on this line only
  };
  std::string from;  // MemoryBox names
  std::string to;
  Kind kind = Kind::points;
  bool operator==(const MemoryArrow&) const = default;
};

// One line of code, and the boxes and arrows that it adds to the diagram.
struct HostLine {
  std::string code;
  std::string note;  // one sentence on what the line does
  std::vector<MemoryBox> boxes;
  std::vector<MemoryArrow> arrows;
  bool operator==(const HostLine&) const = default;
};

// Returns lines[line] with all boxes and arrows that exist after it has run. Box order is stable
// across lines, so each side can be laid out top to bottom from the last line's boxes.
HostLine compute_memory_diagram(std::span<const HostLine> lines, int line);

}  // namespace wg
