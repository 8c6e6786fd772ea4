// Graphs, made by capturing streams or by adding nodes.
#include "runtime/api/api.hpp"
#include "runtime/api/graph_nodes.hpp"
#include "runtime/ordering/streams.hpp"
#include "runtime/transfers/transfer.hpp"

namespace wg {
namespace {

// Clones and executable graphs share a graph until a node is added.
using GraphTable = HandleTable<std::shared_ptr<Graph>>;

std::shared_ptr<Graph>& get_graph(Runtime& runtime, u64 handle) {
  require_condition(handle != 0);
  return runtime.get_state<GraphTable>().get_object(handle);
}

void add_graph(Runtime& runtime, Out<u64> handle, std::shared_ptr<Graph> graph) {
  handle.write_value(runtime,
                     runtime.get_state<GraphTable>().add_object(runtime, std::move(graph)));
}

void begin_capture(Runtime& runtime, u64 stream) {
  StreamObject* object = find_stream_object(runtime, stream);
  require_condition(object != nullptr, cudaErrorStreamCaptureUnsupported);
  require_condition(object->get_capture() == nullptr, cudaErrorIllegalState);
  object->capture = std::make_shared<Capture>(Graph(), runtime.create_handle(), stream);
}

void end_capture(Runtime& runtime, u64 stream, Out<u64> graph) {
  Capture* capture = find_capture(runtime, stream);
  require_condition(capture != nullptr, cudaErrorIllegalState);
  require_condition(capture->origin_stream == stream, cudaErrorStreamCaptureUnmatched);
  capture->is_active = false;
  if (capture->is_invalidated) {
    graph.write_value(runtime, 0);
    throw CudaError(cudaErrorStreamCaptureInvalidated);
  }
  add_graph(runtime, graph, std::make_shared<Graph>(std::move(capture->graph)));
}

void get_capture_status(Runtime& runtime, u64 stream, Out<int> status) {
  const Capture* capture = find_capture(runtime, stream);
  status.write_value(runtime, capture == nullptr        ? cudaStreamCaptureStatusNone
                              : capture->is_invalidated ? cudaStreamCaptureStatusInvalidated
                                                        : cudaStreamCaptureStatusActive);
}

void get_capture_info(Runtime& runtime, u64 stream, Out<int> status, Out<u64> id, u64 graph) {
  const Capture* capture = find_capture(runtime, stream);
  if (capture != nullptr && graph != 0) throw_unsupported("access to a graph during its capture");
  get_capture_status(runtime, stream, status);
  id.write_unless_null(runtime, capture != nullptr ? capture->id : 0);
}

void create_graph(Runtime& runtime, Out<u64> graph) {
  add_graph(runtime, graph, std::make_shared<Graph>());
}

void copy_graph(Runtime& runtime, Out<u64> copy, u64 graph) {
  add_graph(runtime, copy, get_graph(runtime, graph));
}

void destroy_graph(Runtime& runtime, u64 graph) {
  require_condition(graph != 0);
  runtime.get_state<GraphTable>().remove_object(graph);
}

void count_nodes(Runtime& runtime, u64 graph, u64 nodes, Out<u64> node_count) {
  if (nodes != 0) throw_unsupported("access to the nodes of a graph");
  node_count.write_value(runtime, get_graph(runtime, graph)->size());
}

void update_graph(Runtime& runtime, u64 executable, u64 graph,
                  Out<cudaGraphExecUpdateResultInfo> result) {
  const auto updated = get_graph(runtime, graph);
  auto& current = get_graph(runtime, executable);
  const auto get_kind = [](const GraphNode& node) { return node.call.kind; };
  const bool is_compatible = std::ranges::equal(*current, *updated, {}, get_kind, get_kind);
  result.write_unless_null(runtime, {is_compatible ? cudaGraphExecUpdateSuccess
                                                   : cudaGraphExecUpdateErrorTopologyChanged});
  require_condition(is_compatible, cudaErrorGraphExecUpdateFailure);
  current = updated;
}

// A node can depend only on earlier ones, so appending it respects its dependencies.
template <auto Submit, class... Parameters>
void add_node(Runtime& runtime, Out<u64> node, u64 graph_handle, u64 /*dependencies*/,
              u64 /*dependency_count*/, Parameters... arguments) {
  std::shared_ptr<Graph>& graph = get_graph(runtime, graph_handle);
  const Graph added =
      capture_work(runtime, [&](u64 stream) { Submit(runtime, arguments..., stream); });
  if (graph.use_count() > 1) graph = std::make_shared<Graph>(*graph);
  graph->append_range(added);
  node.write_value(runtime, runtime.create_handle());
}

void submit_linear_copy_node(Runtime& runtime, u64 destination, u64 source, u64 bytes,
                             int direction, u64 stream) {
  submit_transfer(runtime,
                  CopyRequest{{destination}, {source}, {clamp_size(bytes)}, direction, true},
                  {true, stream});
}

void submit_set_node(Runtime& runtime, In<cudaMemsetParams> parameters, u64 stream) {
  const cudaMemsetParams set = parameters.read_value(runtime);
  require_condition(set.elementSize == 1 || set.elementSize == 2 || set.elementSize == 4);
  const auto bytes = std::bit_cast<std::array<u8, sizeof set.value>>(set.value);
  if (std::ranges::count(std::span(bytes).first(set.elementSize), bytes[0]) != set.elementSize)
    throw_unsupported("a memset node whose value has different bytes");
  submit_transfer(
      runtime,
      SetRequest{{std::bit_cast<u64>(set.dst), clamp_size(set.pitch)},
                 {multiply_sizes(clamp_size(set.width), set.elementSize), clamp_size(set.height)},
                 bytes[0],
                 set.height == 1},
      {true, stream});
}

void submit_empty_node(Runtime& /*runtime*/, u64 /*stream*/) {}

// Each node is recorded as the call that was captured, in the stream of the graph's launch.
void launch_graph(Runtime& runtime, u64 executable, u64 stream) {
  const std::shared_ptr<Graph> graph = get_graph(runtime, executable);
  CallRecord launch = runtime.get_call();
  for (const GraphNode& node : *graph) {
    if (runtime.options.deadline.is_expired()) throw ProgramEnded(RunEnd::deadline);
    runtime.get_call() = node.call;
    runtime.get_call().thread = launch.thread;
    submit_work(runtime, stream, node.work);
    runtime.recorder.commit_call();
  }
  runtime.get_call() = std::move(launch);
  runtime.update_protection();
}

}  // namespace

std::span<const ApiEntry> get_graph_calls() {
  static constexpr std::array kCalls = {
      make_entry<begin_capture>("cudaStreamBeginCapture"),
      make_entry<end_capture>("cudaStreamEndCapture"),
      make_entry<get_capture_status>("cudaStreamIsCapturing"),
      make_entry<get_capture_info>("cudaStreamGetCaptureInfo"),
      make_entry<get_capture_info>("cudaStreamGetCaptureInfo_v2"),
      make_entry<get_capture_info>("cudaStreamGetCaptureInfo_v3"),
      make_entry<ignore_call>("cudaThreadExchangeStreamCaptureMode"),
      make_entry<create_graph>("cudaGraphCreate"),
      make_entry<copy_graph>("cudaGraphClone"),
      make_entry<copy_graph>("cudaGraphInstantiate"),
      make_entry<copy_graph>("cudaGraphInstantiateWithFlags"),
      make_entry<add_node<submit_kernel_node, u64>>("cudaGraphAddKernelNode", CallKind::launch),
      make_entry<add_node<submit_copy_node, u64>>("cudaGraphAddMemcpyNode", CallKind::copy),
      make_entry<add_node<submit_linear_copy_node, u64, u64, u64, int>>("cudaGraphAddMemcpyNode1D",
                                                                        CallKind::copy),
      make_entry<add_node<submit_set_node, In<cudaMemsetParams>>>("cudaGraphAddMemsetNode",
                                                                  CallKind::set),
      make_entry<add_node<submit_host_node, u64>>("cudaGraphAddHostNode", CallKind::callback),
      make_entry<add_node<launch_graph, u64>>("cudaGraphAddChildGraphNode"),
      make_entry<add_node<submit_empty_node>>("cudaGraphAddEmptyNode"),
      make_entry<count_nodes>("cudaGraphGetNodes"),
      make_entry<update_graph>("cudaGraphExecUpdate"),
      make_entry<ignore_call>("cudaGraphUpload"),
      make_entry<launch_graph>("cudaGraphLaunch"),
      make_entry<destroy_graph>("cudaGraphDestroy"),
      make_entry<destroy_graph>("cudaGraphExecDestroy"),
  };
  return kCalls;
}

}  // namespace wg
