// The predicted duration of a program's launches, which its event timers return.
#pragma once

#include "program/program_symbols.hpp"
#include "worker/predictor.hpp"

namespace wg {

// Not thread-safe. `symbols` must outlive this.
class LaunchTimer {
 public:
  LaunchTimer(const ProgramSymbols& symbols, Deadline deadline)
      : symbols_(symbols), deadline_(std::move(deadline)) {}

  // For ServerOptions::predict_duration_us. It is the time with a warm cache, as a launch in a
  // timing loop has. Where the model has no answer, LaunchRecord::duration_us stays.
  double predict_duration_us(const LaunchRecord& launch);

 private:
  const ProgramSymbols& symbols_;
  Deadline deadline_;
  std::optional<Predictor> predictor_;
  std::vector<std::pair<LaunchRecord, double>> predictions_;
};

}  // namespace wg
