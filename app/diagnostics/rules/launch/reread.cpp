// An array that each block reads many times.
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {

void detect_reread(LaunchContext& context) {
  const Launch& launch = context.prepared.launch;
  for (int index = 0; index < std::ssize(launch.arrays); ++index) {
    const Array& array = launch.arrays[index];
    const Traffic& read = context.totals.traffic[index][0];
    if (array.internal || array.element.is_pointer() || read.block_sectors == 0) continue;
    const double read_factor =
        compute_ratio(read.requested_bytes, read.block_sectors * kSectorBytes);
    // A broadcast is read once however many lanes request it.
    if (read_factor < 4 || read.requested_sectors < 2 * read.block_sectors ||
        read.block_sectors < 16 * launch.grid.get_count())
      continue;
    context.add_finding(
        {.kind = FindingKind::reread,
         .severity = read_factor >= 8 ? Severity::advice : Severity::note,
         .headline = std::format("Each block reads its part of '{}' {} times", array.name,
                                 format_short_number(read_factor)),
         .cause = "The cache serves most of that, but each read is still a request. A tile in "
                  "shared memory would fetch it once.",
         .array = index},
        compute_ratio(read.requested_sectors - read.block_sectors, 8));
  }
}

}  // namespace wg
