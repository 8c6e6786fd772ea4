#include "analysis/hazards/remedy.hpp"

#include <algorithm>

#include "emulator/slicing/control_flow.hpp"

namespace wg {
namespace {

constexpr std::size_t kMaxAnalysedRaces = 256;
constexpr std::size_t kMaxReportedRaces = 8;

class RemedyFinder {
 public:
  RemedyFinder(const Program& program, const Launch& launch, const std::vector<SiteTraits>& sites)
      : program_(program), launch_(launch), sites_(sites) {}

  void complete_race(Race& race) const {
    const bool is_forward = can_precede(race, race.first, race.second);
    const bool is_backward = can_precede(race, race.second, race.first);
    if (is_forward == is_backward ? sites_[race.second.site].op < sites_[race.first.site].op
                                  : is_backward)
      std::swap(race.first, race.second);
    const bool is_lock = find_signal(race);
    race.remedy = select_remedy(race, is_lock, is_forward && is_backward);
  }

 private:
  [[nodiscard]] bool can_precede(const Race& race, const ThreadAccess& first,
                                 const ThreadAccess& second) const {
    const int start = sites_[first.site].op;
    return (race.scope == RaceScope::grid
                ? find_reachable_ops(program_.ops, start + 1)
                : find_ops_before_next_barrier(program_, start))[sites_[second.site].op];
  }

  // The load whose value `store` modifies and writes back to the same address; -1 if there is none.
  [[nodiscard]] int find_updated_load(int store) const {
    if (program_.sites[store].kind != AccessKind::store) return -1;
    const ptx::Operand& address = program_.sites[store].instruction.operands[0];
    const std::vector<bool> is_source =
        find_source_ops(program_, program_.ops[sites_[store].op].in[1]);
    for (int load = 0; load < std::ssize(sites_); ++load) {
      const Site& site = program_.sites[load];
      // As in `if (v > *best) *best = v`.
      const bool is_condition =
          sites_[load].is_tested && program_.sites[store].line - site.line <= 1;
      if (site.kind == AccessKind::load && (is_source[sites_[load].op] || is_condition) &&
          site.instruction.operands[1].name == address.name &&
          site.instruction.operands[1].value == address.value &&
          find_reachable_ops(program_.ops, sites_[load].op)[sites_[store].op])
        return load;
    }
    return -1;
  }

  [[nodiscard]] bool is_update(const Race& race) const {
    const int first = find_updated_load(race.first.site);
    const int second = find_updated_load(race.second.site);
    return (first >= 0 && second >= 0 && race.first.line == race.second.line) ||
           first == race.second.site || second == race.first.site;
  }

  // Looks for a strong write after the first access whose array is tested before the second.
  // Returns whether that test is polled, as a lock or a flag is.
  bool find_signal(Race& race) const {
    const std::vector<bool> is_after =
        find_reachable_ops(program_.ops, sites_[race.first.site].op + 1);
    const std::vector<bool> is_before =
        find_ops_leading_to(program_.ops, sites_[race.second.site].op);
    const auto is_signal = [&](const SiteTraits& site) {
      return site.access_class.is_strong() && &site != &sites_[race.first.site] &&
             &site != &sites_[race.second.site];
    };
    for (const SiteTraits& wait : sites_) {
      if (!is_signal(wait) || wait.access_class.strength != AccessClass::Strength::atomic ||
          !wait.is_tested)
        continue;
      for (const SiteTraits& signal : sites_) {
        // The waiting side and the signalling side may be in different branches.
        const bool is_between =
            (is_after[signal.op] && is_before[wait.op]) ||
            (find_reachable_ops(program_.ops, sites_[race.second.site].op + 1)[signal.op] &&
             find_ops_leading_to(program_.ops, sites_[race.first.site].op)[wait.op]);
        if (!is_signal(signal) || signal.access_class.kind == AccessKind::load ||
            signal.arrays != wait.arrays || !is_between)
          continue;
        race.signal_line = program_.ops[signal.op].line;
        return wait.is_polled ||
               program_.sites[&wait - sites_.data()].instruction.has_modifier("cas");
      }
    }
    return false;
  }

  [[nodiscard]] Remedy select_remedy(const Race& race, bool is_lock, bool is_in_loop) const {
    const bool is_global = launch_.arrays[race.location.array].space == Space::global;
    const bool reads_first = race.first.kind == AccessKind::load;
    const bool has_read = reads_first || race.second.kind == AccessKind::load;
    const bool is_one_line = race.first.line == race.second.line;
    if (is_global && sites_[race.first.site].access_class.is_strong() &&
        sites_[race.second.site].access_class.is_strong())
      return Remedy::device_scope;
    if (is_lock) return Remedy::fence;
    if (!race.assumes_lockstep && is_update(race)) return Remedy::atomic;
    if (!has_read && is_one_line && race.first.kind == race.second.kind)
      return Remedy::distinct_elements;
    if (is_global && reads_first && (is_one_line || race.scope == RaceScope::grid))
      return Remedy::second_array;
    if (race.scope == RaceScope::grid) return Remedy::second_kernel;
    return is_one_line && reads_first && !is_in_loop ? Remedy::split_statement : Remedy::barrier;
  }

  const Program& program_;
  const Launch& launch_;
  const std::vector<SiteTraits>& sites_;
};

}  // namespace

std::vector<Race> summarize_races(const Program& program, const Launch& launch,
                                  const std::vector<SiteTraits>& sites, std::vector<Race> races) {
  // The widest scope decides the remedy, and a read shows the effect best.
  const auto rank_race = [](const Race& race) {
    return std::tuple{race.assumes_lockstep, -static_cast<int>(race.scope),
                      race.first.kind != AccessKind::load && race.second.kind != AccessKind::load};
  };
  std::ranges::stable_sort(races, {}, rank_race);
  races.resize(std::min(races.size(), kMaxAnalysedRaces));
  const auto make_key = [](const Race& race) {
    return std::tuple{std::min(race.first.line, race.second.line),
                      std::max(race.first.line, race.second.line), race.location.array};
  };
  const RemedyFinder finder(program, launch, sites);
  std::vector<Race> summary;
  for (Race& race : races) {
    // Each step of an unrolled reduction would say the same.
    if (race.assumes_lockstep && !summary.empty() && summary.back().assumes_lockstep &&
        make_key(race) != make_key(summary.back()))
      break;
    const auto found = std::ranges::find(summary, make_key(race), make_key);
    if (found == summary.end() && summary.size() < kMaxReportedRaces) {
      finder.complete_race(summary.emplace_back(race));
    } else if (found != summary.end() && found->remedy == Remedy::split_statement &&
               rank_race(race) == rank_race(*found)) {
      // The iterations of an unrolled loop have no barrier between them.
      finder.complete_race(race);
      if (race.remedy == Remedy::barrier) *found = race;
    }
  }
  for (Race& race : summary) {
    for (const Race& other : races) {
      if (make_key(other) == make_key(race))
        race.is_within_block = race.is_within_block || other.scope != RaceScope::grid;
    }
  }
  std::ranges::stable_sort(summary, {}, [&](const Race& race) {
    return std::pair{race.assumes_lockstep, make_key(race)};
  });
  return summary;
}

}  // namespace wg
