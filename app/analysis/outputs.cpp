#include "analysis/outputs.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <format>

#include "analysis/element_names.hpp"
#include "analysis/tolerance.hpp"
#include "emulator/executor.hpp"
#include "launch/contents.hpp"
#include "launch/lanes.hpp"

namespace wg {
namespace {

using Span = Outputs::Span;

void merge_spans(std::vector<Span>& spans) {
  std::ranges::sort(spans, {}, [](const Span& span) { return std::pair{span.array, span.offset}; });
  std::vector<Span> merged;
  for (const Span& span : spans) {
    if (merged.empty() || merged.back().array != span.array ||
        merged.back().offset + merged.back().bytes < span.offset) {
      merged.push_back(span);
    }
    merged.back().bytes =
        std::max(merged.back().bytes, span.offset + span.bytes - merged.back().offset);
  }
  spans = std::move(merged);
}

class StoreLog : public Observer {
 public:
  explicit StoreLog(const Plan& plan) : plan_(plan) {}

  i64 handle_request(const RequestEvent& event) override {
    const Site& site = plan_.program->sites[event.site];
    if (site.kind == AccessKind::load || event.space != Space::global) return 0;
    for_each_lane(event.pattern.mask & ~event.faulted, [&](int lane) {
      const ArrayLocation location = locate_address(*plan_.launch, event.addresses[lane]);
      const i64 offset =
          location.row * plan_.launch->arrays[location.array].pitch_bytes + location.byte;
      if (!spans.empty() && spans.back().array == location.array &&
          spans.back().offset + spans.back().bytes == offset) {
        spans.back().bytes += site.bytes;
      } else {
        spans.push_back({location.array, offset, site.bytes});
      }
    });
    if (spans.size() > merge_threshold_) {
      merge_spans(spans);
      merge_threshold_ += spans.size();
    }
    return 0;
  }

  std::vector<Span> spans;

 private:
  const Plan& plan_;
  std::size_t merge_threshold_ = 1 << 20;
};

}  // namespace

Outputs::Outputs(const Program& program, const Launch& launch, const Deadline& deadline)
    : launch_(launch) {
  const Plan plan = make_plan(program, launch, ValueMode::all);
  memory_ = std::make_unique<MemoryImage>(plan.fork_memory());
  StoreLog log(plan);
  // The deadline is checked between blocks, so that no block is partially executed.
  Executor executor(plan, *memory_, log, {.stop = deadline.stop});
  while (executed_blocks_ < launch.grid.get_count() &&
         (executed_blocks_ == 0 || !deadline.is_expired()) &&
         executor.run_block(executed_blocks_) == Executor::Status::finished) {
    ++executed_blocks_;
  }
  faults_ = executor.get_faults();
  merge_spans(written_ = std::move(log.spans));
}

std::vector<u8> Outputs::read_span(const Span& span) const {
  std::vector<u8> bytes(span.bytes);
  memory_->read_bytes(get_array_allocation_id(span.array), span.offset, bytes);
  return bytes;
}

std::optional<Outputs::Difference> Outputs::find_first_difference(const Span& span,
                                                                  std::span<const u8> other) const {
  const Array& array = launch_.arrays[span.array];
  const std::vector<u8> own_bytes = read_span(span);
  for (i64 index = 0;
       (index =
            std::mismatch(own_bytes.begin() + index, own_bytes.end(), other.begin() + index).first -
            own_bytes.begin()) < span.bytes;
       ++index) {
    const i64 row = (span.offset + index) / array.pitch_bytes;
    const i64 byte = (span.offset + index) % array.pitch_bytes;
    const Field* field = array.element.find_field(byte % array.element.bytes);
    if (byte >= array.get_row_bytes(row) || field == nullptr || field->scalar == Scalar::pointer)
      continue;
    const i64 byte_in_scalar = (byte % array.element.bytes - field->offset_bytes) % field->bytes;
    const std::string name = format_location(launch_, {span.array, row, byte - byte_in_scalar});
    const i64 start = index - byte_in_scalar;
    if (start < 0 || start + field->bytes > span.bytes)
      return Difference{"a byte of " + name, std::to_string(own_bytes[index]),
                        std::to_string(other[index])};
    const double a = decode_scalar(field->scalar, field->bytes, &own_bytes[start]);
    const double b = decode_scalar(field->scalar, field->bytes, &other[start]);
    if (!is_within_tolerance(*field, a, b))
      return Difference{name, std::format("{:.9g}", a), std::format("{:.9g}", b)};
    index = start + field->bytes - 1;
  }
  return std::nullopt;
}

std::optional<std::string> compare_outputs(const Launch& launch, const Outputs& outputs,
                                           const Launch& other_launch, const Outputs& other) {
  if (!outputs.is_complete() || !other.is_complete()) return "the launch did not run to its end";
  std::vector<std::string> names;
  for (const Span& span : outputs.get_written_spans())
    names.push_back(launch.arrays[span.array].name);
  for (const Span& span : other.get_written_spans())
    names.push_back(other_launch.arrays[span.array].name);
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  for (const std::string& name : names) {
    const int own_index = launch.find_array(name);
    const int other_index = other_launch.find_array(name);
    if (own_index < 0 || other_index < 0)
      return std::format("only one of the two has an array '{}'", name);
    const Array& a = launch.arrays[own_index];
    const Array& b = other_launch.arrays[other_index];
    if (a.get_row_count() * a.get_row_bytes() != b.get_row_count() * b.get_row_bytes())
      return std::format("'{}' has another size", name);
    // Element by element, whatever the two shapes and pitches.
    for (i64 compared_bytes = 0; compared_bytes < a.get_row_count() * a.get_row_bytes();) {
      const i64 bytes =
          std::min({a.get_row_bytes() - compared_bytes % a.get_row_bytes(),
                    b.get_row_bytes() - compared_bytes % b.get_row_bytes(), i64{1} << 20});
      const auto make_span = [&](int index, const Array& array) {
        return Span{index,
                    compared_bytes / array.get_row_bytes() * array.pitch_bytes +
                        compared_bytes % array.get_row_bytes(),
                    bytes};
      };
      if (const auto difference = outputs.find_first_difference(
              make_span(own_index, a), other.read_span(make_span(other_index, b))))
        return std::format("{} is {}, but should be {}", difference->location, difference->value,
                           difference->other_value);
      compared_bytes += bytes;
    }
  }
  return std::nullopt;
}

}  // namespace wg
