#include "analysis/inference/assumptions.hpp"

#include <algorithm>

#include "analysis/inference/dependencies.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "emulator/executor.hpp"

namespace wg {
namespace {

// `image.pitch` and `nodes[].data` are set by the arguments `image` and `nodes`.
bool is_set_by(std::string_view name, const std::string& key) {
  return name == key || name.starts_with(key + ".") || name.starts_with(key + "[");
}

// The host or another kernel may overwrite a module variable's initialiser.
bool is_named_outside_kernel(const DeviceCode& code, const std::string& name) {
  const auto count_uses = [&](const std::string& text) {
    return std::ranges::count(tokenize_source(text), std::string_view(name), &Token::text);
  };
  return count_uses(code.full_source) > count_uses(code.text);
}

bool has_assumed_contents(const PreparedLaunch& prepared, const Array& array) {
  if (array.internal || array.space == Space::shared || array.element.is_pointer() ||
      prepared.launch.captured)
    return false;
  const auto sets_array = [&](const std::string& key) { return is_set_by(array.name, key); };
  if (std::ranges::any_of(prepared.sources.guessed_contents, sets_array) ||
      std::ranges::any_of(prepared.sources.from_host, sets_array))
    return true;
  return !array.symbol.empty() && !prepared.experiment.arguments.contains(array.name) &&
         (array.contents.bytes.empty() ||
          is_named_outside_kernel(prepared.get_kernel().code, array.name));
}

// An assumed scalar in constant memory is a key, although the kernel loads it.
void add_contents(const PreparedLaunch& prepared, const AllocationSet& allocations,
                  Assumptions& assumptions) {
  for (int index = 0; index < std::ssize(prepared.launch.arrays); ++index) {
    const Array& array = prepared.launch.arrays[index];
    if (!allocations.has_array(index)) continue;
    if (!array.symbol.empty() && (prepared.sources.guessed.contains(array.name) ||
                                  prepared.sources.from_host.contains(array.name))) {
      assumptions.keys.insert(array.name);
    } else if (has_assumed_contents(prepared, array)) {
      assumptions.contents.insert(array.name);
    }
  }
}

// The keys that set `name`, directly or through a stated argument such as `a=[n]` or `p=pitch(a)`.
std::set<std::string> find_keys(const PreparedLaunch& prepared,
                                const std::set<std::string>& assumed, const std::string& name) {
  std::set<std::string> keys;
  std::set<std::string> visited;
  for (std::vector<std::string> worklist{name}; !worklist.empty();) {
    const std::string next = std::move(worklist.back());
    worklist.pop_back();
    for (const auto& [key, text] : prepared.experiment.arguments) {
      if (!is_set_by(next, key) || !visited.insert(key).second) continue;
      if (assumed.contains(key)) keys.insert(key);
      for (const Token& token : tokenize_source(text)) {
        if (token.is_word()) worklist.emplace_back(token.text);
      }
    }
  }
  return keys;
}

// Watches the accesses of the faulting source line to the faulting allocation.
class FaultObserver : public Observer {
 public:
  FaultObserver(const Program& program, const Fault& fault) : program_(program), fault_(fault) {}

  i64 handle_request(const RequestEvent& event) override {
    if (program_.sites[event.site].line != fault_.line ||
        get_allocation_id(event.first) != get_allocation_id(fault_.address))
      return 0;
    is_reached = true;
    if (event.faulted != 0) fault_seen.request_stop();
    return 0;
  }

  bool is_reached = false;
  std::stop_source fault_seen;

