// The launches on which an answer is checked besides the step's own: other seeds, and other sizes.
#pragma once

#include "analysis/outputs.hpp"
#include "analysis/prepared_launch.hpp"
#include "lesson/lesson.hpp"

namespace wg {

// A kernel, prepared for one case.
struct CaseRun {
  CaseRun(const PreparedLaunch& original, const ChallengeCase& definition);

  // Returns false if the launch has a fault or does not finish.
  bool compute_outputs(const Deadline& deadline);

  PreparedLaunch prepared;
  std::optional<Outputs> outputs;
};

// Varies the integer arguments that equal an array's extent, together with those extents and the
// grid: to a smaller multiple of 32, and to two sizes that are no multiple of a block. Each case
// has its own seeds.
//
// A size is dropped unless the solution supports it: it has no fault, writes whole the arrays that
// it otherwise writes whole, and agrees with `starter` (which may be null) wherever that is
// correct.
std::vector<ChallengeCase> generate_cases(const PreparedLaunch& solution,
                                          const PreparedLaunch* starter, const Deadline& deadline);

}  // namespace wg
