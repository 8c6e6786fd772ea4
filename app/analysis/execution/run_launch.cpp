// Blocks run in parallel on the assumption that they are independent, which is checked afterwards
// byte by byte. If they were not, memory is restored and they run again, in order.
#include "analysis/execution/run_launch.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <ranges>
#include <unordered_set>

#include "analysis/execution/footprint.hpp"
#include "analysis/traffic/launch_count.hpp"
#include "base/error.hpp"
#include "platform/zeroed_memory.hpp"
#include "ptx/symbols.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;
using Clock = Deadline::Clock;

// The first blocks run alone for this long, which shows whether the others are worth threads.
constexpr auto kTrialDuration = 500us;
constexpr auto kBackupDurationPerByte = 1ns;

struct Worker {
  Worker(const Plan& plan, MemoryImage& image, const RunOptions& options,
         const AllocationSet& compared_arrays)
      : observer(options.make_observer ? options.make_observer(plan) : nullptr),
        footprint(*plan.launch, compared_arrays),
        count(plan, image,
              {.observer = observer.get(),
               .batch_observer = &footprint,
               .deadline = options.deadline,
               .max_printed_bytes = options.max_printed_bytes,
               .max_warp_steps = options.max_warp_steps}) {}

  std::unique_ptr<Observer> observer;
  Footprint footprint;
  CountWorker count;
};

AllocationSet get_global_arrays(const Launch& launch) {
  AllocationSet arrays;
  for (const auto& [index, array] : std::views::enumerate(launch.arrays))
    arrays[get_array_allocation_id(static_cast<int>(index))] = array.space != Space::shared;
  return arrays;
}

u64 compute_stamp(std::span<const AllocationUse> uses, const DeviceMemory& memory) {
  u64 stamp = 0;
  for (const AllocationUse& use : uses) {
    stamp = hash_index(stamp, memory.compute_version(use.id, use.read));
    stamp = hash_index(stamp, memory.compute_version(use.id, use.written));
  }
  return stamp;
}

class LaunchRunner {
 public:
  LaunchRunner(const Plan& plan, DeviceMemory& memory, const RunOptions& options)
      : plan_(plan),
        launch_(*plan.launch),
        memory_(memory),
        options_(options),
        stored_arrays_(plan.stored & get_global_arrays(launch_)),
        count_(plan, {.deadline = options.deadline, .progress = options.progress},
               options.max_printed_bytes, false) {
    for (int array = 0; array < std::ssize(launch_.arrays); ++array) map_array(array);
  }

  LaunchRun run_blocks() {
    const i64 thread_count = choose_threads();
    Worker& first = add_worker(thread_count > 1 ? stored_arrays_ : AllocationSet());
    if (thread_count > 1 && run_trial(first)) run_in_parallel(thread_count);
    first.footprint.stop_comparing();
    count_.run_chunks(first.count, 1);

    LaunchRun run{.is_finished = !count_.is_cancelled(),
                  .uses = Footprint::collect_uses(get_footprints())};
    for (Worker& worker : workers_) {
      count_.merge_worker(worker.count);
      if (worker.observer) run.observers.push_back(std::move(worker.observer));
    }
    run.totals = count_.take_totals();
    return run;
  }

 private:
  void map_array(int array) {
    if (!is_captured_array(launch_, array)) {
      image_.add_allocation(make_initial_allocation(launch_, array));
      return;
    }
    const Array& descriptor = launch_.arrays[array];
    Allocation mapped{.row_pitch_bytes = descriptor.has_separate_rows()
                                             ? descriptor.pitch_bytes
                                             : descriptor.get_storage_bytes()};
    for (const DeviceAllocation& allocation : launch_.captured->arrays[array].allocations) {
      // The points-to analysis has shown that no store reaches the other arrays.
      mapped.rows.push_back(
          stored_arrays_.has_array(array)
              ? stored_bytes_.emplace_back(memory_.get_writable_bytes(allocation.id)).data()
              : const_cast<u8*>(memory_.get_bytes(allocation.id).data()));
    }
    image_.add_allocation(std::move(mapped));
  }

