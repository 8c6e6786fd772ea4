// Contiguous lanes that start inside a sector, or that a narrow block splits into short runs.
#include <algorithm>

#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {
namespace {

// Whether the warp also makes a nearby aligned load, as in[i] is for in[i + 1].
bool has_aligned_neighbour(const RequestContext& context) {
  const int lane = context.request.get_first_lane() + (std::popcount(context.request.mask) - 1) / 2;
  return context.site.kind == AccessKind::load && context.request.is_active(lane) &&
         std::ranges::any_of(context.warp.requests, [&](const Request& other) {
           return other.is_active(lane) &&
                  other.addresses[lane] - context.request.addresses[lane] + kSectorBytes <
                      2 * kSectorBytes &&
                  context.prepared.get_program().sites[other.site].kind == AccessKind::load &&
                  compute_excess(compute_traced_cost(context.prepared.get_program(), other)) == 0;
         });
}

}  // namespace

std::optional<Finding> diagnose_unaligned_access(const RequestContext& context) {
  const i64 distance = get_stride_magnitude(context.get_lane_stride());
  if (distance == 0 || distance > context.site.bytes) return std::nullopt;
  // Gaps left by inactive lanes are caused by the branch, not by the addresses.
  const u32 packed = context.request.mask >> context.request.get_first_lane();
  if ((packed & (packed + 1)) != 0 &&
      context.cost.sectors <= ceil_div(kWarpSize * context.site.bytes, kSectorBytes))
    return std::nullopt;
  AccessPattern pattern;
  pattern.set_addresses(context.request.addresses, context.request.mask, context.site.bytes);
  const auto runs = std::span(pattern.runs.data(), pattern.run_count);
  const u64 first = context.request.addresses[context.request.get_first_lane()];
  const Dim3 block = context.prepared.launch.block;
  if (block.get_rank() > 1 && block.x > 1 && block.x < context.cost.lanes &&
      block.x * context.site.bytes < kSectorBytes) {
    return context.make_finding(FindingKind::narrow_block,
                                std::format("The block is {} threads wide, so the warp takes "
                                            "only {} bytes from each row, less than a "
                                            "32-byte sector.",
                                            block.x, block.x * context.site.bytes));
  }
  const auto unaligned_run = std::ranges::find_if(
      runs, [&](const auto& run) { return (first + run.first) % kSectorBytes != 0; });
  if (unaligned_run == runs.end()) {
    return context.make_finding(
        FindingKind::narrow_block,
        "The warp is spread over several short pieces, which leave parts of their "
        "32-byte sectors unused.",
        Severity::note);
  }
  const u64 start = first + unaligned_run->first;
  const ArrayLocation location = locate_address(context.prepared.launch, start);
  const i64 width = infer_row_width(context.prepared.launch, context.array);
  const i64 row_bytes = width > 0 ? width * context.array.element.bytes : context.array.pitch_bytes;
  const i64 row = width > 0 ? location.byte / row_bytes : location.row;
  const bool is_row_misaligned =
      row * row_bytes % kSectorBytes != 0 &&
      (context.prepared.launch.block.get_rank() > 1 ||
       context.prepared.launch.grid.get_rank() > 1 ||
       row * row_bytes % kSectorBytes == static_cast<i64>(start % kSectorBytes));
  const i64 extra_sectors = context.cost.sectors - context.cost.min_sectors;
  const std::string extra = extra_sectors == 1 ? "one" : format_integer(extra_sectors);
  Finding finding = context.make_finding(
      FindingKind::unaligned_start,
      is_row_misaligned
          ? std::format("A {0} takes {1} bytes, no multiple of 32, so {0} {2} starts "
                        "{3} bytes into a sector and the warp spills into {4} more.",
                        get_row_label(context.array), format_integer(row_bytes),
                        format_integer(row), row * row_bytes % kSectorBytes, extra)
          : std::format("The lanes are side by side, but they start {} into a "
                        "32-byte sector and spill into {} more.",
                        format_count(static_cast<i64>(start % kSectorBytes), "byte"), extra));
  if (!is_row_misaligned && has_aligned_neighbour(context)) {
    finding.severity = Severity::note;
    finding.cause +=
        " The warp reads the aligned elements next to these too, so the cache hides most of that.";
  }
  finding.headline = std::format("This warp touches {} sectors where {} would do",
                                 context.cost.sectors, context.cost.min_sectors);
  return finding;
}

}  // namespace wg
