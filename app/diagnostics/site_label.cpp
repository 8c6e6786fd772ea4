#include "diagnostics/site_label.hpp"

#include <algorithm>
#include <format>

#include "analysis/array_grid.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "compiler/source/inlined_headers.hpp"

namespace wg {
namespace {

// The statement that starts on `line`; it may continue on later lines.
std::string_view get_statement(std::string_view source, int line) {
  source = get_text_from_line(source, line);
  return source.substr(0,
                       std::min<std::size_t>(std::max(source.find(';'), source.find('\n')), 400));
}

}  // namespace

std::map<int, Cost> sum_costs_by_line(const PreparedLaunch& prepared, const Totals& totals) {
  std::map<int, Cost> lines;
  for (std::size_t site = 0; site < totals.sites.size(); ++site) {
    for (const Space space : {Space::global, Space::shared}) {
      if (const Cost& cost = totals.sites[site][static_cast<int>(space)]; cost.requests > 0)
        lines[get_source_line(prepared, prepared.get_program().sites[site].line)] += cost;
    }
  }
  return lines;
}

int get_source_line(const PreparedLaunch& prepared, int line) {
  return locate_line(prepared.get_kernel().code.full_source, line).line;
}

Finding locate_finding(const PreparedLaunch& prepared, Finding finding) {
  const std::string& text = prepared.get_kernel().code.full_source;
  const SourceLocation location = locate_line(text, finding.line);
  finding.line = location.line;

  if (!location.header.empty())
    finding.cause.insert(0, std::format("At {}:{}. ", location.header, location.header_line));
  return finding;
}

std::string format_request_label(std::string_view source, const Program& program,
                                 const Launch& launch, const Request& request) {
  const Site& site = program.sites[request.site];
  const char* verb = site.kind == AccessKind::load    ? "load"
                     : site.kind == AccessKind::store ? "store"
                                                      : "atomic";
  const int index = get_array_index(launch, request);
  if (index < 0) return verb;
  const Array& array = launch.arrays[index];
  int table_depth = 0;
  for (int table = array.table; table >= 0; table = launch.arrays[table].table) ++table_depth;

  // The access is identified only if the statement has exactly one distinct subscript of the array.
  const std::string_view statement = get_statement(source, site.line);
  const std::vector<Token> tokens = tokenize_source(statement);
  std::vector<std::string_view> spellings;
  for (std::size_t token_index = 0; token_index + 1 < tokens.size(); ++token_index) {
    if (!statement.substr(tokens[token_index].offset).starts_with(array.name + "[")) continue;
    std::size_t last = std::ranges::find(Tokens(tokens).subspan(token_index), std::string_view("["),
                                         &Token::text) -
                       Tokens(tokens).begin() - 1;
    for (int level = 0; last + 1 < tokens.size() && tokens[last + 1] == "[" &&
                        (!array.element.is_pointer() || level <= table_depth);
         ++level) {
      last = std::min(find_closing_bracket(tokens, last + 1), tokens.size() - 1);
    }
    const std::string_view spelling = statement.substr(
        tokens[token_index].offset, tokens[last].get_end_offset() - tokens[token_index].offset);
    if (!std::ranges::contains(spellings, spelling)) spellings.push_back(spelling);
  }
  const bool is_unambiguous =
      spellings.size() == 1 && spellings[0].size() <= 18 && !spellings[0].contains('\n');
  return std::format("{} {}", verb, is_unambiguous ? spellings[0] : array.name);
}

}  // namespace wg
