#include "profiling/timing_notes.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

// Below this, the launch overhead of a few microseconds is a large fraction of the time.
constexpr double kMinReliableUs = 12;

bool is_too_short(const TimingContext& context) { return context.time.median_us < kMinReliableUs; }

// A cache stores complete sectors, even if they are only partly used.
i64 compute_footprint_bytes(const TimingContext& context) {
  if (!context.traffic) return context.time.moved_bytes;
  const Traffic& traffic = *context.traffic;
  // An estimate has no count for the launch, but the blocks' sum and the arrays' size bound it.
  return std::max(context.time.moved_bytes,
                  traffic.launch_sectors > 0
                      ? traffic.launch_sectors * kSectorBytes
                      : std::min(traffic.block_sectors * kSectorBytes, context.allocated_bytes));
}

bool is_footprint_within_l2(const TimingContext& context) {
  return context.time.moved_bytes > 0 && compute_footprint_bytes(context) <= context.l2_bytes;
}

// The arrays' sizes come with the counts.
bool is_l2_resident(const TimingContext& context) {
  return is_footprint_within_l2(context) && context.traffic &&
         context.allocated_bytes <= context.l2_bytes;
}

std::optional<std::string> explain_time_sector_mismatch(const TimingContext& context) {
  const GpuTiming& time = context.time;
  if (!context.traffic || time.memcpy_us <= 0 || time.moved_bytes <= 0 || is_too_short(context))
    return std::nullopt;
  const Traffic& traffic = *context.traffic;
  const auto& counters = context.counters;
  const i64 requested_bytes =
      (counters ? counters->sectors : traffic.requested_sectors) * kSectorBytes;
  const double overfetch_ratio = compute_ratio(requested_bytes, time.moved_bytes);
  const double slowdown = time.median_us / time.memcpy_us;
  const std::string comparison = std::format(
      "The sectors requested hold {}× the data, and the kernel takes {}× as long as cudaMemcpy.",
      format_short_number(overfetch_ratio), format_short_number(slowdown));
  if (overfetch_ratio >= 2 && slowdown < 0.75 * overfetch_ratio) {
    if (counters) {
      return std::format(
          "{} Caches absorb the rest: of {} requested, {} reached L2 and {} reached DRAM "
          "(measured).",
          comparison, format_bytes(requested_bytes), format_bytes(counters->l2_bytes),
          format_bytes(counters->dram_bytes));
    }
    const i64 distinct_bytes = traffic.block_sectors * kSectorBytes;
    if (distinct_bytes > requested_bytes * 3 / 4)
      return comparison + " L2 can serve a sector that another block has just fetched.";
    return std::format(
        "{} Caches can absorb the rest: of {} requested, only {} is distinct within each block "
        "(emulated).",
        comparison, format_bytes(requested_bytes), format_bytes(distinct_bytes));
  }
  if (slowdown < 1.5 * overfetch_ratio) return std::nullopt;
  if (2 * context.atomic_sectors > traffic.requested_sectors)
    return comparison +
           " Atomics are done in the L2 cache, and those on one address queue up there.";
  if (counters && counters->dram_bytes > time.moved_bytes * 3 / 2) {
    return std::format(
        "{} DRAM moved {} for {} of data (measured): it works in pieces larger than a sector.",
        comparison, format_bytes(counters->dram_bytes), format_bytes(time.moved_bytes));
  }
  if (overfetch_ratio >= 2 && traffic.block_sectors < traffic.requested_sectors / 2) {
    return comparison +
           " Each repeat is a request of its own, and a busy cache may drop a sector before it is "
           "needed again.";
  }
  return std::nullopt;  // the predicted bottleneck explains the rest
}

bool is_valid_selection(const CatalogueSelection& selection) {
  return try_invoke([&] { compose_experiment(selection); }).has_value();
}

// The width determines alignment, so it is resized only for a one-dimensional shape.
int select_resize_axis(const CatalogueSelection& selection) {
  return get_shape_rank(selection) > 1 ? 1 : 0;
}

CatalogueSelection resize_selection(CatalogueSelection selection, i64 size) {
  Dim3 shape = get_array_shape(selection);
  shape[select_resize_axis(selection)] = size;
  selection.shape = shape;
  return selection;
}

}  // namespace

void TimingContext::set_emulated_counts(const PreparedLaunch& prepared, const Totals& totals) {
  Traffic sum;
  allocated_bytes = 0;
  for (std::size_t array = 0; array < totals.traffic.size(); ++array) {
    if (prepared.launch.arrays[array].space != Space::global) continue;
    const auto& [read, written] = totals.traffic[array];
    (sum += read) += written;
    const Array& allocation = prepared.launch.arrays[array];
    if (read.requested_bytes + written.requested_bytes > 0)
      allocated_bytes += allocation.get_row_count() * allocation.get_row_bytes();
  }
  traffic = sum;
  atomic_sectors = totals.sum_cost(prepared.get_program(), Space::global, AccessKind::atomic)
                       .get_hardware_sectors();
}

