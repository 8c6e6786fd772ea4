#include "formats/recording.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "platform/files.hpp"

namespace wg {

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int kFormatVersion = 2;
constexpr int kDirtyFlushFormat = 1;  // every cold time in it follows a memset

fs::path get_user_recording_directory() { return get_state_directory() / "recorded"; }

json write_figures(const Recording::Figures& figures) {
  const auto round_us = [](double value_us) { return std::round(value_us * 100) / 100; };
  return {{"median_us", round_us(figures.median_us)},
          {"spread_us", round_us(figures.spread_us)},
          {"memcpy_us", round_us(figures.memcpy_us)}};
}

// A missing `key` gives zeros, which parse_recording reports as a missing time.
Recording::Figures read_figures(const json& timing, const char* key) {
  if (!timing.contains(key)) return {};
  const json& figures = timing.at(key);
  return {.median_us = figures.at("median_us").get<double>(),
          .spread_us = figures.at("spread_us").get<double>(),
          .memcpy_us = figures.at("memcpy_us").get<double>()};
}

json write_timing(const Recording::Timing& timing, const std::string& recording_date) {
  json fields = {{"title", timing.title},
                 {"choices", timing.selection},
                 {"moved_bytes", timing.moved_bytes},
                 {"cold", write_figures(timing.cold)},
                 {"warm", write_figures(timing.warm)}};
  if (!timing.date.empty() && timing.date != recording_date) fields["date"] = timing.date;
  if (timing.is_added) fields["is_added"] = true;
  if (timing.has_dirty_flush) fields["has_dirty_flush"] = true;
  return fields;
}

Recording::Timing read_timing(const json& fields, bool is_dirty_flush_format) {
  return {.title = fields.value("title", ""),
          .selection = fields.value("choices", Settings()),
          .moved_bytes = fields.value("moved_bytes", i64{0}),
          .cold = read_figures(fields, "cold"),
          .warm = read_figures(fields, "warm"),
          .date = fields.value("date", ""),
          .is_added = fields.value("is_added", false),
          .has_dirty_flush = fields.value("has_dirty_flush", false) || is_dirty_flush_format};
}

}  // namespace

std::string compute_recording_key(const Experiment& experiment) {
  json parts = {experiment.source,
                experiment.kernel,
                experiment.defines,
                format_dim3(experiment.grid.value_or(Dim3{})),
                format_dim3(experiment.block.value_or(Dim3{})),
                experiment.shared_bytes.value_or(0),
                experiment.arguments};
  if (!experiment.headers.files.empty()) parts.push_back(experiment.headers.files);
  u64 digest = 0;
  for (const char character : parts.dump(-1, ' ', false, json::error_handler_t::replace))
    digest = hash_index(digest, static_cast<u8>(character));
  return std::format("{:016x}", digest);
}

std::string compute_recording_key(const std::optional<CatalogueSelection>& selection,
                                  const Experiment& completed) {
  return compute_recording_key(selection ? compose_experiment(*selection) : completed);
}

std::optional<GpuTiming> Recording::find(const std::string& key, CacheMode cache) const {
  const auto found = timings.find(key);
  if (found == timings.end()) return std::nullopt;
  const Timing& timing = found->second;
  const Figures& figures = cache == CacheMode::cold ? timing.cold : timing.warm;
  return GpuTiming{.median_us = figures.median_us,
                   .spread_us = figures.spread_us,
                   .memcpy_us = figures.memcpy_us,
                   .moved_bytes = timing.moved_bytes,
                   .gpu = gpu,
                   .source = TimeSource::recorded,
                   .recorded_on = timing.date.empty() ? date : timing.date,
                   .has_dirty_flush = cache == CacheMode::cold && timing.has_dirty_flush};
}

std::string format_current_date() { return std::format("{:%F}", std::chrono::system_clock::now()); }

