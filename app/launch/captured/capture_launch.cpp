#include "launch/captured/capture_launch.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <unordered_map>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "launch/bind.hpp"

namespace wg {
namespace {

using Allocations = std::vector<const DeviceAllocation*>;

// Beyond this many arrays, all other allocations become the rows of a last one.
constexpr i64 kMaxDistinctArrays = 200;
// A row and its guards must fit in a row's range of emulated addresses.
constexpr i64 kMaxRowBytes = i64{1} << (kRowShift - 2);

Array make_array(std::string name, const Allocations& members, int table) {
  const DeviceAllocation& first = *members.front();
  Array array{.name = std::move(name),
              .element = {"byte", 1, {Field{}}},
              .shape = {first.bytes},
              .pitch_bytes = std::max<i64>(first.bytes, 1),
              .start_bytes = static_cast<i64>(first.address % kDefaultPitchAlignment),
              .table = table,
              .contents = {.kind = Contents::Kind::captured}};
  if (members.size() > 1) {
    for (const DeviceAllocation* member : members) array.ragged_row_bytes.push_back(member->bytes);
    const auto [min_bytes, max_bytes] = std::ranges::minmax(array.ragged_row_bytes);
    array.ragged = min_bytes != max_bytes;
    if (!array.ragged) array.ragged_row_bytes = {};
    array.shape = {max_bytes, std::ssize(members)};
    array.rank = 2;
    array.row_layout = RowLayout::separate;
    array.pitch_bytes = round_up(std::max<i64>(max_bytes, 1), kDefaultPitchAlignment);
  } else if (first.kind == AllocationKind::pitched && first.bytes > 0) {
    array.shape = first.extent;
    array.rank = std::max(first.extent.get_rank(), 2);
    array.row_layout = RowLayout::pitched;
    array.pitch_bytes = first.pitch_bytes;
  }
  return array;
}

// Splits `members` into sets that can each be the rows of one array.
std::vector<Allocations> split_into_arrays(const Allocations& members) {
  std::vector<Allocations> arrays(1);
  i64 max_bytes = 0;
  for (const DeviceAllocation* member : members) {
    if (member->bytes > kMaxRowBytes || member->address % kDefaultPitchAlignment != 0) {
      arrays.insert(arrays.end() - 1, {member});
      continue;
    }
    max_bytes = std::max(max_bytes, member->bytes);
    const i64 row_count = std::ssize(arrays.back()) + 1;
    if (row_count > limits::kMaxSeparateRows || row_count * max_bytes > limits::kMaxArrayBytes) {
      arrays.emplace_back();
      max_bytes = member->bytes;
    }
    arrays.back().push_back(member);
  }
  if (arrays.back().empty()) arrays.pop_back();
  return arrays;
}

class LaunchCapture {
 public:
  LaunchCapture(const KernelCall& call, const Signature& signature, const DeviceMemory& memory,
                const CaptureOptions& options)
      : call_(call), signature_(signature), memory_(memory), options_(options) {}

  Launch capture_call() {
    add_variables();
    add_arguments();
    for (int array = 0; array < std::ssize(launch_.arrays); ++array) add_pointees(array);
    append_reachable(remainder_, [](const DeviceAllocation&) { return true; });
    for (const Allocations& members : split_into_arrays(remainder_))
      add_array("other allocations", members, -1);
    for (const auto& [index, pointer] : pointer_arguments_) resolve_argument(index, pointer);
    link_arrays();
    launch_.captured = std::make_shared<CapturedMemory>(std::move(captured_));
    return std::move(launch_);
  }

 private:
  struct Visit {
    int array = -1;  // -1 until the allocation is in one
    const std::vector<StoredPointer>* pointers = nullptr;
  };

  // Returns whether this is the first visit.
  bool visit_allocation(DeviceAllocationId id) { return visits_.try_emplace(id).second; }

  const std::vector<StoredPointer>& get_pointers(DeviceAllocationId id) {
    static const std::vector<StoredPointer> kNone;
    if (!options_.follows_pointers) return kNone;
    const std::vector<StoredPointer>*& pointers = visits_.at(id).pointers;
    if (pointers == nullptr) pointers = &memory_.find_stored_pointers(id);
    return *pointers;
  }

  void set_members(int array, const Allocations& members) {
    for (const DeviceAllocation* member : members) {
      visits_[member->id].array = array;
      captured_.arrays[array].allocations.push_back(*member);
    }
  }

