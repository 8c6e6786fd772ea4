// ptxas moves a load up to just after the last branch, barrier or store that may alias it, as far
// as registers allow. So between two such boundaries an instruction issues when its operands are
// ready, and a warp passes a boundary when everything before it has issued.
//
// The critical path leaves out contention, which solve_time adds. But the queue for L1 decides how
// warps interleave, and so what the caches keep: each warp's waits in it are summed apart from its
// path, and the sum of the two orders the requests.
#include "analysis/performance/sampling/sm_replay.hpp"

#include <algorithm>
#include <deque>
#include <queue>

#include "analysis/performance/sampling/sm_caches.hpp"

namespace wg::sampling {
namespace {

constexpr double kIssueCycles = 1.5;  // between a warp's independent instructions
constexpr double kBranchCycles = 10;
constexpr double kBarrierCycles = 20;
constexpr double kConstantCycles = 8;
constexpr double kTurnCycles = 16;      // a warp yields before a request that is this much later
constexpr int kReservedRegisters = 12;  // for addresses and counters, so not for loads in flight
constexpr std::size_t kMaxIntervals = 48;

const PathTime& get_later(const PathTime& a, const PathTime& b) {
  return std::max(a, b, [](const PathTime& x, const PathTime& y) { return x.cycles < y.cycles; });
}

PathTime add_cycles(PathTime time, double cycles) {
  time.cycles += cycles;
  return time;
}

struct Warp {
  int slot = 0;
  int index = 0;                        // in its block
  std::span<const WarpEvent> events;    // those that remain
  const MachineBlock* block = nullptr;  // null between two
  int instruction = 0;
  int unrolled_count = 0;  // iterations since the last boundary
  PathTime boundary;
  PathTime last_issue;
  double queue_cycles = 0;
  double issue_count = 0;  // since the boundary
  double total_issue_count = 0;
  std::array<PathTime, 2> last_stores{};  // to global and to shared memory
  std::vector<PathTime> registers;
  std::deque<PathTime> loads_in_flight;  // one for each register
  bool is_at_barrier = false;
  std::vector<WarpInterval>* intervals = nullptr;
  double interval_start_count = 0;  // of `total_issue_count`
};

// One resident block.
struct Slot {
  std::size_t record = 0;
  PathTime start;
  PathTime end;
  double queued_end_cycles = 0;
  int live_count = 0;
  int waiting_count = 0;
};

class Replay {
 public:
  explicit Replay(const ReplayInput& input)
      : input_(input),
        code_(input.code),
        profile_(input.profile),
        warps_per_block_(static_cast<int>(input.occupancy.warps_per_block)),
        max_loads_in_flight_(std::max(input.occupancy.register_count - kReservedRegisters, 8)),
        caches_(input.profile, input.occupancy, input.sharing),
        slots_(std::min<std::size_t>(input.occupancy.resident_blocks, input.records.size())),
        warps_(slots_.size() * warps_per_block_) {
    result_.site_work.resize(code_.program.sites.size());
    result_.site_requests.resize(code_.program.sites.size());
    result_.warp_intervals.resize(ceil_div(std::ssize(warps_), kSchedulerCount));
    for (int index = 0; index < std::ssize(warps_); ++index) {
      warps_[index].slot = index / warps_per_block_;
      warps_[index].index = index % warps_per_block_;
      warps_[index].registers.resize(code_.register_count);
    }
  }

  ReplayResult run_blocks() {
    for (int slot = 0; slot < std::ssize(slots_); ++slot) start_block(slot);
    for (std::size_t index = 0; index < warps_.size(); index += kSchedulerCount)
      warps_[index].intervals = &result_.warp_intervals[index / kSchedulerCount];
    while (!turns_.empty()) {
      const Turn turn = turns_.top();
      turns_.pop();
      now_cycles_ = turn.cycles;
      run_warp(*turn.warp);
    }
    return std::move(result_);
  }

 private:
  struct Turn {
    double cycles = 0;
    i64 number = 0;
    Warp* warp = nullptr;
    bool operator<(const Turn& other) const {  // the queue's top is its greatest element
      return std::tie(cycles, number) > std::tie(other.cycles, other.number);
    }
  };

  void schedule_warp(Warp& warp, double cycles) {
    turns_.push({cycles + warp.queue_cycles, turn_count_++, &warp});
  }

