// Reads and writes `.lesson` files.
#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/setup_table.hpp"
#include "lesson/lesson.hpp"
#include "platform/files.hpp"

namespace wg {
namespace {

constexpr std::string_view kVersionKey = "lesson";
constexpr i64 kVersion = 2;  // only a file with a challenge's cases needs 2
constexpr std::string_view kArrowKinds[] = {"points", "copies", "forbidden"};

// Returns the index of the value of `key` in `allowed_values`.
int read_choice(const Node& table, std::string_view key,
                std::span<const std::string_view> allowed_values) {
  const auto found = std::ranges::find(allowed_values, table.get_keyword(key));
  if (found == allowed_values.end())
    table.get_child(key).throw_invalid(
        "must be one of " + join_strings({allowed_values.begin(), allowed_values.end()}, ", "));
  return static_cast<int>(found - allowed_values.begin());
}

Question read_prediction(const Node& table) {
  table.check_keys({"question", "choices", "answer"});
  Question prediction{table.get_text("question"), table.get_strings("choices")};
  if (prediction.choices.size() < 2) table.throw_invalid("needs at least two choices");
  prediction.answer =
      static_cast<int>(table.get_child("answer").get_integer(1, std::ssize(prediction.choices))) -
      1;
  return prediction;
}

std::vector<HostLine> read_memory_diagram(const Node& step) {
  constexpr std::string_view kSides[] = {"host", "device"};
  std::vector<HostLine> lines;
  std::set<std::string> names;
  for (const Node& table : step.get_list("host")) {
    table.check_keys({"code", "note", "boxes", "arrows"});
    HostLine line{table.get_child("code").get_text(), table.get_text("note")};
    for (const Node& box : table.get_list("boxes")) {
      box.check_keys({"name", "holds", "on"});
      line.boxes.push_back({box.get_child("name").get_text(), box.get_text("holds"),
                            read_choice(box, "on", kSides) == 1});
      names.insert(line.boxes.back().name);
    }
    for (const Node& arrow : table.get_list("arrows")) {
      arrow.check_keys({"from", "to", "kind"});
      for (const char* endpoint_key : {"from", "to"}) {
        if (!names.contains(arrow.get_text(endpoint_key)))
          arrow.get_child(endpoint_key).throw_invalid("must name a box of this or an earlier line");
      }
      const int kind =
          arrow.find_child("kind") != nullptr ? read_choice(arrow, "kind", kArrowKinds) : 0;
      line.arrows.push_back(
          {arrow.get_text("from"), arrow.get_text("to"), static_cast<MemoryArrow::Kind>(kind)});
    }
    lines.push_back(std::move(line));
  }
  return lines;
}

// A digest is its numbers, separated by spaces.
OutputDigest read_digest(const Node& node) {
  OutputDigest digest;
  for (const std::string& text : split_string(node.get_text(), ' ')) {
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), digest.emplace_back());
    if (error != std::errc() || end != text.data() + text.size())
      node.throw_invalid("is damaged; get the student's copy again");
  }
  return digest;
}

ChallengeCase read_case(const Node& table, bool has_solution) {
  table.check_keys({"name", "grid", "arguments", "expected"});
  ChallengeCase definition{.name = table.get_text("name"),
                           .grid = read_dim3(table, "grid"),
                           .arguments = table.get_settings("arguments")};
  for (const std::string& name : table.get_settings("expected") | std::views::keys) {
    // Array names are case-sensitive, unlike find_child.
    definition.expected[name] =
        read_digest(*std::ranges::find(table.get_child("expected").children, name, &Node::key));
  }
  if (has_solution && definition.name.empty()) {
    std::vector<std::string> assignments;
    for (const auto& [name, value] : definition.arguments)
      assignments.push_back(std::format("{} = {}", name, value));
    if (definition.grid) assignments.push_back("a grid of " + format_dim3(*definition.grid, " × "));
    definition.name = join_strings(assignments, ", ");
  }
  return definition;
}

