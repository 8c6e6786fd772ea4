#include "launch/experiment.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace wg {

Dim3 parse_dim3(std::string_view text, std::string_view value_name) {
  const auto parts = split_string(replace_all(to_lower(text), "×", "x"), 'x');
  Dim3 size;
  for (int axis = 0; axis < std::ssize(parts); ++axis) {
    const auto value = parse_integer(parts[axis]);
    if (axis > 2 || !value || *value < 1 || *value > limits::kMaxGridWidth) {
      throw_invalid_input("{} '{}' must be one to three whole numbers from 1 to {}, as in 32x8",
                          value_name, text, format_integer(limits::kMaxGridWidth));
    }
    size[axis] = *value;
  }
  return size;
}

std::string format_dim3(Dim3 size, std::string_view separator) {
  std::vector<std::string> parts(size.get_rank());
  for (int axis = 0; axis < size.get_rank(); ++axis) parts[axis] = std::to_string(size[axis]);
  return join_strings(parts, separator);
}

std::string format_position(Dim3 position, int rank) {
  if (rank == 1) return std::to_string(position.x);
  if (rank == 2) return std::format("({}, {})", position.x, position.y);
  return std::format("({}, {}, {})", position.x, position.y, position.z);
}

void check_block(Dim3 block) {
  if (block.x < 1 || block.y < 1 || block.z < 1)
    throw_invalid_input("a block needs at least 1 thread each way");
  if (block.z > limits::kMaxBlockDepth) {
    throw_invalid_input("a block is at most {} threads deep, not {}", limits::kMaxBlockDepth,
                        block.z);
  }
  if (block.x > limits::kMaxBlockThreads || block.y > limits::kMaxBlockThreads ||
      block.get_count() > limits::kMaxBlockThreads) {
    throw_invalid_input("a block holds at most {} threads, and {} is more",
                        limits::kMaxBlockThreads, format_dim3(block));
  }
}

void check_grid(Dim3 grid, Dim3 block) {
  check_block(block);
  if (grid.x < 1 || grid.y < 1 || grid.z < 1)
    throw_invalid_input("a grid needs at least 1 block each way");
  if (grid.x > limits::kMaxGridWidth || grid.y > limits::kMaxGridHeight ||
      grid.z > limits::kMaxGridHeight) {
    throw_invalid_input(
        "a grid holds at most {} blocks along x and {} along y or z; this launch needs {}",
        format_integer(limits::kMaxGridWidth), format_integer(limits::kMaxGridHeight),
        format_dim3(grid));
  }
  if (grid.get_count() > limits::kMaxLaunchThreads / block.get_count()) {
    throw_invalid_input("a launch is limited to {} threads",
                        format_integer(limits::kMaxLaunchThreads));
  }
}

}  // namespace wg
