// Streams, events and host callbacks. Work has completed by the time its call returns, so a query
// never reports cudaErrorNotReady, and counts as a wait.
#include "runtime/api/api.hpp"
#include "runtime/api/graph_nodes.hpp"
#include "runtime/ordering/streams.hpp"

namespace wg {
namespace {

constexpr int kGreatestPriority = -5;

struct Event {
  bool has_timing = true;
  std::optional<OrderPoint> point;
  std::shared_ptr<Capture> capture;  // in which it was last recorded
};
using EventTable = HandleTable<Event>;

Event& get_event(Runtime& runtime, u64 handle) {
  return runtime.get_state<EventTable>().get_object(handle);
}

void create_priority_stream(Runtime& runtime, Out<u64> handle, unsigned flags, int priority) {
  require_condition(handle.address != 0 && flags <= cudaStreamNonBlocking);
  handle.write_value(runtime,
                     create_stream(runtime, flags, std::clamp(priority, kGreatestPriority, 0)));
}

void create_flagged_stream(Runtime& runtime, Out<u64> handle, unsigned flags) {
  create_priority_stream(runtime, handle, flags, 0);
}

void create_plain_stream(Runtime& runtime, Out<u64> handle) {
  create_priority_stream(runtime, handle, cudaStreamDefault, 0);
}

template <auto Field>
void get_stream_field(Runtime& runtime, u64 handle, Out<int> value) {
  const StreamObject* object = find_stream_object(runtime, handle);
  value.write_value(runtime, object != nullptr ? static_cast<int>(object->*Field) : 0);
}

void get_stream_id(Runtime& runtime, u64 handle, Out<u64> id) {
  id.write_value(runtime, get_stream(runtime, handle).index + 1);
}

void get_stream_device(Runtime& runtime, u64 handle, Out<int> device) {
  get_stream(runtime, handle);
  device.write_value(runtime, 0);
}

void check_stream(Runtime& runtime, u64 handle) { get_stream(runtime, handle); }

void get_priority_range(Runtime& runtime, Out<int> least, Out<int> greatest) {
  least.write_unless_null(runtime, 0);
  greatest.write_unless_null(runtime, kGreatestPriority);
}

void create_flagged_event(Runtime& runtime, Out<u64> handle, unsigned flags) {
  require_condition(handle.address != 0);
  handle.write_value(runtime, runtime.get_state<EventTable>().add_object(
                                  runtime, {.has_timing = (flags & cudaEventDisableTiming) == 0}));
}

void create_plain_event(Runtime& runtime, Out<u64> handle) {
  create_flagged_event(runtime, handle, cudaEventDefault);
}

void destroy_event(Runtime& runtime, u64 handle) {
  runtime.get_state<EventTable>().remove_object(handle);
}

void append_dependency(Runtime& runtime, Stream& stream, const OrderPoint& dependency) {
  runtime.order.append_dependency(stream, dependency);
  runtime.get_call().start_us = runtime.get_call().end_us = stream.tail.time_us;
}

// In a capture, an event only joins streams: the graph keeps the order in which work was issued.
void record_flagged_event(Runtime& runtime, u64 handle, u64 stream_handle, unsigned flags) {
  Event& event = get_event(runtime, handle);
  const bool is_captured = find_capture(runtime, stream_handle) != nullptr;
  event.capture = is_captured ? find_stream_object(runtime, stream_handle)->capture : nullptr;
  if (is_captured && flags != cudaEventRecordExternal) return;
  runtime.is_timing = runtime.is_timing || event.has_timing;
  submit_work(runtime, stream_handle, [handle](Runtime& owner, Stream& stream) {
    append_dependency(owner, stream, {});
    get_event(owner, handle).point = stream.tail;
  });
}

void record_event(Runtime& runtime, u64 handle, u64 stream_handle) {
  record_flagged_event(runtime, handle, stream_handle, cudaEventRecordDefault);
}

void wait_for_event_in_stream(Runtime& runtime, u64 stream_handle, u64 handle) {
  const Event& event = get_event(runtime, handle);
  if (event.capture && event.capture->is_active) {
    StreamObject* object = find_stream_object(runtime, stream_handle);
    require_condition(object != nullptr, cudaErrorStreamCaptureUnsupported);
    require_condition(object->get_capture() == nullptr || object->capture == event.capture,
                      cudaErrorStreamCaptureMerge);
    object->capture = event.capture;
    return;
  }
  submit_work(runtime, stream_handle, [point = event.point](Runtime& owner, Stream& stream) {
    append_dependency(owner, stream, point.value_or({}));
  });
}

void synchronize_event(Runtime& runtime, u64 handle) {
  const Event& event = get_event(runtime, handle);
  require_condition(!event.capture || !event.capture->is_active, cudaErrorCapturedEvent);
  if (event.point) runtime.order.wait_for_point(*event.point);
  runtime.complete_wait();
}

void get_elapsed_time(Runtime& runtime, Out<float> elapsed_ms, u64 start_handle, u64 end_handle) {
  const auto get_time_us = [&](u64 handle) {
    const Event& event = get_event(runtime, handle);
    require_condition(event.has_timing && event.point, cudaErrorInvalidResourceHandle);
    return event.point->time_us;
  };
  // Success tells the host that both have completed.
  synchronize_event(runtime, start_handle);
  synchronize_event(runtime, end_handle);
  // Two events are never simultaneous on a GPU, and programs divide by their distance.
  constexpr double kResolutionUs = 1;
  const double elapsed_us = get_time_us(end_handle) - get_time_us(start_handle);
  runtime.recorder.record.has_timed_events = true;
  elapsed_ms.write_value(
      runtime,
      static_cast<float>(
          (elapsed_us == 0 && start_handle != end_handle ? kResolutionUs : elapsed_us) / 1000));
}

// The callback may tell other host threads that the stream's work is done, so it counts as a wait.
void submit_callback(Runtime& runtime, u64 stream_handle, u64 function,
                     std::array<u64, 3> arguments) {
  require_condition(function != 0);
  submit_work(runtime, stream_handle, [=](Runtime& owner, Stream& stream) {
    append_dependency(owner, stream, {});
    owner.order.wait_for_point(stream.tail);
    owner.update_protection();
    owner.complete_wait();
    std::ignore = owner.program.execute_command(
        {protocol::CommandKind::invoke, 0, function, arguments[0], arguments[1], arguments[2]});
  });
}

void launch_host_function(Runtime& runtime, u64 stream, u64 function, u64 data) {
  submit_callback(runtime, stream, function, {data});
}

void add_stream_callback(Runtime& runtime, u64 stream, u64 function, u64 data) {
  reject_during_capture(runtime, stream);
  submit_callback(runtime, stream, function, {stream, cudaSuccess, data});
}

}  // namespace

void submit_host_node(Runtime& runtime, u64 parameters, u64 stream) {
  const auto [function, data] = runtime.read_host_value<std::array<u64, 2>>(parameters);
  launch_host_function(runtime, stream, function, data);
}

std::span<const ApiEntry> get_stream_calls() {
  static constexpr std::array kCalls = {
      make_entry<create_plain_stream>("cudaStreamCreate"),
      make_entry<create_flagged_stream>("cudaStreamCreateWithFlags"),
      make_entry<create_priority_stream>("cudaStreamCreateWithPriority"),
      make_entry<destroy_stream>("cudaStreamDestroy"),
      make_entry<get_stream_field<&StreamObject::flags>>("cudaStreamGetFlags"),
      make_entry<get_stream_field<&StreamObject::priority>>("cudaStreamGetPriority"),
      make_entry<get_stream_id>("cudaStreamGetId"),
      make_entry<get_stream_device>("cudaStreamGetDevice"),
      make_entry<check_stream>("cudaStreamSetAttribute"),
      make_entry<check_stream>("cudaStreamCopyAttributes"),
      make_entry<get_priority_range>("cudaDeviceGetStreamPriorityRange"),
      make_entry<synchronize_stream>("cudaStreamSynchronize", CallKind::synchronize),
      make_entry<synchronize_stream>("cudaStreamQuery", CallKind::synchronize),
      make_entry<wait_for_event_in_stream>("cudaStreamWaitEvent", CallKind::event),
      make_entry<create_plain_event>("cudaEventCreate"),
      make_entry<create_flagged_event>("cudaEventCreateWithFlags"),
      make_entry<destroy_event>("cudaEventDestroy"),
      make_entry<record_event>("cudaEventRecord", CallKind::event),
      make_entry<record_flagged_event>("cudaEventRecordWithFlags", CallKind::event),
      make_entry<synchronize_event>("cudaEventSynchronize", CallKind::synchronize),
      make_entry<synchronize_event>("cudaEventQuery", CallKind::synchronize),
      make_entry<get_elapsed_time>("cudaEventElapsedTime", CallKind::event),
      make_entry<get_elapsed_time>("cudaEventElapsedTime_v2", CallKind::event),
      make_entry<launch_host_function>("cudaLaunchHostFunc", CallKind::callback),
      make_entry<add_stream_callback>("cudaStreamAddCallback", CallKind::callback),
  };
  return kCalls;
}

}  // namespace wg
