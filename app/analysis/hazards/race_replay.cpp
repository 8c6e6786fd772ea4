#include "analysis/hazards/race_replay.hpp"

#include <algorithm>
#include <cstring>

#include "analysis/hazards/access_ranges.hpp"
#include "base/error.hpp"
#include "emulator/executor.hpp"
#include "emulator/lane_delay.hpp"
#include "emulator/lanewise.hpp"
#include "launch/contents.hpp"

namespace wg {
namespace {

constexpr std::size_t kMaxRecordedStores = 4096;
constexpr i64 kMaxDelayCount = 4096;

// The scalar that starts at `data`, as the array declares it, or else as an unsigned integer.
double decode_value(const Launch& launch, const ArrayLocation& location, const u8* data,
                    i64 bytes) {
  const Element& element = launch.arrays[location.array].element;
  const Field* field = element.find_field(location.byte % element.bytes);
  const bool is_declared =
      field != nullptr && field->scalar != Scalar::pointer && field->bytes <= bytes;
  return is_declared
             ? decode_scalar(field->scalar, field->bytes, data)
             : decode_scalar(Scalar::uint, std::min<i64>(std::bit_floor<u64>(bytes), 8), data);
}

class OrderObserver final : public Observer {
 public:
  struct Side {
    ThreadAccess access;
    i64 execution_count = 0;  // of its site by its thread, before the racing one
    bool has_run = false;
    RaceValue before;
    RaceValue after;
  };
  struct Store {
    ArrayLocation location;
    double value = 0;
  };

  OrderObserver(const Launch& launch, const Race& race)
      : sides{Side{race.first}, Side{race.second}},
        launch_(launch),
        race_(race),
        space_(launch.arrays[race.location.array].space),
        is_set_(space_ != Space::shared) {}

  i64 handle_request(const RequestEvent& event) override {
    if (event.space != Space::global && event.space != Space::shared) return 0;
    for (Side& side : sides) {
      const int lane = side.access.thread % kWarpSize;
      if (event.block != side.access.block || event.warp != side.access.get_warp() ||
          ((event.pattern.mask & ~event.faulted) >> lane & 1) == 0)
        continue;
      if (side.has_run && side.access.kind == AccessKind::load && event.kind == AccessKind::store &&
          reader_stores.size() < kMaxRecordedStores) {
        const ArrayLocation location = locate_address(launch_, event.addresses[lane]);
        reader_stores.push_back({location, get_written_value(event, lane, location, 0)});
      }
      if (!side.has_run && event.site == side.access.site) record_execution(event, lane, side);
    }
    for_each_lane(event.kind == AccessKind::load || is_set_ ? 0 : event.pattern.mask,
                  [&](int lane) { is_set_ = is_set_ || find_offset(event, lane); });
    return 0;
  }
  [[nodiscard]] bool should_receive_sync_events() const override { return true; }
  void handle_barrier(const BarrierEvent& /*event*/) override { ++barrier_count_; }

  std::array<Side, 2> sides;
  std::vector<Store> reader_stores;  // after its racing load

 private:
  // Of the race's address within the lane's access.
  [[nodiscard]] std::optional<i64> find_offset(const RequestEvent& event, int lane) const {
    const u64 offset = get_address_key(space_, race_.address) -
                       get_address_key(event.space, event.addresses[lane]);
    return event.space == space_ && offset < static_cast<u64>(get_access_bytes(event.op))
               ? std::optional<i64>(offset)
               : std::nullopt;
  }

  [[nodiscard]] double get_written_value(const RequestEvent& event, int lane,
                                         const ArrayLocation& location, i64 offset) const {
    const Op& op = event.op;
    const i64 item = offset / op.item_bytes;
    u64 bits = get_lane(event.registers, op.in[item + 1], lane);
    if (op.access == AccessKind::atomic) {
      u64 old = 0;
      std::memcpy(&old, event.get_memory(lane) + item * op.item_bytes, op.item_bytes);
      bits = op.combine(old, bits, get_lane(event.registers, op.in[2], lane));
    }
    return decode_value(launch_, location,
                        reinterpret_cast<const u8*>(&bits) + offset % op.item_bytes,
                        op.item_bytes - offset % op.item_bytes);
  }

  void record_execution(const RequestEvent& event, int lane, Side& side) const {
    const std::optional<i64> offset = find_offset(event, lane);
    side.has_run =
        offset && (race_.scope == RaceScope::grid || barrier_count_ == race_.barrier_count);
    if (!side.has_run) {
      ++side.execution_count;
      return;
    }
    if (is_set_) {
      side.before = decode_value(launch_, race_.location, event.get_memory(lane) + *offset,
                                 event.op.item_bytes - *offset % event.op.item_bytes);
    }
    side.after = event.kind == AccessKind::load
                     ? side.before
                     : get_written_value(event, lane, race_.location, *offset);
  }

