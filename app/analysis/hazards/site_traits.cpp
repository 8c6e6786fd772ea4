#include "analysis/hazards/site_traits.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "base/text.hpp"
#include "emulator/slicing/access_targets.hpp"

namespace wg {
namespace {

using Kind = Op::Kind;
using Strength = AccessClass::Strength;

// Flow-insensitive: a register depends on all its definitions among the operations [begin, end).
std::vector<bool> find_sources(const std::vector<Op>& ops, std::vector<Register> worklist,
                               int begin, int end) {
  std::vector<bool> is_source(ops.size());
  if (worklist.empty()) return is_source;
  std::unordered_map<u32, std::vector<int>> definitions;
  for (int index = begin; index < end; ++index) {
    for (const Register output : ops[index].out) {
      if (output) definitions[output.word].push_back(index);
    }
  }
  while (!worklist.empty()) {
    const Register operand = worklist.back();
    worklist.pop_back();
    const auto node = definitions.extract(operand.word);
    if (!operand || !node) continue;
    for (const int index : node.mapped()) {
      is_source[index] = true;
      if (ops[index].kind != Kind::access) worklist.append_range(ops[index].in);
    }
  }
  return is_source;
}

// The atomic and volatile reads that decide whether a loop around them ends.
std::vector<bool> find_polled_ops(const std::vector<Op>& ops) {
  std::vector<bool> is_polled(ops.size());
  for (int last = 0; last < std::ssize(ops); ++last) {
    const int first = ops[last].target;
    if (ops[last].kind != Kind::branch || first > last) continue;
    const auto body = std::span(ops).subspan(first, last + 1 - first);
    if (std::ranges::none_of(body, &Op::polls)) continue;
    std::vector<Register> guards{ops[last].guard};
    for (const Op& op : body) {
      if (op.kind == Kind::branch && op.target > last) guards.push_back(op.guard);
    }
    const std::vector<bool> is_source = find_sources(ops, guards, first, last);
    for (int index = first; index < last; ++index)
      is_polled[index] = is_polled[index] || (is_source[index] && ops[index].polls);
  }
  return is_polled;
}

// The registers whose values derive from loads too narrow to be pointers.
std::unordered_set<u32> find_loaded_integers(const std::vector<Op>& ops) {
  std::unordered_set<u32> registers;
  const auto is_loaded = [&](Register input) { return input && registers.contains(input.word); };
  for (std::size_t count = ~std::size_t{0};
       std::exchange(count, registers.size()) != registers.size();) {
    for (const Op& op : ops) {
      if (op.kind == Kind::access ? op.item_bytes >= 8 : std::ranges::none_of(op.in, is_loaded))
        continue;
      for (const Register output : op.out) {
        if (output) registers.insert(output.word);
      }
    }
  }
  return registers;
}

AccessClass classify_access(const Op& op, bool is_compare_seed, bool is_polled) {
  const MemoryOrder order = op.semantics.order;
  return {op.access,
          order == MemoryOrder::weak ? (is_compare_seed ? Strength::compare_seed : Strength::plain)
          : order == MemoryOrder::volatile_access && !is_polled ? Strength::volatile_access
                                                                : Strength::atomic,
          order != MemoryOrder::weak && op.semantics.scope < MemoryScope::device};
}

bool has_array_in(const Launch& launch, const SiteTraits& site, Space space) {
  return std::ranges::any_of(site.arrays,
                             [&](int array) { return launch.arrays[array].space == space; });
}

// Loads do not race with each other, and neither do atomics of a sufficient scope.
bool may_conflict(const std::vector<SiteTraits*>& sites, Space space) {
  const auto is_load = [](const SiteTraits* site) {
    return site->access_class.kind == AccessKind::load;
  };
  const auto is_atomic = [&](const SiteTraits* site) {
    return site->access_class.strength == Strength::atomic &&
           (space == Space::shared || !site->access_class.is_block_scoped);
  };
  return !std::ranges::all_of(sites, is_load) && !std::ranges::all_of(sites, is_atomic);
}

// Threads that leave one barrier together may be at several instructions: copies of one line, or
// any barriers that are not aligned.
void mark_shared_races(const Program& program, const Launch& launch,
                       std::vector<SiteTraits>& sites) {
  if (!program.calls.empty()) {
    for (SiteTraits& site : sites)
      site.may_race_in_shared = has_array_in(launch, site, Space::shared);
    return;
  }
  std::map<int, std::vector<int>> starts_by_line{{-1, {-1}}};
  const bool has_unaligned_barrier = std::ranges::any_of(
      program.ops, [](const Op& op) { return op.kind == Kind::barrier && !op.is_aligned; });
  for (int index = 0; index < std::ssize(program.ops); ++index) {
    if (const Op& op = program.ops[index]; op.kind == Kind::barrier)
      starts_by_line[has_unaligned_barrier ? 0 : op.line].push_back(index);
  }
  for (const std::vector<int>& starts : starts_by_line | std::views::values) {
    std::vector<SiteTraits*> members;
    for (const int start : starts) {
      const std::vector<bool> is_member = find_ops_before_next_barrier(program, start);
      for (SiteTraits& site : sites) {
        if (is_member[site.op] && has_array_in(launch, site, Space::shared))
          members.push_back(&site);
      }
    }
    if (!may_conflict(members, Space::shared)) continue;
    for (SiteTraits* site : members) site->may_race_in_shared = true;
  }
}

void mark_global_races(const Launch& launch, std::vector<SiteTraits>& sites) {
  std::vector<std::vector<SiteTraits*>> sites_by_array(launch.arrays.size());
  for (SiteTraits& site : sites) {
    site.is_pure_output = site.access_class.kind == AccessKind::store;
    for (const int array : site.arrays) {
      if (launch.arrays[array].space == Space::global) sites_by_array[array].push_back(&site);
    }
  }
  for (const std::vector<SiteTraits*>& members : sites_by_array) {
    const bool is_conflict = may_conflict(members, Space::global);
    const bool is_written = std::ranges::any_of(members, [](const SiteTraits* site) {
      return site->access_class.kind != AccessKind::load;
    });
    for (SiteTraits* site : members) {
      site->may_race_in_global = site->may_race_in_global || is_conflict;
      site->may_see_global_writes = site->may_see_global_writes || is_written;
    }
  }
  // The sites of one array must agree.
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const std::vector<SiteTraits*>& members : sites_by_array) {
      if (std::ranges::all_of(members, &SiteTraits::is_pure_output)) continue;
      for (SiteTraits* site : members)
        has_changed = std::exchange(site->is_pure_output, false) || has_changed;
    }
  }
}