  std::span<Warp> get_warps(int slot) {
    return std::span(warps_).subspan(std::size_t{1} * slot * warps_per_block_, warps_per_block_);
  }

  void start_block(int slot_index) {
    if (next_record_ == input_.records.size()) return;
    Slot& slot = slots_[slot_index];
    slot = {next_record_++, slot.end, slot.end, slot.queued_end_cycles, warps_per_block_};
    for (Warp& warp : get_warps(slot_index)) {
      warp.events = input_.records[slot.record].warps[warp.index];
      warp.boundary = warp.last_issue = slot.start;
      warp.queue_cycles = slot.queued_end_cycles - slot.start.cycles;
      warp.total_issue_count = 0;
      warp.intervals = nullptr;
      schedule_warp(warp, slot.start.cycles);
    }
  }

  void end_block(int slot_index) {
    const Slot& slot = slots_[slot_index];
    const double weight = input_.weights[slot.record];
    result_.path.cycles += weight * (slot.end.cycles - slot.start.cycles);
    result_.path.miss_waits +=
        static_cast<float>(weight * (slot.end.miss_waits - slot.start.miss_waits));
    result_.path.dram_waits +=
        static_cast<float>(weight * (slot.end.dram_waits - slot.start.dram_waits));
    result_.longest_warp_instructions +=
        weight * std::ranges::max_element(get_warps(slot_index), {}, &Warp::total_issue_count)
                     ->total_issue_count;
    start_block(slot_index);
  }

  // Runs until the warp waits for a barrier, yields or ends.
  void run_warp(Warp& warp) {
    Slot& slot = slots_[warp.slot];
    while (warp.block != nullptr || !warp.events.empty()) {
      if (warp.block != nullptr) {
        if (!run_basic_block(warp)) return;
        continue;
      }
      const WarpEvent& event = warp.events.front();
      warp.events = warp.events.subspan(1);
      if (event.kind == WarpEvent::Kind::basic_block) {
        warp.block = &code_.blocks[event.index];
        warp.instruction = warp.block->first_instruction;
        warp.total_issue_count += warp.block->issue_count;
      } else if (event.kind == WarpEvent::Kind::request) {
        access_memory(warp, event, warp.last_issue);  // its lanes had waited at a shuffle
      } else {
        warp.is_at_barrier = result_.has_barriers = true;
        ++slot.waiting_count;
        release_barrier(warp.slot);
        return;
      }
    }
    pass_boundary(warp);
    add_interval(warp, 0, WarpInterval::Wait::none, 0);
    slot.end = get_later(slot.end, warp.boundary);
    slot.queued_end_cycles =
        std::max(slot.queued_end_cycles, warp.boundary.cycles + warp.queue_cycles);
    if (--slot.live_count == 0) {
      end_block(warp.slot);
    } else {
      release_barrier(warp.slot);
    }
  }

  void release_barrier(int slot_index) {
    Slot& slot = slots_[slot_index];
    if (slot.waiting_count < slot.live_count) return;
    slot.waiting_count = 0;
    PathTime release;
    double queued_cycles = 0;
    for (const Warp& warp : get_warps(slot_index)) {
      if (!warp.is_at_barrier) continue;
      release = get_later(release, add_cycles(warp.boundary, kBarrierCycles));
      queued_cycles =
          std::max(queued_cycles, warp.boundary.cycles + kBarrierCycles + warp.queue_cycles);
    }
    for (Warp& warp : get_warps(slot_index)) {
      if (!std::exchange(warp.is_at_barrier, false)) continue;
      add_interval(warp, release.cycles - warp.boundary.cycles, WarpInterval::Wait::barrier, 0);
      warp.boundary = warp.last_issue = release;
      warp.queue_cycles = queued_cycles - release.cycles;
      schedule_warp(warp, release.cycles);
    }
  }

  static void pass_boundary(Warp& warp) {
    const double issue_cycles = warp.issue_count * kIssueCycles;
    // About half of the instructions come after a wait for L2.
    const bool has_waited = warp.last_issue.miss_waits > warp.boundary.miss_waits;
    const PathTime end = get_later(add_cycles(warp.boundary, issue_cycles),
                                   add_cycles(warp.last_issue, has_waited ? issue_cycles / 2 : 0));
    warp.boundary = warp.last_issue = add_cycles(end, kBranchCycles);
    warp.issue_count = 0;
    warp.unrolled_count = 0;
  }

