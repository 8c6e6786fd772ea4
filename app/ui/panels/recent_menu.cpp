#include "ui/panels/recent_menu.hpp"

#include "base/text.hpp"
#include "session/editing/launch_tracker.hpp"

namespace wg {
namespace {

std::string format_age(std::filesystem::file_time_type modified) {
  const i64 minutes = std::chrono::floor<std::chrono::minutes>(
                          std::filesystem::file_time_type::clock::now() - modified)
                          .count();
  if (minutes < 1) return "just now";
  if (minutes < 60) return format_count(minutes, "minute") + " ago";
  if (minutes < 24 * 60) return format_count(minutes / 60, "hour") + " ago";
  return format_count(minutes / (24 * 60), "day") + " ago";
}

}  // namespace

std::vector<MenuItem> make_recent_menu(Session& session) {
  if (session.get_state_store() == nullptr) return {};
  std::vector<MenuItem> items;
  int entry_number = 0;  // keeps the labels, which identify the rows, distinct
  const auto texts = session.get_state_store()->list_texts();
  if (!texts.empty()) items.push_back({"RECENT UNSAVED TEXTS"});
  for (const StateFile<SavedExperiment>& text : texts) {
    const std::string& source = text.contents.setup.custom->source;
    const std::string name = LaunchTracker(*text.contents.setup.custom).get_kernel_name();
    items.push_back(
        {std::format("{}. {:.28}, {}, {}", ++entry_number, name.empty() ? "Text" : name,
                     format_count(std::ranges::count(trim_whitespace(source), '\n') + 1, "line"),
                     format_age(text.modified)),
         [&session, saved = text.contents] {
           session.player.close_lesson();
           session.open_saved(saved);
         },
         text.contents.setup.custom == session.experiment.get_setup().custom,
         std::format("{:.300}", source)});
  }
  const auto drafts = session.get_state_store()->list_drafts();
  if (!drafts.empty()) items.push_back({"OTHER LESSON DRAFTS"});
  for (const StateFile<Lesson>& draft : drafts) {
    items.push_back({std::format("{}. {:.28}, {}, {}", ++entry_number, draft.contents.title,
                                 format_count(std::ssize(draft.contents.steps), "step"),
                                 format_age(draft.modified)),
                     [&session, index = draft.index] {
                       session.run_showing_errors([&] { session.switch_draft(index); });
                     }});
  }
  return items;
}

}  // namespace wg