std::vector<std::string> make_timing_notes(const TimingContext& context) {
  std::vector<std::string> notes;
  if (context.health.other_process_count > 0) {
    notes.push_back(std::format("The GPU is shared with {}, which can slow any launch.",
                                format_count(context.health.other_process_count, "other program")));
  }
  if (!context.health.throttle_reason.empty()) {
    notes.push_back(std::format("The GPU's clocks are held down by {}, so times may run long.",
                                context.health.throttle_reason));
  }
  if (is_too_short(context))
    notes.emplace_back(
        "Too short to compare: even an empty kernel takes microseconds, which hide the cost of "
        "memory.");
  if (is_l2_resident(context)) {
    notes.push_back(
        std::format("The {} of data fit in the {} L2 cache, so {}.",
                    format_bytes(compute_footprint_bytes(context)), format_bytes(context.l2_bytes),
                    context.cache == CacheMode::warm ? "a warm time says little about DRAM"
                                                     : "a wasted sector is fetched only once"));
  } else if (context.traffic && context.cache == CacheMode::warm &&
             is_footprint_within_l2(context)) {
    notes.push_back(
        std::format("Each launch touches the same {} of the {} of data, and that part stays in the "
                    "{} L2 cache, "
                    "so a warm time says little about DRAM.",
                    format_bytes(compute_footprint_bytes(context)),
                    format_bytes(context.allocated_bytes), format_bytes(context.l2_bytes)));
  }
  if (context.time.has_dirty_flush) {
    notes.emplace_back(
        "This time includes the write-back of dirty L2 lines, which can add a quarter. "
        "`warpglass record` measures it again.");
  }
  if (auto explanation = explain_time_sector_mismatch(context))
    notes.push_back(*std::move(explanation));
  return notes;
}

std::optional<ExperimentSuggestion> suggest_larger_shape(const CatalogueSelection& selection,
                                                         const TimingContext& context) {
  if ((!is_too_short(context) && !is_l2_resident(context)) || context.time.moved_bytes <= 0)
    return std::nullopt;
  const Dim3 shape = get_array_shape(selection);
  const i64 factor =
      std::max<i64>(2, ceil_div(2 * context.l2_bytes, compute_footprint_bytes(context)));
  CatalogueSelection default_selection = selection;
  default_selection.shape.reset();
  const CatalogueSelection scaled =
      resize_selection(selection, shape[select_resize_axis(selection)] * factor);
  const bool is_default_large_enough =
      get_array_shape(default_selection).get_count() >= shape.get_count() * factor * 3 / 4;
  for (const CatalogueSelection& larger :
       {is_default_large_enough ? default_selection : scaled, default_selection}) {
    if (get_array_shape(larger).get_count() > shape.get_count() && is_valid_selection(larger))
      return ExperimentSuggestion{larger, "Try " + format_dim3(get_array_shape(larger), "×")};
  }
  return std::nullopt;
}

std::optional<ExperimentSuggestion> suggest_smaller_shape(const CatalogueSelection& selection,
                                                          GpuClient& gpu, Pipeline& pipeline) {
  const auto compute_bytes = [&](const CatalogueSelection& other) {
    return compute_required_gpu_bytes(
        *pipeline.prepare_launch(compose_experiment(other), make_target(gpu.get_info())));
  };
  const i64 free_bytes = gpu.send_request<UnloadReply>(UnloadRequest{}).free_bytes;
  const i64 usable_bytes = free_bytes - free_bytes / 32;  // margin for allocator rounding and code
  i64 max_fitting_size = 0;
  for (i64 min_oversized = get_array_shape(selection)[select_resize_axis(selection)];
       min_oversized - max_fitting_size > 1;) {
    const i64 size = std::midpoint(max_fitting_size, min_oversized);
    (try_invoke([&] {
       return compute_bytes(resize_selection(selection, size));
     }).value_or(usable_bytes + 1) <= usable_bytes
         ? max_fitting_size
         : min_oversized) = size;
  }
  if (max_fitting_size == 0) return std::nullopt;
  const CatalogueSelection smaller = resize_selection(selection, max_fitting_size);
  return ExperimentSuggestion{smaller, std::format("Use {}, the largest that fits",
                                                   format_dim3(get_array_shape(smaller), "×"))};
}

}  // namespace wg