  static const WarpEvent* find_request(const Warp& warp, const MachineInstruction& instruction) {
    if (instruction.end_site == 0 || warp.events.empty()) return nullptr;
    const WarpEvent& event = warp.events.front();
    return event.kind == WarpEvent::Kind::request && event.index >= instruction.first_site &&
                   event.index < instruction.end_site
               ? &event
               : nullptr;
  }

  // Returns false if the warp yields.
  bool run_basic_block(Warp& warp) {
    for (; warp.instruction < warp.block->end_instruction; ++warp.instruction) {
      const MachineInstruction& instruction = code_.instructions[warp.instruction];
      const int* operands = code_.operands.data() + instruction.first_operand;
      const PathTime* latest = &warp.boundary;
      for (const int input : std::span(operands, instruction.input_count))
        latest = &get_later(*latest, warp.registers[input]);
      PathTime issue = *latest;
      PathTime ready = add_cycles(issue, instruction.latency_cycles);
      if (const WarpEvent* event = find_request(warp, instruction)) {
        issue = delay_request(warp, instruction, *event, issue);
        if (event->line_count > 0 && issue.cycles + warp.queue_cycles > now_cycles_ + kTurnCycles) {
          schedule_warp(warp, issue.cycles);
          return false;
        }
        for (; event != nullptr; event = find_request(warp, instruction)) {
          warp.events = warp.events.subspan(1);
          ready = get_later(ready, access_memory(warp, *event, issue));
        }
      }
      for (const int output :
           std::span(operands + instruction.input_count, instruction.output_count))
        warp.registers[output] = ready;
      if (instruction.issue_count == 0) continue;
      if (warp.intervals != nullptr) add_wait(warp, issue, instruction.line);
      warp.issue_count += instruction.issue_count;
      warp.last_issue = get_later(warp.last_issue, issue);
    }
    const int period = std::exchange(warp.block, nullptr)->boundary_period;
    if (period == 1 || (period > 1 && ++warp.unrolled_count >= period)) pass_boundary(warp);
    return true;
  }

  [[nodiscard]] PathTime delay_request(const Warp& warp, const MachineInstruction& instruction,
                                       const WarpEvent& event, PathTime issue) const {
    if (event.space != Space::global && event.space != Space::shared) return issue;
    if (!instruction.is_read_only)
      issue = get_later(issue, warp.last_stores[event.space == Space::shared ? 1 : 0]);
    const bool needs_register = event.space == Space::global && instruction.output_count > 0;
    return needs_register && std::ssize(warp.loads_in_flight) >= max_loads_in_flight_
               ? get_later(issue, warp.loads_in_flight.front())
               : issue;
  }

  // Returns when the result is ready.
  PathTime access_memory(Warp& warp, const WarpEvent& event, const PathTime& issue) {
    const Site& site = code_.program.sites[event.index];
    const bool is_shared = event.space == Space::shared;
    MemoryWork work;
    (is_shared ? work.shared_wavefronts : work.global_wavefronts) = event.wavefronts;
    LoadResult result{issue.cycles + (is_shared ? profile_.shared_latency_cycles
                                      : event.space == Space::constant
                                          ? kConstantCycles
                                          : profile_.l1_latency_cycles)};
    if (event.line_count > 0) {
      const double arrival_cycles = std::max(issue.cycles + warp.queue_cycles, now_cycles_);
      warp.queue_cycles += std::max(l1_free_cycles_ - arrival_cycles, 0.0);
      l1_free_cycles_ = std::max(l1_free_cycles_, arrival_cycles) + event.wavefronts;
      result = access_lines(warp, event, issue.cycles + warp.queue_cycles, work);
      result.ready_cycles -= warp.queue_cycles;
    }
    const double weight = input_.weights[slots_[warp.slot].record];
    result_.site_work[event.index].add_scaled(work, weight);
    result_.site_requests[event.index] += weight;
    const double extra_cycles = std::max(event.wavefronts - 1, 0);
    warp.issue_count += extra_cycles / kIssueCycles;
    if (site.kind != AccessKind::load && event.space != Space::local)
      warp.last_stores[is_shared ? 1 : 0] = add_cycles(issue, extra_cycles);
    const PathTime ready{result.ready_cycles + extra_cycles, issue.miss_waits + result.miss_waits,
                         issue.dram_waits + result.dram_waits};
    if (site.kind == AccessKind::load && event.space == Space::global) {
      for (i64 byte = 0; byte < site.bytes; byte += 4) warp.loads_in_flight.push_back(ready);
      while (std::ssize(warp.loads_in_flight) > max_loads_in_flight_)
        warp.loads_in_flight.pop_front();
    }
    return ready;
  }

