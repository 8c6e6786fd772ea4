// Substitutes analysis metrics and GPU times into a step's text.
#pragma once

#include "analysis/prepared_launch.hpp"
#include "analysis/traffic/totals.hpp"
#include "base/expression.hpp"
#include "formats/saved_experiment.hpp"
#include "lesson/lesson.hpp"

namespace wg {

// Results for the step's original setup, regardless of the learner's later changes.
struct StepContext {
  const PreparedLaunch* prepared = nullptr;  // null while pending
  const Totals* totals = nullptr;
  std::optional<Measurement> time;           // measured or recorded; nullopt if hidden or unknown
  std::optional<Measurement> baseline_time;  // of LessonStep::baseline; ignored if from another GPU
};

// Expands the placeholders in `text`: a step's text, question, choice, goal or hint. A pending
// value expands to an ellipsis. {time} expands to a full sentence, or to nothing if there is no
// time. Does not block.
std::string expand_placeholders(std::string_view text, const LessonStep& step,
                                const StepContext& context);

// The names that placeholders and conditions may use: `load.sectors`, `pitch(in)`, `block.x`, ...
Lookup make_metric_lookup(const PreparedLaunch& prepared, const Totals& totals,
                          std::optional<double> predicted_time_us = {});
std::vector<std::string> list_metric_names(const PreparedLaunch& prepared);

constexpr std::string_view kPredictedTimeName = "predicted.time_us";

// Replaces each {placeholder} outside backticks with what `replace` returns for its contents.
std::string replace_placeholders(std::string_view text,
                                 std::function_ref<std::string(std::string_view)> replace);

}  // namespace wg
