// Predicts times on one GPU profile, with register counts from ptxas in a sandboxed worker.
#pragma once

#include <memory>

#include "analysis/performance/prediction.hpp"
#include "formats/gpu_timing.hpp"

namespace wg {

// Thread-safe. The worker starts on first use, and a kernel's register count is cached.
class Predictor {
 public:
  explicit Predictor(GpuProfile profile);  // see load_gpu_profile
  ~Predictor();
  Predictor(const Predictor&) = delete;
  Predictor& operator=(const Predictor&) = delete;

  // Throws as predict_launch does.
  Prediction predict_time(const PreparedLaunch& prepared, const Deadline& deadline = {});
  // Returns 0 if ptxas rejects the kernel or times out.
  int count_registers(const PreparedLaunch& prepared, const Deadline& deadline = {});

  [[nodiscard]] const GpuProfile& get_profile() const { return profile_; }

 private:
  struct Assembler;
  GpuProfile profile_;
  std::unique_ptr<Assembler> assembler_;
};

inline const PredictedTime& get_predicted_time(const Prediction& prediction, CacheMode cache) {
  return cache == CacheMode::cold ? prediction.cold : prediction.warm;
}

// Its `moved_bytes` is estimated from the sample, and its `memcpy_us` is unknown.
GpuTiming to_timing(const Prediction& prediction, CacheMode cache);

}  // namespace wg
