// An edge of an output array that no thread writes.
#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "diagnostics/rules/hazards/hazard_rules.hpp"

namespace wg {

Finding diagnose_unwritten_output(const PreparedLaunch& prepared, const UnwrittenOutput& output) {
  const Array& array = prepared.launch.arrays[output.array];
  i64 bytes = 0;
  for (const ByteInterval& range : output.ranges) bytes += range.end - range.begin;
  const i64 first = output.ranges.front().begin;
  return {
      .kind = FindingKind::unwritten_output,
      .severity = Severity::advice,
      .line = output.line,
      .headline = std::format(
          "No thread writes {} of '{}', the first of them {}",
          format_element_count(array.element, ceil_div(bytes, array.element.bytes)), array.name,
          format_location(prepared.launch,
                          {output.array, first / array.pitch_bytes, first % array.pitch_bytes})),
      .cause =
          output.cause == UnwrittenOutput::Cause::small_grid
              ? std::format("The grid is too small along {0}. Round it up: (size + blockDim.{0} "
                            "- 1) / blockDim.{0}, and guard the index.",
                            "xyz"[output.axis])
              : "The threads store as many elements as it holds, but some store to the same "
                "one. Is the row stride shorter than a row?",
      .array = output.array};
}

}  // namespace wg
