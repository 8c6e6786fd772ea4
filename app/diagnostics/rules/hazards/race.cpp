// Two threads that access one element with no order between them, and what would give them one.
#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "diagnostics/rules/hazards/hazard_rules.hpp"

namespace wg {
namespace {

struct RaceText {
  const PreparedLaunch& prepared;
  const Race& race;
  const Launch& launch = prepared.launch;
  const Array& array = launch.arrays[race.location.array];
  std::string element = format_location(launch, race.location);
  std::string first_thread = format_thread(launch, race.first, race.scope == RaceScope::grid);
  std::string second_thread = format_thread(launch, race.second, race.scope == RaceScope::grid);
  std::string first_line = format_line(race.first.line);
  std::string second_line = format_line(race.second.line);

  [[nodiscard]] std::string format_line(int line) const {
    return "line " + format_line_number(prepared.get_kernel().code.full_source, line);
  }

  [[nodiscard]] std::string format_headline() const {
    const bool reads_first = race.first.kind == AccessKind::load;
    const bool reads_second = race.second.kind == AccessKind::load;
    std::string headline = race.remedy == Remedy::atomic || race.remedy == Remedy::device_scope
                               ? std::format("{} and {} both update {}, and one update may be lost",
                                             first_thread, second_thread, element)
                           : reads_second ? std::format("{} may read {} before {} has written it",
                                                        second_thread, element, first_thread)
                           : reads_first  ? std::format("{} may overwrite {} before {} has read it",
                                                        second_thread, element, first_thread)
                                          : std::format("{} and {} write {} in either order",
                                                        first_thread, second_thread, element);
    headline[0] = 'T';
    return headline;
  }

  [[nodiscard]] std::string describe_missing_order() const {
    const std::string of_block =
        launch.grid.get_count() == 1
            ? ""
            : " of block " + format_position(launch.grid.get_position(race.first.block),
                                             launch.grid.get_rank());
    return std::format("They are {}, and nothing {} makes one wait for the other.",
                       race.scope == RaceScope::grid ? "in different blocks"
                       : race.scope == RaceScope::block
                           ? "in different warps" + of_block
                           : "lanes of one warp" + of_block + ", which need not run in step",
                       first_line == second_line
                           ? "on " + first_line
                           : std::format("between {} and {}", first_line, second_line));
  }

  [[nodiscard]] std::string describe_remedy() const {
    const std::string_view barrier =
        race.scope == RaceScope::warp ? "__syncwarp()" : "__syncthreads()";
    const std::string_view fence =
        race.scope == RaceScope::grid ? "__threadfence()" : "__threadfence_block()";
    std::string remedy;
    switch (race.remedy) {
      case Remedy::barrier:
        remedy = std::format("Add {} after {}, where all threads reach it.", barrier, first_line);
        break;
      case Remedy::split_statement:
        remedy =
            std::format("Read into a variable, then {0}, then write, then {0} again.", barrier);
        break;
      case Remedy::atomic:
        remedy =
            "Use an atomic such as atomicAdd or atomicMax, or give each thread its own element.";
        break;
      case Remedy::second_kernel:
        remedy = std::format(
            "__syncthreads() waits for one block only: move {} to a second kernel.", second_line);
        break;
      case Remedy::second_array:
        remedy = std::format("Read from '{}' and write to a second array.", array.name);
        break;
      case Remedy::distinct_elements:
        remedy =
            "Their values differ: check the index and its row stride, or let one thread write.";
        break;
      case Remedy::fence:
        return std::format(
            "The signal on {} may overtake earlier accesses: add {} before it{}.",
            format_line(race.signal_line), fence,
            race.scope == RaceScope::grid ? ", with no _block on it or the atomics" : "");
      case Remedy::device_scope:
        return "An atomic with block scope is atomic only within its block: remove the _block.";
    }
    if (race.signal_line == 0 || race.scope != RaceScope::grid) return remedy;
    return std::format("{} The atomic on {} orders them only with a {} before it.", remedy,
                       format_line(race.signal_line), fence);
  }
};

}  // namespace

std::string format_thread(const Launch& launch, const ThreadAccess& access, bool names_block) {
  return std::format(
      "thread {}{}",
      format_position(launch.block.get_position(access.thread), launch.block.get_rank()),
      names_block ? " of block " + format_position(launch.grid.get_position(access.block),
                                                   launch.grid.get_rank())
                  : "");
}

std::string_view get_access_verb(AccessKind kind) {
  return kind == AccessKind::load ? "reads" : kind == AccessKind::store ? "writes" : "updates";
}

Finding diagnose_race(const PreparedLaunch& prepared, const Race& race) {
  const RaceText text{prepared, race};
  return {.kind = race.assumes_lockstep ? FindingKind::warp_race : FindingKind::race,
          .severity = race.assumes_lockstep ? Severity::advice : Severity::fault,
          .line = race.second.line,
          .headline = text.format_headline(),
          .cause = std::format("{} {}{}", text.describe_missing_order(),
                               race.assumes_lockstep ? "Since Volta, volatile is not enough. " : "",
                               text.describe_remedy()),
          .array = race.location.array,
          .lesson = race.remedy == Remedy::atomic ? "atomics" : ""};
}

}  // namespace wg
