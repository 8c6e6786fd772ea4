// A copy or a memset with the wrong direction, pointer, size or pitch.
#include "base/text.hpp"
#include "runtime/rules/rules.hpp"

namespace wg {
namespace {

constexpr i64 kImplausibleBytes = i64{1} << 48;

struct Explanation {
  std::string headline;
  std::string cause;
};

std::string_view get_direction_name(int direction) {
  constexpr std::array<std::string_view, 4> kNames = {
      "cudaMemcpyHostToHost", "cudaMemcpyHostToDevice", "cudaMemcpyDeviceToHost",
      "cudaMemcpyDeviceToDevice"};
  return kNames.at(direction);
}

std::string format_box(Dim3 extent) {
  std::string text = format_count(extent.x, "byte");
  if (extent.y > 1 || extent.z > 1)
    text = std::format("{} of {}", format_count(extent.y, "row"), text);
  return extent.z > 1 ? std::format("{} of {}", format_count(extent.z, "plane"), text) : text;
}

Explanation explain_direction(const IncidentContext& context, const CopyMistake& copy,
                              std::string_view side) {
  const std::string& call = context.incident.call_name;
  const std::string_view direction = get_direction_name(copy.direction);
  if (copy.problem == CopyProblem::swapped_direction) {
    return {
        std::format("{} has its pointers or its direction reversed", call),
        std::format("The direction is {}, but the destination is {} memory and the source is {} "
                    "memory, so nothing is copied. The destination comes first: swap the two "
                    "pointers, or change the direction.",
                    direction, copy.is_destination ? "host" : "device",
                    copy.is_destination ? "device" : "host")};
  }
  if (copy.problem == CopyProblem::device_as_host) {
    return {std::format("The {} of {} is device memory, but the direction says host", side, call),
            std::format("It is {}, and the direction is {}. CUDA leaves the result undefined. Give "
                        "the true direction, or cudaMemcpyDefault.",
                        context.format_allocation(copy.allocation), direction)};
  }
  const std::string headline = std::format("The {} of {} is not device memory", side, call);
  if (context.record.classify_address(copy.address) == AddressRegion::invalid)
    return {headline, "The pointer was never set. Allocate it with cudaMalloc first."};
  const auto is_at_pointer = [&](const AllocationRecord& allocation) {
    return allocation.pointer_address == copy.address;
  };
  if (std::ranges::any_of(context.record.allocations, is_at_pointer))
    return {headline,
            "It is the address of a pointer variable. Remove the &: only cudaMalloc takes that."};
  return {
      headline,
      std::format("It points into {}, so the call does nothing. Pass a pointer from cudaMalloc{}. "
                  "A __device__ or __constant__ variable needs cudaMemcpyToSymbol, "
                  "cudaMemcpyFromSymbol or cudaGetSymbolAddress.",
                  context.describe_host_region(copy.address),
                  call.contains("Memset") ? ", or use memset" : ", or change the direction")};
}

Explanation explain_size(const IncidentContext& context, const CopyMistake& copy,
                         std::string_view side) {
  const std::string& call = context.incident.call_name;
  if (copy.allocation < 0) {
    return {std::format("The {} of {} points to no allocation", side, call),
            "Check the offset that is added to the pointer: it counts elements, not bytes."};
  }
  const AllocationRecord& allocation = context.record.allocations[copy.allocation];
  const std::string headline =
      std::format("{} runs past the end of {}", call, context.format_allocation(copy.allocation));
  if (copy.extent.x >= kImplausibleBytes) {
    return {headline,
            "Its size is negative, or overflowed an int. Compute sizes in size_t, and check the "
            "order of the arguments."};
  }
  std::string request = format_box(copy.extent);
  if (copy.extent.y > 1)
    request += std::format(", {} bytes apart", format_integer(copy.pitch_bytes));
  if (const auto offset = static_cast<i64>(copy.address - allocation.address); offset != 0)
    request += std::format(" from byte {}", format_integer(offset));
  const bool is_array = copy.problem == CopyProblem::outside_array;
  const std::string fix =
      is_array && call.contains("3D")
          ? "With a cudaArray, the extent's width counts elements."
          : std::format("Compare it with the size{}.",
                        allocation.is_symbol ? " of the variable"
                                             : context.format_line_suffix(allocation.location));
  return {headline,
          std::format("It asks for {}, but the {} has {}. The call fails and changes nothing. {}",
                      request, side, format_box(is_array ? copy.capacity : Dim3{allocation.bytes}),
                      fix)};
}

Explanation explain_pitch(const IncidentContext& context, const CopyMistake& copy,
                          std::string_view side) {
  const std::string& call = context.incident.call_name;
  if (copy.problem == CopyProblem::width_exceeds_pitch) {
    return {
        std::format("The rows of {} are wider than the pitch of its {}", call, side),
        std::format("The width is {} bytes and the pitch is {}. Both are in bytes; the pitch of "
                    "a packed host array is its width times sizeof(element).",
                    format_integer(copy.extent.x), format_integer(copy.pitch_bytes))};
  }
  const AllocationRecord& allocation = context.record.allocations[copy.allocation];
  const std::string rows =
      std::format("Its rows of {} bytes lie {} bytes apart", format_integer(allocation.extent.x),
                  format_integer(allocation.pitch_bytes));
  const std::string headline =
      std::format("{} ignores the pitch of {}", call, context.format_allocation(copy.allocation));
  if (copy.problem == CopyProblem::wrong_pitch) {
    return {
        headline,
        std::format("{}, but the call gives the {} a pitch of {}. Pass the pitch that {} returned.",
                    rows, side, format_integer(copy.pitch_bytes), get_allocator_name(allocation))};
  }
  return {headline,
          std::format("{}, but the call treats them as packed, so every row after the first "
                      "is shifted. Use {}{} with that pitch.",
                      rows, call.contains("Memset") ? "cudaMemset" : "cudaMemcpy",
                      allocation.extent.z > 1 ? "3D" : "2D")};
}

Explanation explain_mistake(const IncidentContext& context, const CopyMistake& copy) {
  using enum CopyProblem;
  const std::string& call = context.incident.call_name;
  const std::string_view side = copy.is_destination ? "destination" : "source";
  switch (copy.problem) {
    case swapped_direction:
    case host_as_device:
    case device_as_host: return explain_direction(context, copy, side);
    case width_exceeds_pitch:
    case wrong_pitch:
    case flat_as_pitched: return explain_pitch(context, copy, side);
    case null_pointer:
      return {std::format("The {} of {} is a null pointer", side, call),
              "Allocate it before this line, and check that the allocation succeeded."};
    case outside_host_block:
      return {std::format("{} runs past the end of its host {}", call, side),
              std::format("It copies {}, but the buffer from malloc or new has {}. CUDA cannot "
                          "check that. Compare the two sizes: malloc takes bytes too.",
                          format_box(copy.extent), format_box(copy.capacity))};
    case not_a_symbol:
      return {std::format("The {} of {} is no device variable", side, call),
              "Pass the __device__ or __constant__ variable itself: not its address, its name in "
              "quotes, or a pointer from cudaMalloc, which needs cudaMemcpy."};
    default: return explain_size(context, copy, side);
  }
}

}  // namespace

std::optional<HostFinding> diagnose_bad_copy(const IncidentContext& context) {
  const std::string& call = context.incident.call_name;
  if (const auto* crash = context.find_evidence<HostCrash>();
      crash != nullptr && call.starts_with("cudaMemcpy")) {
    return context.make_finding(
        FindingKind::bad_copy,
        std::format("{} crashes as it {} host memory", call, crash->is_write ? "writes" : "reads"),
        "The host buffer is smaller than the copy, or its pointer was never set. A 2D array made "
        "of "
        "separate rows needs one copy for each row.",
        crash->address);
  }
  const auto* copy = context.find_evidence<CopyMistake>();
  if (copy == nullptr) return std::nullopt;
  auto [headline, cause] = explain_mistake(context, *copy);
  HostFinding finding = context.make_finding(FindingKind::bad_copy, std::move(headline),
                                             std::move(cause), copy->address);
  if (copy->problem == CopyProblem::device_as_host) finding.severity = Severity::advice;
  if (is_one_of(copy->problem, {CopyProblem::width_exceeds_pitch, CopyProblem::wrong_pitch,
                                CopyProblem::flat_as_pitched}))
    finding.lesson = "pitch";
  return finding;
}

}  // namespace wg