  int add_array(const std::string& name, const Allocations& members, int table) {
    if (std::ssize(launch_.arrays) >= limits::kMaxArrays)
      throw_error(ErrorKind::limit, "a launch is limited to {} arrays", limits::kMaxArrays);
    launch_.arrays.push_back(make_array(name, members, table));
    captured_.arrays.emplace_back();
    const auto array = static_cast<int>(launch_.arrays.size()) - 1;
    set_members(array, members);
    return array;
  }

  // Appends the unvisited allocations that `members` lead to through ones that satisfy `accepts`.
  void append_reachable(Allocations& members, const auto& accepts) {
    for (std::size_t next = 0; next < members.size(); ++next) {
      for (const StoredPointer& pointer : get_pointers(members[next]->id)) {
        const DeviceAllocation& target = memory_.get_allocation(pointer.target);
        if (accepts(target) && visit_allocation(target.id)) members.push_back(&target);
      }
    }
  }

  // The nodes of a list or a tree have one size, and lead to more of that size twice in a row.
  void append_linked_nodes(Allocations& members) {
    const i64 node_bytes = members.front()->bytes;
    const auto is_node = [&](const StoredPointer& pointer) {
      return memory_.get_allocation(pointer.target).bytes == node_bytes;
    };
    const auto leads_to_node = [&](const StoredPointer& pointer) {
      return is_node(pointer) && !visits_.contains(pointer.target) &&
             std::ranges::any_of(memory_.find_stored_pointers(pointer.target), is_node);
    };
    if (std::ranges::any_of(get_pointers(members.front()->id), leads_to_node)) {
      append_reachable(members,
                       [&](const DeviceAllocation& target) { return target.bytes == node_bytes; });
    }
  }

  // `link_array` is called with each new array before it is described.
  void add_group(const std::string& name, Allocations members, int table, const auto& link_array) {
    append_linked_nodes(members);
    for (const Allocations& rows : split_into_arrays(members)) {
      if (std::ssize(launch_.arrays) >= kMaxDistinctArrays) {
        remainder_.append_range(rows);
        continue;
      }
      const int array = add_array(name, rows, table);
      link_array(array);
      if (options_.describe_array) options_.describe_array(launch_, array);
    }
  }

  void add_variables() {
    launch_ = bind_variables(
        {.grid = call_.grid, .block = call_.block, .shared_bytes = call_.shared_bytes}, signature_);
    launch_.is_cooperative = call_.is_cooperative;
    captured_.arrays.resize(launch_.arrays.size());
    for (int array = 0; array < std::ssize(launch_.arrays); ++array) {
      const u64 address =
          array < std::ssize(call_.variable_addresses) ? call_.variable_addresses[array] : 0;
      if (address == 0 || launch_.arrays[array].space == Space::shared) continue;
      const Variable& variable = signature_.variables[array];
      const DeviceAllocation* allocation = memory_.find_allocation(address);
      if (allocation == nullptr || allocation->address != address ||
          (allocation->bytes < variable.bytes && !variable.internal) ||
          !visit_allocation(allocation->id)) {
        throw_error(ErrorKind::internal, "the variable '{}' needs an allocation of its own",
                    variable.name);
      }
      // The program chooses the size of the device heap, which is an internal array of bytes.
      if (variable.internal && allocation->bytes != variable.bytes)
        launch_.arrays[array].shape.x = launch_.arrays[array].pitch_bytes = allocation->bytes;
      launch_.arrays[array].contents = {.kind = Contents::Kind::captured};
      set_members(array, {allocation});
    }
  }

  [[nodiscard]] std::string get_argument_name(int parameter, i64 offset) const {
    const auto slot = std::ranges::find_if(slots_, [&](const ArgumentSlot& candidate) {
      return candidate.parameter == parameter && candidate.offset_bytes == offset;
    });
    if (slot != slots_.end()) return slot->name;
    const std::string name = parameter < std::ssize(signature_.parameters)
                                 ? signature_.parameters[parameter].name
                                 : std::format("arg{}", parameter);
    return offset == 0 ? name : std::format("{}+{}", name, offset);
  }

  void resolve_argument(std::size_t index, u64 pointer) {
    const int array = visits_.at(memory_.find_allocation(pointer)->id).array;
    if (array < 0) return;
    launch_.arguments[index].array = array;
    launch_.arguments[index].bits = pointer - captured_.arrays[array].allocations.front().address;
  }

