#include "lesson/memory_diagram.hpp"

#include <algorithm>

namespace wg {

HostLine compute_memory_diagram(std::span<const HostLine> lines, int line) {
  HostLine diagram;
  for (const HostLine& next : lines.first(std::clamp<i64>(line + 1, 0, std::ssize(lines)))) {
    diagram.code = next.code;
    diagram.note = next.note;
    for (const MemoryBox& box : next.boxes) {
      // Redefining a box replaces its contents, which invalidates its outgoing arrows.
      std::erase_if(diagram.arrows,
                    [&](const MemoryArrow& arrow) { return arrow.from == box.name; });
      const auto existing = std::ranges::find(diagram.boxes, box.name, &MemoryBox::name);
      (existing != diagram.boxes.end() ? *existing : diagram.boxes.emplace_back()) = box;
    }
    std::erase_if(diagram.arrows,
                  [](const MemoryArrow& arrow) { return arrow.kind != MemoryArrow::Kind::points; });
    diagram.arrows.insert(diagram.arrows.end(), next.arrows.begin(), next.arrows.end());
  }
  return diagram;
}

}  // namespace wg
