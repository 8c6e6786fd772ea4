// An observer's state for each block that is running. Usually there is one, whose state is reused.
#pragma once

#include <memory>
#include <unordered_map>

#include "base/numbers.hpp"

namespace wg {

template <class State>
class BlockTable {
 public:
  // The state may be that of a block that has ended; `arguments` construct a new one.
  State& add_block(i64 block, const auto&... arguments) {
    std::unique_ptr<State>& state = states_[block];
    state = spare_ ? std::move(spare_) : std::make_unique<State>(arguments...);
    return get_state(block);
  }
  void remove_block(i64 block) {
    spare_ = std::move(states_.extract(block).mapped());
    last_block_ = -1;
  }

  State& get_state(i64 block) {
    if (block != last_block_) last_state_ = states_.at(last_block_ = block).get();
    return *last_state_;
  }
  // Null if several blocks are interleaved.
  [[nodiscard]] const State* find_only_state() const {
    return states_.size() == 1 && last_block_ >= 0 ? last_state_ : nullptr;
  }
  [[nodiscard]] bool is_running(i64 block) const {
    return block == last_block_ || (states_.size() > 1 && states_.contains(block));
  }

 private:
  std::unordered_map<i64, std::unique_ptr<State>> states_;
  std::unique_ptr<State> spare_;
  i64 last_block_ = -1;
  State* last_state_ = nullptr;
};

}  // namespace wg
