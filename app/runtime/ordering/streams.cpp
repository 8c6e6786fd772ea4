#include "runtime/ordering/streams.hpp"

namespace wg {
namespace {

constexpr u64 kLegacyStreamHandle = 1;     // cudaStreamLegacy
constexpr u64 kPerThreadStreamHandle = 2;  // cudaStreamPerThread

struct StreamState {
  HandleTable<StreamObject> streams;
  std::map<int, u64> handles_by_thread;
  u64 capture_handle = 0;  // of the stream that `capture_work` uses
  i64 captured_node_count = 0;
};

}  // namespace

u64 create_stream(Runtime& runtime, unsigned flags, int priority) {
  const Stream stream{.index = runtime.recorder.record.stream_count++,
                      .is_blocking = (flags & cudaStreamNonBlocking) == 0};
  return runtime.get_state<StreamState>().streams.add_object(runtime, {stream, flags, priority});
}

void destroy_stream(Runtime& runtime, u64 handle) {
  runtime.get_state<StreamState>().streams.remove_object(handle);
}

StreamObject* find_stream_object(Runtime& runtime, u64 handle) {
  if (handle <= kLegacyStreamHandle) return nullptr;
  auto& state = runtime.get_state<StreamState>();
  if (handle == kPerThreadStreamHandle) {
    u64& own_handle = state.handles_by_thread[runtime.get_call().thread];
    if (own_handle == 0) own_handle = create_stream(runtime, cudaStreamDefault, 0);
    handle = own_handle;
  }
  return &state.streams.get_object(handle);
}

Stream& get_stream(Runtime& runtime, u64 handle) {
  StreamObject* object = find_stream_object(runtime, handle);
  Stream& stream = object != nullptr ? object->stream : runtime.order.get_default_stream();
  runtime.get_call().stream = stream.index;
  return stream;
}

Capture* find_capture(Runtime& runtime, u64 handle) {
  const StreamObject* object = find_stream_object(runtime, handle);
  return object != nullptr ? object->get_capture() : nullptr;
}

void reject_during_capture(Runtime& runtime, u64 handle) {
  if (Capture* capture = find_capture(runtime, handle)) {
    capture->is_invalidated = true;
    throw CudaError(cudaErrorStreamCaptureUnsupported);
  }
}

Graph capture_work(Runtime& runtime, std::function_ref<void(u64 stream_handle)> submit) {
  auto& state = runtime.get_state<StreamState>();
  if (state.capture_handle == 0) state.capture_handle = state.streams.add_object(runtime, {});
  const auto capture = std::make_shared<Capture>();
  state.streams.get_object(state.capture_handle).capture = capture;
  submit(state.capture_handle);
  return std::move(capture->graph);
}

void submit_work(Runtime& runtime, u64 stream_handle, Work work) {
  Stream& stream = get_stream(runtime, stream_handle);
  if (Capture* capture = find_capture(runtime, stream_handle)) {
    require_condition(!capture->is_invalidated, cudaErrorStreamCaptureInvalidated);
    require_condition(
        ++runtime.get_state<StreamState>().captured_node_count <= limits::kMaxGraphNodes,
        cudaErrorMemoryAllocation);
    capture->graph.push_back({runtime.get_call(), std::move(work)});
    runtime.get_call().kind = CallKind::other;  // it is recorded when the graph is launched
  } else if (runtime.sticky_error.code == cudaSuccess) {
    work(runtime, stream);
  }
}

void synchronize_stream(Runtime& runtime, u64 handle) {
  reject_during_capture(runtime, handle);
  runtime.order.wait_for_stream(get_stream(runtime, handle));
  runtime.complete_wait();
}

}  // namespace wg
