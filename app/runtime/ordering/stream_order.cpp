#include "runtime/ordering/stream_order.hpp"

#include "runtime/limits.hpp"

namespace wg {
namespace {

using PendingOperation = StreamOrder::PendingOperation;

bool precedes_point(const PendingOperation& operation, const OrderPoint& point) {
  const auto found = point.sequence_by_stream.find(operation.stream);
  return found != point.sequence_by_stream.end() && found->second >= operation.sequence;
}

std::optional<u64> find_common_byte(const AddressSet& first, const AddressSet& second,
                                    ByteInterval range) {
  while ((range.begin = first.find_byte(range, true)) < range.end) {
    const i64 next = second.find_byte(range, true);
    if (next == range.begin) return next;
    range.begin = next;
  }
  return std::nullopt;
}

std::optional<StreamRace> find_race(const PendingOperation& first, const PendingOperation& second) {
  // Bounds the quadratic comparison for kernels that walk thousands of allocations.
  constexpr std::size_t kMaxHullPairs = 1 << 16;
  const auto& first_hulls = first.footprint->get_hulls();
  const auto& second_hulls = second.footprint->get_hulls();
  if (first_hulls.size() * second_hulls.size() > kMaxHullPairs) return std::nullopt;
  for (const AccessHull& earlier : first_hulls) {
    for (const AccessHull& later : second_hulls) {
      const u64 begin = std::max(earlier.begin, later.begin);
      const u64 end = std::min(earlier.end, later.end);
      if (begin >= end || (!earlier.is_write && !later.is_write)) continue;
      if (earlier.is_write && later.is_write && !second.changes_memory) continue;
      const auto address = find_common_byte(first.footprint->get_bytes(earlier.is_write),
                                            second.footprint->get_bytes(later.is_write),
                                            {static_cast<i64>(begin), static_cast<i64>(end)});
      if (!address) continue;
      return StreamRace{{first.name, first.location, first.stream, earlier.is_write},
                        {second.name, second.location, second.stream, later.is_write},
                        *address};
    }
  }
  return std::nullopt;
}

}  // namespace

void OrderPoint::join_point(const OrderPoint& other) {
  for (const auto& [stream, sequence] : other.sequence_by_stream) {
    i64& latest = sequence_by_stream[stream];
    latest = std::max(latest, sequence);
  }
  time_us = std::max(time_us, other.time_us);
}

void StreamOrder::publish_tail(Stream& stream) {
  const auto remove_completed = [&](OrderPoint& point) {
    const i64 oldest = pending_.empty() ? operation_count_ + 1 : pending_.front().sequence;
    std::erase_if(point.sequence_by_stream,
                  [&](const auto& entry) { return entry.second < oldest; });
  };
  remove_completed(stream.tail);
  if (stream.is_blocking) {
    blocking_tails_.join_point(stream.tail);
    remove_completed(blocking_tails_);
  }
  device_time_us_ = std::max(device_time_us_, stream.tail.time_us);
}

void StreamOrder::append_dependency(Stream& stream, const OrderPoint& dependency) {
  stream.tail.join_point(dependency);
  if (stream.is_blocking)
    stream.tail.join_point(stream.index == 0 ? blocking_tails_ : default_stream_.tail);
  stream.tail.time_us = std::max(stream.tail.time_us, host_time_us_);
  publish_tail(stream);
}

std::optional<StreamRace> StreamOrder::append_operation(Stream& stream, Operation operation) {
  append_dependency(stream);
  double& engine_free_us = engine_free_us_[operation.engine];
  if (operation.engine != Engine::none)
    stream.tail.time_us = std::max(stream.tail.time_us, engine_free_us);
  engine_free_us = stream.tail.time_us += operation.duration_us;

  std::optional<StreamRace> race;
  if (operation.footprint) {
    PendingOperation added{std::move(operation), stream.index, ++operation_count_};
    for (const PendingOperation& earlier : pending_) {
      if (!race && !precedes_point(earlier, stream.tail)) race = find_race(earlier, added);
    }
    // Whatever races with an earlier repetition in this stream races with this one too.
    std::erase_if(pending_, [&](const PendingOperation& earlier) {
      return earlier.stream == added.stream && earlier.footprint == added.footprint;
    });
    if (std::ssize(pending_) == limits::kMaxPendingOperations) pending_.pop_front();
    stream.tail.sequence_by_stream[stream.index] = added.sequence;
    pending_.push_back(std::move(added));
  }
  publish_tail(stream);
  return race;
}

void StreamOrder::wait_for_point(const OrderPoint& point) {
  std::erase_if(pending_, [&](const PendingOperation& operation) {
    return precedes_point(operation, point);
  });
  host_time_us_ = std::max(host_time_us_, point.time_us);
}

void StreamOrder::wait_for_stream(const Stream& stream) {
  if (stream.is_blocking)
    wait_for_point(stream.index == 0 ? blocking_tails_ : default_stream_.tail);
  wait_for_point(stream.tail);
}

void StreamOrder::wait_for_device() {
  pending_.clear();
  host_time_us_ = std::max(host_time_us_, device_time_us_);
}

std::optional<StreamRace> StreamOrder::check_host_access(u64 address, bool is_write, int location) {
  const auto compute_bytes = [=] {
    TouchedBytes bytes;
    bytes.add_access(address, 1, is_write);
    return bytes;
  };
  PendingOperation access{{.location = location}, -1};
  access.footprint = std::make_shared<OperationFootprint>(
      std::vector{AccessHull{address, address + 1, is_write}}, compute_bytes);
  for (const PendingOperation& operation : pending_) {
    if (auto race = find_race(operation, access)) return race;
  }
  return std::nullopt;
}

}  // namespace wg
