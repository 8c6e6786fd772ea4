// The parts of an exact count: the grid in chunks of consecutive blocks, the workers that run them,
// and the merging of the workers' results.
#pragma once

#include <atomic>
#include <mutex>

#include "analysis/traffic/request_counter.hpp"
#include "emulator/executor.hpp"

namespace wg {

// Runs blocks on one thread at a time.
struct CountWorker final : BatchObserver {
  // The counter receives each batch before `options.batch_observer` does.
  CountWorker(const Plan& plan, MemoryImage& memory, ExecutorOptions options);
  void handle_batch(const RequestBatch& batch) override;

  RequestCounter counter;
  BatchObserver* next_observer;
  Executor executor;
  i64 printed_bytes = 0;
};

class LaunchCount {
 public:
  // With `gives_up_early`, the count is cancelled once it clearly would miss the deadline.
  LaunchCount(const Plan& plan, CountOptions options, i64 max_printed_bytes, bool gives_up_early);

  [[nodiscard]] i64 get_chunk_count() const { return chunk_count_; }
  [[nodiscard]] i64 get_next_chunk() const { return next_chunk_; }
  [[nodiscard]] bool is_cancelled() const { return is_cancelled_; }
  // Whether blocks remain to be run: none do after a cancellation or a fatal fault.
  [[nodiscard]] bool has_remaining_chunks() const;

  // Runs the next chunk.
  void run_chunk(CountWorker& worker);
  // Runs chunks until none remain, together with the other callers, `thread_count` in all.
  void run_chunks(CountWorker& worker, i64 thread_count);
  // Forgets what was run from `chunk` on. The workers that ran it must not be merged.
  void restart_at_chunk(i64 chunk);

  void merge_worker(CountWorker& worker);  // thread-safe
  Totals take_totals();

 private:
  void run_blocks(CountWorker& worker, i64 chunk);
  void record_blocks(i64 block_count);
  void report_progress() const;

  const Plan& plan_;
  CountOptions options_;
  i64 max_printed_bytes_;
  bool gives_up_early_;
  Totals totals_;
  i64 block_count_;
  i64 chunk_count_;
  Deadline::Clock::time_point start_time_ = Deadline::Clock::now();
  std::vector<std::string> printf_outputs_;  // by chunk
  std::atomic<i64> next_chunk_ = 0;
  std::atomic<i64> blocks_done_ = 0;
  std::atomic<i64> requests_done_ = 0;
  std::atomic<i64> end_block_;  // lowered by a fatal fault
  std::atomic<bool> is_cancelled_ = false;
  std::mutex merge_mutex_;
  std::optional<std::array<SectorSet, 2>> launch_sectors_;
};

}  // namespace wg
