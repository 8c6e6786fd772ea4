// Replays the request's block after the blocks that ran before it on its SM, with the sectors of
// its neighbours in the grid already in L2.
#include "analysis/performance/sector_sources.hpp"

#include <unordered_map>

#include "analysis/performance/sampling/sm_replay.hpp"
#include "analysis/prepared_launch.hpp"

namespace wg::sampling {
namespace {

constexpr i64 kMaxReplayedRequest = 4096;
constexpr i64 kMaxEarlierBlocks = 24;
constexpr double kEarlierWorkBudget = 600'000;
constexpr int kSectorsPerLine = kLineBytes / kSectorBytes;

// Null if the warp makes fewer requests. A trace leaves out local memory.
const WarpEvent* find_request_event(const BlockRecord& record, RequestId request_id) {
  i64 index = 0;
  for (const WarpEvent& event : record.warps[request_id.warp]) {
    if (event.kind == WarpEvent::Kind::request && event.space != Space::local &&
        index++ == request_id.request)
      return &event;
  }
  return nullptr;
}

class SourceTracker {
 public:
  SourceTracker(const Program& program, const Prediction& prediction)
      : program_(program), prediction_(prediction) {}

  // `missed_masks` is empty for a block of another SM.
  void add_request(const BlockRecord& record, int warp, const WarpEvent& event,
                   std::span<const u8> missed_masks) {
    const Site& site = program_.sites[event.index];
    const SectorSource::Fetcher fetcher{record.block, warp, site.line};
    visit_sectors(record, event, [&](std::size_t line_index, u64 sector) {
      l2_fetchers_.try_emplace(sector / 2, fetcher);
      if (!missed_masks.empty() &&
          (site.kind != AccessKind::load ||
           (missed_masks[line_index] >> sector % kSectorsPerLine & 1) != 0))
        l1_fetchers_.insert_or_assign(sector, fetcher);
    });
  }

  std::vector<SectorSource> find_sources(const ReplayedRequest& request) const {
    const Occupancy& occupancy = prediction_.occupancy;
    const bool is_in_first_wave =
        request.record.block < occupancy.resident_blocks * occupancy.active_sm_count;
    std::vector<SectorSource> sources;
    visit_sectors(request.record, request.event, [&](std::size_t line_index, u64 sector) {
      const bool is_l1_hit =
          (request.missed_masks[line_index] >> sector % kSectorsPerLine & 1) == 0;
      const auto& fetchers = is_l1_hit ? l1_fetchers_ : l2_fetchers_;
      const auto found = fetchers.find(is_l1_hit ? sector : sector / 2);
      const bool is_widely_shared =
          prediction_.arrays[get_line_array(sector / kSectorsPerLine)].wait_fraction < 0.5;
      if (found != fetchers.end()) {
        sources.push_back({is_l1_hit ? MemoryLevel::l1 : MemoryLevel::l2, found->second});
      } else {
        sources.push_back(
            {is_widely_shared && !is_in_first_wave ? MemoryLevel::l2 : MemoryLevel::dram});
      }
    });
    return sources;
  }

 private:
  static void visit_sectors(const BlockRecord& record, const WarpEvent& event,
                            std::function_ref<void(std::size_t, u64)> visit) {
    const std::span lines = record.get_lines(event);
    for (std::size_t index = 0; index < lines.size(); ++index) {
      for (int sector = 0; sector < kSectorsPerLine; ++sector) {
        if ((lines[index].sector_mask >> sector & 1) != 0)
          visit(index, lines[index].line * kSectorsPerLine + sector);
      }
    }
  }

  const Program& program_;
  const Prediction& prediction_;
  std::unordered_map<u64, SectorSource::Fetcher> l1_fetchers_;  // by sector
  std::unordered_map<u64, SectorSource::Fetcher> l2_fetchers_;  // by granule
};

}  // namespace
}  // namespace wg::sampling

namespace wg {

std::vector<SectorSource> find_sector_sources(const PreparedLaunch& prepared,
                                              const Prediction& prediction, RequestId request_id,
                                              const Deadline& deadline) {
  using namespace sampling;
  if (request_id.request > kMaxReplayedRequest) return {};
  const Kernel& kernel = prepared.get_kernel();
  const MachineCode code =
      estimate_machine_code(kernel.module, kernel.entry, kernel.signature.variables);
  BlockRecorder recorder(code, prepared.launch, request_id.request + 64,
                         BlockRecorder::Detail::everything, deadline);
  std::vector<BlockRecord> records(1);
  const double block_work = recorder.record_block(request_id.block, records[0]);
  const WarpEvent* target = find_request_event(records[0], request_id);
  if (target == nullptr || target->line_count == 0 ||
      code.program.sites[target->index].kind != AccessKind::load)
    return {};

  SourceTracker tracker(code.program, prediction);
  const Dim3 grid = prepared.launch.grid;
  for (const i64 distance : {grid.x * grid.y, grid.x, i64{1}}) {
    if (distance > request_id.block) continue;
    BlockRecord neighbour;
    recorder.record_block(request_id.block - distance, neighbour);
    for (int warp = 0; warp < std::ssize(neighbour.warps); ++warp) {
      for (const WarpEvent& event : neighbour.warps[warp]) {
        if (event.line_count > 0) tracker.add_request(neighbour, warp, event, {});
      }
    }
  }
  const i64 sm_count = prediction.profile.sm_count;
  const i64 earlier_count = std::min({request_id.block / sm_count, kMaxEarlierBlocks,
                                      static_cast<i64>(kEarlierWorkBudget / block_work)});
  for (i64 index = 1; index <= earlier_count; ++index)
    recorder.record_block(request_id.block - index * sm_count, records.emplace_back());
  std::ranges::reverse(records);
  target = find_request_event(records.back(), request_id);

  std::vector<SectorSource> sources;
  replay_blocks({code, prediction.profile, prediction.occupancy, prediction.arrays, records,
                 std::vector<double>(records.size()), [&](const ReplayedRequest& request) {
                   if (&request.event == target) sources = tracker.find_sources(request);
                   tracker.add_request(request.record, request.warp, request.event,
                                       request.missed_masks);
                 }});
  return sources;
}

}  // namespace wg
