// The text of a whole program. A build reads nothing else of the user's: headers are held as text,
// so an opened file, pasted text and a saved experiment all build the same way.
#pragma once

#include <filesystem>

#include "launch/experiment.hpp"

namespace wg {

constexpr std::string_view kPastedProgramName = "program.cu";

struct ProgramFile {
  std::string path;  // as the user named it; its extension selects the language
  std::string text;
  LocalHeaders headers;  // relative to this file
  bool operator==(const ProgramFile&) const = default;
};

struct ProgramSource {
  std::vector<ProgramFile> files;
  Settings defines;
  std::string arch;      // empty: compute_90
  std::string standard;  // such as c++20; empty: nvcc's default
  // What the running program may read, apart from dot files. Empty for pasted text.
  std::filesystem::path directory;
  bool operator==(const ProgramSource&) const = default;

  // Whether the text of a file or of a header contains one of `parts`.
  [[nodiscard]] bool mentions_any(std::initializer_list<std::string_view> parts) const;

  // A build identifies files by their paths relative to the first file's directory. These give
  // that of a file, or of one of its headers, and turn it into a path for the user.
  [[nodiscard]] std::string get_relative_path(int file, const std::string& header = "") const;
  [[nodiscard]] std::string get_display_path(const std::string& relative_path) const;
};

// Whether `text` defines `main`, or has bare host statements that can be wrapped in one. It takes
// time linear in the text, and never throws.
bool is_program(std::string_view text);

// Whether `experiment` is run as a program. A stated launch selects one kernel alone.
bool is_program_experiment(const Experiment& experiment);

// Splits at spaces. Double quotes keep a word together, and within them a backslash escapes.
std::vector<std::string> split_program_arguments(const std::string& text);

// The experiment's source, repaired as a paste is. `path` is the opened file, or empty for pasted
// text, a saved experiment or a lesson.
ProgramSource make_program_source(const Experiment& experiment,
                                  const std::filesystem::path& path = {});

// Reads .cu, .cpp and .c files, unrepaired, and the headers that they include. With `is_trusted`, a
// header may lie outside the files' directories and `include_directories`.
ProgramSource read_program_source(const std::vector<std::string>& paths,
                                  const std::vector<std::string>& include_directories,
                                  bool is_trusted = false);

}  // namespace wg
