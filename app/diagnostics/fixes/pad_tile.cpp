// Longer rows change no result if the tile is only ever used as `tile[row][column]`, with `column`
// inside the declared row.
#include <algorithm>

#include "base/text.hpp"
#include "compiler/source/declarations.hpp"
#include "compiler/source/text_edits.hpp"
#include "diagnostics/fixes/candidates.hpp"
#include "diagnostics/fixes/index_range.hpp"

namespace wg {
namespace {

// Whether the name at `index` is declared by a statement with __shared__ in it.
bool is_shared_declarator(Tokens tokens, std::size_t index) {
  for (; index > 0 && !is_one_of(tokens[index - 1].text, {";", "{", "}"}); --index) {
    if (tokens[index - 1] == "__shared__") return true;
  }
  return false;
}

// The subscripts that follow the name at `index`.
std::vector<Tokens> read_subscripts(Tokens tokens, std::size_t index) {
  std::vector<Tokens> subscripts;
  for (++index; index < tokens.size() && tokens[index] == "[";
       index = find_closing_bracket(tokens, index) + 1)
    subscripts.push_back(get_enclosed_tokens(tokens, index));
  return subscripts;
}

// The block of the analysed launch and those of the host's launches.
std::vector<Dim3> collect_blocks(const KernelSource& source) {
  std::vector<Dim3> blocks{source.prepared.launch.block};
  for (const HostLaunch& launch : source.launches) {
    if (launch.configuration.size() < 2) continue;
    if (const auto block = source.constants.evaluate_dim3(launch.configuration[1]))
      blocks.push_back(*block);
  }
  return blocks;
}

// Whether the use of `tile` at `index` names one element inside its row, and nothing more.
bool is_element_access(const KernelSource& source, Tokens function, std::size_t index,
                       const Array& tile, std::size_t rank) {
  const std::vector<Tokens> subscripts = read_subscripts(function, index);
  if (subscripts.size() != rank || subscripts.back().empty()) return false;
  const Tokens column = subscripts.back();
  std::size_t end = column.data() - function.data() + column.size() + 1;
  for (; end + 2 < function.size() && function[end] == "."; end += 2) {
    // An array member decays to a pointer, and a member function gets one.
    const auto field = std::ranges::find(tile.element.fields, function[end + 1].text, &Field::name);
    if (field == tile.element.fields.end() || field->count != 1) return false;
  }
  return !may_be_aliased(source, function, index, end) &&
         std::ranges::all_of(collect_blocks(source), [&](Dim3 block) {
           const auto range = compute_index_range(source, function, column, block);
           return range && range->low >= 0 && range->high < tile.shape.x;
         });
}

// Judges the text with its macros expanded, from the declaration in `owner` to the end of its
// scope.
bool has_only_element_accesses(const KernelSource& source, const SourceUnit& owner,
                               const Token& declarator, const Array& tile, std::size_t rank) {
  bool is_in_scope = false;
  for (const Declaration& declaration : parse_declarations(source.constants.get_tokens())) {
    const Tokens tokens = declaration.tokens;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      if (tokens[index].text.data() == declarator.text.data()) {
        is_in_scope = true;
      } else if (is_in_scope && is_variable_use(tokens, index, tile.name) &&
                 !is_element_access(source, tokens, index, tile, rank)) {
        return false;
      }
    }
    if (is_in_scope && owner.is_function) break;
  }
  return is_in_scope;
}

// The expansion follows only the last definition of a macro, and only this instantiation is
// bounded.
bool has_other_variants(const KernelSource& source, std::string_view tile_name) {
  const auto is_redefined = [&](const SourceUnit& unit) {
    return unit.is_macro && unit.is_reachable &&
           (!unit.head.empty() || has_any_token(unit.tokens, {tile_name, "&"})) &&
           std::ranges::count(source.units, unit.names, &SourceUnit::names) > 1;
  };
  const auto differs_from_first = [&](const HostLaunch& launch) {
    return !std::ranges::equal(launch.template_arguments, source.launches[0].template_arguments, {},
                               join_tokens, join_tokens);
  };
  return std::ranges::any_of(source.units, is_redefined) ||
         std::ranges::any_of(source.launches, differs_from_first);
}

// Compiles the kernel with the tile renamed. That fails if a header's macro names it too.
bool are_all_uses_visible(const KernelSource& source, std::string_view tile_name,
                          const PrepareFunction& prepare_launch) {
  TextEdits edits;
  for (const SourceUnit& unit : source.units) {
    for (std::size_t index = 0; index < unit.tokens.size(); ++index) {
      const Token& token = unit.tokens[index];
      if (unit.is_reachable && is_variable_use(unit.tokens, index, tile_name))
        edits.add_replacement(token.get_end_offset(), token.get_end_offset(), "_renamed");
    }
  }
  Experiment probe = source.prepared.experiment;
  probe.source = edits.apply_replacements(source.text);
  return try_invoke([&] { return prepare_launch(probe); }).has_value();
}

}  // namespace

std::vector<FixCandidate> propose_tile_padding(const KernelSource& source, const Array& tile,
                                               i64 padding, const PrepareFunction& prepare_launch) {
  std::vector<std::pair<const SourceUnit*, std::size_t>> declarators;
  for (const SourceUnit& unit : source.units) {
    for (std::size_t index = 0; index < unit.tokens.size() && unit.is_reachable; ++index) {
      if (unit.tokens[index] == tile.name && is_shared_declarator(unit.tokens, index))
        declarators.emplace_back(&unit, index);
    }
  }
  if (declarators.size() != 1) return {};
  const auto [owner, index] = declarators[0];
  const std::vector<Tokens> sizes = read_subscripts(owner->tokens, index);
  if (owner->is_macro || owner->is_used_elsewhere || sizes.size() < 2 || sizes.back().empty() ||
      has_other_variants(source, tile.name) ||
      !has_only_element_accesses(source, *owner, owner->tokens[index], tile, sizes.size()) ||
      !are_all_uses_visible(source, tile.name, prepare_launch))
    return {};
  const Tokens width = sizes.back();
  const std::size_t offset = width.front().offset;
  const std::size_t end = width.back().get_end_offset();
  const std::string written = source.text.substr(offset, end - offset);
  const std::string padded = width.size() > 1 ? std::format("({}) + {}", written, padding)
                                              : std::format("{} + {}", written, padding);
  return {{.label = "Pad the tile",
           .text = std::string(source.text).replace(offset, end - offset, padded),
           .grid = source.prepared.launch.grid,
           .block = source.prepared.launch.block}};
}

}  // namespace wg