  // Adds the argument at `offset` in `parameter`, and returns its size.
  i64 add_argument(int parameter, i64 offset) {
    const std::vector<u8>& bytes = call_.parameters[parameter];
    const i64 remaining_bytes = std::ssize(bytes) - offset;
    u64 bits = 0;
    std::memcpy(&bits, &bytes[offset], std::min<i64>(remaining_bytes, 8));
    const DeviceAllocation* target = remaining_bytes < 8 || offset % 8 != 0 ? nullptr
                                     : bytes.size() == 8 ? memory_.find_allocation(bits)
                                                         : memory_.find_pointee(bits);
    const i64 size = target != nullptr || bytes.size() == 8 ? 8 : std::min<i64>(remaining_bytes, 4);
    const std::string name = get_argument_name(parameter, offset);
    launch_.arguments.push_back({name, parameter, offset, size,
                                 target != nullptr ? Scalar::pointer : Scalar::uint,
                                 size == 8 ? bits : static_cast<u32>(bits)});
    if (target == nullptr) return size;
    const std::size_t index = launch_.arguments.size() - 1;
    pointer_arguments_.emplace_back(index, bits);
    if (visit_allocation(target->id))
      add_group(name, {target}, -1, [&](int) { resolve_argument(index, bits); });
    return size;
  }

  void add_arguments() {
    for (const std::vector<u8>& bytes : call_.parameters)
      launch_.parameter_bytes.push_back(std::ssize(bytes));
    for (int parameter = 0; parameter < std::ssize(call_.parameters); ++parameter) {
      for (i64 offset = 0; offset < launch_.parameter_bytes[parameter];)
        offset += add_argument(parameter, offset);
    }
  }

  void add_pointees(int array) {
    const Element element = launch_.arrays[array].element;
    std::map<i64, Allocations> groups;  // by offset in an element
    for (const DeviceAllocation& allocation : captured_.arrays[array].allocations) {
      for (const StoredPointer& pointer : get_pointers(allocation.id)) {
        if (!visit_allocation(pointer.target)) continue;
        const i64 byte = pointer.offset_bytes % element.bytes;
        const Field* field = element.find_field(byte);
        groups[field != nullptr ? field->offset_bytes : byte].push_back(
            &memory_.get_allocation(pointer.target));
      }
    }
    for (auto& [offset, members] : groups) {
      const Field* field = element.find_field(offset);
      const std::string& table_name = launch_.arrays[array].name;
      const std::string name = field == nullptr || field->name.empty()
                                   ? table_name
                                   : std::format("{}[].{}", table_name, field->name);
      add_group(name, std::move(members), array, [&](int target) {
        if (field != nullptr && field->scalar == Scalar::pointer)
          launch_.arrays[array].element.fields[field - element.fields.data()].target = target;
      });
    }
  }

  void link_arrays() {
    for (const auto& [array, captured] : std::views::enumerate(captured_.arrays)) {
      const bool has_separate_rows = launch_.arrays[array].has_separate_rows();
      for (const auto& [row, allocation] : std::views::enumerate(captured.allocations)) {
        const i64 guard_bytes = has_separate_rows ? std::min(allocation.guard_bytes, kMaxRowBytes)
                                                  : allocation.guard_bytes;
        captured_.translations.push_back(
            {allocation.address - guard_bytes, allocation.address + allocation.bytes + guard_bytes,
             get_emulated_row_address(launch_, static_cast<int>(array), row) - allocation.address});
        for (const StoredPointer& pointer : get_pointers(allocation.id)) {
          const int target = visits_.at(pointer.target).array;
          if (!std::ranges::contains(captured.pointees, target))
            captured.pointees.push_back(target);
        }
      }
    }
    std::ranges::sort(captured_.translations, {}, &AddressTranslation::begin);
  }

  const KernelCall& call_;
  const Signature& signature_;
  const DeviceMemory& memory_;
  const CaptureOptions& options_;
  std::vector<ArgumentSlot> slots_ = get_argument_slots(signature_);
  Launch launch_;
  CapturedMemory captured_;
  std::unordered_map<DeviceAllocationId, Visit> visits_;
  Allocations remainder_;
  std::vector<std::pair<std::size_t, u64>> pointer_arguments_;  // index, and value
};

}  // namespace

Launch capture_launch(const KernelCall& call, const Signature& signature,
                      const DeviceMemory& memory, const CaptureOptions& options) {
  return LaunchCapture(call, signature, memory, options).capture_call();
}

}  // namespace wg
