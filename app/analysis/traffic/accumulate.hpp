// Shared by exact counts and estimates: choosing the thread count, and merging partial totals.
#pragma once

#include "analysis/traffic/totals.hpp"
#include "base/threads.hpp"

namespace wg {

// At most `task_count`. `requested_threads` is 0 for one thread per core.
i64 choose_thread_count(const Plan& plan, i64 requested_threads, i64 task_count);

Totals make_empty_totals(const Plan& plan);
void add_scaled_totals(Totals& sum, const Totals& part, double factor);

// Keeps the first of each kind, and nothing after a fatal one.
void add_faults(Totals& totals, const std::vector<Fault>& faults, int skipped_barrier_line);

// A fatal fault stops the threads at arbitrary points, so their counts are invalid and are
// discarded.
Totals finalize_totals(Totals totals, const Plan& plan);

}  // namespace wg
