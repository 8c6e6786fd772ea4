#include "analysis/performance/sampling/footprint.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "analysis/performance/sampling/line_table.hpp"

namespace wg::sampling {
namespace {

constexpr double kBoxWorkBudget = 1'200'000;
constexpr i64 kMaxBoxBlocks = 2048;
constexpr i64 kPreferredBoxBlocks = 256;  // loops are shortened until so many fit the budget
constexpr i64 kMinBoxIterations = 2;

enum Measure : u8 {
  kReadGranules,
  kReadLines,
  kWrittenWords,
  kWrittenSectors,
  kWrittenLines,
  kLines,
  kMeasureCount
};
constexpr std::array<double, kMeasureCount> kUnitsPerLine{2, 1, 32, 4, 1, 1};
using Footprint = std::array<double, kMeasureCount>;

void add_scaled(Footprint& sum, const Footprint& other, double factor) {
  for (int measure = 0; measure < kMeasureCount; ++measure) sum[measure] += factor * other[measure];
}

// The parts of one cache line that have been touched.
struct TouchedParts {
  u32 written_words = 0;
  u8 written_sectors = 0;
  u8 read_granules = 0;

  void add_access(const LineAccess& access, AccessKind kind, double weight, Footprint& added) {
    const TouchedParts before = *this;
    if (kind != AccessKind::store)
      read_granules |= ((access.sector_mask & 3) != 0 ? 1 : 0) | (access.sector_mask > 3 ? 2 : 0);
    if (kind != AccessKind::load) {
      written_words |= access.word_mask;
      written_sectors |= access.sector_mask;
    }
    if (read_granules != before.read_granules) {
      added[kReadGranules] += (read_granules ^ before.read_granules) == 3 ? 2 * weight : weight;
      added[kReadLines] += before.read_granules == 0 ? weight : 0;
    }
    if (written_words != before.written_words) {
      added[kWrittenWords] += weight * std::popcount(written_words ^ before.written_words);
      added[kWrittenSectors] +=
          weight * std::popcount<u32>(written_sectors ^ before.written_sectors);
      added[kWrittenLines] += before.written_words == 0 ? weight : 0;
    }
    added[kLines] += before.read_granules == 0 && before.written_words == 0 ? weight : 0;
  }
};

// Counts what each block touches (`own`), and the part that no earlier block touched (`fresh`).
class FootprintTracker {
 public:
  FootprintTracker(const Program& program, std::size_t array_count)
      : own(array_count), ranges(array_count), program_(program) {}

  void add_block(const BlockRecord& record, std::span<const double> site_weights,
                 std::vector<Footprint>& fresh) {
    ++block_number_;
    for (const std::vector<WarpEvent>& events : record.warps) {
      for (const WarpEvent& event : events) {
        if (event.line_count == 0) continue;
        const AccessKind kind = program_.sites[event.index].kind;
        const double weight = site_weights.empty() ? 1 : site_weights[event.index];
        for (const LineAccess& access : record.get_lines(event)) {
          Entry& entry = lines_[access.line];
          const int array = get_line_array(access.line);
          if (std::exchange(entry.block_number, block_number_) != block_number_)
            entry.in_block = {};
          entry.in_block.add_access(access, kind, weight, own[array]);
          entry.in_launch.add_access(access, kind, weight, fresh[array]);
          ranges[array].add_line(access.line);
        }
      }
    }
  }

  std::vector<Footprint> own;  // by array, summed over the blocks
  std::vector<LineRange> ranges;

