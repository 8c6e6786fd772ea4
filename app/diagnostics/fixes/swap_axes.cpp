// Exchanging two axes in every read of the built-in indices and in every launch only renames the
// threads. Each computes what it did before, unless it depends on which threads share its warp.
#include <algorithm>

#include "base/text.hpp"
#include "compiler/source/text_edits.hpp"
#include "diagnostics/fixes/candidates.hpp"
#include "ptx/registers.hpp"

namespace wg {
namespace {

// `threadIdx.x` and the like: the three tokens, in a unit that the kernel reaches.
struct IndexRead {
  Tokens unit_tokens;
  std::size_t index = 0;

  [[nodiscard]] const Token& get_variable() const { return unit_tokens[index]; }
  [[nodiscard]] const Token& get_member() const { return unit_tokens[index + 2]; }
};

bool is_builtin_index(const Token& token) {
  return is_one_of(token.text, {"threadIdx", "blockIdx", "blockDim", "gridDim"});
}

// Read from the text, since the PTX lacks other instantiations and disabled branches.
bool is_warp_level_word(const Token& token) {
  return token.is_word() &&
         (contains_any(token.text, {"__shfl", "__ballot", "__any", "__all", "__match", "__reduce",
                                    "__activemask", "__syncwarp", "__cluster", "__block_size"}) ||
          is_one_of(token.text, {"asm", "__asm", "__asm__", "volatile", "cooperative_groups",
                                 "this_thread_block", "this_grid", "cub", "wmma"}));
}

// Only integer atomics whose results are unused give the same memory in any order.
bool has_order_dependent_atomic(const ptx::Function& function) {
  std::map<std::string, int> mention_counts;
  for (const ptx::Instruction& instruction : function.instructions) {
    for (const ptx::Operand& operand : instruction.operands)
      ptx::for_each_name(operand, [&](const std::string& name) { ++mention_counts[name]; });
  }
  return std::ranges::any_of(function.instructions, [&](const ptx::Instruction& instruction) {
    return is_one_of(instruction.opcode, {"atom", "red"}) &&
           (contains_any(instruction.get_mnemonic(), {"f16", "f32", "f64", "exch", "cas"}) ||
            (instruction.opcode == "atom" && mention_counts[instruction.operands[0].name] > 1));
  });
}

// Read from the PTX, which has what headers and inline assembly add.
bool depends_on_thread_order(const Kernel& kernel) {
  const auto is_partial_barrier = [](const ptx::Instruction& instruction) {
    return is_one_of(instruction.opcode, {"bar", "barrier"}) && !instruction.has_modifier("red") &&
           instruction.operands.size() > 1;
  };
  return contains_any(kernel.ptx, {"shfl.", "vote.", "match.", "activemask", "redux.", "mma.",
                                   "matrix.sync", "elect.", "bar.warp", ".volatile", "%lane",
                                   "%warpid", "%smid", "%clock", "%cluster", "%globaltimer"}) ||
         std::ranges::any_of(kernel.module.functions, [&](const ptx::Function& function) {
           return has_order_dependent_atomic(function) ||
                  std::ranges::any_of(function.instructions, is_partial_barrier);
         });
}

// The reads of x and of `axis`. Nothing if one cannot be edited, or serves other code too.
std::optional<std::vector<IndexRead>> find_index_reads(const KernelSource& source, int axis) {
  std::vector<IndexRead> reads;
  for (const SourceUnit& unit : source.units) {
    const Tokens tokens = unit.tokens;
    if (!unit.is_reachable) {
      // Another instantiation may reach it through a template argument.
      if (source.is_template && !unit.is_kernel && !unit.is_function && !unit.is_macro &&
          (std::ranges::any_of(tokens, is_builtin_index) ||
           std::ranges::any_of(tokens, is_warp_level_word)))
        return std::nullopt;
      continue;
    }
    if (std::ranges::any_of(tokens, is_warp_level_word)) return std::nullopt;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      if (!is_builtin_index(tokens[index])) continue;
      if (!is_variable_use(tokens, index, tokens[index].text) || index + 2 >= tokens.size() ||
          tokens[index + 1] != "." || !is_one_of(tokens[index + 2].text, {"x", "y", "z"}) ||
          (unit.is_macro && has_any_token(unit.head, {"x", "y", "z"})))
        return std::nullopt;
      const int read_axis = tokens[index + 2].text[0] - 'x';
      if (read_axis != 0 && read_axis != axis) continue;
      if (unit.is_used_elsewhere) return std::nullopt;
      reads.push_back({tokens, index});
    }
  }
  return reads;
}

// Compiles the kernel with each of `reads` replaced by an opaque value. Any read of the two axes
// that is left in the PTX comes from code that the edit would miss.
bool covers_all_reads(const KernelSource& source, const std::vector<IndexRead>& reads, int axis,
                      const PrepareFunction& prepare_launch) {
  TextEdits edits;
  for (const IndexRead& read : reads)
    edits.add_replacement(read.get_variable().offset, read.get_member().get_end_offset(),
                          "((unsigned)clock())");
  Experiment probe = source.prepared.experiment;
  probe.source = edits.apply_replacements(source.text);
  const auto compiled = try_invoke([&] { return prepare_launch(probe); });
  if (!compiled) return false;
  const std::string& ptx = (*compiled)->get_kernel().ptx;
  return std::ranges::none_of(std::array{"tid", "ntid", "ctaid", "nctaid"}, [&](const char* name) {
    return ptx.contains(std::format("%{}.x", name)) ||
           ptx.contains(std::format("%{}.{}", name, "xyz"[axis]));
  });
}

// Whether `read` is part of a whole global index or of the grid's size in threads.
bool is_in_global_index(const IndexRead& read) {
  const Tokens tokens = read.unit_tokens;
  std::size_t first = read.index;
  std::size_t end = read.index;
  while (first > 0 && !is_one_of(tokens[first - 1].text, {"=", "+=", "(", "[", "return"})) --first;
  while (end < tokens.size() && !is_one_of(tokens[end].text, {";", ",", ")", "]"})) ++end;
  const std::string expression = replace_all(join_tokens(tokens.subspan(first, end - first)),
                                             std::format(".{}", read.get_member().text), "");
  return is_one_of(expression, {"blockIdx*blockDim+threadIdx", "blockDim*blockIdx+threadIdx",
                                "threadIdx+blockIdx*blockDim", "threadIdx+blockDim*blockIdx",
                                "gridDim*blockDim", "blockDim*gridDim"});
}

// A kernel that sees only global indices may keep its block, over exactly the same threads.
std::optional<Dim3> find_grid_for_same_block(const KernelSource& source,
                                             const std::vector<IndexRead>& reads, int axis) {
  const Dim3 block = source.prepared.launch.block;
  Dim3 grid = source.prepared.launch.grid;
  const i64 x_threads = grid[axis] * block[axis];
  const i64 axis_threads = grid.x * block.x;
  if (!source.launches.empty() || x_threads % block.x != 0 || axis_threads % block[axis] != 0 ||
      contains_any(source.prepared.get_kernel().ptx, {".shared", "bar.", "barrier."}) ||
      !std::ranges::all_of(reads, is_in_global_index))
    return std::nullopt;
  grid.x = x_threads / block.x;
  grid[axis] = axis_threads / block[axis];
  return grid;
}

Dim3 transpose_dim3(Dim3 size, int axis) {
  std::swap(size.x, size[axis]);
  return size;
}

}  // namespace

