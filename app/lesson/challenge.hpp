// Checks with the emulator whether a learner's kernel passes a challenge.
#pragma once

#include <functional>
#include <memory>

#include "analysis/prepared_launch.hpp"
#include "analysis/traffic/totals.hpp"
#include "lesson/lesson.hpp"

namespace wg {

struct ChallengeResult {
  bool passed = false;
  // The fault, the hazard, the first output mismatch, or the current values of the goal's metrics.
  std::string message;
  std::optional<double> time_us;  // predicted; only if the output is right
};

struct ChallengeOptions {
  Deadline deadline;
  int thread_count = 0;  // 0: one for each core
  // Returns the predicted time with a cold cache, or throws. Null if there is no predictor.
  std::function<double(const PreparedLaunch&)> predict_time_us;
  bool always_predicts = false;  // even if the condition does not name the time
};

// Emulates whole launches, so the UI uses it in a background job.
class ChallengeChecker {
 public:
  // `solution` is Challenge::solution, prepared. `starter` is the step's own kernel, if it
  // compiles; see generate_cases. Throws if the solution has a fault, or `deadline` expires.
  ChallengeChecker(Challenge challenge, const PreparedLaunch& solution,
                   const PreparedLaunch* starter, const Deadline& deadline = {});
  ~ChallengeChecker();
  ChallengeChecker(const ChallengeChecker&) = delete;
  ChallengeChecker& operator=(const ChallengeChecker&) = delete;

  // Passes if in every case `answer` has no fault and no hazard and gives the expected output, and
  // if it satisfies the condition with its own launch. Thread-safe.
  [[nodiscard]] ChallengeResult check_answer(const PreparedLaunch& answer,
                                             const ChallengeOptions& options = {}) const;

  // The cases, with digests of the solution's outputs, for a student's copy.
  [[nodiscard]] std::vector<ChallengeCase> digest_cases() const;

 private:
  struct Reference;
  [[nodiscard]] std::optional<std::string> find_failure(const Reference& reference,
                                                        const PreparedLaunch& answer,
                                                        const ChallengeOptions& options,
                                                        Totals& totals) const;

  Challenge challenge_;
  Experiment experiment_;                               // the solution's
  std::vector<std::unique_ptr<Reference>> references_;  // the step's own launch is the last
};

// Whether the two have the same grid, block and arguments.
bool has_same_launch(const Experiment& first, const Experiment& second);

}  // namespace wg
