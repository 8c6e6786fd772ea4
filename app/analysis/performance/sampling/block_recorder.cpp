#include "analysis/performance/sampling/block_recorder.hpp"

#include <algorithm>

#include "analysis/performance/sampling/block_counts.hpp"
#include "analysis/performance/sampling/marked_plan.hpp"
#include "analysis/traffic/cost.hpp"
#include "base/error.hpp"
#include "emulator/executor.hpp"
#include "launch/lanes.hpp"

namespace wg::sampling {
namespace {

constexpr i64 kMaxBlockSteps = 4'000'000;
constexpr int kTagsPerCycle = 4;  // the cache lines that L1 looks up at once

constexpr u32 make_word_mask(u64 first_byte, u64 end_byte) {
  return static_cast<u32>((u64{2} << (end_byte - 1) / 4) - (u64{1} << first_byte / 4));
}

void set_sector_masks(LineAccess& access) {
  for (int sector = 0; sector < kLineBytes / kSectorBytes; ++sector) {
    const u32 words = access.word_mask >> 8 * sector & 0xff;
    access.sector_mask |= (words != 0 ? 1 : 0) << sector;
    access.full_sector_mask |= (words == 0xff ? 1 : 0) << sector;
  }
}

int count_distinct_addresses(const RequestEvent& event, i64 bytes) {
  return static_cast<int>(event.pattern.used_bytes / bytes);
}

int count_shared_wavefronts(const Site& site, const RequestEvent& event) {
  const ptx::Instruction& instruction = site.instruction;
  const auto count_as = [&](AccessKind kind) {
    return compute_wavefronts(event.addresses, event.pattern.mask, site.bytes, kind).count;
  };
  if (site.kind != AccessKind::atomic) return count_as(site.kind);
  // An increment is one operation for all lanes that share an address. The other 32-bit integer
  // atomics read and write each word in turn, and the rest are loops of compare-and-swap.
  const ptx::Operand& operand = instruction.operands.back();
  if (instruction.combining != ptx::Combining::never ||
      (instruction.has_modifier("add") && operand.kind == ptx::Operand::Kind::integer &&
       operand.value == 1 && site.bytes == 4))
    return 2 * count_as(AccessKind::store);
  const bool is_native = site.bytes == 4 && !instruction.modifiers.back().contains('f');
  return (is_native ? 2 : 5) * count_as(AccessKind::atomic);
}

}  // namespace

class BlockRecorder::Run : public Observer {
 public:
  Run(const MachineCode& code, const Launch& launch, std::optional<i64> max_iterations,
      Detail detail, const Deadline& deadline)
      : code_(code),
        launch_(launch),
        detail_(detail),
        marked_(code, launch, max_iterations),
        memory_(marked_.plan.fork_memory()),
        cached_wavefronts_(code.program.sites.size()),
        executor_(marked_.plan, memory_, *this, deadline) {}

  double record_block(i64 block, BlockRecord& record) {
    record_ = &record;
    record.block = block;
    record.lines.clear();
    record.warps.resize(launch_.get_warps_per_block());
    for (std::vector<WarpEvent>& events : record.warps) events.clear();
    work_ = 0;
    Executor::BlockState state = executor_.start_block(block);
    if (executor_.resume_block(state, kMaxBlockSteps) == Executor::Status::cancelled)
      throw_error(ErrorKind::cancelled, "the prediction was stopped");
    return work_;
  }

  [[nodiscard]] bool should_receive_sync_events() const final { return true; }
  [[nodiscard]] bool should_track_dependencies() const final { return false; }

  void handle_fence(const FenceEvent& event) override {
    const int index = get_marked_block(event);
    if (index < 0 || event.block != record_->block) return;
    work_ += kMarkerWork + code_.blocks[index].issue_count / 2;
    if (detail_ == Detail::everything) record_->warps[event.warp].push_back({.index = index});
  }

  void handle_barrier(const BarrierEvent& event) override {
    if (detail_ != Detail::everything || event.block != record_->block) return;
    for (std::size_t warp = 0; warp < record_->warps.size(); ++warp) {
      if (event.lane_masks[warp] != 0)
        record_->warps[warp].push_back({.kind = WarpEvent::Kind::barrier});
    }
  }

  bool should_skip_request(int site, int /*warp*/) override {
    return detail_ == Detail::global_lines && site >= 0 &&
           cached_wavefronts_[site].space == Space::shared;
  }

