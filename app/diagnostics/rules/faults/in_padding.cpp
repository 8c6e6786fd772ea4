// An access to the padding between the rows of a pitched array.
#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {
namespace {

std::string describe_padding_access(const Array& array, bool has_width_stride) {
  const std::string row_description = std::format("Each row has {} of data and then {} of padding.",
                                                  format_count(array.get_row_bytes(), "byte"),
                                                  format_integer(array.get_padding_bytes()));
  if (has_width_stride)
    return row_description + " The width is used where the pitch belongs: rows are a pitch apart.";
  if (array.pitch_bytes % array.element.bytes != 0) {
    return std::format(
        "{} The pitch, {}, is no multiple of the element's {} bytes, so it cannot be divided: add "
        "it to a char*.",
        row_description, format_integer(array.pitch_bytes), array.element.bytes);
  }
  return row_description + " Check the column against the width.";
}

}  // namespace

std::optional<Finding> diagnose_in_padding(const FaultContext& context) {
  if (!context.location || context.fault.kind != FaultKind::in_padding) return std::nullopt;
  const Launch& launch = context.prepared.launch;
  const std::string access = context.describe_access(format_location(launch, *context.location));
  const Array& array = launch.arrays[context.location->array];
  return context.make_finding(
      access + ", which is padding",
      describe_padding_access(array, context.has_stride(array.get_row_bytes())));
}

}  // namespace wg
