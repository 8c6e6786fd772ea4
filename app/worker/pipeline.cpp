#include "worker/pipeline.hpp"

#include <algorithm>

#include "compiler/source/inlined_headers.hpp"
#include "formats/gpu_profile_file.hpp"
#include "worker/compile_client.hpp"
#include "worker/predictor.hpp"

namespace wg {
namespace {

Program decode_lone_kernel(const Kernel& kernel) {
  Program program = decode_program(kernel.module, kernel.entry, kernel.signature.variables);
  if (!program.texture_lines.empty()) {
    throw Error(ErrorKind::unsupported, program.texture_lines[0],
                "textures and surfaces need the host code that creates them; give the whole "
                "program, with its main");
  }
  return program;
}

}  // namespace

Pipeline::Pipeline() : compiler_(make_worker_backend(shutdown_.get_token())) {}

std::shared_ptr<const CompiledKernel> Pipeline::find_cached(const Experiment& key) {
  const std::scoped_lock lock(cache_mutex_);
  const auto found = std::ranges::find(cache_, key, &decltype(cache_)::value_type::first);
  if (found == cache_.end()) return nullptr;
  cache_.splice(cache_.begin(), cache_, found);
  return found->second;
}

std::shared_ptr<const CompiledKernel> Pipeline::compile_kernel(const Experiment& experiment,
                                                               const CompileTarget& target) {
  constexpr std::size_t kMaxCacheEntries = 64;
  const Experiment key{.source = experiment.source,
                       .kernel = experiment.kernel,
                       .arch = experiment.arch.empty() ? target.arch : experiment.arch,
                       .defines = experiment.defines,
                       .headers = experiment.headers};
  auto compiled = find_cached(key);
  if (!compiled) {
    const std::scoped_lock lock(compile_mutex_);
    compiled = find_cached(key);
    if (!compiled) {
      Kernel kernel = compiler_.compile_kernel(key);
      Result<Program> program = try_invoke([&] { return decode_lone_kernel(kernel); });
      if (!program) throw Error(locate_diagnostic(kernel.code.full_source, program.error()));
      compiled = std::make_shared<CompiledKernel>(std::move(kernel), *std::move(program));
      const std::scoped_lock cache_lock(cache_mutex_);
      cache_.emplace_front(key, compiled);
      if (cache_.size() > kMaxCacheEntries) cache_.pop_back();
    }
  }
  return compiled;
}

std::shared_ptr<const PreparedLaunch> Pipeline::prepare_launch(const Experiment& experiment,
                                                               const CompileTarget& target) {
  Experiment targeted = experiment;
  if (targeted.arch.empty()) targeted.arch = target.arch;
  return std::make_shared<PreparedLaunch>(compile_kernel(targeted), targeted,
                                          target.pitch_alignment);
}

std::shared_ptr<Predictor> Pipeline::get_predictor() {
  const std::scoped_lock lock(cache_mutex_);
  if (!predictor_) predictor_ = std::make_shared<Predictor>(load_gpu_profile());
  return predictor_;
}

void Pipeline::set_gpu_profile(const GpuProfile& profile) {
  const std::scoped_lock lock(cache_mutex_);
  predictor_ = std::make_shared<Predictor>(profile);
}

}  // namespace wg
