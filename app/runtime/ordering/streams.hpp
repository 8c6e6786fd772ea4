// Streams by handle, and the work that a program submits to them, which is executed at once or
// captured into a graph.
#pragma once

#include "runtime/runtime.hpp"

namespace wg {

// Executes with `runtime.get_call()` set to the call that submitted it.
using Work = std::function<void(Runtime& runtime, Stream& stream)>;

struct GraphNode {
  CallRecord call;
  Work work;
};
using Graph = std::vector<GraphNode>;  // in an order that respects the dependencies

struct Capture {
  Graph graph;
  u64 id = 0;
  u64 origin_stream = 0;
  bool is_active = true;
  bool is_invalidated = false;
};

struct StreamObject {
  Stream stream;
  unsigned flags = 0;
  int priority = 0;
  std::shared_ptr<Capture> capture;

  [[nodiscard]] Capture* get_capture() const {
    return capture && capture->is_active ? capture.get() : nullptr;
  }
};

u64 create_stream(Runtime& runtime, unsigned flags, int priority);
void destroy_stream(Runtime& runtime, u64 handle);
// Null for the legacy default stream. Both throw cudaErrorInvalidResourceHandle.
StreamObject* find_stream_object(Runtime& runtime, u64 handle);
Stream& get_stream(Runtime& runtime, u64 handle);

// The capture that `handle` takes part in, or null.
Capture* find_capture(Runtime& runtime, u64 handle);
// For a call that cannot be captured: invalidates the stream's capture, if any, and throws.
void reject_during_capture(Runtime& runtime, u64 handle);

// Returns the work that `submit` sends to the stream whose handle it is given, without running it.
Graph capture_work(Runtime& runtime, std::function_ref<void(u64 stream_handle)> submit);

// After a kernel's failure, work is dropped.
void submit_work(Runtime& runtime, u64 stream_handle, Work work);
// Makes the host wait for the stream.
void synchronize_stream(Runtime& runtime, u64 handle);

}  // namespace wg
