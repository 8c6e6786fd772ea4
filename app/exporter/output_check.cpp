#include "exporter/output_check.hpp"

#include <cmath>

#include "analysis/hazards/check_hazards.hpp"
#include "analysis/outputs.hpp"
#include "analysis/tolerance.hpp"
#include "base/text.hpp"
#include "diagnostics/order_dependence.hpp"
#include "launch/contents.hpp"

namespace wg {
namespace {

constexpr i64 kSamplesPerArray = 48;  // at most

// A sum accumulated by all blocks is final only after every block has run, so atomics get a longer
// timeout.
constexpr std::chrono::seconds kDefaultTimeout{2};
constexpr std::chrono::seconds kTimeoutWithAtomics{20};

// The samples of one scalar type in one array.
struct OutputSamples {
  double tolerance = 0;
  std::map<std::pair<i64, i64>, double> values;  // keyed by row and byte offset
};

// Returns the offsets of the first and last bytes written, and of pseudo-random ones between them.
std::vector<i64> select_sample_offsets(const Outputs& outputs, int array) {
  std::vector<Outputs::Span> spans;
  i64 total_bytes = 0;
  for (const Outputs::Span& span : outputs.get_written_spans()) {
    if (span.array != array) continue;
    spans.push_back(span);
    total_bytes += span.bytes;
  }
  if (total_bytes == 0) return {};
  std::set<i64> positions{0, total_bytes - 1};
  for (i64 i = 2; i < kSamplesPerArray; ++i)
    positions.insert(static_cast<i64>(hash_index(array, i) % total_bytes));
  std::vector<i64> offsets;
  auto span = spans.begin();
  i64 preceding_bytes = 0;
  for (const i64 position : positions) {
    for (; position >= preceding_bytes + span->bytes; ++span) preceding_bytes += span->bytes;
    offsets.push_back(span->offset + position - preceding_bytes);
  }
  return offsets;
}

std::map<std::string, OutputSamples> collect_samples(const PreparedLaunch& prepared,
                                                     const Outputs& outputs, int index) {
  const Array& array = prepared.launch.arrays[index];
  const bool has_atomic_updates = prepared.plan.atomically_updated.has_array(index);
  if (has_atomic_updates && !outputs.is_complete()) return {};
  std::map<std::string, OutputSamples> samples;
  for (const i64 offset : select_sample_offsets(outputs, index)) {
    const i64 byte = offset % array.pitch_bytes;
    const Field* field = array.element.find_field(byte % array.element.bytes);
    if (field == nullptr || field->scalar == Scalar::pointer) continue;
    const i64 offset_in_scalar = (byte % array.element.bytes - field->offset_bytes) % field->bytes;
    const double value =
        decode_scalar(field->scalar, field->bytes,
                      outputs.read_span({index, offset - offset_in_scalar, field->bytes}).data());
    if (!std::isfinite(value)) continue;
    OutputSamples& group = samples[get_scalar_type_name(field->scalar, field->bytes)];
    group.tolerance = get_export_tolerance(*field, has_atomic_updates);
    group.values[{offset / array.pitch_bytes, byte - offset_in_scalar}] = value;
  }
  return samples;
}

std::vector<std::string> generate_skipped_check(std::string_view reason) {
  return {"const int mismatch_count = 0;",
          std::format(R"(std::printf("not checked: {}\n");)", reason)};
}

}  // namespace

std::vector<std::string> generate_output_check(const PreparedLaunch& prepared,
                                               const HostWriter& writer, const Deadline& deadline) {
  if (writer.has_different_inputs())
    return generate_skipped_check("a variable could not be given the emulator's contents");
  const Outputs outputs(
      prepared.get_program(), prepared.launch,
      deadline.limit_duration(prepared.plan.atomically_updated.any() ? kTimeoutWithAtomics
                                                                     : kDefaultTimeout));
  if (!outputs.get_faults().empty()) {
    return generate_skipped_check(std::format("the emulator found the fault {} in this kernel",
                                              to_string(outputs.get_faults().front().kind)));
  }
  if (const auto reason = find_order_dependence(
          prepared, check_hazards(prepared, deadline.limit_duration(kDefaultTimeout))))
    return generate_skipped_check("the output may depend on " + *reason);

  std::vector<std::string> lines{
      std::format("// A sample of what {} wrote in the emulator: row, byte and value.",
                  outputs.is_complete()
                      ? "the kernel"
                      : "the first " + format_count(outputs.get_executed_blocks(), "block")),
      "int mismatch_count = 0;"};
  i64 sample_count = 0;
  for (int index = 0; index < std::ssize(prepared.launch.arrays); ++index) {
    const auto address = writer.format_row_address(index, "row");
    if (!address) continue;
    for (const auto& [type, samples] : collect_samples(prepared, outputs, index)) {
      lines.push_back(std::format(
          R"(mismatch_count += wg::count_mismatches<{}>("{}", [&](size_t row) {{ return {}; }}, {}, {{)",
          type, prepared.launch.arrays[index].name, *address, samples.tolerance));
      std::vector<std::string> items;
      for (const auto& [location, value] : samples.values) {
        const std::string digits =
            samples.tolerance > 0 ? std::format("{:.7g}", value) : format_number_literal(value);
        items.push_back(std::format("{{{}, {}, {}}}", location.first, location.second, digits));
      }
      lines.push_back("    " + join_strings(items, ", ") + "});");
      sample_count += std::ssize(items);
    }
  }
  if (sample_count == 0)
    return generate_skipped_check("the emulator has no finished output to compare with");
  lines.push_back(std::format(
      R"(std::printf("%s: %d of {} sampled values differ\n", mismatch_count == 0 ? "passed" : "FAILED", mismatch_count);)",
      sample_count));
  return lines;
}

}  // namespace wg
