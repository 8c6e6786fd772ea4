// An access before the start or past the end of an array, and its likely cause.
#include <algorithm>

#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {
namespace {

// The scalar that equals the array's size in bytes, as it does when cudaMalloc was given a count.
const Argument* find_count_used_as_bytes(const Launch& launch, const Array& array) {
  const auto found = std::ranges::find_if(launch.arguments, [&](const Argument& argument) {
    return argument.scalar != Scalar::pointer && array.element.bytes > 1 && array.rank == 1 &&
           argument.bits == static_cast<u64>(array.get_storage_bytes());
  });
  return found == launch.arguments.end() || array.space != Space::global ? nullptr : &*found;
}

std::string describe_out_of_bounds(const Launch& launch, const ArrayLocation& location, i64 bytes,
                                   bool has_pitch_stride) {
  const Array& array = launch.arrays[location.array];
  const i64 size =
      array.has_separate_rows()
          ? array.get_row_bytes(std::clamp<i64>(location.row, 0, array.get_row_count() - 1))
      : array.get_row_bytes() == 0 ? 0
                                   : array.get_storage_bytes();
  const i64 offset =
      array.has_separate_rows() ? location.byte : location.row * array.pitch_bytes + location.byte;
  const std::string container_name =
      array.has_separate_rows() ? "its row" : std::format("'{}'", array.name);
  if (size == 0)
    return "The launch gives no dynamic shared memory: its size in bytes goes third, in <<<grid, "
           "block, bytes>>>.";
  if (offset < 0) {
    const bool has_overflowed =
        offset < -(1 << 24) &&
        (offset + (i64{1} << 32) < size || offset + (array.element.bytes << 32) < size);
    return std::format("That is {} before the start of {}. {}", format_count(-offset, "byte"),
                       container_name,
                       has_overflowed ? "An int has overflowed: work the index out in size_t."
                                      : "Check the lower bound of the index.");
  }
  const i64 scaled_pitch = array.pitch_bytes * array.element.bytes;
  const bool pitch_as_elements =
      array.get_padding_bytes() > 0 && offset / scaled_pitch < array.get_row_count() &&
      offset % scaled_pitch < array.get_row_bytes() && array.element.bytes > 1 && !has_pitch_stride;
  const Argument* count = find_count_used_as_bytes(launch, array);
  return std::format(
      "That ends {} past the end of {}, which holds {}. {}",
      format_count(offset + bytes - size, "byte"), container_name,
      format_element_count(array.element, array.has_separate_rows() ? size / array.element.bytes
                                                                    : array.shape.get_count()),
      pitch_as_elements ? "The pitch is in bytes, but it seems to be used as a number of elements: "
                          "add it to a char*."
      : count != nullptr
          ? std::format("Its size in bytes equals {}: was sizeof({}) left out of the allocation?",
                        count->name, array.element.name)
      : offset == size && offset / array.element.bytes > 1
          ? "Check the index against the size: it is one too high, as with <= in place of <."
          : "Check the index against the size.");
}

}  // namespace

std::optional<Finding> diagnose_out_of_bounds(const FaultContext& context) {
  if (!context.location) return std::nullopt;
  const Launch& launch = context.prepared.launch;
  const std::string access = context.describe_access(format_location(launch, *context.location));
  const Array& array = launch.arrays[context.location->array];
  return context.make_finding(
      access + ", out of bounds",
      describe_out_of_bounds(launch, *context.location, context.get_site().bytes,
                             context.has_stride(array.pitch_bytes)));
}

}  // namespace wg
