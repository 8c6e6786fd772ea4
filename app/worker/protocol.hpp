// The protocol between the program and a worker: one JSON line per message, and one reply per
// request.
#pragma once

#include <variant>

#include "base/error.hpp"
#include "compiler/nvrtc.hpp"
#include "gpu/requests.hpp"

namespace wg {

// Increment this whenever a message changes.
constexpr int kProtocolVersion = 3;

// A worker's first line. Its format never changes, so that any two versions can detect a mismatch.
struct Handshake {
  std::string version = WG_VERSION;
  int protocol = kProtocolVersion;
};

struct WorkerCompileRequest {
  CompileRequest request;
  std::string temp_directory;
};

struct RegisterCountRequest {
  std::string ptx;
  std::string entry;
  int capability = 0;
};

struct RegisterCountReply {
  int register_count = 0;
};

// The reply to any request may be a Diagnostic.
using Message =
    std::variant<Diagnostic, Handshake, WorkerCompileRequest, CompileReply, OpenRequest, GpuInfo,
                 LoadRequest, Placement, UnloadRequest, UnloadReply, UploadRequest, UploadReply,
                 OutputRequest, ByteBuffer, TimingRequest, CopyTimingRequest, TimeSamples,
                 TraceRequest, CountersRequest, CounterValues, HealthRequest, GpuHealth,
                 RegisterCountRequest, RegisterCountReply>;

std::string encode_message(const Message& message);  // includes the trailing newline
Message decode_message(std::string_view line);       // throws a `protocol` error

}  // namespace wg
