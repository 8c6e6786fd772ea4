// Derives a GPU profile from the driver's attributes and from microbenchmarks. Each benchmark
// determines one constant: the value for which the model predicts the measured time.
#pragma once

#include "gpu/requests.hpp"
#include "launch/gpu_profile.hpp"
#include "worker/pipeline.hpp"

namespace wg {

struct Microbenchmark {
  double GpuProfile::* constant = nullptr;
  Experiment experiment;
  CacheMode cache = CacheMode::cold;
  i64 chain_length = 0;  // if it measures a latency: the number of dependent loads
};

// The H100's profile with `gpu`'s name and resources. Throws `unsupported` if the driver's values
// are outside what a profile can hold.
GpuProfile make_initial_profile(const GpuInfo& gpu);

// Sized for `profile`'s resources, in the order in which they are solved.
std::vector<Microbenchmark> list_microbenchmarks(const GpuProfile& profile);

struct Calibration {
  struct Result {
    double GpuProfile::* constant = nullptr;
    std::string kernel;
    double measured_us = 0;
    double predicted_us = 0;  // on the new profile
  };
  GpuProfile profile;
  std::vector<Result> results;
};

using MeasureFunction =
    std::function<double(const std::shared_ptr<const PreparedLaunch>&, CacheMode)>;

// `measure_us` times one launch.
Calibration calibrate_profile(const GpuProfile& initial, Pipeline& pipeline,
                              const CompileTarget& target, const MeasureFunction& measure_us);

}  // namespace wg
