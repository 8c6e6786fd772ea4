// Removes one race at a time, and checks the edited kernel after each edit.
#include "diagnostics/fixes/hazard_fix.hpp"

#include <algorithm>

#include "analysis/hazards/check_hazards.hpp"
#include "analysis/inference/dependencies.hpp"
#include "base/text.hpp"
#include "compiler/source/inlined_headers.hpp"

namespace wg {
namespace {

constexpr int kMaxEditCount = 6;
// The tab marks an inserted barrier until the line breaks are added, so that lines keep their
// numbers.
constexpr std::string_view kMarkedBarrier = " \t__syncthreads();";

// The last token that starts at or before the site's column; tokens.size() if the line has none.
std::size_t find_site_token(std::string_view text, Tokens tokens, const Site& site) {
  const std::size_t line_start = text.size() - get_text_from_line(text, site.line).size();
  std::size_t found = tokens.size();
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (tokens[index].line == site.line &&
        (found == tokens.size() || tokens[index].offset < line_start + site.column))
      found = index;
  }
  return found;
}

// The last token of the statement around `index` that is a child of the brace at `block`.
std::size_t find_statement_end(Tokens tokens, std::size_t block, std::size_t index) {
  const std::size_t block_end = find_closing_bracket(tokens, block);
  for (std::size_t end = block + 1; end + 1 < tokens.size() && end < block_end; ++end) {
    if (get_nesting_delta(tokens[end]) > 0) end = find_closing_bracket(tokens, end);
    if (end >= index && end < block_end && is_one_of(tokens[end].text, {";", "}"}) &&
        !is_one_of(tokens[end + 1].text, {"else", ";"}))
      return end;
  }
  return tokens.size();
}

// A barrier after each statement that contains the access, from the outermost inwards.
std::vector<std::string> propose_barriers(const std::string& text, const Site& site) {
  const std::vector<Token> tokens = tokenize_source(text);
  const std::size_t index = find_site_token(text, tokens, site);
  std::vector<std::string> edits;
  for (std::size_t block = index;
       block < tokens.size() && (block = find_enclosing_bracket(tokens, block)) < tokens.size();) {
    const std::size_t end =
        tokens[block] == "{" ? find_statement_end(tokens, block, index) : tokens.size();
    if (end < tokens.size())
      edits.insert(edits.begin(),
                   std::string(text).insert(tokens[end].get_end_offset(), kMarkedBarrier));
  }
  return edits;
}

// The first token of the statement whose assignment operator is at `index`.
std::size_t find_statement_start(Tokens tokens, std::size_t index) {
  while (index > 0 && !is_one_of(tokens[index - 1].text, {";", "{", "}", "else"})) {
    const std::size_t previous = get_nesting_delta(tokens[index - 1]) < 0
                                     ? find_enclosing_bracket(tokens, index - 1)
                                     : index - 1;
    if (previous == 0 || previous >= tokens.size() ||
        (tokens[previous] == "(" && is_one_of(tokens[previous - 1].text, {"if", "for", "while"})))
      break;
    index = previous;
  }
  return index;
}

// `x += e;`, `x -= e;`, `x = x + e;`, `x++;` or `++x;` as a call of atomicAdd; empty for any other.
std::string format_atomic_add(std::string_view text, Tokens statement, std::size_t operator_index) {
  const auto get_text = [&](Tokens part) {
    return text.substr(part.front().offset, part.back().get_end_offset() - part.front().offset);
  };
  const std::string_view symbol = statement[operator_index].text;
  Tokens target = statement.first(operator_index);
  Tokens operand = statement.subspan(operator_index + 1);
  const bool is_step = is_one_of(symbol, {"++", "--"});
  if (is_step && target.empty()) std::swap(target, operand);
  if (target.empty() || is_step != operand.empty()) return "";
  if (symbol == "=") {
    if (operand.size() < target.size() + 2 || operand[target.size()] != "+" ||
        join_tokens(operand.first(target.size())) != join_tokens(target) ||
        has_any_token(operand.subspan(target.size()), {"?", "<", ">", "<<", ">>", "&", "|", "^",
                                                       "==", "!=", "<=", ">=", "&&", "||"}))
      return "";
    operand = operand.subspan(target.size() + 1);
  }
  if (is_step && operator_index > 0 && target[0] == "*") return "";  // *p++ advances the pointer
  if (target[0] == "(" && find_closing_bracket(target, 0) + 1 == target.size() && target.size() > 2)
    target = get_enclosed_tokens(target, 0);
  std::string amount = is_step ? "1" : std::string(get_text(operand));
  if (symbol[0] == '-') amount = operand.size() > 1 ? std::format("-({})", amount) : "-" + amount;
  const bool is_dereference = target[0] == "*" && target.size() > 1;
  return std::format("atomicAdd({}{}, {})", is_dereference ? "" : "&",
                     get_text(target.subspan(is_dereference ? 1 : 0)), amount);
}

std::vector<std::string> propose_atomics(const std::string& text, int line) {
  const std::vector<Token> all_tokens = tokenize_source(text);
  const Tokens tokens = all_tokens;
  std::vector<std::string> edits;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (tokens[index].line != line || !is_one_of(tokens[index].text, {"+=", "-=", "=", "++", "--"}))
      continue;
    const std::size_t block = find_enclosing_bracket(tokens, index);
    const std::size_t start = find_statement_start(tokens, index);
    const std::size_t end = index + find_token(tokens.subspan(index), ";");
    if (block == tokens.size() || tokens[block] != "{" || end == tokens.size()) continue;
    const std::string call =
        format_atomic_add(text, tokens.subspan(start, end - start), index - start);
    if (call.empty()) continue;
    edits.push_back(std::string(text).replace(
        tokens[start].offset, tokens[end - 1].get_end_offset() - tokens[start].offset, call));
  }
  return edits;
}

