#include "program/workspace.hpp"

#include <deque>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "compiler/header_files.hpp"
#include "program/limits.hpp"

namespace wg {
namespace {

namespace fs = std::filesystem;

// Those in macro definitions too.
void collect_string_literals(std::string_view text, std::set<std::string>& literals) {
  for (const Token& token : tokenize_source(text)) {
    if (token.kind == Token::Kind::directive && token.text.contains("define"))
      collect_string_literals(token.text.substr(token.text.find("define")), literals);
    if (token.kind == Token::Kind::literal && token.text.starts_with('"') && token.text.size() > 2)
      literals.emplace(token.text.substr(1, token.text.size() - 2));
  }
}

}  // namespace

Workspace::Workspace(const ProgramSource& source, const std::vector<std::string>& arguments)
    : source_directory_(source.directory) {
  fs::create_directory(get_working_directory());
  if (source_directory_.empty() || !source.mentions_any({"open", "fstream", "filesystem"})) return;
  std::set<std::string> names(arguments.begin(), arguments.end());
  for (const ProgramFile& file : source.files) {
    collect_string_literals(file.text, names);
    for (const auto& [path, text] : file.headers.files) collect_string_literals(text, names);
  }
  for (const std::string& name : names)
    add_file((source_directory_ / name).lexically_normal().lexically_relative(source_directory_),
             true);
  mirror_directories();
}

void Workspace::add_file(const fs::path& relative_path, bool may_copy) {
  std::error_code error;
  const fs::path named = source_directory_ / relative_path;
  if (!is_visible_below(named, source_directory_)) return;
  const fs::path file = fs::canonical(named, error);
  const fs::path mirror = get_working_directory() / relative_path;
  if (error || !is_visible_below(file, source_directory_) || !fs::is_regular_file(file, error) ||
      fs::exists(mirror, error))
    return;
  readable_files_.push_back(file);
  fs::create_directories(mirror.parent_path(), error);
  const auto bytes = static_cast<i64>(fs::file_size(file, error));
  if (may_copy && copied_bytes_ + bytes <= limits::kMaxCopiedFileBytes &&
      fs::copy_file(file, mirror, error)) {
    copied_bytes_ += bytes;
    copies_[mirror] = fs::last_write_time(file, error);
    fs::last_write_time(mirror, copies_[mirror], error);
  } else {
    fs::create_symlink(file, mirror, error);
  }
}

// Breadth first, so that the limit drops the deepest entries.
void Workspace::mirror_directories() {
  i64 entry_count = 0;
  for (std::deque<fs::path> pending(1); !pending.empty(); pending.pop_front()) {
    std::error_code error;
    for (fs::directory_iterator entry(source_directory_ / pending.front(), error), end;
         !error && entry != end; entry.increment(error)) {
      if (entry->path().filename().native().starts_with('.')) continue;
      if (++entry_count > limits::kMaxMirroredEntries) return;
      const fs::path relative_path = pending.front() / entry->path().filename();
      std::error_code ignored;
      if (entry->is_symlink(ignored) || !entry->is_directory(ignored)) {
        add_file(relative_path, false);
      } else {
        fs::create_directory(get_working_directory() / relative_path, ignored);
        pending.push_back(relative_path);
      }
    }
  }
}

std::vector<std::string> Workspace::list_written_files() const {
  std::vector<std::string> paths;
  const fs::path directory = get_working_directory();
  std::error_code error;
  for (fs::recursive_directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    const auto copy = copies_.find(entry->path());
    if (!entry->is_symlink(ignored) && entry->is_regular_file(ignored) &&
        is_visible_below(entry->path(), directory) &&
        (copy == copies_.end() || copy->second != entry->last_write_time(ignored)))
      paths.push_back(entry->path().lexically_relative(directory));
  }
  std::ranges::sort(paths);
  return paths;
}

void Workspace::export_files(const std::vector<std::string>& paths,
                             const fs::path& destination) const {
  for (const std::string& path : paths) {
    std::error_code error;
    fs::create_directories((destination / path).parent_path(), error);
    fs::copy_file(get_working_directory() / path, destination / path,
                  fs::copy_options::overwrite_existing, error);
    if (error) {
      throw_invalid_input("cannot write {}: {}; choose another --output-directory",
                          (destination / path).string(), error.message());
    }
  }
}

}  // namespace wg
