// Lanes whose addresses have a regular stride larger than the access.
#include <algorithm>

#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {
namespace {

// Whether the same lane also accesses the adjacent bytes.
bool has_sequential_access(const RequestContext& context) {
  const int lane = context.request.get_first_lane();
  return std::ranges::any_of(context.warp.requests, [&](const Request& other) {
    const u64 distance = other.addresses[lane] - context.request.addresses[lane];
    return other.is_active(lane) && (distance == static_cast<u64>(context.site.bytes) ||
                                     0 - distance == static_cast<u64>(context.site.bytes));
  });
}

}  // namespace

std::optional<Finding> diagnose_strided_access(const RequestContext& context) {
  const auto stride = context.get_lane_stride();
  if (!stride || get_stride_magnitude(stride) <= context.site.bytes) return std::nullopt;
  const ArrayLocation next =
      locate_address(context.prepared.launch,
                     context.request.addresses[context.request.get_first_lane()] + *stride);
  const std::string distance = context.array.has_separate_rows() && next.row != context.location.row
                                   ? "a whole row"
                                   : format_count(std::abs(*stride), "byte");
  std::string cause =
      std::format("Each step of threadIdx.{} moves {} in '{}'",
                  "xyz"[context.strides.get_lane_axis()], distance, context.array.name);
  const auto y_stride = context.prepared.launch.block.get_rank() > 1
                            ? context.strides.get_stride(context.request_id, 1)
                            : std::nullopt;
  std::string lesson;
  if (y_stride == context.site.bytes &&
      context.strides.does_swap_worsen_other_request(context.request_id, 1)) {
    cause +=
        ". Swapping x and y would only move the stride to another access: go through a tile in "
        "shared memory.";
    lesson = "transpose";
  } else if (has_sequential_access(context)) {
    cause +=
        ", as each thread walks through a piece of its own. Let neighbouring threads take "
        "neighbouring elements.";
    lesson = "chunks";
  } else {
    cause +=
        ", and memory comes in whole 32-byte sectors: what lies between is fetched for nothing.";
  }
  Finding finding = context.make_finding(FindingKind::strided, cause);
  finding.lesson = lesson;
  return finding;
}

}  // namespace wg
