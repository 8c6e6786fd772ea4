#include "lesson/grading/output_digest.hpp"

#include <cmath>
#include <cstring>

#include "analysis/element_names.hpp"
#include "analysis/tolerance.hpp"
#include "launch/contents.hpp"

namespace wg {
namespace {

constexpr i64 kMaxRangeCount = 128;
constexpr double kMinMagnitude = 0.05;  // as in is_within_tolerance
constexpr double kExactTermScale = 1e4;

struct RangeSum {
  double sum = 0;
  double squared_tolerance = 0;
};

double to_unit_interval(u64 hash) { return static_cast<double>(hash >> 11) * 0x1p-53; }

// An integer, an infinity or a NaN must match exactly, so it contributes a hash of itself.
void add_scalar(RangeSum& range, const Field& field, const u8* data, i64 position) {
  const double value = decode_scalar(field.scalar, field.bytes, data);
  const double tolerance = get_export_tolerance(field, false);
  if (tolerance == 0 || !(std::abs(value) < 1e100)) {
    u64 bits = 0;
    if (!std::isnan(value)) std::memcpy(&bits, data, field.bytes);
    range.sum += kExactTermScale * to_unit_interval(hash_index(bits, position));
    return;
  }
  const u64 hash = hash_index(1, position);
  range.sum += ((hash & 1) != 0 ? 1 : -1) * (0.5 + to_unit_interval(hash) / 2) * value;
  range.squared_tolerance += std::pow(tolerance * std::max(std::abs(value), kMinMagnitude), 2);
}

i64 get_range_length(const Array& array) {
  return ceil_div(array.shape.get_count(), kMaxRangeCount);
}

// Padding and pointers are left out.
std::vector<RangeSum> sum_ranges(const Launch& launch, const Outputs& outputs, int array_index) {
  const Array& array = launch.arrays[array_index];
  const i64 range_length = get_range_length(array);
  const i64 element_bytes = array.element.bytes;
  std::vector<RangeSum> ranges(ceil_div(array.shape.get_count(), range_length));
  for (i64 row = 0; row < array.get_row_count(); ++row) {
    const std::vector<u8> bytes =
        outputs.read_span({array_index, row * array.pitch_bytes, array.get_row_bytes(row)});
    for (i64 column = 0; column * element_bytes < std::ssize(bytes); ++column) {
      const i64 index = row * array.shape.x + column;
      for (const Field& field : array.element.fields) {
        for (i64 item = 0; item < field.count && field.scalar != Scalar::pointer; ++item) {
          const i64 offset = field.offset_bytes + item * field.bytes;
          add_scalar(ranges[index / range_length], field, &bytes[column * element_bytes + offset],
                     index * element_bytes + offset);
        }
      }
    }
  }
  return ranges;
}

std::set<int> list_written_arrays(const Outputs& outputs) {
  return {std::from_range,
          outputs.get_written_spans() | std::views::transform(&Outputs::Span::array)};
}

}  // namespace

std::map<std::string, OutputDigest> digest_outputs(const Launch& launch, const Outputs& outputs) {
  std::map<std::string, OutputDigest> digests;
  for (const int written : list_written_arrays(outputs)) {
    const int index = launch.find_array(launch.arrays[written].name);
    OutputDigest digest{static_cast<double>(launch.arrays[index].shape.get_count())};
    for (const RangeSum& range : sum_ranges(launch, outputs, index)) digest.push_back(range.sum);
    digests[launch.arrays[index].name] = std::move(digest);
  }
  return digests;
}

std::optional<std::string> compare_digests(const Launch& launch, const Outputs& outputs,
                                           const std::map<std::string, OutputDigest>& expected) {
  for (const int index : list_written_arrays(outputs)) {
    if (!expected.contains(launch.arrays[index].name))
      return std::format("'{}' is written, but must stay as it is", launch.arrays[index].name);
  }
  for (const auto& [name, digest] : expected) {
    const int index = launch.find_array(name);
    if (index < 0) return std::format("the kernel has no array '{}'", name);
    const Array& array = launch.arrays[index];
    const i64 element_count = array.shape.get_count();
    const i64 range_length = get_range_length(array);
    if (std::ssize(digest) != 1 + ceil_div(element_count, range_length) ||
        digest[0] != static_cast<double>(element_count))
      return std::format("'{}' has another size", name);
    const auto format_element = [&](i64 element) {
      return format_location(
          launch, {index, element / array.shape.x, element % array.shape.x * array.element.bytes});
    };
    for (const auto& [range_index, range] :
         std::views::enumerate(sum_ranges(launch, outputs, index))) {
      // Rounding errors add up like a random walk, since the weights have random signs.
      if (std::abs(range.sum - digest[range_index + 1]) <=
          std::sqrt(range.squared_tolerance) + 1e-6)
        continue;
      const i64 first = range_index * range_length;
      return range_length == 1
                 ? format_element(first) + " is wrong"
                 : std::format("a value from {} to {} is wrong", format_element(first),
                               format_element(std::min(first + range_length, element_count) - 1));
    }
  }
  return std::nullopt;
}

}  // namespace wg
