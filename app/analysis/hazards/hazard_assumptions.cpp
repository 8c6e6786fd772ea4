#include "analysis/hazards/hazard_assumptions.hpp"

#include <algorithm>

#include "analysis/hazards/check_hazards.hpp"
#include "analysis/inference/dependencies.hpp"

namespace wg {
namespace {

constexpr i64 kReplayedBlockCount = 16;

class AssumptionFinder {
 public:
  AssumptionFinder(const PreparedLaunch& prepared, const HazardReport& report,
                   std::vector<ThreadAccess> accesses, int array, const Deadline& deadline)
      : launch_(prepared.launch),
        all_(list_assumptions(prepared)),
        kernel_{report.program},
        accesses_(std::move(accesses)),
        array_(array),
        options_{.deadline = deadline.limit_duration(std::chrono::seconds(2))} {
    std::set<i64> blocks{
        std::from_range,
        std::views::iota(i64{0}, std::min(launch_.grid.get_count(), kReplayedBlockCount))};
    for (const ThreadAccess& access : accesses_) blocks.insert(access.block);
    options_.blocks.assign_range(blocks);
  }

  Assumptions find_assumptions(bool needs_several_blocks) {
    if (all_.empty()) return {};
    Dependencies dependencies;
    for (const ThreadAccess& access : accesses_) {
      Dependencies of_access =
          find_fault_dependencies({.program = kernel_.program.get(), .launch = &launch_},
                                  {.line = access.line, .site = access.site})
              .all;
      dependencies.arguments.merge(of_access.arguments);
      dependencies.memory |= of_access.memory;
    }
    add_key("kernel", [] { return true; });
    add_key("grid", [&] { return needs_several_blocks; });
    add_key("block", [&] { return is_clean_with_other_block(); });
    for (int index = 0; index < std::ssize(launch_.arguments); ++index) {
      const std::string& name = launch_.arguments[index].name;
      if (dependencies.arguments.contains(name))
        add_key(name, [&] { return is_clean_with_other_value(index); });
    }
    add_contents(dependencies.memory);
    return result_;
  }

 private:
  void add_key(const std::string& key, std::function_ref<bool()> is_dependency) {
    if (all_.keys.contains(key) && is_dependency()) result_.keys.insert(key);
  }

  // A replay that was cut short proves nothing, so the hazard is then not called certain.
  [[nodiscard]] bool is_clean(const Launch& launch) const {
    const HazardReport report = check_hazards(kernel_, launch, options_);
    const auto is_on_array = [&](const auto& hazard) { return hazard.location.array == array_; };
    return !report.has_access_fault && std::ranges::none_of(report.races, is_on_array) &&
           std::ranges::none_of(report.uninitialised_reads, is_on_array);
  }

  // Tries the usual sizes, and one thread along each axis that the kernel does not read.
  [[nodiscard]] bool is_clean_with_other_block() const {
    constexpr i64 kMinBlockThreads = 16;
    Launch launch = launch_;
    for (int axis = 0; axis < 3; ++axis) {
      if (!kernel_.program->has_special_register(SpecialRegister::Kind::thread, axis))
        launch.block[axis] = 1;
    }
    const Dim3 block = launch.block;
    const auto scale_block = [&](i64 numerator, i64 denominator) {
      for (int axis = 0; axis < 3; ++axis) {
        if (launch.block[axis] > 1)
          launch.block[axis] = ceil_div(launch.block[axis] * numerator, denominator);
      }
      return launch.block.get_count();
    };
    if (block != launch_.block && is_clean(launch)) return true;
    while (scale_block(1, 2) >= kMinBlockThreads) {
      if (is_clean(launch)) return true;
    }
    for (launch.block = block; block.get_count() > 1 && scale_block(2, 1) <= 1024;) {
      if (is_clean(launch)) return true;
    }
    return false;
  }

  [[nodiscard]] bool is_clean_with_other_value(int index) const {
    Launch launch = launch_;
    Argument& argument = launch.arguments[index];
    if (argument.scalar == Scalar::pointer) return false;
    if (argument.scalar != Scalar::sint && argument.scalar != Scalar::uint) return true;
    const auto value = static_cast<i64>(static_cast<u32>(argument.bits));
    const std::set<i64> others{value / 2, 2 * value,
                               round_up(value + 1, launch.block.x) - launch.block.x,
                               round_up(value, launch.block.x)};
    return std::ranges::any_of(others, [&](i64 other) {
      argument.bits = other;
      return other != value && other != 0 && is_clean(launch);
    });
  }

  // Distinct values give distinct indices.
  void add_contents(const AllocationSet& memory) {
    Launch launch = launch_;
    std::set<std::string> names;
    for (int index = 0; index < std::ssize(launch.arrays); ++index) {
      Array& array = launch.arrays[index];
      if (!memory.has_array(index)) continue;
      add_key(array.name, [&] { return !array.symbol.empty(); });
      if (!all_.contents.contains(array.name)) continue;
      names.insert(array.name);
      array.contents = {.kind = Contents::Kind::iota};
    }
    if (!names.empty() && is_clean(launch)) result_.contents = std::move(names);
  }

  const Launch& launch_;
  Assumptions all_;
  HazardKernel kernel_;
  std::vector<ThreadAccess> accesses_;
  int array_;
  HazardOptions options_;
  Assumptions result_;
};

}  // namespace

Assumptions find_hazard_assumptions(const PreparedLaunch& prepared, const HazardReport& report,
                                    const Race& race, const Deadline& deadline) {
  return AssumptionFinder(prepared, report, {race.first, race.second}, race.location.array,
                          deadline)
      .find_assumptions(!race.is_within_block);
}

Assumptions find_hazard_assumptions(const PreparedLaunch& prepared, const HazardReport& report,
                                    const UninitialisedRead& read, const Deadline& deadline) {
  return AssumptionFinder(prepared, report, {read.access}, read.location.array, deadline)
      .find_assumptions(false);
}

Assumptions find_hazard_assumptions(const PreparedLaunch& prepared, const UnwrittenOutput& output) {
  Assumptions assumptions{.keys = list_assumptions(prepared).keys};
  std::erase_if(assumptions.keys, [&](const std::string& key) {
    const int array = prepared.launch.find_array(key);
    return array >= 0 && array != output.array;
  });
  return assumptions;
}

}  // namespace wg
