#include "compiler/source/input/cell_selection.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/source/input/notebook.hpp"
#include "compiler/source/input/repair.hpp"
#include "compiler/source/kernel_selector.hpp"

namespace wg {
namespace {

struct CellKernels {
  std::vector<KernelName> kernels;       // with names that are unique across cells
  std::vector<std::string> local_names;  // by kernel: its name within its cell
  std::vector<Token> cells;              // by kernel: the text of its cell
};

CellKernels list_cell_kernels(std::string_view source, const Settings& defines) {
  const std::string marker = "\n" + std::string(kCellMarker);
  CellKernels list;
  int line_offset = 0;
  for (std::size_t start = 0; start < source.size();) {
    const std::size_t end = std::min(source.find(marker, start), source.size() - 1) + 1;
    const Token cell{.text = source.substr(start, end - start), .offset = start};
    for (KernelName& kernel : extract_device_code(std::string(cell.text), defines).kernels) {
      kernel.first_line += line_offset;
      kernel.last_line += line_offset;
      list.local_names.push_back(kernel.name);
      list.kernels.push_back(std::move(kernel));
      list.cells.push_back(cell);
    }
    line_offset += static_cast<int>(std::ranges::count(cell.text, '\n'));
    start = end;
  }
  assign_ordinals(list.kernels);
  return list;
}

}  // namespace

bool has_cells(std::string_view source) {
  return source.contains(kCellMarker) && std::ssize(source) <= limits::kMaxSourceBytes;
}

Kernel compile_selected_cell(const Experiment& experiment,
                             const std::function<Kernel(const Experiment&)>& compile) {
  std::vector<std::string> notes;
  const std::string repaired = repair_paste(experiment.source, notes);
  CellKernels list = list_cell_kernels(repaired, experiment.defines);
  Experiment isolated = experiment;
  isolated.source = replace_all(repaired, kCellMarker, "//    cell ");
  if (list.kernels.empty()) return compile(isolated);

  KernelSelector requested = parse_kernel_selector(experiment.kernel);
  const auto match = std::ranges::find_if(list.kernels, [&](const KernelName& kernel) {
    return matches_selector(requested, parse_kernel_selector(kernel.name));
  });
  if (match == list.kernels.end()) throw_unknown_kernel(experiment.kernel, list.kernels);
  const std::size_t match_index = match - list.kernels.begin();
  if (!requested.ordinal.empty())
    requested.ordinal = parse_kernel_selector(list.local_names[match_index]).ordinal;

  isolated.kernel = requested.to_string();
  const std::size_t cell_offset = list.cells[match_index].offset;
  for (std::size_t index = 0; index < list.cells.size(); ++index) {
    const Token& cell = list.cells[index];
    if (cell.offset != cell_offset && (index == 0 || cell.offset != list.cells[index - 1].offset))
      blank_token(isolated.source, cell);
  }
  Kernel kernel = compile(isolated);

  KernelSelector compiled = parse_kernel_selector(kernel.name);
  const std::string local_name = get_declared_name(kernel.name);
  for (std::size_t index = 0; index < list.kernels.size(); ++index) {
    if (list.cells[index].offset == cell_offset && list.local_names[index] == local_name)
      compiled.ordinal = parse_kernel_selector(list.kernels[index].name).ordinal;
  }
  kernel.name = compiled.to_string();
  if (list.cells.front().offset != list.cells.back().offset)
    notes.emplace_back("Left out the kernels of other cells.");
  kernel.code.notes.insert_range(kernel.code.notes.begin(), notes);
  kernel.code.kernels = std::move(list.kernels);
  // An automatic fix edits `whole`, and must not lose the other cells.
  if (kernel.code.full_source.size() == repaired.size()) kernel.code.full_source = repaired;
  return kernel;
}

}  // namespace wg