  const Launch& launch_;
  const Race& race_;
  Space space_;
  bool is_set_;
  int barrier_count_ = 0;
};

// Runs the race's blocks. With `delayed`, that side waits before its execution number
// `execution_count` until the other has run. Returns whether both ran, in that order.
bool run_order(const Plan& plan, OrderObserver& observer, std::optional<int> delayed,
               i64 execution_count, const Deadline& deadline) {
  const OrderObserver::Side& later = observer.sides[delayed.value_or(0)];
  const OrderObserver::Side& earlier = observer.sides[1 - delayed.value_or(0)];
  const bool is_one_block = earlier.access.block == later.access.block;
  const bool is_one_warp = is_one_block && earlier.access.get_warp() == later.access.get_warp();
  const u32 lane_bit = 1U << later.access.thread % kWarpSize;
  MemoryImage memory = plan.fork_memory();
  Executor executor(plan, memory, observer, deadline);
  std::vector<Executor::BlockState> blocks;
  blocks.push_back(executor.start_block(later.access.block));
  if (!is_one_block) blocks.push_back(executor.start_block(earlier.access.block));

  constexpr auto kSuspended = Executor::Status::suspended;
  for (i64 delay_count = 0; delayed && !earlier.has_run;) {
    if (later.has_run || delay_count > kMaxDelayCount ||
        executor.resume_block(blocks[0], 0) != kSuspended)
      return false;
    const std::optional<PendingOperation> pending = find_pending_operation(blocks[0]);
    if (!pending || pending->warp != later.access.get_warp() || (pending->mask & lane_bit) == 0 ||
        plan.ops[pending->pc].kind != Op::Kind::access ||
        plan.ops[pending->pc].target != later.access.site ||
        later.execution_count != execution_count) {
      executor.resume_block(blocks[0], 1);
    } else if (is_one_block) {
      delay_lanes(blocks[0], is_one_warp ? lane_bit : pending->mask);
      ++delay_count;
    } else if (executor.resume_block(blocks[1], 1) != kSuspended) {
      break;
    }
  }
  if (delayed && !earlier.has_run) return false;
  // Each block gets turns, since one may wait for the other.
  constexpr i64 kStepsPerTurn = 1 << 16;
  while (std::ranges::contains(blocks, kSuspended, &Executor::BlockState::status)) {
    for (Executor::BlockState& block : blocks) executor.resume_block(block, kStepsPerTurn);
  }
  return earlier.has_run && later.has_run;
}

void replay_race(const Plan& plan, Race& race, const Deadline& deadline) {
  const Launch& launch = *plan.launch;
  OrderObserver unforced(launch, race);
  const auto make_deadline = [&] {
    return deadline.limit_duration(std::chrono::milliseconds(400));
  };
  if (!run_order(plan, unforced, std::nullopt, 0, make_deadline())) return;
  std::array<std::vector<OrderObserver::Store>, 2> stores;
  for (const int earlier : {0, 1}) {
    const int later = 1 - earlier;
    OrderObserver observer(launch, race);
    if (!run_order(plan, observer, later, unforced.sides[later].execution_count, make_deadline()))
      continue;
    const auto& sides = observer.sides;
    const bool reads_earlier = sides[earlier].access.kind == AccessKind::load;
    race.orders[earlier] = {
        .element_values = {sides[earlier].before, sides[later].before, sides[later].after},
        .result = reads_earlier ? sides[earlier].before : sides[later].after};
    stores[earlier] = std::move(observer.reader_stores);
  }
  if (!race.orders[0] || !race.orders[1]) return;

  // Global memory is what the kernel's author sees.
  std::optional<std::size_t> shown;
  for (std::size_t index = 0; index < std::min(stores[0].size(), stores[1].size()) &&
                              stores[0][index].location == stores[1][index].location;
       ++index) {
    if (std::bit_cast<u64>(stores[0][index].value) == std::bit_cast<u64>(stores[1][index].value))
      continue;
    const bool is_global = launch.arrays[stores[0][index].location.array].space == Space::global;
    if (!shown || is_global) shown = index;
    if (is_global) break;
  }
  if (!shown) return;
  for (const int index : {0, 1}) {
    RaceOrder& order = *race.orders[index];
    const OrderObserver::Store& store = stores[index][*shown];
    order.result_location = store.location;
    order.is_result_loaded_value = order.result == store.value;
    if (order.result) order.result = store.value;
  }
}

}  // namespace

void replay_races(HazardReport& report, const Launch& launch, const Deadline& deadline) {
  if (report.races.empty()) return;
  const Plan plan = make_plan(*report.program, launch, ValueMode::all, SyncEvents::kept);
  // A program's launch may have no snapshot of its memory, and the race is then shown without
  // values.
  for (Race& race : report.races)
    std::ignore = try_invoke([&] { replay_race(plan, race, deadline); });
}

}  // namespace wg
