// Why a request with no finding is efficient.
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {

Finding describe_efficient_request(const PreparedLaunch& prepared, const BlockTrace& trace,
                                   const RequestId& request_id) {
  const Request& request = *trace.warps[request_id.warp].find_request(request_id.request);
  const Cost cost = compute_traced_cost(prepared.get_program(), request);
  Finding finding =
      make_request_finding(prepared, trace, request_id, FindingKind::fine, Severity::fine);
  const Array& array = prepared.launch.arrays[finding.array];
  const bool is_broadcast = cost.used_bytes < cost.requested_bytes;
  if (request.space == Space::constant) {
    const i64 addresses = cost.used_bytes / prepared.get_program().sites[request.site].bytes;
    finding.headline = addresses == 1 ? "A broadcast from constant memory"
                                      : std::format("{} turns at constant memory", addresses);
    finding.cause = "Constant memory serves one address at a time, to every lane that wants it.";
  } else if (request.space == Space::shared) {
    finding.headline =
        std::format("No bank conflict: {}", format_count(cost.wavefronts, "wavefront"));
    finding.cause =
        is_broadcast ? "Lanes that want the same word get it together, and no bank is asked "
                       "for two different words at once."
        : cost.wavefronts > 1
            ? "The 32 banks give 128 bytes at a time, so wide elements need several "
              "wavefronts even at best."
            : "Shared memory has 32 banks, and each lane's word lies in a different one.";
  } else if (is_broadcast &&
             prepared.get_program().sites[request.site].kind == AccessKind::atomic) {
    finding.headline = std::format("One atomic for {}", format_count(cost.lanes, "lane"));
    finding.cause =
        "The compiler can tell that all lanes update one integer, so the warp combines their "
        "values first and one lane updates memory.";
  } else if (is_broadcast) {
    finding.headline = std::format("A broadcast: {} share {}", format_count(cost.lanes, "lane"),
                                   format_count(cost.sectors, "sector"));
    finding.cause =
        "Lanes that ask for the same address are served together, so this costs no more than a "
        "coalesced access.";
  } else if (cost.used_bytes == cost.get_fetched_bytes()) {
    finding.headline = std::format("Coalesced: this warp uses all {} bytes of its {}",
                                   cost.used_bytes, format_count(cost.sectors, "sector"));
    finding.cause =
        array.get_padding_bytes() > 0 && array.pitch_bytes % kSectorBytes == 0
            ? std::format(
                  "Padding makes every row start on a 32-byte sector: rows are {} bytes "
                  "apart (the pitch), not {}.",
                  format_integer(array.pitch_bytes), format_integer(array.get_row_bytes()))
            : "Memory comes in 32-byte sectors. Neighbouring threads touch neighbouring "
              "bytes, so none is wasted.";
  } else {
    finding.headline = std::format("{} of 32 lanes {} {} bytes in {}", cost.lanes,
                                   cost.lanes == 1 ? "uses" : "use", cost.used_bytes,
                                   format_count(cost.sectors, "sector"));
    finding.cause =
        cost.lanes < kWarpSize
            ? "The other lanes have no thread, or a branch such as the bounds check left them out."
            : "The lanes lie close together, so little is wasted.";
  }
  return finding;
}

}  // namespace wg
