// Exports an image, a video, a CUDA program or a student's copy of a lesson, by running that
// command in a child process.
#pragma once

#include <filesystem>

#include "base/job.hpp"
#include "formats/saved_experiment.hpp"
#include "lesson/lesson.hpp"

namespace wg {

struct ExportRequest {
  std::filesystem::path output_path;  // its extension selects the format
  SavedExperiment experiment;

  // Ignored for a CUDA program.
  std::optional<Lesson> lesson;  // rendered instead of `experiment`
  std::string size;
  std::string theme;
  std::string view;  // empty: all panes
  bool has_motion = true;
};

class ExportJob {
 public:
  // `on_status` gets progress lines and the outcome, on the UI thread.
  ExportJob(std::function<void()> wake, std::function<void(const std::string&)> on_status)
      : on_status_(std::move(on_status)), job_(std::move(wake)) {}

  void start_export(ExportRequest request);  // cancels a running one
  void cancel_export() { job_.cancel_work(); }
  void collect_results() { job_.collect_results(); }
  [[nodiscard]] bool is_busy() const { return job_.is_busy(); }

 private:
  std::function<void(const std::string&)> on_status_;
  Job job_;
};

}  // namespace wg