  i64 handle_request(const RequestEvent& event) override {
    if (event.block != record_->block) return 0;
    WarpEvent recorded{.kind = WarpEvent::Kind::request,
                       .space = event.space,
                       .used_bytes = static_cast<u16>(event.pattern.used_bytes),
                       .index = event.site,
                       .first_line = static_cast<int>(record_->lines.size())};
    if (event.space == Space::global && event.faulted == 0) add_lines(event, recorded);
    cached_wavefronts_[event.site].space = event.space;
    if (detail_ == Detail::everything) recorded.wavefronts = count_wavefronts(event, recorded);
    work_ += count_request_work(recorded.line_count);
    record_->warps[event.warp].push_back(recorded);
    return 0;
  }

 private:
  struct CachedWavefronts {
    u64 pattern_version = 0;
    u64 alignment = 0;
    int count = 0;
    Space space = Space::global;
  };

  void add_lines(const RequestEvent& event, WarpEvent& recorded) {
    std::vector<LineAccess>& lines = record_->lines;
    const Site& site = code_.program.sites[event.site];
    i64 run_bytes = 0;
    for (const AccessPattern::Run& run :
         std::span(event.pattern.runs.data(), event.pattern.run_count)) {
      const u64 first = flatten_address(launch_, event.first + run.first);
      const u64 end = first + (run.end - run.first);
      run_bytes += run.end - run.first;
      for (u64 line = first / kLineBytes; line * kLineBytes < end; ++line) {
        if (std::ssize(lines) == recorded.first_line || lines.back().line != line)
          lines.push_back({.line = line});
        const u64 start = line * kLineBytes;
        lines.back().word_mask |=
            make_word_mask(std::max(first, start) - start, std::min<u64>(end - start, kLineBytes));
      }
    }
    const std::span added = std::span(lines).subspan(recorded.first_line);
    // Runs bridge small gaps, which a store leaves unwritten.
    if (site.kind != AccessKind::load && run_bytes > event.pattern.used_bytes)
      set_lane_words(event, site.bytes, added);
    std::ranges::for_each(added, set_sector_masks);
    recorded.line_count = static_cast<u8>(added.size());
    if (site.kind == AccessKind::atomic) {
      recorded.atomic_operations =
          static_cast<u16>(compute_request_cost(site, event.space, event.addresses, event.pattern)
                               .get_hardware_sectors());
    }
  }

  void set_lane_words(const RequestEvent& event, i64 bytes, std::span<LineAccess> lines) const {
    for (LineAccess& access : lines) access.word_mask = 0;
    for_each_lane(event.pattern.mask, [&](int lane) {
      const u64 address = flatten_address(launch_, event.addresses[lane]);
      const auto access = std::ranges::find(lines, address / kLineBytes, &LineAccess::line);
      if (access != lines.end())
        access->word_mask |= make_word_mask(address % kLineBytes, address % kLineBytes + bytes);
    });
  }

  // L1's data has the banks of shared memory. Constant memory serves one address at a time, and
  // local memory interleaves the lanes, so only different offsets conflict.
  u8 count_wavefronts(const RequestEvent& event, const WarpEvent& recorded) {
    const Site& site = code_.program.sites[event.site];
    CachedWavefronts& cached = cached_wavefronts_[event.site];
    if (cached.pattern_version != event.pattern.version ||
        cached.alignment != event.first % kBankBytes) {
      cached.pattern_version = event.pattern.version;
      cached.alignment = event.first % kBankBytes;
      const int distinct_count = count_distinct_addresses(event, site.bytes);
      switch (event.space) {
        case Space::shared: cached.count = count_shared_wavefronts(site, event); break;
        case Space::constant: cached.count = distinct_count > 1 ? 2 * distinct_count : 0; break;
        case Space::local:
          cached.count =
              std::max(distinct_count, static_cast<int>(ceil_div(site.bytes, kBankBytes)));
          break;
        case Space::global:
          cached.count = compute_wavefronts(
                             event.addresses, event.pattern.mask, site.bytes,
                             site.kind == AccessKind::load ? AccessKind::load : AccessKind::store)
                             .count;
      }
    }
    return static_cast<u8>(
        std::clamp<i64>(cached.count, ceil_div(recorded.line_count, kTagsPerCycle), 255));
  }

  const MachineCode& code_;
  const Launch& launch_;
  Detail detail_;
  MarkedPlan marked_;
  MemoryImage memory_;
  std::vector<CachedWavefronts> cached_wavefronts_;  // by site
  Executor executor_;
  BlockRecord* record_ = nullptr;
  double work_ = 0;
};

BlockRecorder::BlockRecorder(const MachineCode& code, const Launch& launch,
                             std::optional<i64> max_iterations, Detail detail,
                             const Deadline& deadline)
    : run_(std::make_unique<Run>(code, launch, max_iterations, detail, deadline)) {}

BlockRecorder::~BlockRecorder() = default;

double BlockRecorder::record_block(i64 block, BlockRecord& record) {
  return run_->record_block(block, record);
}

}  // namespace wg::sampling