std::vector<FixCandidate> propose_axis_swaps(const KernelSource& source, int axis,
                                             const PrepareFunction& prepare_launch) {
  if (depends_on_thread_order(source.prepared.get_kernel())) return {};
  const auto reads = find_index_reads(source, axis);
  if (!reads || !covers_all_reads(source, *reads, axis, prepare_launch)) return {};
  const char letter = "xyz"[axis];
  const Launch& launch = source.prepared.launch;
  const std::string label = std::format("Swap x and {}", letter);
  std::vector<FixCandidate> candidates;
  // The grid stays as it is where its x may exceed the limit of 65,535 on the other axes.
  for (const bool includes_grid : {true, false}) {
    std::string text = source.text;
    for (const IndexRead& read : *reads) {
      if (includes_grid || is_one_of(read.get_variable().text, {"threadIdx", "blockDim"}))
        text[read.get_member().offset] = read.get_member() == "x" ? letter : 'x';
    }
    const auto edited = transpose_host_launches(source, text, axis, includes_grid);
    if (!edited) continue;
    if (const auto grid = find_grid_for_same_block(source, *reads, axis); grid && includes_grid)
      candidates.push_back({label, *edited, *grid, launch.block});
    candidates.push_back({label, *edited,
                          includes_grid ? transpose_dim3(launch.grid, axis) : launch.grid,
                          transpose_dim3(launch.block, axis)});
  }
  return candidates;
}

}  // namespace wg
