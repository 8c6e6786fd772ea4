// Runs a launch computing all values, to compare its output.
#pragma once

#include "base/deadline.hpp"
#include "emulator/fault.hpp"
#include "emulator/observer.hpp"
#include "emulator/slicing/plan.hpp"

namespace wg {

class Outputs {
 public:
  // Runs the blocks in order until `deadline` expires. `program` and `launch` must outlive this.
  Outputs(const Program& program, const Launch& launch, const Deadline& deadline = {});

  struct Span {
    int array = 0;
    i64 offset = 0;  // in the array's storage
    i64 bytes = 0;
  };

  [[nodiscard]] i64 get_executed_blocks() const { return executed_blocks_; }
  [[nodiscard]] bool is_complete() const { return executed_blocks_ == launch_.grid.get_count(); }
  [[nodiscard]] const std::vector<Fault>& get_faults() const { return faults_; }
  [[nodiscard]] const std::vector<Span>& get_written_spans() const {
    return written_;
  }  // in order, merged
  [[nodiscard]] std::vector<u8> read_span(const Span& span) const;

  struct Difference {
    std::string location;  // such as "out[3][7]"
    std::string value;
    std::string other_value;
  };
  // The first scalar at which `other`, the same span from another run, differs by more than
  // rounding error. Pointers and padding are not compared.
  [[nodiscard]] std::optional<Difference> find_first_difference(const Span& span,
                                                                std::span<const u8> other) const;

 private:
  const Launch& launch_;
  std::unique_ptr<MemoryImage> memory_;
  i64 executed_blocks_ = 0;
  std::vector<Fault> faults_;
  std::vector<Span> written_;
};

// Returns nullopt if both launches completed and wrote the same values to arrays of the same names.
// Otherwise describes the first difference, taking `other` as the expected result.
std::optional<std::string> compare_outputs(const Launch& launch, const Outputs& outputs,
                                           const Launch& other_launch, const Outputs& other);

}  // namespace wg
