// `warpglass list`: the catalogue and the lessons.
#include <print>

#include "cli/command.hpp"
#include "cli/json_output.hpp"
#include "lesson/lesson.hpp"

namespace wg {

void add_list_command(Command root) {
  const auto as_json = std::make_shared<bool>();
  Command command = root.add_subcommand(
      "list", "List the layouts, mappings, elements, operations, classics and lessons");
  command.add_flag("--json", *as_json, "print JSON");
  command.set_action([as_json]() -> int {
    Json document;
    for (const Group group : kGroups) {
      for (const Entry& entry : get_entries(group)) {
        auto& item = document[std::format("{}s", get_group_name(group))].emplace_back();
        item = {{"id", entry.id},
                {"title", entry.title},
                {"about", entry.description},
                {"settings", Json::object()}};
        for (const CatalogueParameter& parameter : entry.parameters)
          item["settings"][parameter.name] = {{"default", parameter.value},
                                              {"low", parameter.min_value},
                                              {"high", parameter.max_value}};
      }
    }
    std::vector<Lesson> lessons = get_course_lessons();
    lessons.push_back(get_class_lesson());
    for (const Lesson& lesson : lessons)
      document["lessons"].push_back({{"id", lesson.id},
                                     {"title", lesson.title},
                                     {"about", lesson.description},
                                     {"steps", lesson.steps.size()}});
    if (*as_json) {
      print_json(document);
      return kExitSuccess;
    }
    for (const auto& [group, items] : document.items()) {
      std::println("{}{}", group == document.begin().key() ? "" : "\n", group);
      for (const auto& item : items) {
        std::print("  {:<22}{}", item["id"].get<std::string>(), item["title"].get<std::string>());
        const auto settings = item.value("settings", Json::object());
        for (const auto& [name, parameter] : settings.items())
          std::print(" (--set {}={})", name, parameter["default"].get<i64>());
        std::println("");
      }
    }
    return kExitSuccess;
  });
}

}  // namespace wg