Settings to_settings(const CatalogueSelection& selection) {
  Settings settings;
  for (const Entry* entry : get_selected_entries(selection))
    settings[std::string(get_group_name(entry->group))] = entry->id;
  if (selection.shape) settings["shape"] = format_dim3(*selection.shape);
  if (selection.block) settings["block"] = format_dim3(*selection.block);
  for (const CatalogueParameter& parameter : get_catalogue_parameters(selection)) {
    if (selection.parameters.contains(parameter.name))
      settings[parameter.name] = std::to_string(parameter.value);
  }
  return settings;
}

// One timing per line, so that recordings can be diffed.
std::string serialize_recording(const Recording& recording) {
  std::vector<std::string> lines;
  lines.reserve(recording.timings.size());
  for (const auto& [key, timing] : recording.timings)
    lines.push_back(json(key).dump() + ":" + write_timing(timing, recording.date).dump());
  return std::format(
      "{{\"format\":{},\"gpu\":{},\"date\":{},\"driver\":{},\"l2_bytes\":{},\"timings\":{{\n{}\n}}}"
      "}\n",
      kFormatVersion, json(recording.gpu).dump(), json(recording.date).dump(),
      json(recording.driver).dump(), recording.l2_bytes, join_strings(lines, ",\n"));
}

Recording parse_recording(std::string_view text, const std::string& name) {
  Recording recording;
  try {
    const json document = json::parse(text);
    const bool has_dirty_flush = document.at("format") == kDirtyFlushFormat;
    if (document.at("format") != kFormatVersion && !has_dirty_flush)
      throw_invalid_input("{} was recorded by another version of warpglass", name);
    recording = {.gpu = document.at("gpu").get<std::string>(),
                 .date = document.at("date").get<std::string>(),
                 .driver = document.at("driver").get<std::string>(),
                 .l2_bytes = document.at("l2_bytes").get<i64>()};
    for (const auto& [key, fields] : document.at("timings").get_ref<const json::object_t&>())
      recording.timings[key] = read_timing(fields, has_dirty_flush);
  } catch (const json::exception& error) {
    throw_invalid_input("{} is not a recording: {:.200}", name, error.what());
  }
  const auto is_timed = [](const auto& entry) {
    return entry.second.cold.median_us > 0 && entry.second.warm.median_us > 0;
  };
  if (recording.gpu.empty() || recording.date.empty() ||
      !std::ranges::all_of(recording.timings, is_timed)) {
    throw_invalid_input("{} lacks its GPU, its date or a time", name);
  }
  return recording;
}

fs::path get_user_recording_path(const std::string& gpu) {
  std::string name = to_lower(gpu);
  std::ranges::replace_if(
      name, [](unsigned char character) { return std::isalnum(character) == 0; }, '-');
  return get_user_recording_directory() / (name + ".json");
}

Recordings::Recordings() {
  std::error_code error;
  for (const fs::directory_entry& file :
       fs::directory_iterator(get_user_recording_directory(), error)) {
    if (file.path().extension() != ".json") continue;
    Result<Recording> parsed = try_invoke([&] {
      return parse_recording(read_text_file(file.path(), limits::kMaxSavedFileBytes), file.path());
    });
    if (parsed) {
      recordings_.push_back(*std::move(parsed));
    } else {
      load_errors_.push_back(parsed.error().message);
    }
  }
  std::ranges::sort(recordings_, std::greater(), [](const Recording& recording) {
    return std::tie(recording.date, recording.gpu);
  });
  for (const EmbeddedFile& file : get_embedded_files()) {
    if (file.path.starts_with("assets/recorded/"))
      recordings_.push_back(parse_recording(file.bytes, std::string(file.path)));
  }
}

const Recording* Recordings::find_recording(const std::string& key) const {
  const auto found = std::ranges::find_if(
      recordings_, [&](const Recording& recording) { return recording.timings.contains(key); });
  return found == recordings_.end() ? nullptr : &*found;
}

std::optional<GpuTiming> Recordings::find_time(const std::string& key, CacheMode cache,
                                               const std::optional<GpuTiming>& reference) const {
  for (const Recording& recording : recordings_) {
    std::optional<GpuTiming> time = recording.find(key, cache);
    if (time && (!reference || are_comparable(*time, *reference))) return time;
  }
  return std::nullopt;
}

}  // namespace wg
