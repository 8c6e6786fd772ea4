#include "worker/protocol.hpp"

#include <charconv>
#include <magic_enum/magic_enum.hpp>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace wg {

// An enumerator is encoded by name, so that reordering an enum does not change the protocol.
template <class Enum>
  requires std::is_enum_v<Enum>
void to_json(nlohmann::json& out, Enum value) {
  out = magic_enum::enum_name(value);
}

template <class Enum>
  requires std::is_enum_v<Enum>
void from_json(const nlohmann::json& in, Enum& value) {
  const auto& name = in.get_ref<const std::string&>();
  const std::optional<Enum> parsed = magic_enum::enum_cast<Enum>(name);
  if (!parsed)
    throw_error(ErrorKind::protocol, "a message has the unknown enumerator '{:.50}'", name);
  value = *parsed;
}

// These keys are fixed for all versions, so that a mismatch can always be reported.
void to_json(nlohmann::json& out, const Handshake& handshake) {
  out = {{"version", handshake.version}, {"protocol", handshake.protocol}};
}

void from_json(const nlohmann::json& in, Handshake& handshake) {
  handshake = {in.at("version").get<std::string>(), in.at("protocol").get<int>()};
}

// The other keys are member names. tests/worker/protocol_keys_test.cpp fails if one changes.
#define WG_FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE
// With defaults, so that the version error of a worker of another release can be read.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Diagnostic, kind, line, message, summary)
WG_FIELDS(CompileRequest, text, kernel, arch, defines, debug, cubin_arch)
WG_FIELDS(WorkerCompileRequest, request, temp_directory)
WG_FIELDS(RegisterCountRequest, ptx, entry, capability)
WG_FIELDS(RegisterCountReply, register_count)
WG_FIELDS(Dim3, x, y, z)
WG_FIELDS(Field, name, scalar, offset_bytes, bytes, count, target)
WG_FIELDS(Element, name, bytes, fields)
WG_FIELDS(Contents, kind, seed, has_range, low, high, amount, bytes)
WG_FIELDS(Array, name, symbol, space, element, shape, rank, row_layout, pitch_bytes, start_bytes,
          ragged, column_major, on_host, internal, table, contents, ragged_row_bytes)
WG_FIELDS(Argument, name, parameter, offset_bytes, bytes, scalar, bits, array)
WG_FIELDS(Launch, grid, block, shared_bytes, parameter_bytes, arguments, arrays)
WG_FIELDS(Placement, from_gpu, bases)
WG_FIELDS(OpenRequest, device)
WG_FIELDS(GpuResources, compute_capability, sm_count, max_threads_per_sm, max_blocks_per_sm,
          registers_per_sm, shared_bytes_per_sm, reserved_shared_bytes, clock_khz)
WG_FIELDS(GpuInfo, name, devices, arch, driver, toolkit, pitch_alignment, l2_bytes, free_bytes,
          drives_display, resources)
WG_FIELDS(LoadRequest, slot, source, entry, launch, arrays_to_restore)
WG_FIELDS(UnloadRequest, slot)
WG_FIELDS(UnloadReply, free_bytes)
WG_FIELDS(StorageSpan, array, offset, bytes)
WG_FIELDS(OutputRequest, slot, spans)
WG_FIELDS(TimingRequest, slot, cache)
WG_FIELDS(CopyTimingRequest, bytes, cache)
WG_FIELDS(TimeSamples, durations_us)
WG_FIELDS(TraceRequest, slot, ptx, block, capacity)
WG_FIELDS(CountersRequest, slot, cache, metrics)
WG_FIELDS(CounterValues, values)
WG_FIELDS(HealthRequest, with_counters)
WG_FIELDS(GpuHealth, throttle_reason, other_process_count, counters_error)

// A ByteBuffer is encoded as a hexadecimal string.
void to_json(nlohmann::json& out, const ByteBuffer& bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text(2 * bytes.data.size(), '0');
  for (std::size_t i = 0; i < bytes.data.size(); ++i) {
    text[2 * i] = kDigits[bytes.data[i] >> 4];
    text[2 * i + 1] = kDigits[bytes.data[i] & 15];
  }
  out = std::move(text);
}

void from_json(const nlohmann::json& in, ByteBuffer& bytes) {
  const auto& text = in.get_ref<const std::string&>();
  bytes.data.resize(text.size() / 2);
  for (std::size_t i = 0; i < bytes.data.size(); ++i) {
    const char* pair = &text[2 * i];
    if (std::from_chars(pair, pair + 2, bytes.data[i], 16).ptr != pair + 2)
      throw_error(ErrorKind::protocol, "bytes are not in hexadecimal");
  }
}

WG_FIELDS(UploadRequest, slot, array, offset, contents)
WG_FIELDS(UploadReply, bytes)

void to_json(nlohmann::json& out, const CompileReply& reply) {
  out = {{"ptx", reply.ptx},
         {"entry", reply.entry},
         {"log", reply.log},
         {"cubin", ByteBuffer{{reply.cubin.begin(), reply.cubin.end()}}}};
}

void from_json(const nlohmann::json& in, CompileReply& reply) {
  const std::vector<u8> cubin = in.at("cubin").get<ByteBuffer>().data;
  reply = {in.at("ptx").get<std::string>(),
           in.at("entry").get<std::string>(),
           in.at("log").get<std::string>(),
           {cubin.begin(), cubin.end()}};
}

namespace {

using nlohmann::json;

// In the order of Message's alternatives.
constexpr std::array<const char*, std::variant_size_v<Message>> kMessageNames = {
    "problem",   "warpglass",       "compile",  "compiled", "open",     "gpu",      "load",
    "placement", "unload",          "done",     "upload",   "uploaded", "output",   "bytes",
    "time",      "time_copy",       "samples",  "trace",    "count",    "readings", "check_health",
    "health",    "count_registers", "registers"};

template <std::size_t kIndex = 0>
Message decode_alternative(const json& document) {
  if constexpr (kIndex == kMessageNames.size()) {
    throw_error(ErrorKind::protocol, "a message has an unknown type");
  } else {
    if (!document.contains(kMessageNames[kIndex])) return decode_alternative<kIndex + 1>(document);
    return document[kMessageNames[kIndex]].get<std::variant_alternative_t<kIndex, Message>>();
  }
}

}  // namespace

std::string encode_message(const Message& message) {
  json document;
  std::visit([&](const auto& body) { document[kMessageNames[message.index()]] = body; }, message);
  std::string line = document.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
  if (std::ssize(line) > limits::kMaxMessageBytes) {
    throw_error(ErrorKind::limit, "a message is over the limit of {}",
                format_bytes(limits::kMaxMessageBytes));
  }
  return line;
}

Message decode_message(std::string_view line) {
  try {
    return decode_alternative(json::parse(line));
  } catch (const json::exception& error) {
    throw_error(ErrorKind::protocol, "a message cannot be parsed: {:.200}", error.what());
  }
}

}  // namespace wg
