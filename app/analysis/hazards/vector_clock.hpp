// A persistent map from keys to logical times. Copies share their nodes, and a join visits only the
// subtrees that differ, so a lock that passes through N blocks costs N log N.
#pragma once

#include <memory>

#include "base/numbers.hpp"

namespace wg {

class VectorClock {
 public:
  [[nodiscard]] bool is_empty() const { return root_ == nullptr; }
  [[nodiscard]] u32 get_time(u64 key) const;  // 0 if `key` is absent

  // Each keeps the later of the two times of a key.
  void advance_time(u64 key, u32 time);
  void join_clock(const VectorClock& other);

 private:
  struct Node;
  using NodePointer = std::shared_ptr<const Node>;
  static NodePointer join_nodes(const NodePointer& first, const NodePointer& second);

  NodePointer root_;
};

}  // namespace wg
