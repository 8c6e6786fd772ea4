// One finished run of a program, with what the views derive from it.
#pragma once

#include "program/view/timeline_builder.hpp"

namespace wg {

struct ProgramRun {
  ProgramRun(std::string source_file, ProgramResult run_result);
  ProgramRun(const ProgramRun&) = delete;
  ProgramRun& operator=(const ProgramRun&) = delete;

  std::string file;  // the ProgramFile::path of the displayed source
  ProgramResult result;
  CallTimeline timeline;
  std::vector<std::string_view> output_lines;  // of result.output; long lines are split

  // The call at which a finding is best seen; -1 if it concerns none.
  [[nodiscard]] i64 find_finding_call(const ProgramFinding& finding) const;
  // The call of the first fault or advice, or else of the representative launch, or else the last
  // call that frees nothing.
  [[nodiscard]] i64 select_default_call() const;
  [[nodiscard]] std::string describe_end() const;  // "exited with status 0"
};

}  // namespace wg
