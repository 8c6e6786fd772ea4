// Hardware counters, through CUPTI's range profiler.
#pragma once

#include "gpu/device.hpp"

namespace wg {

// All errors have kind `no_counters`. Permission errors explain how to grant access.
class CounterReader {
 public:
  CounterReader(const Device& device, std::vector<std::string> metrics);
  ~CounterReader();
  CounterReader(const CounterReader&) = delete;
  CounterReader& operator=(const CounterReader&) = delete;

  [[nodiscard]] const std::vector<std::string>& get_metrics() const { return metrics_; }

  // The hardware has few counters, so `prepare` and `enqueue` are replayed until all metrics are
  // collected.
  CounterValues read_metrics(const std::function<void()>& prepare,
                             const std::function<void()>& enqueue);

  // Acquiring the counters takes about 0.3 s, so they are held between reads until this is called.
  void release_counters();

 private:
  struct Session;
  const Device& device_;
  std::vector<std::string> metrics_;
  std::unique_ptr<Session> session_;
};

}  // namespace wg
