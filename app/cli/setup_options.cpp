// Converts the experiment options to a Setup.
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "compiler/header_files.hpp"
#include "compiler/source/input/notebook.hpp"
#include "formats/saved_experiment.hpp"

namespace wg {

void parse_assignments(const std::vector<std::string>& pairs, std::string_view option,
                       Settings& settings, const char* default_value) {
  for (const std::string& pair : pairs) {
    const auto equals_index = pair.find('=');
    if (equals_index == 0 || (equals_index == std::string::npos && default_value == nullptr))
      throw_invalid_input("{} takes NAME=VALUE, not '{}'", option, pair);
    settings[std::string(trim_whitespace(pair.substr(0, equals_index)))] =
        equals_index == std::string::npos ? default_value : pair.substr(equals_index + 1);
  }
}

std::string normalize_arch(const std::string& arch) {
  return replace_all(arch.empty() || arch.contains('_') ? arch : "compute_" + arch, "sm_",
                     "compute_");
}

Setup SetupOptions::make_setup() const {
  Setup result;
  if (to_lower(file).ends_with(".warpglass")) {
    result = load_saved_experiment(file).setup;
  } else if (!file.empty()) {
    result.custom = Experiment{.source = read_source_file(file)};
    result.custom->headers = read_local_headers(
        file, result.custom->source, resolve_include_directories(file, include_directories));
  }
  if (!include_directories.empty() && (file.empty() || to_lower(file).ends_with(".warpglass")))
    throw_invalid_input("-I goes with a .cu file; a saved experiment holds its own headers");
  if (!arch.empty()) result.arch = normalize_arch(arch);

  Settings changes = catalogue_settings;
  std::erase_if(changes, [](const auto& change) { return change.second.empty(); });
  parse_assignments(parameters, "--set", changes);
  if (!result.custom) {
    if (!kernel.empty() || !grid.empty() || !shared_bytes.empty() || !arguments.empty() ||
        !defines.empty()) {
      throw_invalid_input(
          "--kernel, --grid, --shared-bytes, --arg and -D go with a .cu file; a built-in kernel "
          "takes --shape, --block and --set");
    }
    for (const Group group : kGroups) {
      if (group != Group::classic && changes.contains("classic") &&
          changes.contains(std::string(get_group_name(group)))) {
        throw_invalid_input("a classic is a whole kernel, so it takes no --{}",
                            get_group_name(group));
      }
    }
    if (!block.empty()) changes["block"] = block;
    result.selection = apply_selection_changes(result.selection, changes);
    return result;
  }
  if (!changes.empty())
    throw_invalid_input("'{}' is for the built-in kernels; {} takes --grid, --block and --arg",
                        changes.begin()->first, file);
  Experiment& experiment = *result.custom;
  if (!kernel.empty()) experiment.kernel = kernel;
  if (!grid.empty()) experiment.grid = parse_dim3(grid, "grid");
  if (!block.empty()) experiment.block = parse_dim3(block, "block");
  if (experiment.block) check_block(*experiment.block);
  if (!shared_bytes.empty()) {
    experiment.shared_bytes = parse_integer(shared_bytes);
    if (experiment.shared_bytes.value_or(-1) < 0 ||
        experiment.shared_bytes > limits::kMaxSharedBytes) {
      throw_invalid_input("--shared-bytes must be from 0 to {}, not '{}'",
                          format_integer(limits::kMaxSharedBytes), shared_bytes);
    }
  }
  parse_assignments(arguments, "--arg", experiment.arguments);
  parse_assignments(defines, "-D", experiment.defines, "1");
  return result;
}

}  // namespace wg
