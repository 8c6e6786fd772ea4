#include "compiler/program/program_source.hpp"

#include <iomanip>
#include <sstream>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/header_files.hpp"
#include "compiler/program/bare_statements.hpp"
#include "compiler/source/input/repair.hpp"
#include "platform/files.hpp"

namespace wg {
namespace {

namespace fs = std::filesystem;

std::string repair_text(std::string_view text) {
  std::vector<std::string> notes;
  return repair_paste(std::string(text), notes);
}

}  // namespace

bool ProgramSource::mentions_any(std::initializer_list<std::string_view> parts) const {
  return std::ranges::any_of(files, [&](const ProgramFile& file) {
    return contains_any(file.text, parts) ||
           std::ranges::any_of(file.headers.files, [&](const auto& header) {
             return contains_any(header.second, parts);
           });
  });
}

std::string ProgramSource::get_relative_path(int file, const std::string& header) const {
  const auto normalize = [](const std::string& path) {
    return fs::absolute(path).lexically_normal();
  };
  const fs::path path =
      normalize(files[file].path).lexically_relative(normalize(files[0].path).parent_path());
  return header.empty() ? path : (path.parent_path() / header).lexically_normal();
}

std::string ProgramSource::get_display_path(const std::string& relative_path) const {
  for (int file = 0; file < std::ssize(files); ++file) {
    if (get_relative_path(file) == relative_path) return files[file].path;
  }
  return (fs::path(files[0].path).parent_path() / relative_path).lexically_normal();
}

bool is_program(std::string_view text) {
  if (std::ssize(text) > limits::kMaxSourceBytes || !contains_any(text, {"main", "cuda", "<"}))
    return false;
  const auto has_entry_point = [&] {
    const std::string repaired = repair_text(text);
    const int main_count = count_main_functions(repaired, {});
    // Several are alternatives, such as the cells of a notebook.
    return main_count == 1 || (main_count == 0 && wrap_bare_statements(repaired, {}));
  };
  return try_invoke(has_entry_point).value_or(false);
}

bool is_program_experiment(const Experiment& experiment) {
  return !experiment.grid && !experiment.block && !experiment.shared_bytes &&
         experiment.arguments.empty() && is_program(experiment.source);
}

std::vector<std::string> split_program_arguments(const std::string& text) {
  std::vector<std::string> arguments;
  std::istringstream stream(text);
  // An unclosed quote ends the stream, and keeps what followed it.
  while (!(stream >> std::ws).eof()) stream >> std::quoted(arguments.emplace_back());
  return arguments;
}

ProgramSource make_program_source(const Experiment& experiment, const fs::path& path) {
  return {.files = {{path.empty() ? std::string(kPastedProgramName) : path.string(),
                     repair_text(experiment.source), experiment.headers}},
          .defines = experiment.defines,
          .arch = experiment.arch,
          .directory = path.empty() ? fs::path() : get_readable_directory(path)};
}

ProgramSource read_program_source(const std::vector<std::string>& paths,
                                  const std::vector<std::string>& include_directories,
                                  bool is_trusted) {
  ProgramSource source{.directory = get_readable_directory(paths.at(0))};
  for (const std::string& path : paths) {
    if (is_one_of(fs::path(path).extension().native(), {".h", ".hpp", ".cuh"}))
      throw_invalid_input("{} is a header; name only the files that include it", path);
    ProgramFile file{path, read_text_file(path, limits::kMaxSourceBytes)};
    file.headers = read_local_headers(
        path, file.text, resolve_include_directories(path, include_directories), is_trusted);
    source.files.push_back(std::move(file));
  }
  return source;
}

}  // namespace wg