 private:
  struct Entry {
    TouchedParts in_launch;
    TouchedParts in_block;
    int block_number = 0;
  };
  const Program& program_;
  LineTable<Entry> lines_;
  int block_number_ = 0;
};

// L2 slices serve atomics one at a time, and 256 adjacent bytes belong to one slice. The busiest
// slice's share is estimated as the root of the chance that atomics of two blocks meet there.
class AtomicCollisions {
 public:
  void add_block(const BlockRecord& record) {
    std::unordered_map<u64, double> in_block;
    double block_total = 0;
    for (const std::vector<WarpEvent>& events : record.warps) {
      for (const WarpEvent& event : events) {
        if (event.atomic_operations == 0) continue;
        block_total += event.atomic_operations;
        for (const LineAccess& access : record.get_lines(event))
          in_block[access.line / 2] += compute_ratio(event.atomic_operations, event.line_count);
      }
    }
    for (const auto& [slice, count] : in_block) {
      collisions_ += count * counts_[slice];
      counts_[slice] += count;
      own_collisions_ += count * count;
    }
    pairs_ += block_total * total_;
    total_ += block_total;
  }

  [[nodiscard]] double get_concentration() const {
    if (total_ == 0) return 0;
    return pairs_ > 0 ? std::sqrt(collisions_ / pairs_) : std::sqrt(own_collisions_) / total_;
  }

 private:
  LineTable<double> counts_;
  double collisions_ = 0;
  double own_collisions_ = 0;
  double pairs_ = 0;
  double total_ = 0;
};

// The axes are doubled in turn, so that the box sees sharing along each.
Dim3 choose_box_size(Dim3 grid, i64 max_blocks) {
  Dim3 size;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (int axis = 0; axis < 3; ++axis) {
      Dim3 larger = size;
      larger[axis] = std::min(2 * size[axis], grid[axis]);
      if (larger == size || (larger.get_count() > max_blocks && size[axis] > 1)) continue;
      size = larger;
      has_grown = true;
    }
  }
  return size;
}

class BoxSample {
 public:
  BoxSample(const FootprintInput& input, const Deadline& deadline)
      : tracker(input.code.program, input.launch.arrays.size()) {
    fresh_.fill(tracker.own);
    const BlockCounts& counts = input.counts;
    const Dim3 grid = input.launch.grid;
    const double block_budget =
        kBoxWorkBudget / static_cast<double>(std::min(grid.get_count(), kPreferredBoxBlocks));
    const double iterations = std::max(counts.longest_warp_iterations, 1.0);
    const double max_iterations =
        std::max<double>(iterations * block_budget / counts.recording_work, kMinBoxIterations);
    BlockRecorder recorder(input.code, input.launch,
                           static_cast<i64>(std::min(max_iterations, 1e9)),
                           BlockRecorder::Detail::global_lines, deadline);
    BlockRecord record;
    const double block_work =
        std::max(recorder.record_block(counts.busy_block, record),
                 counts.recording_work * std::min(max_iterations / iterations, 1.0));
    size = choose_box_size(
        grid, std::min(std::llround(kBoxWorkBudget / block_work), 1LL * kMaxBoxBlocks));
    Dim3 origin = grid.get_position(counts.busy_block);
    for (int axis = 0; axis < 3; ++axis)
      origin[axis] = std::min(origin[axis], grid[axis] - size[axis]) / size[axis] * size[axis];
    for (i64 index = 0; index < size.get_count(); ++index) {
      const Dim3 offset = size.get_position(index);
      recorder.record_block(
          grid.get_linear_index({origin.x + offset.x, origin.y + offset.y, origin.z + offset.z}),
          record);
      int zone = 0;
      for (int axis = 2; axis >= 0; --axis)
        zone = 3 * zone + (offset[axis] == 0 ? 0 : offset[axis] < get_half(axis) ? 1 : 2);
      tracker.add_block(record, {}, fresh_[zone]);
      atomics.add_block(record);
    }
  }

  // The distinct data in `array` of `extent` adjacent blocks.
  [[nodiscard]] Footprint extrapolate(int array, Dim3 extent) const {
    Footprint sum{};
    for (int zone = 0; zone < kZoneCount; ++zone) {
      double weight = 1;
      for (int axis = 0, digits = zone; axis < 3; ++axis, digits /= 3) {
        const i64 half = get_half(axis);
        if (digits % 3 == 1) weight *= compute_ratio(std::min(extent[axis], half) - 1, half - 1);
        if (digits % 3 == 2)
          weight *= compute_ratio(std::max<i64>(extent[axis] - half, 0), size[axis] - half);
      }
      add_scaled(sum, fresh_[zone][array], weight);
    }
    return sum;
  }

