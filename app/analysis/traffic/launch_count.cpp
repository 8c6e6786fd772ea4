#include "analysis/traffic/launch_count.hpp"

#include <algorithm>

namespace wg {
namespace {

constexpr i64 kMaxChunks = 4096;

ExecutorOptions replace_batch_observer(ExecutorOptions options, BatchObserver& observer) {
  options.batch_observer = &observer;
  return options;
}

}  // namespace

CountWorker::CountWorker(const Plan& plan, MemoryImage& memory, ExecutorOptions options)
    : counter(plan),
      next_observer(options.batch_observer),
      executor(plan, memory, replace_batch_observer(std::move(options), *this)) {}

void CountWorker::handle_batch(const RequestBatch& batch) {
  if (batch.op.target >= 0) counter.add_batch(batch);
  if (next_observer != nullptr) next_observer->handle_batch(batch);
}

LaunchCount::LaunchCount(const Plan& plan, CountOptions options, i64 max_printed_bytes,
                         bool gives_up_early)
    : plan_(plan),
      options_(std::move(options)),
      max_printed_bytes_(max_printed_bytes),
      gives_up_early_(gives_up_early),
      totals_(make_empty_totals(plan)),
      block_count_(plan.launch->grid.get_count()),
      chunk_count_(ceil_div(block_count_, ceil_div(block_count_, kMaxChunks))),
      printf_outputs_(chunk_count_),
      end_block_(block_count_) {
  totals_.chunk_blocks = ceil_div(block_count_, kMaxChunks);
  totals_.address_ranges.assign(plan.launch->arrays.size(),
                                std::vector<AddressRange>(chunk_count_));
}

bool LaunchCount::has_remaining_chunks() const {
  return !is_cancelled_ && next_chunk_ < chunk_count_ && end_block_ == block_count_;
}

void LaunchCount::report_progress() const {
  if (!options_.progress) return;
  options_.progress(std::clamp(compute_ratio(requests_done_, options_.expected_requests),
                               compute_ratio(blocks_done_, block_count_), 1.0));
}

void LaunchCount::record_blocks(i64 block_count) {
  const double fraction_done = compute_ratio(blocks_done_ += block_count, block_count_);
  report_progress();
  if (!gives_up_early_) return;
  const std::chrono::duration<double> elapsed = Deadline::Clock::now() - start_time_;
  const std::chrono::duration<double> timeout = options_.deadline.expiry - start_time_;
  if (elapsed.count() > 1 && elapsed.count() > 2 * timeout.count() * fraction_done)
    is_cancelled_ = true;
}

void LaunchCount::run_blocks(CountWorker& worker, i64 chunk) {
  if (!worker.counter.on_requests) {
    worker.counter.on_requests = [this](i64 request_count) {
      requests_done_ += request_count;
      report_progress();
    };
  }
  const i64 first = chunk * totals_.chunk_blocks;
  const i64 end = std::min(first + totals_.chunk_blocks, block_count_);
  for (i64 block = first; block < std::min(end, end_block_.load()) && !is_cancelled_; ++block) {
    const Executor::Status status = worker.executor.run_block(block);
    worker.counter.end_block(&totals_.address_ranges, chunk);
    if (status == Executor::Status::cancelled) is_cancelled_ = true;
    if (status == Executor::Status::fatal_fault) {
      const std::scoped_lock lock(merge_mutex_);
      end_block_ = std::min(end_block_.load(), block);
    }
    if (block % 4096 == 4095) record_blocks(0);
  }
  record_blocks(end - first);
  // A worker's chunks come in order, so once it has printed enough no later one is needed.
  if (worker.printed_bytes < max_printed_bytes_) {
    printf_outputs_[chunk] = worker.executor.take_printf_output();
    worker.printed_bytes += std::ssize(printf_outputs_[chunk]);
  }
}

void LaunchCount::run_chunk(CountWorker& worker) { run_blocks(worker, next_chunk_++); }

// Neighbouring blocks touch neighbouring sectors, so long runs of chunks keep each worker's set
// small. The runs shorten towards the end, so that the workers finish together.
void LaunchCount::run_chunks(CountWorker& worker, i64 thread_count) {
  while (has_remaining_chunks()) {
    const i64 count = std::max<i64>((chunk_count_ - next_chunk_) / (2 * thread_count), 1);
    const i64 first = next_chunk_.fetch_add(count);
    for (i64 chunk = first; chunk < std::min(first + count, chunk_count_) && !is_cancelled_;
         ++chunk)
      run_blocks(worker, chunk);
  }
}

void LaunchCount::restart_at_chunk(i64 chunk) {
  next_chunk_ = chunk;
  blocks_done_ = chunk * totals_.chunk_blocks;
  end_block_ = block_count_;
  std::fill(printf_outputs_.begin() + chunk, printf_outputs_.end(), "");
  for (std::vector<AddressRange>& ranges : totals_.address_ranges)
    std::fill(ranges.begin() + chunk, ranges.end(), AddressRange{});
}

void LaunchCount::merge_worker(CountWorker& worker) {
  const std::scoped_lock lock(merge_mutex_);
  add_scaled_totals(totals_, worker.counter.take_totals(plan_), 1);
  add_faults(totals_, worker.executor.get_faults(), worker.executor.get_skipped_barrier_line());
  if (!launch_sectors_) {
    launch_sectors_ = std::move(worker.counter.touched);
    return;
  }
  for (const int direction : {0, 1}) {
    worker.counter.touched[direction].for_each_group(
        [&](SectorSet::Group group) { (*launch_sectors_)[direction].add_group(group); });
  }
}

Totals LaunchCount::take_totals() {
  for (const int direction : {0, 1}) {
    (*launch_sectors_)[direction].for_each_group([&](SectorSet::Group group) {
      Traffic* traffic =
          totals_.find_traffic(get_allocation_id(group.index * SectorSet::kGroupBytes), direction);
      if (traffic != nullptr) traffic->launch_sectors += group.count_sectors();
    });
  }
  const Fault* fatal = totals_.find_fatal_fault();
  const i64 end = fatal != nullptr ? fatal->block / totals_.chunk_blocks + 1 : chunk_count_;
  std::string& output = totals_.printf_output;
  for (i64 chunk = 0; chunk < end && std::ssize(output) < max_printed_bytes_; ++chunk)
    output += printf_outputs_[chunk];
  output.resize(std::min(std::ssize(output), max_printed_bytes_));
  if (is_cancelled_) totals_.exact = totals_.complete = false;
  return finalize_totals(std::move(totals_), plan_);
}

}  // namespace wg
