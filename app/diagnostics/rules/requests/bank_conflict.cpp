// A shared-memory bank conflict: which lanes collide, why, and which layout separates them.
#include <algorithm>

#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "diagnostics/rules/rules.hpp"
#include "launch/lanes.hpp"

namespace wg {
namespace {

// The nearest two lanes that are served together and address different words of one bank.
std::optional<std::pair<int, int>> find_colliding_lanes(const Request& request, const Site& site) {
  const i64 smallest_group = kWarpSize / std::max<i64>(site.bytes / kBankBytes, 1);
  for (const i64 group : {smallest_group, 2 * smallest_group}) {
    for (int distance = 1; distance < kWarpSize; ++distance) {
      for (int low = 0, high = distance; high < kWarpSize; ++low, ++high) {
        if (request.is_active(low) && request.is_active(high) && low / group == high / group &&
            get_bank_index(request.addresses[low]) == get_bank_index(request.addresses[high]) &&
            request.addresses[low] / kBankBytes != request.addresses[high] / kBankBytes)
          return std::pair{low, high};
      }
    }
  }
  return std::nullopt;
}

std::string describe_collision(const Launch& launch, const Request& request, const Site& site,
                               const Array& array, std::optional<i64> stride_bytes) {
  const auto lanes = find_colliding_lanes(request, site);
  if (!lanes)
    return std::format("Several lanes want different words from one bank of '{}'.", array.name);
  const u64 low = request.addresses[lanes->first];
  const u64 high = request.addresses[lanes->second];
  if (stride_bytes &&
      high - low == static_cast<u64>(*stride_bytes) * (lanes->second - lanes->first)) {
    return std::format(
        "Lanes are {} bytes apart in '{}', so they queue at the same banks, which serve one word "
        "at a time.",
        format_integer(*stride_bytes), array.name);
  }
  const std::string collision = std::format(
      "{} and {} are both in bank {}", format_location(launch, locate_address(launch, low)),
      format_location(launch, locate_address(launch, high)), get_bank_index(low));
  std::set<i64> rows;
  for_each_lane(request.mask, [&](int lane) {
    rows.insert(locate_address(launch, request.addresses[lane]).row);
  });
  if (rows.size() > 1 && stride_bytes && std::abs(*stride_bytes) <= site.bytes) {
    return std::format("The warp spans {} rows of {} elements, and their banks overlap: {}.",
                       rows.size(), array.shape.x, collision);
  }
  return std::format("{}, which serves one word at a time.", collision);
}

// Whether the code seems to address the tile through a pointer or past the end of its first row.
bool has_flat_access(const PreparedLaunch& prepared, const Array& tile) {
  const std::vector<Token> tokens = tokenize_source(prepared.get_kernel().code.text);
  for (std::size_t index = 1; index + 2 < tokens.size(); ++index) {
    if (tokens[index] != tile.name) continue;
    const std::size_t second = find_closing_bracket(tokens, index + 1) + 1;
    if (tokens[index + 1] != "[" || second >= tokens.size() || tokens[second] != "[" ||
        (tokens[index - 1] == "&" && tokens[index + 2] == "0"))
      return true;
  }
  return false;
}

std::string describe_swizzle(const TileLayout& layout) {
  return std::format(" A swizzle does: rows of {0}, with column c of row r at c ^ (r{1}{2} % {0}).",
                     layout.row_length,
                     layout.swizzle_rows > 1 ? std::format(" / {}", layout.swizzle_rows) : "",
                     layout.swizzle_step > 1 ? std::format(" * {}", layout.swizzle_step) : "");
}

// Appends the result of `search` to `finding`, and sets its padding if that helps `request`.
void add_layout_advice(Finding& finding, const PreparedLaunch& prepared, const BlockTrace& trace,
                       const Request& request, const LayoutSearch& search) {
  const Array& tile = prepared.launch.arrays[finding.array];
  const auto current = replay_request(prepared, request, {tile.shape.x});
  const auto padded =
      search.padding ? replay_request(prepared, request, search.padding->layout) : std::nullopt;
  if (current && padded && padded->conflict_degree < current->conflict_degree)
    finding.padding = padded->layout.row_length - tile.shape.x;
  if (padded && search.padding->conflict_degree == 1) {
    const bool is_complete =
        trace.finished && std::ranges::all_of(trace.warps, [](const auto& warp) {
          return warp.count == std::ssize(warp.requests);
        });
    finding.cause += std::format(
        " Rows of {} instead of {} remove every conflict in {}.", padded->layout.row_length,
        tile.shape.x, is_complete ? "this block's use of it" : "the traced requests to it");
  } else {
    if (finding.padding > 0) {
      finding.cause +=
          std::format(" Rows of {} {} this access but leave a {}-way conflict on line {}.",
                      padded->layout.row_length, padded->conflict_degree == 1 ? "cure" : "improve",
                      search.padding->conflict_degree,
                      format_line_number(prepared.get_kernel().code.full_source,
                                         search.padding->conflict_line));
    }
    finding.cause += " No padding that fits removes every conflict.";
    finding.cause += search.swizzle ? describe_swizzle(*search.swizzle)
                                    : " Change which lane takes which element.";
  }
  if (finding.padding > 0 && has_flat_access(prepared, tile))
    finding.cause += " Code that indexes it through a pointer must use the new row length.";
}

// The next stride that is an odd multiple of the access's words, if it frees `request` of
// conflicts.
std::optional<i64> find_odd_stride(const Launch& launch, const RequestId& request_id,
                                   const Request& request, const Site& site, int lane_axis,
                                   i64 stride_bytes) {
  const i64 unit_bytes = std::max<i64>(site.bytes, kBankBytes);
  if (stride_bytes == 0 || stride_bytes % (2 * unit_bytes) != 0) return std::nullopt;
  const i64 added_bytes = stride_bytes > 0 ? unit_bytes : -unit_bytes;
  LaneAddresses addresses = request.addresses;
  for_each_lane(request.mask, [&](int lane) {
    addresses[lane] +=
        launch.block.get_position(i64{request_id.warp} * kWarpSize + lane)[lane_axis] * added_bytes;
  });
  const Wavefronts wavefronts = compute_wavefronts(addresses, request.mask, site.bytes, site.kind);
  return wavefronts.count == wavefronts.min_count ? std::optional(stride_bytes + added_bytes)
                                                  : std::nullopt;
}

bool may_merging_remove_conflict(const Request& request, const Site& site) {
  if (site.instruction.unrolling != ptx::Unrolling::may_merge) return false;
  const u64 first = request.addresses[request.get_first_lane()];
  LaneAddresses wide{};
  u64 low_bits = 0;
  for_each_lane(request.mask,
                [&](int lane) { low_bits |= wide[lane] = request.addresses[lane] - first % 16; });
  if (low_bits % 16 != 0) return false;
  const Wavefronts merged = compute_wavefronts(wide, request.mask, 16, site.kind);
  return merged.count <= merged.min_count;
}

}  // namespace

std::optional<Finding> diagnose_bank_conflict(const RequestContext& context) {
  const Request& request = context.request;
  const Site& site = context.site;
  if (request.space != Space::shared || site.kind == AccessKind::atomic) return std::nullopt;
  const PreparedLaunch& prepared = context.prepared;
  const auto stride_bytes = context.get_lane_stride();
  Finding finding = make_request_finding(prepared, context.trace, context.request_id,
                                         FindingKind::bank_conflict, Severity::advice);
  finding.headline = std::format("A bank conflict: {} wavefronts where {} would do",
                                 context.cost.wavefronts, context.cost.min_wavefronts);
  finding.cause = describe_collision(prepared.launch, request, site, context.array, stride_bytes);
  if (context.array.rank > 1)
    add_layout_advice(finding, prepared, context.trace, request,
                      context.strides.get_layout_search(finding.array));
  if (const auto odd_bytes =
          find_odd_stride(prepared.launch, context.request_id, request, site,
                          context.strides.get_lane_axis(), stride_bytes.value_or(0));
      odd_bytes && context.array.rank == 1) {
    finding.cause +=
        std::format(" An odd stride, such as {} bytes, frees this access of conflicts.",
                    format_integer(*odd_bytes));
  }
  if (may_merging_remove_conflict(request, site)) {
    finding.severity = Severity::note;
    finding.cause += " The assembler may merge this loop's accesses, which leaves no conflict.";
  }
  return finding;
}

}  // namespace wg
