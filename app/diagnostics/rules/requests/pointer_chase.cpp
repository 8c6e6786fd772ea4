// A request whose address comes from an earlier load.
#include <algorithm>

#include "analysis/array_grid.hpp"
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {

Finding diagnose_pointer_chase(const PreparedLaunch& prepared, const BlockTrace& trace,
                               const RequestId& request_id) {
  const WarpTrace& warp = trace.warps[request_id.warp];
  const Request& request = *warp.find_request(request_id.request);
  Finding finding = make_request_finding(prepared, trace, request_id, FindingKind::pointer_chase,
                                         Severity::advice);
  const Request* parent = warp.find_request(request.parent);
  const int source_index =
      parent == nullptr ? finding.array : get_array_index(prepared.launch, *parent);
  const bool is_load = prepared.get_program().sites[request.site].kind == AccessKind::load;
  if (source_index < 0 || request.dependency_depth > 3 || source_index == finding.array) {
    finding.headline =
        std::format("A chain of {}{} accesses, each waiting for the one before",
                    trace.finished ? "" : "at least ", format_integer(warp.max_hops + 1));
    finding.cause =
        "Each address is the value that the last read returned, so nothing overlaps: every hop "
        "costs the memory's full delay.";
    return finding;
  }
  const Array& source = prepared.launch.arrays[source_index];
  const bool holds_pointers =
      std::ranges::contains(source.element.fields, Scalar::pointer, &Field::scalar);
  const std::string first = !holds_pointers                  ? "its index"
                            : source.shape.get_count() <= 64 ? "a pointer"
                                                             : "the row's address";
  finding.headline =
      request.dependency_depth > 1 ? std::format("{} accesses for each value, one after another",
                                                 request.dependency_depth == 2 ? "Three" : "Four")
      : is_load ? std::format("Two reads for each value: first {}, then the data", first)
                : std::format("A read before each write: first {}, then the data", first);
  finding.cause = std::format(
      "The address comes out of '{}', so this access cannot start until that read returns.",
      source.name);
  if (source.space != Space::global ||
      (request.dependency_depth == 1 && source.get_storage_bytes() <= 4 * kLineBytes)) {
    finding.severity = Severity::note;
    finding.cause += source.space != Space::global
                         ? " That read is on the chip, so it costs little."
                         : std::format(" At {} that table stays in the cache, so it costs little.",
                                       format_bytes(source.get_storage_bytes()));
  } else if (!holds_pointers) {
    finding.severity = Severity::note;
  }
  return finding;
}

}  // namespace wg
