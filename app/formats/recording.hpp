// Times that `warpglass record` measured earlier, for machines with no GPU.
#pragma once

#include <filesystem>

#include "catalogue/catalogue.hpp"
#include "formats/gpu_timing.hpp"

namespace wg {

// A hash of the source, launch and arguments; changing any of them invalidates the recorded time.
std::string compute_recording_key(const Experiment& experiment);

// Returns nullopt if the source is user-edited.
inline std::optional<CatalogueSelection> get_catalogue_selection(const Setup& setup) {
  return setup.custom ? std::nullopt : std::optional(setup.selection);
}

// A catalogue kernel is keyed by the experiment that `selection` generates; a user kernel by
// `completed`, which includes guessed values.
std::string compute_recording_key(const std::optional<CatalogueSelection>& selection,
                                  const Experiment& completed);

struct Recording {
  struct Figures {
    double median_us = 0;
    double spread_us = 0;
    double memcpy_us = 0;
  };
  struct Timing {
    std::string title;
    Settings selection;  // catalogue settings; empty for a user kernel
    i64 moved_bytes = 0;
    Figures cold;
    Figures warm;
    std::string date;       // empty if equal to Recording::date
    bool is_added = false;  // added explicitly, so re-recording the standard experiments keeps it
    bool has_dirty_flush = false;  // of the cold figures; see Measurement
  };
  std::string gpu;
  std::string date;
  std::string driver;
  i64 l2_bytes = 0;
  std::map<std::string, Timing> timings;  // by key

  [[nodiscard]] std::optional<GpuTiming> find(const std::string& key, CacheMode cache) const;
};

std::string format_current_date();  // YYYY-MM-DD, as in recordings
Settings to_settings(const CatalogueSelection& selection);

std::string serialize_recording(const Recording& recording);
Recording parse_recording(std::string_view text,
                          const std::string& name);  // throws if `text` is malformed

// The default output path of `record` for `gpu`.
std::filesystem::path get_user_recording_path(const std::string& gpu);

class Recordings {
 public:
  Recordings();  // loads the user's recordings, then the built-in ones
  explicit Recordings(std::vector<Recording> all) : recordings_(std::move(all)) {}

  [[nodiscard]] const Recording* find_recording(const std::string& key) const;
  // The first time under `key` that can be compared with `reference`, if that is given.
  [[nodiscard]] std::optional<GpuTiming> find_time(
      const std::string& key, CacheMode cache,
      const std::optional<GpuTiming>& reference = {}) const;
  [[nodiscard]] const std::vector<Recording>& get_recordings() const { return recordings_; }
  // One per skipped file.
  [[nodiscard]] const std::vector<std::string>& get_load_errors() const { return load_errors_; }

 private:
  std::vector<Recording> recordings_;
  std::vector<std::string> load_errors_;
};

}  // namespace wg
