// A stride that swapping two axes of the thread mapping would remove.
#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {

std::optional<Finding> diagnose_swapped_axes(const RequestContext& context) {
  const auto stride = context.get_lane_stride();
  if (!stride || get_stride_magnitude(stride) <= context.site.bytes) return std::nullopt;
  const auto axis = context.strides.find_better_axis(context.request_id);
  if (!axis) return std::nullopt;
  const int lane_axis = context.strides.get_lane_axis();
  const ArrayLocation next =
      locate_address(context.prepared.launch,
                     context.request.addresses[context.request.get_first_lane()] + *stride);
  const i64 rows = std::abs(next.row - context.location.row);
  const char letter = "xyz"[lane_axis];
  const bool implied_row =
      rows == 0 && stride == infer_row_width(context.prepared.launch, context.array) *
                                 context.array.element.bytes;
  const std::string effect = rows == 0 && !implied_row
                                 ? std::format("jumps {} bytes a thread, more than {} does",
                                               format_integer(*stride), "xyz"[*axis])
                             : context.array.rank == 3 && rows == context.array.shape.y
                                 ? "picks the slice"
                                 : std::format("picks the {}", get_row_label(context.array));
  Finding finding =
      context.make_finding(FindingKind::swapped_xy,
                           std::format("The mapping is the cause: threadIdx.{} {}, so "
                                       "neighbouring threads land in different 32-byte sectors.",
                                       letter, effect));
  finding.axis = lane_axis == 0 ? *axis : lane_axis;
  return finding;
}

}  // namespace wg
