// An array that is accessed just past the data's size n is either overrun or meant to be longer
// (a halo, CSR offsets). Running the kernel with a small n tells them apart: `in[i + 1]` under
// `i < n` runs n times, while `in[i]` under `i <= n` runs n + 1 times.
#include "analysis/inference/off_by_one.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "base/text.hpp"
#include "emulator/executor.hpp"
#include "launch/lanes.hpp"

namespace wg {
namespace {

// Each is one less than a prime, as is its square, so n + 1 divides a count of accesses only if it
// is a factor of the iteration space.
constexpr i64 kTestSizes[] = {6, 10};
constexpr i64 kMaxValuesPerItem = 4;  // RGBA

// Of one array, along the x axis.
struct ArrayUsage {
  std::map<std::pair<int, int>, i64> lane_counts;  // by source line and column
  i64 first_index = -1;                            // in execution order
  i64 min_index = std::numeric_limits<i64>::max();
  i64 max_index = -1;
  bool is_loaded = false;
  bool is_stored = false;
};

class UsageObserver : public Observer {
 public:
  explicit UsageObserver(const Plan& plan) : arrays(plan.launch->arrays.size()), plan_(plan) {}

  i64 handle_request(const RequestEvent& event) override {
    if (event.space != Space::global) return 0;
    const Site& site = plan_.program->sites[event.site];
    for_each_lane(event.pattern.mask, [&](int lane) {
      const ArrayLocation location = locate_address(*plan_.launch, event.addresses[lane]);
      if (location.array < 0) return;
      ArrayUsage& usage = arrays[location.array];
      const i64 index = location.byte / plan_.launch->arrays[location.array].element.bytes;
      if (usage.lane_counts.empty()) usage.first_index = index;
      ++usage.lane_counts[{site.line, site.column}];
      usage.min_index = std::min(usage.min_index, index);
      usage.max_index = std::max(usage.max_index, index);
      (site.kind == AccessKind::load ? usage.is_loaded : usage.is_stored) = true;
    });
    return 0;
  }

  std::vector<ArrayUsage> arrays;

