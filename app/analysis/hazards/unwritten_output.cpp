#include "analysis/hazards/unwritten_output.hpp"

#include <algorithm>

#include "analysis/hazards/access_ranges.hpp"
#include "emulator/executor.hpp"

namespace wg {
namespace {

constexpr std::size_t kMaxGapCount = 1 << 16;

// As offsets in the array's storage, without the padding of rows. Empty if there are too many.
std::vector<ByteInterval> list_unwritten_ranges(const Launch& launch, int index,
                                                const RaceDetector& detector) {
  const Array& array = launch.arrays[index];
  const bool is_contiguous = !array.has_separate_rows() && array.get_padding_bytes() == 0;
  std::vector<ByteInterval> gaps;
  for (i64 row = 0; row < (is_contiguous ? 1 : array.get_row_count()); ++row) {
    const auto start = static_cast<i64>(get_emulated_row_address(launch, index, row));
    const i64 shift = row * array.pitch_bytes - start;
    ByteInterval range{
        start, start + (is_contiguous ? array.get_storage_bytes() : array.get_row_bytes(row))};
    while ((range.begin = detector.find_global_byte(range, false)) < range.end) {
      if (gaps.size() == kMaxGapCount) return {};
      const i64 end = detector.find_global_byte(range, true);
      gaps.push_back({range.begin + shift, end + shift});
      range.begin = end;
    }
  }
  return gaps;
}

// Counts what one block stores to the gaps of an array.
class GapObserver final : public Observer {
 public:
  GapObserver(const Launch& launch, const UnwrittenOutput& output)
      : launch_(launch), output_(output) {}

  i64 handle_request(const RequestEvent& event) override {
    if (event.kind == AccessKind::load || event.space != Space::global) return 0;
    for_each_lane(event.pattern.mask, [&](int lane) {
      const ArrayLocation location = locate_address(launch_, event.addresses[lane]);
      if (location.array != output_.array) return;
      const i64 offset = location.row * launch_.arrays[location.array].pitch_bytes + location.byte;
      const auto gap = std::ranges::upper_bound(output_.ranges, offset, {}, &ByteInterval::end);
      ++((event.faulted >> lane & 1) != 0                      ? out_of_bounds_count
         : gap != output_.ranges.end() && gap->begin <= offset ? missing_count
                                                               : repeated_count);
    });
    return 0;
  }

  i64 missing_count = 0;
  i64 repeated_count = 0;
  i64 out_of_bounds_count = 0;

 private:
  const Launch& launch_;
  const UnwrittenOutput& output_;
};

// Whether a block beyond the grid's end on `axis` would write missing elements, in a grid that can
// be extended to the array's edge: either that block reaches the edge, or the kernel has a guard.
bool is_grid_too_small(const Program& program, Launch launch, const UnwrittenOutput& output,
                       int axis, const Deadline& deadline) {
  if (!program.has_special_register(SpecialRegister::Kind::block, axis) &&
      !program.has_special_register(SpecialRegister::Kind::thread, axis))
    return false;
  const i64 size = launch.grid[axis];
  const auto run_block = [&](i64 position_on_axis) {
    launch.grid[axis] = position_on_axis + 1;
    Dim3 position{0, 0, 0};
    position[axis] = position_on_axis;
    const Plan plan = make_plan(program, launch, ValueMode::needed);
    MemoryImage memory = plan.fork_memory();
    GapObserver observer(launch, output);
    Executor executor(plan, memory, observer, deadline);
    if (!plan.has_block_interaction) executor.run_block(launch.grid.get_linear_index(position));
    return std::tuple{observer.missing_count, observer.repeated_count,
                      observer.out_of_bounds_count};
  };
  const auto [missing_count, repeated_count, out_of_bounds_count] = run_block(size);
  if (missing_count == 0) return false;
  if (repeated_count + out_of_bounds_count > 0) {
    // With no guard, one more layer of blocks on each axis must be enough.
    i64 missing_bytes = 0;
    for (const ByteInterval& gap : output.ranges) missing_bytes += gap.end - gap.begin;
    const i64 storage_bytes = launch.arrays[output.array].get_storage_bytes();
    return missing_bytes * (size + 1) <= std::max(launch.grid.get_rank(), axis + 1) * storage_bytes;
  }
  constexpr i64 kFarPosition = 1 << 15;
  const std::tuple<i64, i64, i64> no_stores{};
  return std::get<0>(run_block(size + 1)) == 0 ||
         run_block(std::max(2 * size, kFarPosition)) == no_stores;
}

}  // namespace

std::vector<UnwrittenOutput> find_unwritten_outputs(const Program& program, const Launch& launch,
                                                    const std::vector<SiteTraits>& sites,
                                                    const RaceDetector& detector,
                                                    const Deadline& deadline) {
  std::vector<UnwrittenOutput> outputs;
  for (int index = 0; index < std::ssize(launch.arrays); ++index) {
    const Array& array = launch.arrays[index];
    const RaceDetector::StoreCount& count = detector.get_store_count(index);
    const i64 bytes = array.get_row_count() * array.get_row_bytes();
    const auto is_atomic_on_array = [&](const SiteTraits& site) {
      return site.access_class.kind == AccessKind::atomic &&
             std::ranges::contains(site.arrays, index);
    };
    if (count.site < 0 || count.distinct_bytes >= bytes || array.internal ||
        !array.symbol.empty() || std::ranges::any_of(sites, is_atomic_on_array) ||
        !sites[count.site].has_computed_address)
      continue;
    UnwrittenOutput output{.array = index,
                           .line = program.sites[count.site].line,
                           .ranges = list_unwritten_ranges(launch, index, detector)};
    const i64 end = array.get_storage_bytes() - array.get_padding_bytes();
    if (output.ranges.empty() || output.ranges.front().begin == 0 || output.ranges.back().end < end)
      continue;
    while (output.axis < 3 && !is_grid_too_small(program, launch, output, output.axis, deadline))
      ++output.axis;
    if (count.stored_bytes == bytes) output.cause = UnwrittenOutput::Cause::overlapping_stores;
    if (output.axis < 3 || count.stored_bytes == bytes) outputs.push_back(std::move(output));
  }
  return outputs;
}

}  // namespace wg
