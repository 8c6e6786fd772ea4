// The steps of guessing a launch, each defined in the file that its comment names. `size` is the
// extent of the data, from guess_extent.
#pragma once

#include "analysis/inference/guess/context.hpp"
#include "analysis/inference/probe.hpp"

namespace wg {

// The choices that vary between attempts.
struct Trial {
  Dim3 block;
  bool use_small_sizes = false;
  bool pitch_in_elements = false;
  i64 index_limit = 0;            // 0: the element count
  bool has_spare_thread = false;  // guessed sizes are one less than the thread count
};

struct TrialResult {
  CompletedExperiment completed;
  ProbeResult::Outcome outcome = ProbeResult::Outcome::clean;
  bool has_guessed_sizes = false;
  bool has_guessed_indices = false;  // array contents that addresses depend on
  bool has_guessed_counts = false;   // array contents that branches depend on
  bool has_off_by_one = false;
  i64 index_count = 0;  // guessed indices are less than this
};

inline bool is_integer(Scalar scalar) { return scalar == Scalar::sint || scalar == Scalar::uint; }

// scalars.cpp
// A typical value for a scalar called `name`; nullopt if the name suggests a data size.
std::optional<i64> guess_small_value(const std::string& name, int rank);
bool is_size(const GuessContext& context, const ArgumentSlot& slot);
// The size of the data, from the best evidence: a named scalar, an array, the launch, or none.
Dim3 guess_extent(const GuessContext& context, const Trial& trial);
// `array` is the array argument that `slot` most likely describes.
std::string guess_scalar(const GuessContext& context, const ArgumentSlot& slot, Dim3 size,
                         const Trial& trial, const ArgumentSlot& array);
void guess_constants(const GuessContext& context, CompletedExperiment& result, Dim3 size,
                     const Trial& trial);

// block.cpp
// The most likely block first.
std::vector<Dim3> list_candidate_blocks(const GuessContext& context);

// grid.cpp
// One thread for each element of `size`.
Dim3 guess_grid(const GuessContext& context, Dim3 size, Dim3 block);
// If the kernel has a bounds check, sizes the grid to the number of blocks that pass it.
void fit_grid(const GuessContext& context, Experiment& experiment, Dim3 size);

// array_sizes.cpp
// A cudaPitchedPtr has no type, so its element is taken from the width of the accesses.
std::string guess_volume_element(const GuessContext& context);
// The largest size within the limits; a trial run then measures the required size.
std::string make_oversized_spec(const GuessContext& context, const ArgumentSlot& slot, Dim3 size);
// Shrinks each array in `unsized` to the range that a trial run accesses, and sets the outcome.
void shrink_arrays(const GuessContext& context, TrialResult& result,
                   const std::vector<std::string>& unsized, Dim3 size);

// contents.cpp
void guess_contents(const GuessContext& context, TrialResult& result, const Trial& trial,
                    Dim3 size);

}  // namespace wg