  [[nodiscard]] bool needs_backup() const { return (plan_.loaded & stored_arrays_).any(); }

  [[nodiscard]] i64 choose_threads() const {
    if (plan_.has_block_interaction || (plan_.atomically_updated & stored_arrays_).any()) return 1;
    for (int array = 0; array < std::ssize(launch_.arrays); ++array) {
      const bool is_restorable =
          is_captured_array(launch_, array) || launch_.arrays[array].internal;
      if (stored_arrays_.has_array(array) && !is_restorable) return 1;
    }
    return std::min(options_.threads > 0 ? options_.threads : get_core_count(),
                    count_.get_chunk_count() - 1);
  }

  Worker& add_worker(const AllocationSet& compared_arrays) {
    return workers_.emplace_back(plan_, image_, options_, compared_arrays);
  }

  [[nodiscard]] std::vector<const Footprint*> get_footprints() const {
    return workers_ |
           std::views::transform([](const Worker& worker) { return &worker.footprint; }) |
           std::ranges::to<std::vector>();
  }

  [[nodiscard]] i64 count_backup_bytes() const {
    i64 bytes = 0;
    for (const std::span<u8> contents : stored_bytes_) bytes += std::ssize(contents);
    return needs_backup() ? bytes : 0;
  }

  // Returns whether the remaining blocks should run in parallel.
  bool run_trial(Worker& worker) {
    const Clock::time_point start = Clock::now();
    do {
      count_.run_chunk(worker.count);
    } while (options_.threads == 0 && count_.has_remaining_chunks() &&
             Clock::now() - start < kTrialDuration);
    const i64 chunks_done = count_.get_next_chunk();
    const Clock::duration remaining =
        (Clock::now() - start) / chunks_done * (count_.get_chunk_count() - chunks_done);
    return count_.has_remaining_chunks() &&
           (options_.threads > 0 ||
            remaining > 2 * kTrialDuration + count_backup_bytes() * kBackupDurationPerByte);
  }

  // On a conflict, leaves the blocks to be run again. If the kernel loads nothing that it stores,
  // they will then write the same bytes, and no backup is needed.
  void run_in_parallel(i64 thread_count) {
    const std::shared_ptr<u8> backup = allocate_zeroed(count_backup_bytes());
    if (!backup) return;
    const auto copy_backup = [&](bool is_restoring) {
      u8* saved = backup.get();
      for (const std::span<u8> contents : stored_bytes_) {
        std::copy_n(is_restoring ? saved : contents.data(), contents.size(),
                    is_restoring ? contents.data() : saved);
        saved += contents.size();
      }
    };
    if (needs_backup()) copy_backup(false);
    const i64 first_chunk = count_.get_next_chunk();
    for (i64 index = 0; index < thread_count; ++index) add_worker(stored_arrays_);
    std::atomic<std::size_t> next_worker = 1;
    run_on_threads(thread_count,
                   [&] { count_.run_chunks(workers_[next_worker++].count, thread_count); });
    if (count_.is_cancelled() || !Footprint::has_conflict(get_footprints())) return;
    while (workers_.size() > 1) workers_.pop_back();
    if (needs_backup()) copy_backup(true);
    count_.restart_at_chunk(first_chunk);
  }

  const Plan& plan_;
  const Launch& launch_;
  DeviceMemory& memory_;
  const RunOptions& options_;
  AllocationSet stored_arrays_;
  LaunchCount count_;
  MemoryImage image_;
  std::vector<std::span<u8>> stored_bytes_;
  std::deque<Worker> workers_;
};