Challenge read_challenge(const Node& table, const Setup& initial_setup) {
  table.check_keys({"goal", "condition", "hints", "solution", "case"});
  Challenge challenge{table.get_text("goal"), table.get_text("condition"),
                      table.get_strings("hints"), initial_setup};
  const std::vector<Node>& cases = table.get_list("case");
  // A student's copy ends with the step's own launch, as a case that has no name.
  challenge.has_solution = table.find_child("solution") != nullptr || cases.empty() ||
                           cases.back().find_child("expected") == nullptr;
  for (const Node& definition : cases)
    challenge.cases.push_back(read_case(definition, challenge.has_solution));
  if (!challenge.has_solution) return challenge;
  const Node& solution = table.get_child("solution");
  if (solution.kind == Node::Kind::table) {
    solution.check_keys({"arch", "pickers", "kernel"});
    challenge.solution = read_setup(solution);
  } else if (challenge.solution.custom) {
    challenge.solution.custom->source = solution.get_text();
  } else {
    solution.throw_invalid(
        "is a kernel's text, so its step needs a [step.kernel] to launch it with");
  }
  return challenge;
}

// `sectors/3` is the third step of that built-in lesson.
const LessonStep& find_referenced_step(const Node& from) {
  const std::vector<std::string> parts =
      split_string(to_lower(trim_whitespace(from.get_text())), '/');
  const auto lesson = std::ranges::find(get_course_lessons(), parts.front(), &Lesson::id);
  const i64 number = parse_integer(parts.back()).value_or(0);
  if (parts.size() != 2 || lesson == get_course_lessons().end() || number < 1 ||
      number > std::ssize(lesson->steps)) {
    from.throw_invalid("must name a built-in lesson and one of its steps, as in sectors/2");
  }
  return lesson->steps[number - 1];
}

LessonStep read_step(const Node& table, const std::vector<LessonStep>& previous_steps) {
  if (const Node* from = table.find_child("from")) {
    table.check_keys({"from"});
    return find_referenced_step(*from);
  }
  table.check_keys({"title", "part", "words", "fault", "arch", "pickers", "kernel", "view",
                    "against", "prediction", "host", "challenge"});
  LessonStep step{.title = table.get_text("title"),
                  .setup = read_setup(table),
                  .view = read_view(table),
                  .text = table.get_text("words"),
                  .fault = table.get_keyword("fault"),
                  .host = read_memory_diagram(table)};
  if (table.find_child("pickers") == nullptr && table.find_child("kernel") == nullptr &&
      !previous_steps.empty()) {
    step.setup = previous_steps.back().setup;
    step.fault = previous_steps.back().fault;
  }
  if (!table.get_keyword("part").empty())
    step.highlight = kHighlightTargets[read_choice(table, "part", kHighlightTargets)];
  if (const Node* baseline = table.find_child("against")) {
    baseline->check_keys({"name", "step", "arch", "pickers", "kernel"});
    const Node* number = baseline->find_child("step");
    step.baseline =
        number != nullptr
            ? previous_steps[number->get_integer(1, std::ssize(previous_steps)) - 1].setup
            : read_setup(*baseline);
    step.baseline_name = baseline->get_text("name");
  }
  if (const Node* prediction = table.find_child("prediction"))
    step.prediction = read_prediction(*prediction);
  if (const Node* challenge = table.find_child("challenge"))
    step.challenge = read_challenge(*challenge, step.setup);
  return step;
}

void write_host_line(DocumentWriter& writer, const HostLine& line) {
  writer.begin_list_item("step.host");
  writer.write_string("code", line.code);
  writer.write_string("note", line.note);
  for (const MemoryBox& box : line.boxes) {
    writer.begin_list_item("step.host.boxes");
    writer.write_string("name", box.name);
    writer.write_string("holds", box.contents);
    writer.write_string("on", box.on_device ? "device" : "host");
  }
  for (const MemoryArrow& arrow : line.arrows) {
    writer.begin_list_item("step.host.arrows");
    writer.write_string("from", arrow.from);
    writer.write_string("to", arrow.to);
    writer.write_string("kind", kArrowKinds[static_cast<int>(arrow.kind)]);
  }
}

