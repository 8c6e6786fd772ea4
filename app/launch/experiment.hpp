// What to run, as the user specifies it. Omitted values are read from the source or guessed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/numbers.hpp"

namespace wg {

constexpr int kWarpSize = 32;

struct Dim3 {
  i64 x = 1;
  i64 y = 1;
  i64 z = 1;

  bool operator==(const Dim3&) const = default;
  [[nodiscard]] i64 get_count() const { return x * y * z; }
  [[nodiscard]] i64 operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  i64& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  // CUDA numbers threads and blocks with x fastest.
  [[nodiscard]] Dim3 get_position(i64 linear_index) const {
    return {linear_index % x, linear_index / x % y, linear_index / x / y};
  }
  [[nodiscard]] i64 get_linear_index(Dim3 position) const {
    return position.x + x * (position.y + y * position.z);
  }
  [[nodiscard]] int get_rank() const { return z > 1 ? 3 : y > 1 ? 2 : 1; }
};

// Parses "32x8". `value_name` identifies the value in an error message.
Dim3 parse_dim3(std::string_view text, std::string_view value_name);
std::string format_dim3(Dim3 size, std::string_view separator = "x");
std::string format_position(Dim3 position, int rank);  // 7 or (7, 2)

// These throw for sizes that CUDA rejects, naming the limit.
void check_block(Dim3 block);
void check_grid(Dim3 grid, Dim3 block);

using Settings = std::map<std::string, std::string>;

// The user's headers as text. Paths are relative to the source's directory, and never opened.
struct LocalHeaders {
  Settings files;  // text by path
  std::vector<std::string> include_directories;

  bool operator==(const LocalHeaders&) const = default;
};

struct Experiment {
  std::string source;
  std::string kernel;  // `name<float>`
  std::string arch;    // compute_90
  Settings defines;
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  std::optional<i64> shared_bytes;
  Settings arguments;  // in the form of `--arg`
  LocalHeaders headers;
  std::string program_arguments;  // the command line of a whole program

  bool operator==(const Experiment&) const = default;
};

}  // namespace wg
