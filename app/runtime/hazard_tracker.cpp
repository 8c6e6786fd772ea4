#include "runtime/hazard_tracker.hpp"

#include "analysis/hazards/check_hazards.hpp"
#include "analysis/hazards/initialisation_checker.hpp"

namespace wg {
namespace {

struct HazardState {
  struct Writer {
    int record = -1;
    ByteInterval addresses;  // from the first byte that it wrote to the last
  };

  std::map<const CompiledKernel*, HazardKernel> kernels;
  AddressSet written;
  std::set<DeviceAllocationId> complete_allocations;  // a cache: all their bytes are in `written`
  i64 write_generation = 0;
  std::map<DeviceAllocationId, Writer> last_writers;
  std::map<DeviceAllocationId, Writer> tainted;  // by a launch that read unwritten device memory
};

HazardState& get_hazard_state(Runtime& runtime) {
  auto& state = runtime.get_state<std::shared_ptr<HazardState>>();
  if (!state) state = std::make_shared<HazardState>();
  return *state;
}

ByteInterval make_address_range(u64 address, i64 bytes) {
  return {static_cast<i64>(address), static_cast<i64>(address) + bytes};
}

// Surfaces write a cudaArray without a memory instruction that the check sees.
bool has_unwritten_bytes(Runtime& runtime, const DeviceAllocation* allocation) {
  if (allocation == nullptr || allocation->is_freed) return false;
  HazardState& state = get_hazard_state(runtime);
  const AllocationRecord& record = runtime.recorder.get_allocation(allocation->id);
  if ((record.kind != AllocationKind::device && record.kind != AllocationKind::pitched) ||
      record.is_array || record.is_internal || state.complete_allocations.contains(record.id))
    return false;
  if (!state.written.contains_range(make_address_range(record.address, record.bytes))) return true;
  state.complete_allocations.insert(record.id);
  return false;
}

// Keeps a run's writes apart, since the check may start again.
class LaunchInitialisation final : public DeviceInitialisation {
 public:
  LaunchInitialisation(Runtime& runtime, const Launch& launch)
      : launch_(launch), written_(get_hazard_state(runtime).written) {
    for (const CapturedArray& array : launch.captured->arrays) {
      bool& is_incomplete = is_array_incomplete_.emplace_back();
      for (const DeviceAllocation& allocation : array.allocations) {
        if (wg::has_unwritten_bytes(runtime, &allocation)) {
          is_incomplete = true;
        } else if (array.allocations.size() > 1) {
          complete_rows_.insert(allocation.id);
        }
      }
    }
  }

  [[nodiscard]] bool has_unwritten_bytes(int array) const override {
    return is_array_incomplete_[array];
  }

  [[nodiscard]] bool has_byte(u64 address, i64 bytes, bool is_written) const override {
    if (!complete_rows_.empty() &&
        complete_rows_.contains(find_captured_allocation(launch_, address)->id))
      return is_written;
    ByteInterval range = make_address_range(get_real_address(launch_, address), bytes);
    if (is_written)
      return written_.find_byte(range, true) < range.end ||
             added.find_byte(range, true) < range.end;
    while ((range.begin = written_.find_byte(range, false)) < range.end) {
      const i64 next = added.find_byte(range, false);
      if (std::exchange(range.begin, next) == next) return true;
    }
    return false;
  }

  void mark_written(u64 address, i64 bytes) override {
    added.add_range(make_address_range(get_real_address(launch_, address), bytes));
  }

  AddressSet added;

