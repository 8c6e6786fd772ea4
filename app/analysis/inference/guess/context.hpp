// What is known about a launch before anything is guessed.
#pragma once

#include "analysis/inference/guess.hpp"
#include "launch/array_spec.hpp"
#include "launch/bind.hpp"

namespace wg {

struct GuessContext {
  const Signature& signature;
  const std::string& text;  // the device code
  const Program& program;
  i64 pitch_alignment = 0;
  std::vector<ArgumentSlot> slots;
  CompletedExperiment specified;  // by the user or by the host code
  Settings options;               // of arrays that have options but no size, such as `in=:zeros`
  int rank = 1;                   // the number of launch axes that the kernel uses

  [[nodiscard]] const Type& get_type(const ArgumentSlot& slot) const {
    return signature.types[slot.type];
  }
  [[nodiscard]] bool is_array(const ArgumentSlot& slot) const {
    return is_array_argument(get_type(slot));
  }
  [[nodiscard]] bool is_specified(const ArgumentSlot& slot) const {
    return specified.experiment.arguments.contains(slot.name);
  }
  [[nodiscard]] bool has_unspecified_pitch() const;
  [[nodiscard]] std::optional<i64> get_specified_integer(const std::string& name) const;
  // Returns nullopt unless `arguments` gives `slot` a valid array shape.
  [[nodiscard]] std::optional<ArraySpec> find_array_spec(const Settings& arguments,
                                                         const ArgumentSlot& slot) const;
};

GuessContext make_guess_context(const Experiment& requested, const Kernel& kernel,
                                const Program& program, i64 pitch_alignment);

}  // namespace wg