// With other sizes, some threads might not reach such a barrier.
bool has_thread_dependent_barrier(const PreparedLaunch& prepared) {
  const Dependencies control =
      find_fault_dependencies(prepared.plan, {.kind = FaultKind::divergent_barrier}).all;
  using enum SpecialRegister::Kind;
  return std::ranges::any_of(std::array{thread, lane, warp},
                             [&](auto kind) { return control.specials.contains(kind); });
}

// Each barrier moves to a new line, with the indentation of the statement before it.
std::string break_barrier_lines(std::string text) {
  for (std::size_t offset = 0; (offset = text.find(kMarkedBarrier, offset)) != std::string::npos;) {
    const std::vector<Token> tokens = tokenize_source(std::string_view(text).substr(0, offset));
    std::size_t start = tokens.size() - 1;
    if (tokens[start] == ";") {
      for (start = find_statement_start(tokens, start);
           start > 0 && !is_one_of(tokens[start - 1].text, {";", "{", "}"});)
        start = find_statement_start(tokens, tokens[start - 1] == ")"
                                                 ? find_enclosing_bracket(tokens, start - 1) - 1
                                                 : start - 1);
    }
    const std::size_t line_start = text.rfind('\n', tokens[start].offset) + 1;
    const std::string indentation =
        text.substr(line_start, text.find_first_not_of(" \t", line_start) - line_start);
    text.erase(offset, kMarkedBarrier.size());
    const std::size_t line_end = std::min(text.find('\n', offset), text.size());
    const bool ends_line =
        tokenize_source(std::string_view(text).substr(offset, line_end - offset)).empty() &&
        !text.substr(offset, line_end - offset).contains("/*");
    text.insert(ends_line ? line_end : offset,
                (ends_line ? "\n" + indentation : " ") + "__syncthreads();");
  }
  return text;
}

}  // namespace

std::optional<FixCandidate> find_race_fix(const KernelSource& source, bool may_add_lines,
                                          const PrepareFunction& prepare_launch,
                                          const Deadline& deadline) {
  if (source.text.contains(kMarkedBarrier)) return std::nullopt;
  std::string text = source.text;
  HazardReport report = check_hazards(source.prepared, deadline);
  std::set<std::string> additions;
  // Adopts `edited` if it removes `race`.
  const auto try_edit = [&](const std::string& edited, const Race& race) {
    Experiment experiment = source.prepared.experiment;
    experiment.source = remove_inlined_headers(edited);
    const auto prepared = try_invoke([&] { return prepare_launch(experiment); });
    if (!prepared || (race.remedy == Remedy::barrier && has_thread_dependent_barrier(**prepared)))
      return false;
    HazardReport checked = check_hazards(**prepared, deadline);
    const auto is_same_race = [&](const Race& other) {
      return other.first.line == race.first.line && other.second.line == race.second.line &&
             other.first.kind == race.first.kind && other.location.array == race.location.array;
    };
    if (!checked.is_complete() || checked.has_access_fault ||
        std::ranges::any_of(checked.races, is_same_race))
      return false;
    additions.insert(race.remedy == Remedy::barrier ? "__syncthreads()" : "atomicAdd");
    text = edited;
    report = std::move(checked);
    return true;
  };
  for (int edit_count = 0; !report.races.empty(); ++edit_count) {
    // A barrier after the last of several stores serves all of them.
    const Race race = std::ranges::max(report.races, {}, [](const Race& candidate) {
      return std::pair{candidate.remedy == Remedy::atomic, candidate.first.line};
    });
    const ThreadAccess& write = race.second.kind == AccessKind::store ? race.second : race.first;
    const std::vector<std::string> edits =
        race.remedy == Remedy::barrier
            ? propose_barriers(text, report.program->sites[race.first.site])
        : race.remedy == Remedy::atomic ? propose_atomics(text, write.line)
                                        : std::vector<std::string>();
    if (edit_count == kMaxEditCount || race.assumes_lockstep ||
        std::ranges::none_of(edits,
                             [&](const std::string& edited) { return try_edit(edited, race); }))
      return std::nullopt;
  }
  if (additions.empty() || report.has_hazard()) return std::nullopt;
  return FixCandidate{(additions.contains("__syncthreads()") ? "Add " : "Use ") +
                          join_strings({std::from_range, additions}, " and "),
                      may_add_lines ? break_barrier_lines(text)
                                    : replace_all(text, kMarkedBarrier, " __syncthreads();"),
                      source.prepared.launch.grid, source.prepared.launch.block};
}

}  // namespace wg
