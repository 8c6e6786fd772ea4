// The happens-before graph of streams, events and the host, with a predicted clock for each.
//
// The server executes every operation when it is issued. An operation stays pending here until the
// host has synchronized with it, and each new one is checked against those that do not precede it.
#pragma once

#include <deque>
#include <map>

#include "runtime/incident.hpp"
#include "runtime/ordering/footprint.hpp"

namespace wg {

// A position in the graph: all that precedes it, and when that has completed.
struct OrderPoint {
  std::map<int, i64> sequence_by_stream;  // of the latest operation; only while that is pending
  double time_us = 0;

  void join_point(const OrderPoint& other);
};

struct Stream {
  int index = 0;  // 0 is the legacy default stream
  bool is_blocking = true;
  OrderPoint tail;
};

// Operations on one engine do not overlap in time.
enum class Engine : u8 { none, compute, copy_to_device, copy_to_host };

struct Operation {
  std::string name;
  int location = 0;
  Engine engine = Engine::none;
  double duration_us = 0;
  std::shared_ptr<OperationFootprint> footprint;  // may be null
  bool is_kernel = false;
  bool is_tracked =
      false;  // by runtime/hazard_tracker.hpp; otherwise all of its hulls count as written
  bool changes_memory = true;  // false if it stores the values that are there already
};

class StreamOrder {
 public:
  struct PendingOperation : Operation {
    int stream = 0;
    i64 sequence = 0;
  };

  [[nodiscard]] Stream& get_default_stream() { return default_stream_; }
  [[nodiscard]] double get_host_time_us() const { return host_time_us_; }
  [[nodiscard]] const std::deque<PendingOperation>& get_pending() const { return pending_; }

  // Appends `operation` to `stream`, whose tail is then its end. Returns its first race.
  std::optional<StreamRace> append_operation(Stream& stream, Operation operation);
  // Applies the default stream's implicit synchronization to the tail of `stream`, as any new
  // operation does, after joining `dependency`.
  void append_dependency(Stream& stream, const OrderPoint& dependency = {});

  void wait_for_point(const OrderPoint& point);  // on the host
  void wait_for_stream(const Stream& stream);
  void wait_for_device();

  // The race of a load or a store by the host code.
  std::optional<StreamRace> check_host_access(u64 address, bool is_write, int location);

 private:
  void publish_tail(Stream& stream);

  Stream default_stream_;
  OrderPoint blocking_tails_;  // of all blocking streams, the default one included
  std::deque<PendingOperation> pending_;
  std::map<Engine, double> engine_free_us_;
  i64 operation_count_ = 0;
  double host_time_us_ = 0;
  double device_time_us_ = 0;
};

}  // namespace wg
