// Two operations in different streams, or the host and one, touch the same bytes in no set order.
#include "base/text.hpp"
#include "runtime/rules/rules.hpp"

namespace wg {
namespace {

std::string format_operation(const StreamRace::Side& side) {
  return side.name.starts_with("cu") ? side.name : std::format("'{}'", side.name);
}

std::string format_stream(int stream) {
  return stream == 0 ? "the default stream" : std::format("stream {}", stream);
}

}  // namespace

std::optional<HostFinding> diagnose_stream_race(const IncidentContext& context) {
  const auto* race = context.find_evidence<StreamRace>();
  if (race == nullptr) return std::nullopt;
  const int allocation = context.record.find_allocation(race->address);
  if (allocation < 0) return std::nullopt;
  const auto& [first, second, address] = *race;
  const bool is_host = second.stream < 0;
  const std::string headline = std::format(
      "{} {} {} while {} may still be {} it", is_host ? "The host" : format_operation(second),
      second.is_write ? "writes" : "reads", context.format_allocation(allocation),
      format_operation(first), first.is_write ? "writing" : "reading");
  const std::string byte =
      format_integer(static_cast<i64>(address - context.record.allocations[allocation].address));
  const std::string earlier = format_operation(first) + context.format_line_suffix(first.location);
  const std::string cause =
      is_host ? std::format(
                    "{} returns before its work is done, and both touch byte {}. Call {} "
                    "before this line.",
                    earlier, byte,
                    first.stream == 0 ? "cudaDeviceSynchronize" : "cudaStreamSynchronize")
              : std::format(
                    "{} is in {}, and this call is in {}. Nothing orders them, and both touch "
                    "byte {}. Put them in one stream, or record an event after the first and "
                    "make this stream wait for it with cudaStreamWaitEvent.",
                    earlier, format_stream(first.stream), format_stream(second.stream), byte);
  return context.make_finding(FindingKind::stream_race, headline, cause, address);
}

}  // namespace wg
