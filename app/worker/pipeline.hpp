// Turns an experiment into a prepared launch through the compile worker, caching compiled kernels.
#pragma once

#include <list>
#include <mutex>

#include "analysis/prepared_launch.hpp"
#include "launch/bind.hpp"

namespace wg {

class Predictor;
struct GpuProfile;

// The GPU-dependent parameters of an experiment.
struct CompileTarget {
  std::string arch{kArchWithoutGpu};  // used unless the experiment specifies one
  i64 pitch_alignment = kDefaultPitchAlignment;
  bool operator==(const CompileTarget&) const = default;
};

// Thread-safe. A cache hit never waits for another thread's compile.
class Pipeline {
 public:
  Pipeline();  // compiles in a worker process
  explicit Pipeline(KernelCompiler::Backend backend) : compiler_(std::move(backend)) {}

  // These throw CompileFailure or Error.
  std::shared_ptr<const PreparedLaunch> prepare_launch(const Experiment& experiment,
                                                       const CompileTarget& target = {});
  std::shared_ptr<const CompiledKernel> compile_kernel(const Experiment& experiment,
                                                       const CompileTarget& target = {});
  // For the profile that was last set, or else load_gpu_profile's default, whose errors it throws.
  std::shared_ptr<Predictor> get_predictor();
  void set_gpu_profile(const GpuProfile& profile);
  // Cancels the compile in progress, so that threads can be joined without delay.
  void shut_down() { shutdown_.request_stop(); }

 private:
  std::shared_ptr<const CompiledKernel> find_cached(const Experiment& key);

  std::stop_source shutdown_;
  std::mutex compile_mutex_;
  KernelCompiler compiler_;
  std::mutex cache_mutex_;
  std::shared_ptr<Predictor> predictor_;
  std::list<std::pair<Experiment, std::shared_ptr<const CompiledKernel>>>
      cache_;  // most recently used first
};

}  // namespace wg