 private:
  const Program& program_;
  const Fault& fault_;
};

// Assumed inputs that can only decide whether the faulting access runs, and in which threads.
struct ControlInputs {
  std::set<std::string> integers;
  bool has_block = false;
  bool has_grid = false;
};

enum class ReplayOutcome : u8 { not_reached, faulted, not_faulted };

ReplayOutcome replay_block(const Program& program, const Launch& launch, i64 block,
                           const Fault& fault, const Deadline& deadline) {
  if (deadline.is_expired()) return ReplayOutcome::not_faulted;
  const Plan plan = make_plan(program, launch, ValueMode::needed);
  MemoryImage memory = plan.fork_memory();
  FaultObserver observer(program, fault);
  Executor(plan, memory, observer, {observer.fault_seen.get_token(), deadline.expiry})
      .run_block(block);
  return observer.fault_seen.stop_requested() ? ReplayOutcome::faulted
         : observer.is_reached                ? ReplayOutcome::not_faulted
                                              : ReplayOutcome::not_reached;
}

// Whether the fault also occurs with the smallest `inputs` that reach it, with very large integers,
// and with each usual block size.
bool is_fault_invariant(const PreparedLaunch& prepared, const Fault& fault,
                        const ControlInputs& inputs, const Deadline& deadline) {
  constexpr i64 kMaxSmallValue = 4;
  constexpr i64 kLargeValue = 1 << 30;
  const auto make_launch = [&](i64 value) {
    Launch launch = prepared.launch;
    for (Argument& argument : launch.arguments) {
      if (inputs.integers.contains(argument.name)) argument.bits = value;
    }
    return launch;
  };
  const auto run_replay = [&](const Launch& launch, i64 block) {
    return replay_block(prepared.get_program(), launch, block, fault, deadline);
  };
  ReplayOutcome smallest = ReplayOutcome::not_reached;
  for (i64 value = 1; value <= kMaxSmallValue && smallest == ReplayOutcome::not_reached; ++value) {
    Launch launch = make_launch(value);
    if (inputs.has_grid) launch.grid = {};
    for (int axis = 0; inputs.has_block && axis < 3; ++axis)
      launch.block[axis] = std::min(launch.block[axis], value);
    smallest = run_replay(launch, inputs.has_grid ? 0 : fault.block);
  }
  if (smallest != ReplayOutcome::faulted) return false;
  if (!inputs.integers.empty() &&
      run_replay(make_launch(kLargeValue), fault.block) != ReplayOutcome::faulted)
    return false;
  Launch launch = prepared.launch;
  for (launch.block.x = kWarpSize / 2; inputs.has_block && launch.block.get_count() <= 1024;
       launch.block.x *= 2) {
    if (run_replay(launch, inputs.has_grid ? 0 : fault.block) != ReplayOutcome::faulted)
      return false;
  }
  return true;
}

std::vector<std::string> list_generated_arrays(const PreparedLaunch& prepared,
                                               const AllocationSet& allocations) {
  std::vector<std::string> names;
  for (int index = 0; index < std::ssize(prepared.launch.arrays); ++index) {
    const Array& array = prepared.launch.arrays[index];
    if (!allocations.has_array(index)) continue;
    const bool is_random = array.contents.kind == Contents::Kind::random && !array.internal &&
                           array.space != Space::shared && !array.element.is_pointer();
    if (is_random || has_assumed_contents(prepared, array)) names.push_back(array.name);
  }
  return names;
}

}  // namespace

Assumptions list_assumptions(const PreparedLaunch& prepared) {
  Assumptions assumptions{.keys = prepared.sources.guessed};
  assumptions.keys.insert_range(prepared.sources.from_host);
  if (prepared.get_kernel().name_guessed) assumptions.keys.insert("kernel");
  if (!std::ranges::contains(prepared.get_kernel().signature.variables, 0, &Variable::bytes))
    assumptions.keys.erase("shared_bytes");
  add_contents(prepared, prepared.plan.control_dependencies, assumptions);
  return assumptions;
}

Assumptions find_fault_assumptions(const PreparedLaunch& prepared, const Fault& fault,
                                   const Deadline& deadline) {
  const Assumptions all = list_assumptions(prepared);
  if (all.empty()) return {};
  const Launch& launch = prepared.launch;
  const int array = fault.is_fatal() ? -1 : locate_address(launch, fault.address).array;
  if (fault.kind == FaultKind::host_pointer) return {};  // only `--arg` states one

  Assumptions result;
  const auto add_key = [&](const std::string& key, bool is_dependency) {
    if (is_dependency && all.keys.contains(key)) result.keys.insert(key);
  };
  add_key("kernel", true);  // template arguments are already folded into the PTX
  if (array >= 0) {
    const auto& variables = prepared.get_kernel().signature.variables;
    if (array >= std::ssize(variables)) {
      result.keys.merge(find_keys(prepared, all.keys, launch.arrays[array].name));
    } else {
      add_key("shared_bytes", variables[array].bytes == 0);
    }
  }

  const FaultDependencies dependencies = find_fault_dependencies(prepared.plan, fault);
  add_contents(prepared, dependencies.all.memory, result);
  ControlInputs control;
  for (const Argument& argument : launch.arguments) {
    if (!dependencies.all.arguments.contains(argument.name)) continue;
    const bool is_integer = argument.scalar == Scalar::sint || argument.scalar == Scalar::uint;
    if (is_integer && argument.bytes >= 4 && all.keys.contains(argument.name) &&
        !dependencies.address.arguments.contains(argument.name)) {
      control.integers.insert(argument.name);
    } else {
      result.keys.merge(find_keys(prepared, all.keys, argument.name));
    }
  }
  using enum SpecialRegister::Kind;
  const std::set<SpecialRegister::Kind>& specials = dependencies.all.specials;
  add_key("shared_bytes", specials.contains(dynamic_shared));
  add_key("grid", dependencies.address.specials.contains(grid_size));
  add_key("block", dependencies.all.other_threads);
  control.has_grid =
      all.keys.contains("grid") && (specials.contains(block) || specials.contains(grid_size));
  control.has_block = all.keys.contains("block") &&
                      (fault.kind == FaultKind::divergent_barrier ||
                       std::ranges::any_of(std::array{thread, block_size, lane, warp},
                                           [&](auto kind) { return specials.contains(kind); }));

  const bool has_control_inputs =
      !control.integers.empty() || control.has_block || control.has_grid;
  if (!has_control_inputs || (result.empty() && !fault.is_fatal() &&
                              is_fault_invariant(prepared, fault, control,
                                                 deadline.limit_duration(std::chrono::seconds(2)))))
    return result;
  result.keys.merge(control.integers);
  add_key("block", control.has_block);
  add_key("grid", control.has_grid);
  return result;
}

std::string format_assumptions(const PreparedLaunch& prepared, const Assumptions& assumptions) {
  std::vector<std::string> guessed;
  std::vector<std::string> from_host;
  const auto add_label = [&](const std::string& key, std::string label) {
    (prepared.sources.from_host.contains(key) ? from_host : guessed).push_back(std::move(label));
  };
  std::set<std::string> arguments = assumptions.keys;
  for (const auto& [key, label] :
       {std::pair{"kernel", "the template arguments"}, std::pair{"grid", "the grid"},
        std::pair{"block", "the block"}, std::pair{"shared_bytes", "the shared bytes"}}) {
    if (arguments.erase(key) > 0) add_label(key, label);
  }
  for (const std::string& name : arguments) add_label(name, std::format("'{}'", name));
  std::vector<std::string> parts;
  if (!guessed.empty()) parts.push_back(join_strings(guessed, ", ") + " (guessed)");
  if (!from_host.empty())
    parts.push_back(join_strings(from_host, ", ") + " (read from host code that did not run)");
  if (!assumptions.contents.empty()) {
    parts.push_back(std::format("the contents of {} (generated)",
                                join_strings({std::from_range, assumptions.contents}, ", ")));
  }
  return join_strings(parts, " and ");
}

std::vector<std::string> list_generated_inputs(const PreparedLaunch& prepared) {
  return list_generated_arrays(prepared, prepared.plan.loaded | prepared.plan.atomically_updated);
}

std::vector<std::string> list_generated_print_inputs(const PreparedLaunch& prepared) {
  return list_generated_arrays(prepared, prepared.plan.control_dependencies);
}

}  // namespace wg