  Dim3 size;
  FootprintTracker tracker;
  AtomicCollisions atomics;

 private:
  static constexpr int kZoneCount = 27;
  [[nodiscard]] i64 get_half(int axis) const { return std::max<i64>(size[axis] / 2, 1); }

  std::array<std::vector<Footprint>, kZoneCount> fresh_;
};

// The first `block_count` blocks in launch order, rounded up to whole rows or planes.
Dim3 get_prefix_extent(Dim3 grid, i64 block_count) {
  return {std::min(block_count, grid.x), std::min(ceil_div(block_count, grid.x), grid.y),
          std::min(ceil_div(block_count, grid.x * grid.y), grid.z)};
}

class FootprintEstimator {
 public:
  FootprintEstimator(const FootprintInput& input, const Deadline& deadline)
      : input_(input),
        grid_(input.launch.grid),
        array_count_(static_cast<int>(input.launch.arrays.size())),
        capacity_lines_(input.profile.l2_shared_fraction *
                        compute_ratio(input.profile.l2_bytes, kLineBytes)),
        box_(input, deadline) {
    FootprintTracker tracker(input.code.program, array_count_);
    std::vector<Footprint> unused(array_count_);
    for (const BlockRecord& record : input.records)
      tracker.add_block(record, input.site_weights, unused);
    own_ = std::move(tracker.own);
    for (int array = 0; array < array_count_; ++array) {
      LineRange range = input.counts.ranges[array];
      for (const LineRange& other : {tracker.ranges[array], box_.tracker.ranges[array]}) {
        range = {std::min(range.first, other.first), std::max(range.last, other.last)};
      }
      range_lines_.push_back(range.count_lines());
    }
  }

  LaunchFootprint estimate_launch() {
    result_.atomic_concentration = box_.atomics.get_concentration();
    const Dim3 segment = choose_segment();
    for (int array = 0; array < array_count_; ++array) add_array(array, segment);
    return std::move(result_);
  }

 private:
  // As BoxSample::extrapolate, for blocks whose loops are not shortened.
  [[nodiscard]] Footprint extrapolate(int array, Dim3 extent) const {
    Footprint footprint = box_.extrapolate(array, extent);
    for (int measure = 0; measure < kMeasureCount; ++measure) {
      const double box_own =
          box_.tracker.own[array][measure] / static_cast<double>(box_.size.get_count());
      footprint[measure] =
          own_[array][measure] *
          (box_own > 0 ? footprint[measure] / box_own : static_cast<double>(extent.get_count()));
    }
    return footprint;
  }

  [[nodiscard]] i64 get_wave_blocks() const {
    return input_.occupancy.resident_blocks * input_.occupancy.active_sm_count;
  }

  [[nodiscard]] bool fits_in_l2(Dim3 extent) const {
    double lines = 0;
    for (int array = 0; array < array_count_; ++array)
      lines += std::min(extrapolate(array, extent)[kLines], range_lines_[array]);
    return lines <= capacity_lines_;
  }

  // Blocks share data with the row or plane before theirs only if that is still in L2, or runs at
  // the same time. Returns the part of the grid within which they do.
  [[nodiscard]] Dim3 choose_segment() const {
    for (const i64 reuse_distance :
         {i64{1}, grid_.y > 1 ? grid_.x : 1, grid_.z > 1 ? grid_.x * grid_.y : 1}) {
      if (!fits_in_l2(get_prefix_extent(grid_, reuse_distance)))
        return get_prefix_extent(grid_, std::max(reuse_distance, get_wave_blocks()));
    }
    return grid_;
  }

