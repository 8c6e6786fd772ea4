// `.warpglass` files: an experiment, its view settings, and its measured times. A file holds data
// only, never a command to run. docs/files.md describes the format.
#pragma once

#include <filesystem>
#include <vector>

#include "catalogue/catalogue.hpp"
#include "formats/gpu_timing.hpp"

namespace wg {

struct Measurement {
  std::string gpu;
  std::string date;  // YYYY-MM-DD
  CacheMode cache = CacheMode::cold;
  double median_us = 0;
  double spread_us = 0;
  // A cold time taken after a memset. That leaves L2 full of dirty lines, whose write-back the time
  // includes, so it cannot be compared with one taken after a read.
  bool has_dirty_flush = false;
  bool operator==(const Measurement&) const = default;
};

struct SavedExperiment {
  Setup setup;
  Settings view;  // defined by the UI; keys are lower case
  std::vector<Measurement> measurements;
  bool operator==(const SavedExperiment&) const = default;
};

std::string serialize_saved_experiment(const SavedExperiment& saved);

// Throws for a corrupt or newer file, with the line and the cause. `name` is the file name in those
// messages.
SavedExperiment parse_saved_experiment(std::string_view text, std::string_view name = "the file");

SavedExperiment load_saved_experiment(const std::filesystem::path& path);
void save_experiment(const SavedExperiment& saved,
                     const std::filesystem::path& path);  // atomically

}  // namespace wg
