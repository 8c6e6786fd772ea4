// Lanes that each access a part of consecutive structs.
#include <algorithm>

#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {
namespace {

// How the first lane uses its element, over all the warp's requests.
struct ElementUsage {
  i64 used_bytes = 0;
  i64 request_count = 0;  // of the diagnosed request's kind, at distinct addresses
};

ElementUsage measure_element_usage(const RequestContext& context) {
  const int lane = context.request.get_first_lane();
  const u64 start =
      context.request.addresses[lane] -
      get_element_index(context.array, context.location.row, context.location.byte).byte;
  std::map<u64, i64> widths_by_offset;
  std::set<u64> request_offsets;
  for (const Request& other : context.warp.requests) {
    const u64 offset = other.addresses[lane] - start;
    if (!other.is_active(lane) || offset >= static_cast<u64>(context.array.element.bytes)) continue;
    const Site& site = context.prepared.get_program().sites[other.site];
    widths_by_offset[offset] = std::max(widths_by_offset[offset], site.bytes);
    if (site.kind == context.site.kind) request_offsets.insert(offset);
  }
  ElementUsage usage{.request_count = std::ssize(request_offsets)};
  u64 end = 0;
  for (const auto& [offset, width] : widths_by_offset) {
    const u64 first = std::max(end, offset);
    end = std::max(end, offset + width);
    usage.used_bytes += static_cast<i64>(end - first);
  }
  return usage;
}

}  // namespace

std::optional<Finding> diagnose_struct_access(const RequestContext& context) {
  const i64 distance = get_stride_magnitude(context.get_lane_stride());
  if (distance != context.array.element.bytes || distance <= context.site.bytes)
    return std::nullopt;
  const Element& element = context.array.element;
  const auto [used, request_count] = measure_element_usage(context);
  if (used < element.bytes) {
    return context.make_finding(
        FindingKind::partial_struct,
        std::format(
            "The layout is the cause: a {} takes {} bytes and {} needs {} of them. An array "
            "for each member would put them side by side.",
            element.name, element.bytes,
            context.warp.count > std::ssize(context.warp.requests) ? "this part of the kernel"
                                                                   : "the kernel",
            used));
  }
  return context.make_finding(
      FindingKind::split_struct,
      std::format(
          "A {} is {}, so it moves in pieces: {} bytes here, and {} in all. Caches hide "
          "most of that.",
          element.name,
          context.site.bytes >= 16 ? "wider than the widest access" : "not aligned to its size",
          context.site.bytes, format_count(request_count, "request")),
      Severity::note);
}

}  // namespace wg