void write_challenge(DocumentWriter& writer, const Challenge& challenge) {
  writer.begin_table("step.challenge");
  writer.write_string("goal", challenge.goal);
  writer.write_string("condition", challenge.condition);
  writer.write_strings("hints", challenge.hints);
  if (challenge.has_solution) {
    writer.begin_table("step.challenge.solution");
    write_setup(writer, "step.challenge.solution.", challenge.solution);
  }
  for (const ChallengeCase& definition : challenge.cases) {
    writer.begin_list_item("step.challenge.case");
    writer.write_string("name", definition.name);
    if (definition.grid) writer.write_string("grid", format_dim3(*definition.grid));
    writer.write_settings("step.challenge.case.arguments", definition.arguments);
    Settings digests;
    for (const auto& [name, digest] : definition.expected) {
      for (const double number : digest)
        digests[name] += std::format("{}{}", digests[name].empty() ? "" : " ", number);
    }
    // A kernel that writes nothing has an empty table, which still marks a student's copy.
    if (digests.empty() && !challenge.has_solution)
      writer.begin_table("step.challenge.case.expected");
    writer.write_settings("step.challenge.case.expected", digests);
  }
}

void write_step(DocumentWriter& writer, const LessonStep& step) {
  writer.begin_list_item("step");
  writer.write_string("title", step.title);
  writer.write_string("part", step.highlight);
  writer.write_string("words", step.text);
  writer.write_string("fault", step.fault);
  write_setup(writer, "step.", step.setup);
  writer.write_settings("step.view", step.view);
  if (step.baseline) {
    writer.begin_table("step.against");
    writer.write_string("name", step.baseline_name);
    write_setup(writer, "step.against.", *step.baseline);
  }
  if (step.prediction) {
    writer.begin_table("step.prediction");
    writer.write_string("question", step.prediction->question);
    writer.write_strings("choices", step.prediction->choices);
    writer.write_integer("answer", step.prediction->answer + 1);
  }
  for (const HostLine& line : step.host) write_host_line(writer, line);
  if (step.challenge) write_challenge(writer, *step.challenge);
}

// The id of `04-pitch.lesson` is `pitch`.
std::string get_lesson_id(const std::filesystem::path& name) {
  const std::string stem = name.stem().string();
  const std::size_t dash = stem.find('-');
  const bool has_number_prefix = dash != std::string::npos && parse_integer(stem.substr(0, dash));
  return has_number_prefix ? stem.substr(dash + 1) : stem;
}

}  // namespace

std::string serialize_lesson(const Lesson& lesson) {
  DocumentWriter writer;
  writer.write_comment("A lesson. Open it with: warpglass --lesson FILE");
  const bool has_cases = std::ranges::any_of(lesson.steps, [](const LessonStep& step) {
    return step.challenge && !step.challenge->cases.empty();
  });
  writer.write_integer(kVersionKey, has_cases ? kVersion : 1);
  writer.write_string("title", lesson.title);
  writer.write_string("about", lesson.description);
  for (const LessonStep& step : lesson.steps) write_step(writer, step);
  return writer.get_output();
}

Lesson parse_lesson(std::string_view text, const std::filesystem::path& name) {
  const Node document = parse_document(text, name.string());
  check_version(document, kVersionKey, kVersion);
  document.check_keys({kVersionKey, "title", "about", "step"});
  Lesson lesson{get_lesson_id(name), document.get_text("title"), document.get_text("about")};
  for (const Node& step : document.get_list("step"))
    lesson.steps.push_back(read_step(step, lesson.steps));
  if (lesson.steps.empty()) document.throw_invalid("needs at least one [[step]]");
  return lesson;
}

Lesson load_lesson(const std::filesystem::path& path) {
  return parse_lesson(read_text_file(path, limits::kMaxSavedFileBytes), path);
}

void save_lesson(const Lesson& lesson, const std::filesystem::path& path) {
  // Validate first, so that an incomplete lesson cannot overwrite a valid file with one that fails
  // to parse.
  const std::string text = serialize_lesson(lesson);
  parse_lesson(text, path);
  write_file_atomically(path, text);
}

}  // namespace wg
