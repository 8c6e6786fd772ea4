// Runs small programs given as text.
#pragma once

#include "platform/files.hpp"
#include "program/run_program.hpp"
#include "support/support.hpp"

namespace wg::test {

inline ProgramResult run_program_text(const std::string& text, const ProgramOptions& options = {}) {
  return run_program(make_program_source({.source = text}), options);
}

inline const ProgramFinding* find_program_finding(const ProgramResult& result, FindingKind kind) {
  const auto found = std::ranges::find(result.findings, kind, &Finding::kind);
  return found == result.findings.end() ? nullptr : &*found;
}

// Writes `files`, by relative path, into a new directory.
class SourceDirectory {
 public:
  explicit SourceDirectory(const Settings& files) {
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories(get_path(name).parent_path());
      write_file_atomically(get_path(name), text);
    }
  }
  [[nodiscard]] std::filesystem::path get_path(const std::string& name) const {
    return directory_.get_path() / name;
  }

 private:
  TemporaryDirectory directory_;
};

}  // namespace wg::test