// The alias analysis is conservative, but an instruction may name its state space.
bool may_access_space(const ptx::Instruction& instruction, Space space) {
  if (instruction.opcode == "cp") return true;  // it names its source's and its destination's
  const std::string mnemonic = instruction.get_mnemonic();
  for (const auto& [name, named_space] :
       {std::pair{".global", Space::global}, std::pair{".shared", Space::shared},
        std::pair{".const", Space::constant}, std::pair{".local", Space::local}}) {
    if (mnemonic.contains(name)) return named_space == space;
  }
  return true;
}

}  // namespace

std::vector<SiteTraits> compute_site_traits(const Program& program, const Launch& launch) {
  const std::vector<Op>& ops = program.ops;
  std::unordered_set<u32> read_registers;
  std::vector<Register> compared_operands;
  std::vector<Register> cas_operands;
  for (const Op& op : ops) {
    for (const Register input : op.in) {
      if (input) read_registers.insert(input.word);
    }
    if (op.kind == Kind::compute && op.out[0].bits == 1) compared_operands.append_range(op.in);
    if (op.kind == Kind::access && op.target >= 0 &&
        program.sites[op.target].instruction.has_modifier("cas"))
      cas_operands.push_back(op.in[1]);
  }
  const auto op_count = static_cast<int>(ops.size());
  const std::vector<bool> is_tested = find_sources(ops, compared_operands, 0, op_count);
  const std::vector<bool> is_compare_seed = find_sources(ops, cas_operands, 0, op_count);
  const std::vector<bool> is_polled = find_polled_ops(ops);
  const std::unordered_set<u32> loaded_integers = find_loaded_integers(ops);
  const std::vector<AllocationSet> targets = find_access_targets(program, launch);

  std::vector<SiteTraits> sites(program.sites.size());
  for (int index = 0; index < op_count; ++index) {
    const Op& op = ops[index];
    if (op.kind != Kind::access || op.target < 0) continue;
    SiteTraits& site = sites[op.target];
    site = {.access_class = classify_access(op, is_compare_seed[index], is_polled[index]),
            .op = index,
            .is_tested = is_tested[index],
            .is_polled = is_polled[index],
            .has_computed_address = !loaded_integers.contains(op.in[0].word)};
    for (int item = 0; item < op.item_count; ++item) {
      if (op.out[item] && read_registers.contains(op.out[item].word)) site.used_items |= 1 << item;
    }
    std::array<bool, kSpaceCount> has_space{};
    for (int space = 0; space < kSpaceCount; ++space)
      has_space[space] = may_access_space(program.sites[op.target].instruction, Space(space));
    for (int array = 0; array < std::ssize(launch.arrays); ++array) {
      if (targets[index].has_array(array) &&
          has_space[static_cast<int>(launch.arrays[array].space)])
        site.arrays.push_back(array);
    }
    site.may_access_local =
        has_space[static_cast<int>(Space::local)] && targets[index].test(kLocalAllocationId);
  }
  mark_shared_races(program, launch, sites);
  mark_global_races(launch, sites);
  return sites;
}

bool has_fences(const Program& program) {
  return std::ranges::any_of(program.ops, [](const Op& op) {
    return op.kind == Kind::fence ||
           (op.kind == Kind::access && op.semantics.order >= MemoryOrder::release);
  });
}

std::vector<bool> find_ops_before_next_barrier(const Program& program, int start) {
  const std::vector<Op>& ops = program.ops;
  std::vector<bool> is_reached(ops.size());
  for (std::vector<int> worklist{start + 1}; !worklist.empty();) {
    const int index = worklist.back();
    worklist.pop_back();
    if (index >= std::ssize(ops) || is_reached[index]) continue;
    is_reached[index] = true;
    const Op& op = ops[index];
    if (op.kind == Kind::branch) worklist.push_back(op.target);
    if (op.guard || !is_one_of(op.kind, {Kind::branch, Kind::exit, Kind::ret, Kind::barrier}))
      worklist.push_back(index + 1);
  }
  return is_reached;
}

std::vector<bool> find_source_ops(const Program& program, Register operand) {
  return find_sources(program.ops, {operand}, 0, static_cast<int>(program.ops.size()));
}

}  // namespace wg
