// Runs one task on several threads.
#pragma once

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

#include "base/numbers.hpp"

namespace wg {

inline i64 get_core_count() { return std::max<i64>(std::thread::hardware_concurrency(), 1); }

// The calling thread counts toward `thread_count`. Returns when all threads have finished,
// and rethrows an exception from any of them.
template <class Task>
void run_on_threads(i64 thread_count, const Task& task) {
  std::vector<std::future<void>> futures(std::max<i64>(thread_count - 1, 0));
  for (auto& future : futures) future = std::async(std::launch::async, std::cref(task));
  task();
  for (auto& future : futures) future.get();
}

}  // namespace wg
