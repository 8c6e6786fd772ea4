// Which times may stand beside each other, and what is said about them.
#include "base/limits.hpp"
#include "base/text.hpp"
#include "formats/saved_experiment.hpp"
#include "profiling/live/profile_session.hpp"
#include "support/gpu_support.hpp"

namespace wg::test {
namespace {

Recording load_format_1_recording() {
  return parse_recording(
      read_text_file(get_data_path("formats/version-1.recording.json"), limits::kMaxSavedFileBytes),
      "");
}

GpuView make_catalogue_view(const Recordings& recordings, const CatalogueSelection& selection,
                            CacheMode cache = CacheMode::cold) {
  const auto prepared = prepare_launch(compose_experiment(selection));
  const auto totals = std::make_shared<Totals>(compute_totals_within(prepared->plan, {}));
  return make_recorded_view(
      recordings, {.prepared = prepared, .selection = selection, .totals = totals, .cache = cache});
}

const ComparisonBar& find_bar(const GpuView& view, const std::string& mapping) {
  return *std::ranges::find_if(view.bars, [&](const ComparisonBar& bar) {
    return bar.selection && bar.selection->mapping == mapping;
  });
}

TEST(Flush, Format1RecordingOpensWithItsColdTimesMarkedDirty) {
  const Recording old = load_format_1_recording();
  const std::string key = compute_recording_key(compose_experiment({.layout = "flat"}));
  for (const Recording& recording : {old, parse_recording(serialize_recording(old), "")}) {
    EXPECT_EQ(recording.timings.size(), 2);
    EXPECT_EQ(recording.find(key, CacheMode::cold)->median_us, old.timings.at(key).cold.median_us);
    EXPECT_TRUE(recording.find(key, CacheMode::cold)->has_dirty_flush);
    EXPECT_FALSE(recording.find(key, CacheMode::warm)->has_dirty_flush);
  }
}

TEST(Flush, TheRecordingThatVersion1ShippedOpensWhole) {
  const Recording old = parse_recording(
      read_text_file(get_data_path("timings/h100.recording.json"), limits::kMaxSavedFileBytes), "");
  EXPECT_EQ(old.timings.size(), 1055);
  EXPECT_EQ(old.gpu, "NVIDIA H100 80GB HBM3");
}

TEST(Flush, NoBuiltInTimeIsDirty) {
  const Recordings recordings;
  ASSERT_FALSE(recordings.get_recordings().empty());
  for (const auto& [key, timing] : recordings.get_recordings().back().timings)
    EXPECT_FALSE(timing.has_dirty_flush) << timing.title;
}

TEST(Flush, KernelReadsEverySectorOfItsBufferAndWritesNone) {
  const Analysis flush =
      analyze_experiment({.source = std::string(get_embedded_file("kernels/support/timing.cu")),
                          .kernel = "flush_l2",
                          .grid = Dim3{4},
                          .block = Dim3{256},
                          .arguments = {{"zeros", "[4000]:zeros"}, {"count", "4000"}}});
  EXPECT_TRUE(flush.totals.faults.empty());
  const auto& [read, written] = flush.totals.traffic.at(flush.prepared->launch.find_array("zeros"));
  EXPECT_EQ(read.launch_sectors, 4000 * 16 / kSectorBytes);
  EXPECT_EQ(written.launch_sectors, 0);
}

TEST(Flush, BarsNeverMixDirtyAndCleanTimes) {
  Recording clean = Recordings().get_recordings().back();
  clean.gpu = load_format_1_recording().gpu;
  const Recordings recordings({load_format_1_recording(), clean});
  for (const bool is_dirty : {true, false}) {
    const GpuView view =
        make_catalogue_view(recordings, {.layout = is_dirty ? "flat" : "row-pointers"});
    EXPECT_GE(view.bars.size(), 3);
    for (const ComparisonBar& bar : view.bars)
      EXPECT_EQ(bar.time->has_dirty_flush, is_dirty) << bar.title;
    EXPECT_EQ(join_strings(view.notes, " ").contains("dirty L2"), is_dirty);
  }
}

TEST(Flush, ASavedTimeKeepsItsFlush) {
  SavedExperiment saved = load_saved_experiment(get_data_path("formats/version-1.warpglass"));
  saved.measurements.push_back({.gpu = "G", .date = "2027-01-08", .median_us = 2});
  const SavedExperiment reloaded = parse_saved_experiment(serialize_saved_experiment(saved));
  EXPECT_TRUE(reloaded.measurements.front().has_dirty_flush);
  EXPECT_FALSE(reloaded.measurements.back().has_dirty_flush);
}

TEST(Bars, StridesAreComparedPerByteAndLayoutsByTime) {
  const Recordings recordings;
  const GpuView view = make_catalogue_view(
      recordings,
      apply_selection_changes(
          {},
          {{"layout", "flat"}, {"mapping", "stride"}, {"shape", "4096x4096"}, {"stride", "8"}}));
  ASSERT_TRUE(view.shows_time_per_byte);
  EXPECT_GT(find_bar(view, "stride").time->get_us_per_gigabyte(),
            5 * find_bar(view, "along-row").time->get_us_per_gigabyte());
  EXPECT_FALSE(make_catalogue_view(recordings, {.layout = "flat"}).shows_time_per_byte);
  EXPECT_FALSE(make_catalogue_view(recordings, {.classic = "list-walk"}).shows_time_per_byte);
}

TEST(LinkedList, OnlyTheVisitedNodesAreSaidToStayInL2) {
  const Recordings recordings;
  const auto get_notes = [&](i64 node_count, CacheMode cache) {
    const CatalogueSelection selection{.classic = "list-walk", .shape = Dim3{node_count}};
    return join_strings(make_catalogue_view(recordings, selection, cache).notes, " ");
  };
  EXPECT_MENTIONS(get_notes(4096, CacheMode::cold), "fit in the");
  EXPECT_FALSE(get_notes(1 << 20, CacheMode::cold).contains("L2 cache"));
  EXPECT_MENTIONS(get_notes(1 << 20, CacheMode::warm), "1.05 MB of the 134 MB of data");
}

TEST(LinkedList, TheChainIsCountedPastTheTraceWindow) {
  const Analysis walk = analyze_experiment(make_catalogue_experiment({{"classic", "list-walk"}}));
  EXPECT_MENTIONS(walk.find_finding("pointer_chase")->headline, "A chain of 32,768 accesses");
}

}  // namespace
}  // namespace wg::test