  void add_array(int array, Dim3 segment) {
    const double segment_count = compute_ratio(grid_.get_count(), segment.get_count());
    const auto block_count = static_cast<double>(grid_.get_count());
    const Footprint in_box = box_.extrapolate(array, box_.size);
    const double box_range = box_.tracker.ranges[array].count_lines();
    // What the extrapolation gives beyond the array's range is touched again from further away than
    // the box. It is in L2 as often as the range between two touches fits there.
    const bool has_reuse_in_box = in_box[kLines] < 0.98 * box_.tracker.own[array][kLines];
    const double reuse_range = has_reuse_in_box ? box_range : range_lines_[array];
    const double miss_rate = reuse_range > capacity_lines_ ? 1 - capacity_lines_ / reuse_range : 0;
    const Footprint in_segment = extrapolate(array, segment);
    Footprint traffic{};
    for (int measure = 0; measure < kMeasureCount; ++measure) {
      const double range_units = range_lines_[array] * kUnitsPerLine[measure];
      const double box_density = box_range > 0 ? in_box[measure] / box_range : 0;
      const double touches = in_segment[measure] * segment_count;
      const double distinct = std::min(in_segment[measure], range_units) * segment_count;
      // A box that stays within one shared window sees none of the other windows.
      traffic[measure] = std::max(distinct, std::min(box_density * range_lines_[array],
                                                     own_[array][measure] * block_count));
      if (touches <= distinct) continue;
      const double unseen_rate = std::max(1 - box_density / kUnitsPerLine[measure], 0.5);
      traffic[measure] = std::max(
          traffic[measure] + (touches - distinct) * miss_rate * (measure == kLines ? 0 : 1),
          std::min(touches / unseen_rate, own_[array][measure] * block_count) * miss_rate);
    }
    const double distinct_lines = std::min(traffic[kLines], range_lines_[array]);
    result_.has_distant_reuse =
        result_.has_distant_reuse ||
        std::max(traffic[kReadLines], traffic[kWrittenLines]) > 1.5 * distinct_lines;
    add_dram_work(traffic);
    result_.dram.footprint_bytes += distinct_lines * kLineBytes;
    const auto get_fraction = [&](Measure measure) {
      const double own = own_[array][measure] * block_count;
      return own > 0 ? std::min(traffic[measure] / own, 1.0) : 1;
    };
    // Blocks that start within one DRAM latency all wait for the data that they share.
    const Dim3 concurrent = get_prefix_extent(grid_, ceil_div(get_wave_blocks(), 4));
    const double requested = extrapolate(array, concurrent)[kReadGranules] *
                             compute_ratio(grid_.get_count(), concurrent.get_count());
    const double wait_fraction = requested > 0 ? traffic[kReadGranules] / requested : 1;
    result_.arrays.push_back({get_fraction(kReadGranules), get_fraction(kLines),
                              std::clamp(wait_fraction, get_fraction(kReadGranules), 1.0)});
  }

  void add_dram_work(const Footprint& traffic) {
    DramWork& dram = result_.dram;
    const double read_bytes = traffic[kReadGranules] * kGranuleBytes;
    const double written_bytes = traffic[kWrittenSectors] * kSectorBytes;
    dram.read_bytes += read_bytes;
    dram.written_bytes += written_bytes;
    dram.sparse_lines += std::max(traffic[kReadLines] - read_bytes / kLineBytes, 0.0) +
                         std::max(traffic[kWrittenLines] - written_bytes / kLineBytes, 0.0);
    if (written_bytes == 0) return;
    // A density near 1 is the edges of whole rows, or the sampling error.
    const double density = traffic[kWrittenWords] * 4 / written_bytes;
    const double partial_fraction = std::clamp((0.95 - density) / 0.2, 0.0, 1.0);
    dram.fill_bytes += partial_fraction * std::max(written_bytes - read_bytes, 0.0);
  }

  const FootprintInput& input_;
  Dim3 grid_;
  int array_count_;
  double capacity_lines_;
  BoxSample box_;
  std::vector<Footprint> own_;       // by array, of one whole block
  std::vector<double> range_lines_;  // by array, from the first line that any sample touched
  LaunchFootprint result_;
};

}  // namespace

LaunchFootprint estimate_footprint(const FootprintInput& input, const Deadline& deadline) {
  return FootprintEstimator(input, deadline).estimate_launch();
}

}  // namespace wg::sampling