  LoadResult access_lines(const Warp& warp, const WarpEvent& event, double issue_cycles,
                          MemoryWork& work) {
    const Site& site = code_.program.sites[event.index];
    const BlockRecord& record = input_.records[slots_[warp.slot].record];
    const SmCaches::Request request{record.block, issue_cycles, record.get_lines(event)};
    LoadResult result{issue_cycles};
    work.global_requests = 1;
    (site.kind == AccessKind::load ? work.read_used_bytes : work.write_used_bytes) =
        event.used_bytes;
    if (site.kind == AccessKind::load) {
      result = caches_.load_lines(request, bypasses_l1_[event.index], work, missed_masks_);
    } else if (site.kind == AccessKind::store) {
      caches_.store_lines(request, work);
    } else {
      result = caches_.update_lines(request, work);
      const bool is_float = site.instruction.modifiers.back().contains('f');
      (is_float ? work.float_atomics : work.integer_atomics) = event.atomic_operations;
    }
    if (input_.on_request)
      input_.on_request(
          {record, warp.index, event, std::span(missed_masks_).first(event.line_count)});
    return result;
  }

  void add_wait(Warp& warp, const PathTime& issue, int line) const {
    using enum WarpInterval::Wait;
    const double cycles = issue.cycles - warp.last_issue.cycles;
    if (cycles < 0.8 * profile_.shared_latency_cycles || warp.total_issue_count == 0) return;
    // A wait for a load that overlaps an earlier one adds no round trip, so its length decides.
    const bool is_miss =
        issue.miss_waits > warp.last_issue.miss_waits || cycles > profile_.l2_latency_cycles / 2;
    const bool is_dram = issue.dram_waits - warp.last_issue.dram_waits > 0.4;
    add_interval(warp, cycles, !is_miss ? l1 : is_dram ? dram : l2, line);
  }

  void add_interval(Warp& warp, double wait_cycles, WarpInterval::Wait wait, int line) const {
    if (warp.intervals == nullptr) return;
    double issued_count = warp.total_issue_count;
    for (int index = warp.instruction; warp.block != nullptr && index < warp.block->end_instruction;
         ++index)
      issued_count -= code_.instructions[index].issue_count;
    const double count = issued_count - std::exchange(warp.interval_start_count, issued_count);
    warp.intervals->push_back(
        {static_cast<float>(count), static_cast<float>(wait_cycles), wait, line});
    if (warp.intervals->size() == kMaxIntervals) warp.intervals = nullptr;
  }

  static std::vector<bool> find_uncached_sites(const Program& program) {
    std::vector<bool> is_uncached;
    is_uncached.reserve(program.sites.size());
    for (const Site& site : program.sites) {
      is_uncached.push_back(std::ranges::any_of(
          std::array{"volatile", "cg", "cv", "relaxed", "acquire"},
          [&](const char* modifier) { return site.instruction.has_modifier(modifier); }));
    }
    return is_uncached;
  }

  const ReplayInput& input_;
  const MachineCode& code_;
  const GpuProfile& profile_;
  int warps_per_block_;
  int max_loads_in_flight_;
  std::vector<bool> bypasses_l1_ = find_uncached_sites(code_.program);  // by site
  SmCaches caches_;
  std::vector<Slot> slots_;
  std::vector<Warp> warps_;
  std::priority_queue<Turn> turns_;
  i64 turn_count_ = 0;
  double now_cycles_ = 0;
  double l1_free_cycles_ = 0;
  std::size_t next_record_ = 0;
  std::array<u8, 256> missed_masks_{};
  ReplayResult result_;
};

}  // namespace

ReplayResult replay_blocks(const ReplayInput& input) { return Replay(input).run_blocks(); }

}  // namespace wg::sampling
