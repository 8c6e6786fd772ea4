#include "worker/predictor.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <mutex>

#include "analysis/prepared_launch.hpp"
#include "base/limits.hpp"
#include "worker/connection.hpp"

namespace wg {

struct Predictor::Assembler {
  std::mutex mutex;
  std::optional<WorkerConnection> connection;
  std::deque<std::pair<std::size_t, int>> register_counts;  // by a hash of the PTX and its entry
};

Predictor::Predictor(GpuProfile profile)
    : profile_(std::move(profile)), assembler_(std::make_unique<Assembler>()) {}

Predictor::~Predictor() = default;

int Predictor::count_registers(const PreparedLaunch& prepared, const Deadline& deadline) {
  constexpr std::size_t kMaxCacheEntries = 512;
  const Kernel& kernel = prepared.get_kernel();
  const std::size_t key = std::hash<std::string>()(kernel.ptx + kernel.entry);
  const std::scoped_lock lock(assembler_->mutex);
  auto& cache = assembler_->register_counts;
  const auto cached = std::ranges::find(cache, key, &std::pair<std::size_t, int>::first);
  if (cached != cache.end()) return cached->second;
  auto& connection = assembler_->connection;
  if (!connection || !connection->is_alive())
    connection.emplace(ConnectionOptions{.title = "the assembler"}, deadline.stop);
  const int capability =
      std::max(static_cast<int>(profile_.compute_capability), kernel.module.compute_capability);
  const Result<RegisterCountReply> reply = try_invoke([&] {
    return connection->send_request<RegisterCountReply>(
        RegisterCountRequest{kernel.ptx, kernel.entry, capability}, limits::kCompileTimeout,
        deadline.stop);
  });
  if (!reply && reply.error().kind == ErrorKind::cancelled) throw Error(reply.error());
  if (cache.size() == kMaxCacheEntries) cache.pop_front();
  return cache.emplace_back(key, reply ? reply->register_count : 0).second;
}

Prediction Predictor::predict_time(const PreparedLaunch& prepared, const Deadline& deadline) {
  return predict_launch(prepared, profile_, count_registers(prepared, deadline), deadline);
}

GpuTiming to_timing(const Prediction& prediction, CacheMode cache) {
  const PredictedTime& time = get_predicted_time(prediction, cache);
  const Workload& workload = prediction.workload;
  const double moved_bytes =
      std::min(workload.memory.read_used_bytes, workload.dram.read_bytes) +
      std::min(workload.memory.write_used_bytes, workload.dram.written_bytes);
  return {.median_us = time.time_us,
          .moved_bytes = std::llround(moved_bytes),
          .gpu = prediction.profile.name,
          .source = TimeSource::predicted,
          .low_us = time.low_us,
          .high_us = time.high_us};
}

}  // namespace wg