// malloc and free change the heap with no request.
void add_heap_use(const Plan& plan, std::vector<AllocationUse>& uses) {
  const Launch& launch = *plan.launch;
  const auto array = static_cast<int>(
      std::ranges::find(launch.arrays, ptx::kHeapSymbol, &Array::symbol) - launch.arrays.begin());
  if (!is_captured_array(launch, array) || !plan.stored.has_array(array)) return;
  const DeviceAllocation& heap = launch.captured->arrays[array].allocations.front();
  std::erase_if(uses, [&](const AllocationUse& use) { return use.id == heap.id; });
  uses.insert(std::ranges::lower_bound(uses, heap.id, {}, &AllocationUse::id),
              {heap.id, {0, heap.bytes}, {0, heap.bytes}});
}

void check_faults(const Launch& launch, std::vector<Fault>& faults, const DeviceMemory& memory) {
  const auto is_null_access = [](const Fault& fault) {
    return fault.is_access() && fault.kind == FaultKind::out_of_bounds &&
           fault.address < kHostImageBegin;
  };
  // A large index into a null pointer reaches the addresses of the host's own variables.
  const auto null_access = std::ranges::find_if(faults, is_null_access);
  faults.erase(std::remove_if(null_access, faults.end(),
                              [](const Fault& fault) {
                                return fault.kind == FaultKind::host_pointer &&
                                       fault.address < kDeviceAddressBegin;
                              }),
               faults.end());
  for (const Fault& fault : faults) {
    const DeviceAllocation* allocation =
        fault.is_access() ? memory.find_allocation(fault.address) : nullptr;
    if (allocation == nullptr || allocation->is_freed ||
        !allocation->contains_range(fault.address, 1) ||
        launch.captured->find_translation(fault.address) != nullptr)
      continue;
    throw Error(
        ErrorKind::unsupported, fault.line,
        "the emulator cannot follow this pointer: it leads to an allocation whose address "
        "is neither an argument nor stored, aligned and whole, in memory that one leads to");
  }
}

// A launch that reads none of the bytes that it writes has the same effect when it runs again.
bool is_repeatable(const LaunchRun& run) {
  const auto reads_own_output = [](const AllocationUse& use) {
    return !use.read.is_empty() && !use.written.is_empty() && use.read.begin < use.written.end &&
           use.written.begin < use.read.end;
  };
  return run.totals.complete && std::ranges::none_of(run.uses, reads_own_output) &&
         !std::ranges::contains(run.totals.faults, FaultKind::host_pointer, &Fault::kind);
}

}  // namespace

LaunchRun run_launch(const Program& program, const Launch& launch, DeviceMemory& memory,
                     const RunOptions& options) {
  const auto plan = std::make_shared<const Plan>(
      make_plan(program, launch, ValueMode::all,
                options.make_observer ? SyncEvents::kept : SyncEvents::dropped));
  LaunchRun run = LaunchRunner(*plan, memory, options).run_blocks();
  run.plan = plan;
  add_heap_use(*plan, run.uses);
  check_faults(launch, run.totals.faults, memory);
  if (is_repeatable(run)) run.repeat_stamp = compute_stamp(run.uses, memory);
  return run;
}

bool is_repeated_launch(const LaunchRun& run, const DeviceMemory& memory) {
  return run.repeat_stamp && *run.repeat_stamp == compute_stamp(run.uses, memory);
}

bool may_follow_stored_pointers(const Program& program) {
  std::unordered_set<u32> loaded_words;  // registers that may derive from a load of 8 bytes
  const auto is_loaded = [&](Register input) {
    return input.bits > 1 && loaded_words.contains(input.word);
  };
  for (std::size_t size = ~std::size_t{0};
       std::exchange(size, loaded_words.size()) != loaded_words.size();) {
    for (const Op& op : program.ops) {
      const bool is_access = op.kind == Op::Kind::access;
      // printf follows pointers for %s.
      if (op.kind == Op::Kind::print || (is_access && !op.shared_address && is_loaded(op.in[0])))
        return true;
      if (is_access ? op.item_bytes * op.item_count < 8 : std::ranges::none_of(op.in, is_loaded))
        continue;
      for (const Register output : op.out) {
        if (output.bits > 1) loaded_words.insert(output.word);
      }
    }
  }
  return false;
}

}  // namespace wg
