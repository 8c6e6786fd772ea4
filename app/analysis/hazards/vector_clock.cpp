#include "analysis/hazards/vector_clock.hpp"

#include <array>
#include <bit>

namespace wg {

// A node of a binary radix tree. The keys below a branch share the bits above `branch_bit`.
struct VectorClock::Node {
  u64 key = 0;         // any key of the subtree
  u64 branch_bit = 0;  // 0 for a leaf
  u32 time = 0;
  std::array<NodePointer, 2> children;

  [[nodiscard]] int get_child_index(u64 other_key) const {
    return (other_key & branch_bit) != 0 ? 1 : 0;
  }
};

u32 VectorClock::get_time(u64 key) const {
  const Node* node = root_.get();
  while (node != nullptr && node->branch_bit != 0)
    node = node->children[node->get_child_index(key)].get();
  return node != nullptr && node->key == key ? node->time : 0;
}

void VectorClock::advance_time(u64 key, u32 time) {
  if (time > get_time(key)) root_ = join_nodes(root_, std::make_shared<Node>(key, 0, time));
}

void VectorClock::join_clock(const VectorClock& other) {
  if (other.root_ && other.root_ != root_) root_ = join_nodes(root_, other.root_);
}

// Returns an argument where that equals the result, which preserves the sharing.
VectorClock::NodePointer VectorClock::join_nodes(const NodePointer& first,
                                                 const NodePointer& second) {
  if (!first || first == second) return second;
  if (first->branch_bit < second->branch_bit) return join_nodes(second, first);
  Node joined = *first;
  if (const u64 differing_bit = std::bit_floor(first->key ^ second->key);
      differing_bit > first->branch_bit) {
    joined.branch_bit = differing_bit;
    joined.children[joined.get_child_index(first->key)] = first;
    joined.children[joined.get_child_index(second->key)] = second;
  } else if (first->branch_bit == 0) {
    return first->time > second->time ? first : second;
  } else if (first->branch_bit == second->branch_bit) {
    for (const int index : {0, 1})
      joined.children[index] = join_nodes(first->children[index], second->children[index]);
    if (joined.children == second->children) return second;
  } else {
    NodePointer& child = joined.children[joined.get_child_index(second->key)];
    child = join_nodes(child, second);
  }
  return joined.children == first->children ? first : std::make_shared<Node>(std::move(joined));
}

}  // namespace wg