 private:
  const Launch& launch_;
  const AddressSet& written_;
  std::deque<bool> is_array_incomplete_;
  std::set<DeviceAllocationId> complete_rows_;
};

// The padding of rows and of structs is copied with them, and nothing needs to write it.
bool is_padding_gap(const DeviceAllocation& allocation, const Array* array, ByteInterval gap) {
  const i64 offset = gap.begin - static_cast<i64>(allocation.address);
  const i64 bytes = gap.end - gap.begin;
  if (allocation.kind == AllocationKind::pitched &&
      offset % allocation.pitch_bytes >= allocation.extent.x &&
      offset % allocation.pitch_bytes + bytes <= allocation.pitch_bytes)
    return true;
  if (array == nullptr || bytes >= array->element.bytes) return false;
  return std::ranges::none_of(std::views::iota(offset, offset + bytes), [&](i64 byte) {
    return array->element.find_field(byte % array->element.bytes) != nullptr;
  });
}

void report_unwritten_copy(Runtime& runtime, const DeviceAllocation& source,
                           std::vector<ByteInterval> gaps) {
  HazardState& state = get_hazard_state(runtime);
  const auto writer = state.last_writers.find(source.id);
  const int index = writer != state.last_writers.end() ? writer->second.record : -1;
  const LaunchRecord* record = index >= 0 ? &runtime.recorder.record.launches[index] : nullptr;
  // The record may stand for a launch on other allocations.
  const ArrayLocation start =
      record != nullptr
          ? locate_address(*record->launch,
                           record->launch->captured->translate_address(source.address))
          : ArrayLocation{};
  const Array* array = start.array >= 0 ? &record->launch->arrays[start.array] : nullptr;
  std::erase_if(gaps, [&](ByteInterval gap) { return is_padding_gap(source, array, gap); });
  if (gaps.empty()) return;

  const UnwrittenCopy evidence{
      .address = static_cast<u64>(gaps[0].begin), .launch = index, .array = start.array};
  Incident* incident = runtime.recorder.add_incident(evidence);
  // Later rows of the same call add to its incident.
  if (auto& incidents = runtime.recorder.record.incidents;
      incident == nullptr && !incidents.empty() &&
      incidents.back().call == runtime.recorder.get_call_index() &&
      incidents.back().location == runtime.get_call().location)
    incident = &incidents.back();
  auto* copy = incident != nullptr ? std::get_if<UnwrittenCopy>(&incident->evidence) : nullptr;
  if (copy == nullptr) return;
  for (const ByteInterval& gap : gaps) copy->bytes += gap.end - gap.begin;
}

bool overlaps_writer(const HazardState::Writer& writer, ByteInterval range) {
  return range.begin < writer.addresses.end && writer.addresses.begin < range.end;
}

}  // namespace

bool HazardCheck::reads_unwritten_device_memory() const {
  return std::ranges::contains(report->uninitialised_reads, Space::global,
                               &UninitialisedRead::space);
}

bool is_hazard_check_current(Runtime& runtime, const HazardCheck& check) {
  return !check.reads_unwritten_device_memory() ||
         check.write_generation == get_hazard_state(runtime).write_generation;
}

HazardCheck check_launch_hazards(Runtime& runtime, const CompiledKernel& compiled,
                                 const Launch& launch, const HazardCheck* previous) {
  if (previous != nullptr && previous->report->is_complete() &&
      !previous->report->depends_on_contents && is_hazard_check_current(runtime, *previous))
    return *previous;
  HazardState& state = get_hazard_state(runtime);
  HazardKernel& kernel = state.kernels[&compiled];
  if (!kernel.program) kernel = decode_hazard_kernel(compiled.kernel);
  // This snapshot ends before the launch writes, so device memory is not copied for it.
  Launch checked = launch;
  if (!checked.snapshot) runtime.memory.take_snapshot(checked, 2 * limits::kDeviceMemoryBytes);

  std::optional<LaunchInitialisation> initialisation;
  HazardOptions options{.deadline = runtime.options.deadline, .start_initialisation = [&] {
                          return &initialisation.emplace(runtime, checked);
                        }};
  // The program itself needs most of the time that is left.
  if (const auto expiry = options.deadline.expiry; expiry != Deadline::Clock::time_point::max())
    options.deadline = options.deadline.limit_duration((expiry - Deadline::Clock::now()) / 3);
  auto report = std::make_shared<HazardReport>(check_hazards(kernel, checked, options));
  state.written.add_set(initialisation->added);
  if (initialisation->added.get_allocated_bytes() > 0) ++state.write_generation;
  return {std::move(report), state.write_generation};
}

void track_launch_output(Runtime& runtime, int record, const HazardCheck& check,
                         const LaunchRun& run) {
  HazardState& state = get_hazard_state(runtime);
  // What a faulty launch was meant to write is unknown, and its own finding is the one to read. A
  // library copies back its results with their padding.
  const bool is_exact =
      check.report->is_complete() && run.totals.faults.empty() &&
      !state.kernels[runtime.recorder.record.launches[record].compiled.get()].is_library;
  for (const AllocationUse& use : run.uses) {
    if (use.written.is_empty()) continue;
    const DeviceAllocation& allocation = runtime.memory.get_allocation(use.id);
    if (!is_exact) state.complete_allocations.insert(use.id);
    const HazardState::Writer writer{record,
                                     make_address_range(allocation.address + use.written.begin,
                                                        use.written.end - use.written.begin)};
    state.last_writers[use.id] = writer;
    if (check.reads_unwritten_device_memory()) {
      state.tainted[use.id] = writer;
    } else if (use.read.is_empty()) {
      state.tainted.erase(use.id);
    }
  }
}

void track_transfer(Runtime& runtime, u64 destination, u64 source, i64 bytes) {
  HazardState& state = get_hazard_state(runtime);
  const DeviceAllocation* from = source != 0 ? runtime.memory.find_allocation(source) : nullptr;
  const DeviceAllocation* to = runtime.memory.find_allocation(destination);
  const ByteInterval read = make_address_range(source, bytes);
  const ByteInterval written = make_address_range(destination, bytes);
  const std::vector<ByteInterval> gaps = has_unwritten_bytes(runtime, from)
                                             ? state.written.list_gaps(read)
                                             : std::vector<ByteInterval>();
  std::optional<int> tainting_record;
  if (const auto taint = from != nullptr ? state.tainted.find(from->id) : state.tainted.end();
      taint != state.tainted.end() && overlaps_writer(taint->second, read))
    tainting_record = taint->second.record;

  if (to == nullptr || to->is_host_visible()) {
    if (!gaps.empty()) report_unwritten_copy(runtime, *from, gaps);
    if (tainting_record)
      runtime.recorder.record.launches[*tainting_record].hazards->is_output_copied = true;
  }
  if (to == nullptr) return;
  if (const auto taint = state.tainted.find(to->id);
      taint != state.tainted.end() && overlaps_writer(taint->second, written))
    state.tainted.erase(taint);
  if (tainting_record) state.tainted[to->id] = {*tainting_record, written};
  if (to->is_host_visible() || state.complete_allocations.contains(to->id)) return;
  // Unwritten bytes add nothing where they are copied to.
  i64 begin = written.begin;
  for (const ByteInterval& gap : gaps) {
    state.written.add_range({begin, gap.begin - read.begin + written.begin});
    begin = gap.end - read.begin + written.begin;
  }
  state.written.add_range({begin, written.end});
  ++state.write_generation;
}

}  // namespace wg
