#include "lesson/progress.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "formats/document.hpp"

namespace wg {
namespace {

constexpr std::string_view kFile = "progress.toml";
constexpr std::string_view kProgressVersionKey = "progress";
constexpr i64 kProgressVersion = 1;

}  // namespace

CourseProgress load_progress(const std::filesystem::path& directory) {
  const std::filesystem::path path = directory / kFile;
  std::error_code error;
  if (!std::filesystem::exists(path, error)) return {};
  const Node document =
      parse_document(read_text_file(path, limits::kMaxSavedFileBytes), path.string());
  check_version(document, kProgressVersionKey, kProgressVersion);
  CourseProgress progress;
  for (const Node& lesson : document.get_list("lesson")) {
    progress[lesson.get_text("id")] = {
        static_cast<int>(lesson.get_child("step").get_integer(1, 1'000'000)) - 1,
        lesson.get_keyword("challenge") == "passed"};
  }
  return progress;
}

void save_progress(const CourseProgress& progress, const std::filesystem::path& directory) {
  DocumentWriter writer;
  writer.write_integer(kProgressVersionKey, kProgressVersion);
  for (const auto& [id, lesson_progress] : progress) {
    writer.begin_list_item("lesson");
    writer.write_string("id", id);
    writer.write_integer("step", lesson_progress.step + 1);
    writer.write_string("challenge", lesson_progress.passed ? "passed" : "open");
  }
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error)
    throw_invalid_input("cannot create the directory {}: {}", directory.string(), error.message());
  write_file_atomically(directory / kFile, writer.get_output());
}

}  // namespace wg
