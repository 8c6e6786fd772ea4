// Finds misspelt names in a step's placeholders and condition.
#pragma once

#include "analysis/prepared_launch.hpp"
#include "lesson/lesson.hpp"

namespace wg {

struct UnknownName {
  std::string name;
  std::string nearest_name;
  bool operator==(const UnknownName&) const = default;

  [[nodiscard]] std::string format_message() const {
    return std::format("There is no name `{}`; the nearest is `{}`.", name, nearest_name);
  }
};

// The distinct names that `expression` uses, in order. Empty if it is not an expression.
std::vector<std::string> list_expression_names(std::string_view expression);

// The names of `expression` that have no value for `prepared`.
std::vector<UnknownName> find_unknown_names(std::string_view expression,
                                            const PreparedLaunch& prepared);

// The same for the placeholders in all texts of `step`, whose setup is `prepared`.
std::vector<UnknownName> find_unknown_placeholders(const LessonStep& step,
                                                   const PreparedLaunch& prepared);

}  // namespace wg
