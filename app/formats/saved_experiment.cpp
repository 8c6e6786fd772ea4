#include "formats/saved_experiment.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/setup_table.hpp"
#include "platform/files.hpp"

namespace wg {
namespace {

constexpr std::string_view kVersionKey = "warpglass";
constexpr i64 kVersion = 1;

Measurement read_measurement(const Node& table) {
  table.check_keys({"gpu", "date", "cache", "flush", "median_us", "spread_us"});
  const std::optional<CacheMode> cache = parse_cache_mode(table.get_keyword("cache"));
  if (!cache) table.get_child("cache").throw_invalid("must be cold or warm");
  const std::string flush =
      table.find_child("flush") != nullptr ? table.get_keyword("flush") : "memset";
  if (!is_one_of(flush, {"read", "memset"}))
    table.get_child("flush").throw_invalid("must be read or memset");
  return {.gpu = table.get_text("gpu"),
          .date = table.get_text("date"),
          .cache = *cache,
          .median_us = table.get_child("median_us").get_nonnegative_number(),
          .spread_us = table.get_child("spread_us").get_nonnegative_number(),
          .has_dirty_flush = cache == CacheMode::cold && flush == "memset"};
}

}  // namespace

std::string serialize_saved_experiment(const SavedExperiment& saved) {
  DocumentWriter writer;
  writer.write_comment("A saved experiment. Open it with: warpglass FILE");
  writer.write_integer(kVersionKey, kVersion);
  write_setup(writer, "", saved.setup);
  writer.write_settings("view", saved.view);
  for (const Measurement& measurement : saved.measurements) {
    writer.begin_list_item("time");
    writer.write_string("gpu", measurement.gpu);
    writer.write_string("date", measurement.date);
    writer.write_string("cache", to_string(measurement.cache));
    if (measurement.cache == CacheMode::cold && !measurement.has_dirty_flush)
      writer.write_string("flush", "read");
    writer.write_number("median_us", measurement.median_us);
    writer.write_number("spread_us", measurement.spread_us);
  }
  return writer.get_output();
}

SavedExperiment parse_saved_experiment(std::string_view text, std::string_view name) {
  const Node document = parse_document(text, name);
  check_version(document, kVersionKey, kVersion);
  document.check_keys({kVersionKey, "arch", "pickers", "kernel", "view", "time"});
  if (document.find_child("pickers") == nullptr && document.find_child("kernel") == nullptr) {
    document.throw_invalid("has neither [pickers] nor [kernel]; was it cut short?");
  }
  SavedExperiment saved{read_setup(document), read_view(document)};
  for (const Node& measurement : document.get_list("time"))
    saved.measurements.push_back(read_measurement(measurement));
  return saved;
}

SavedExperiment load_saved_experiment(const std::filesystem::path& path) {
  return parse_saved_experiment(read_text_file(path, limits::kMaxSavedFileBytes), path.string());
}

void save_experiment(const SavedExperiment& saved, const std::filesystem::path& path) {
  write_file_atomically(path, serialize_saved_experiment(saved));
}

}  // namespace wg
