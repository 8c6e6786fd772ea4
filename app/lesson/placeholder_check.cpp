#include "lesson/placeholder_check.hpp"

#include <algorithm>
#include <numeric>

#include "base/text.hpp"
#include "lesson/text_template.hpp"

namespace wg {
namespace {

// Levenshtein distance.
i64 compute_edit_distance(std::string_view first, std::string_view second) {
  std::vector<i64> row(second.size() + 1);
  std::ranges::iota(row, 0);
  for (const char character : first) {
    i64 diagonal = row[0]++;
    for (std::size_t index = 0; index < second.size(); ++index) {
      const i64 substitution = diagonal + (character == second[index] ? 0 : 1);
      diagonal = std::exchange(row[index + 1],
                               std::min({substitution, row[index] + 1, row[index + 1] + 1}));
    }
  }
  return row.back();
}

void add_unknown_names(std::string_view expression, std::span<const std::string> known_names,
                       std::vector<UnknownName>& unknown_names) {
  constexpr std::size_t kMaxComparedBytes = 64;
  constexpr std::size_t kMaxNameCount = 8;
  for (const std::string& name : list_expression_names(expression)) {
    if (unknown_names.size() >= kMaxNameCount || std::ranges::contains(known_names, name) ||
        std::ranges::contains(unknown_names, name, &UnknownName::name))
      continue;
    const std::string compared = to_lower(name.substr(0, kMaxComparedBytes));
    unknown_names.push_back(
        {name, *std::ranges::min_element(known_names, {}, [&](const auto& known) {
           // On a tie, prefer a name with the same letters, as for `tmie`.
           return std::pair{compute_edit_distance(compared, to_lower(known)),
                            !std::ranges::is_permutation(compared, known)};
         })});
  }
}

}  // namespace

std::vector<std::string> list_expression_names(std::string_view expression) {
  std::vector<std::string> names;
  // The values differ, so that no difference of two names is a zero divisor.
  const auto value = evaluate_expression(expression, [&](const std::string& name) {
    if (!std::ranges::contains(names, name)) names.push_back(name);
    return Number::from_integer(std::ssize(names));
  });
  return value ? names : std::vector<std::string>();
}

std::vector<UnknownName> find_unknown_names(std::string_view expression,
                                            const PreparedLaunch& prepared) {
  std::vector<UnknownName> unknown_names;
  add_unknown_names(expression, list_metric_names(prepared), unknown_names);
  return unknown_names;
}

std::vector<UnknownName> find_unknown_placeholders(const LessonStep& step,
                                                   const PreparedLaunch& prepared) {
  std::vector<std::string> texts{step.text};
  if (step.prediction) {
    texts.push_back(step.prediction->question);
    texts.append_range(step.prediction->choices);
  }
  if (step.challenge) {
    texts.push_back(step.challenge->goal);
    texts.append_range(step.challenge->hints);
  }
  std::vector<std::string> known_names = list_metric_names(prepared);
  known_names.emplace_back("time");
  std::vector<UnknownName> unknown_names;
  for (const std::string& text : texts) {
    replace_placeholders(text, [&](std::string_view placeholder) {
      if (to_lower(trim_whitespace(placeholder)) != "time")
        add_unknown_names(placeholder.substr(0, placeholder.rfind(":bytes")), known_names,
                          unknown_names);
      return std::string();
    });
  }
  return unknown_names;
}

}  // namespace wg