 private:
  const Plan& plan_;
};

// By array. Empty if the launch does not finish in time.
std::vector<ArrayUsage> measure_usage(const Plan& plan) {
  MemoryImage memory = plan.fork_memory();
  UsageObserver observer(plan);
  Executor executor(plan, memory, observer,
                    Deadline{}.limit_duration(std::chrono::milliseconds(500)));
  for (i64 block = 0; block < plan.launch->grid.get_count(); ++block) {
    if (executor.run_block(block) != Executor::Status::finished) return {};
  }
  return std::move(observer.arrays);
}

// The same with every size argument set to `size`.
std::vector<ArrayUsage> measure_usage_at_size(const Plan& original,
                                              const std::vector<std::string>& size_names,
                                              i64 size) {
  Launch launch = *original.launch;
  for (Argument& argument : launch.arguments) {
    if (std::ranges::contains(size_names, argument.name)) argument.bits = size;
  }
  // Enough threads for size + 1 items along each axis, or for a flattened volume.
  for (int axis = 0; axis < 3; ++axis) {
    const i64 thread_count = launch.grid.get_rank() == 1 ? (size + 1) * (size + 1) * (size + 1) : 0;
    launch.grid[axis] =
        std::min(launch.grid[axis], std::max(size + 2, ceil_div(thread_count, launch.block[axis])));
  }
  return measure_usage(make_plan(*original.program, launch, ValueMode::needed));
}

// The size of the data that `extent` exceeds by what an off-by-one error would add, if there is
// one. Exactly (w + 1) * (h + 1) is a table with an extra row and column, and no overrun.
std::optional<i64> find_exceeded_size(i64 extent, const std::vector<i64>& sizes) {
  struct Product {
    double size = 1;
    double inclusive_size = 1;  // with each factor one larger
  };
  std::vector<Product> products{{}};
  for (int rank = 1; rank <= 3; ++rank) {
    std::vector<Product> next;
    for (const Product& product : products) {
      for (const i64 size : sizes) {
        const auto factor = static_cast<double>(size);
        next.push_back({product.size * factor, product.inclusive_size * (factor + 1)});
      }
    }
    products = std::move(next);
    for (i64 value_count = 1; value_count <= kMaxValuesPerItem; ++value_count) {
      const double item_count = compute_ratio(extent, value_count);
      for (const auto [size, inclusive_size] : products) {
        if (item_count == size) return std::nullopt;
        if (item_count > size && item_count < inclusive_size + (rank == 1 ? 0.1 : 0))
          return value_count * static_cast<i64>(size);
      }
    }
  }
  return std::nullopt;
}

using UsageBySize = std::array<std::vector<ArrayUsage>, std::size(kTestSizes)>;

// `i <= n`, `x <= w` or `i <= w * h`, as a guard or as the bound of a loop.
bool has_inclusive_bound(const UsageBySize& usage, std::size_t array) {
  const auto is_inclusive = [&](const auto& statement, std::size_t run) {
    const auto& counts = usage[run][array].lane_counts;
    const auto entry = counts.find(statement);
    const i64 n = kTestSizes[run];
    return entry != counts.end() &&
           std::ranges::any_of(std::array{n, n * n, n * n * n},
                               [&](i64 bound) { return entry->second % (bound + 1) == 0; });
  };
  return std::ranges::any_of(usage[0][array].lane_counts, [&](const auto& entry) {
    return is_inclusive(entry.first, 0) && is_inclusive(entry.first, 1);
  });
}

// Indices 1 to n (`for (i = 1; i <= n; ++i)`, `a[n - i]`), or a stencil that skips element 0 but
// not element n - 1. Storing `out[i + 1]` after a leading zero is how a scan is written.
bool has_shifted_range(const std::vector<ArrayUsage>& arrays, std::size_t array, i64 n) {
  const ArrayUsage& usage = arrays[array];
  const auto has_array = [&](const auto& predicate) {
    return std::ranges::any_of(arrays, predicate);
  };
  if (usage.max_index != n ||
      has_array([&](const ArrayUsage& other) { return other.max_index > n; }))
    return false;
  if (usage.min_index == 1) {
    return usage.is_loaded || usage.first_index == n ||
           !has_array([](const ArrayUsage& other) { return other.min_index == 0; });
  }
  return usage.min_index == 0 && has_array([&](const ArrayUsage& other) {
           return other.is_stored && other.min_index == 1 && other.max_index == n - 1;
         });
}

// Whether `extent` is N + 1 for a plausible compile-time size N, such as 1000 or 4096.
bool is_round_size_plus_one(i64 extent) {
  return extent > kWarpSize && (extent % 100 == 1 || extent % kWarpSize == 1);
}

// `i <= N`: one statement accesses all N + 1 elements.
bool has_inclusive_constant_bound(const ArrayUsage& usage, i64 extent) {
  return std::ranges::any_of(usage.lane_counts,
                             [&](const auto& entry) { return entry.second % extent == 0; });
}

}  // namespace

bool is_offset_array_name(const std::string& name) {
  return contains_any(to_lower(name), {"ptr", "offset", "start"}) ||
         is_one_of(name, {"Ap", "ia", "IA"});
}

std::vector<Dim3> clamp_off_by_one_extents(const Plan& plan, const ProbeResult& probe,
                                           const std::vector<std::string>& size_names) {
  std::vector<i64> sizes;
  for (const Argument& argument : plan.launch->arguments) {
    const auto size = static_cast<i64>(argument.bits);
    if (std::ranges::contains(size_names, argument.name) && size > 1 &&
        !std::ranges::contains(sizes, size))
      sizes.push_back(size);
  }
  std::vector<Dim3> extents = probe.ends;
  std::optional<UsageBySize> usage;
  std::optional<std::vector<ArrayUsage>> full_usage;
  for (std::size_t index = 0; index < extents.size(); ++index) {
    const Array& array = plan.launch->arrays[index];
    const bool holds_integers = std::ranges::all_of(array.element.fields, [](const Field& field) {
      return field.scalar == Scalar::sint || field.scalar == Scalar::uint;
    });
    if (!array.symbol.empty() || (holds_integers && is_offset_array_name(array.name))) continue;
    if (const i64 extent = extents[index].x; size_names.empty() && array.rank == 1 &&
                                             extent < array.shape.x &&
                                             is_round_size_plus_one(extent)) {
      if (!full_usage) full_usage = measure_usage(plan);
      if (!full_usage->empty() && has_inclusive_constant_bound((*full_usage)[index], extent))
        --extents[index].x;
    }
    for (int axis = 0; axis < array.rank; ++axis) {
      const auto size = find_exceeded_size(extents[index][axis], sizes);
      if (!size) continue;
      if (!usage) {
        usage = {measure_usage_at_size(plan, size_names, kTestSizes[0]),
                 measure_usage_at_size(plan, size_names, kTestSizes[1])};
      }
      if (std::ranges::any_of(*usage, &std::vector<ArrayUsage>::empty)) return extents;
      if (has_inclusive_bound(*usage, index) ||
          (axis == 0 && has_shifted_range(usage->back(), index, kTestSizes[1])))
        extents[index][axis] = *size;
    }
  }
  return extents;
}

}  // namespace wg
