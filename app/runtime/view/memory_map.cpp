#include "analysis/traffic/totals.hpp"
#include "base/text.hpp"
#include "runtime/view/host_names.hpp"
#include "runtime/view/memory_map_builder.hpp"

namespace wg {
namespace {

constexpr std::size_t kMaxNodesOfAKind = 24;

using CellKind = MemoryCell::Kind;

std::string format_address(u64 address) { return std::format("at {:#x}", address); }

// `rows` of `rows[i]`.
std::string remove_last_subscript(const std::string& name) {
  return name.ends_with(']') ? name.substr(0, name.rfind('[')) : name;
}

std::string format_allocation_size(const AllocationRecord& allocation) {
  if (allocation.kind != AllocationKind::pitched) return format_bytes(allocation.bytes);
  return std::format("{}{} of {}, pitch {}",
                     allocation.extent.z > 1 ? std::format("{} × ", allocation.extent.z) : "",
                     format_count(allocation.extent.y, "row"), format_bytes(allocation.extent.x),
                     format_integer(allocation.pitch_bytes));
}

bool is_in_host_memory(const AllocationRecord& allocation) {
  return is_one_of(allocation.kind, {AllocationKind::pinned, AllocationKind::registered});
}

std::string format_group_caption(const ProgramRecord& record, const std::vector<int>& members) {
  const AllocationRecord& first = record.allocations[members[0]];
  const bool has_one_size = std::ranges::all_of(
      members, [&](int index) { return record.allocations[index].bytes == first.bytes; });
  std::string caption = members.size() == 1 && !first.name.empty() && !first.name.ends_with(']')
                            ? first.name + ": "
                            : "";
  if (members.size() > 1)
    caption += format_integer(std::ssize(members)) + (has_one_size ? " × " : " allocations");
  if (has_one_size) caption += format_allocation_size(first);
  caption += first.kind == AllocationKind::managed ? ", managed"
             : is_in_host_memory(first)            ? ", pinned"
             : first.is_symbol                     ? ", a variable"
                                                   : "";
  const int line = record.locations[first.location].line;
  return line > 0 && !first.is_symbol ? std::format("{}, line {}", caption, line) : caption;
}

}  // namespace

MemoryMapBuilder::MemoryMapBuilder(const ProgramRecord& record, i64 call)
    : record_(record),
      call_(call),
      state_(replay_calls(record, call)),
      host_names_(collect_host_names(record)) {}

MemoryMap MemoryMapBuilder::build_map() && {
  collect_involved_allocations();
  add_allocation_nodes();
  add_host_buffer_nodes();
  add_pointer_links();
  add_call();
  add_pointer_links();
  return std::move(map_);
}

int MemoryMapBuilder::add_node(MemoryNode node) {
  map_.nodes.push_back(std::move(node));
  return static_cast<int>(map_.nodes.size()) - 1;
}

void MemoryMapBuilder::add_link(MemoryLink link) {
  if (link.from.node < 0 || link.to.node < 0 || link.from == link.to ||
      std::ranges::contains(map_.links, link))
    return;
  if (link.kind != MemoryLink::Kind::points)
    map_.nodes[link.from.node].is_involved = map_.nodes[link.to.node].is_involved = true;
  map_.links.push_back(std::move(link));
}

CellId MemoryMapBuilder::find_allocation_cell(int index) const {
  const auto found = allocation_cells_.find(index);
  return found != allocation_cells_.end() ? found->second : CellId{};
}

std::string MemoryMapBuilder::get_host_name(u64 address) const {
  const auto found = host_names_.find(address);
  return found != host_names_.end() ? found->second : "";
}

std::string MemoryMapBuilder::format_host_caption(const std::string& name, u64 address) const {
  const AddressRegion region = record_.classify_address(address);
  return std::format("{}{}{}", name, name.empty() ? "" : ", ",
                     region == AddressRegion::stack         ? "on the stack"
                     : region == AddressRegion::static_data ? "in static storage"
                                                            : "on the heap");
}

// Data can resemble a host address, so one counts as a pointer only if a kernel has followed it.
MemoryMapBuilder::Pointers MemoryMapBuilder::list_stored_pointers(int index) const {
  const AllocationState& state = state_.allocations.at(index);
  if (state.is_freed) return {};
  const bool holds_host_pointers =
      std::ranges::any_of(record_.incidents, [&](const Incident& incident) {
        const auto* fault = std::get_if<KernelFault>(&incident.evidence);
        return fault != nullptr && fault->is_host_memory && fault->origin_allocation == index;
      });
  Pointers pointers;
  for (const auto& [offset, value] : state.pointers) {
    if (find_pointee(record_, state_, value) >= 0 ||
        (holds_host_pointers && is_host_address(value)))
      pointers.emplace_back(offset, value);
  }
  return pointers;
}

MemoryCell MemoryMapBuilder::make_allocation_cell(int index) const {
  const AllocationRecord& allocation = record_.allocations[index];
  const AllocationState& state = state_.allocations.at(index);
  const std::string address = format_address(allocation.address);
  if (state.is_freed) {
    return {CellKind::freed,
            std::format("freed at line {}", record_.locations[allocation.free_location].line),
            address};
  }
  if (state.write_call < 0) {
    if (allocation.is_host_visible()) return {CellKind::data, "open to both sides", address};
    return allocation.is_symbol ? MemoryCell{CellKind::data, "its initial value", address}
                                : MemoryCell{CellKind::unwritten, "never written", address};
  }
  const CallRecord& call = record_.calls[state.write_call];
  if (call.launch >= 0) {
    const LaunchRecord& launch = record_.launches[call.launch];
    if (launch.totals && !launch.totals->faults.empty())
      return {CellKind::unwritten, std::format("undefined: {} has a fault", launch.kernel),
              address};
  }
  const int source_allocation = find_pointee(record_, state_, call.source);
  const std::string source = source_allocation >= 0 ? record_.allocations[source_allocation].name
                                                    : get_host_name(call.source);
  return {CellKind::written,
          call.launch >= 0 ? "written by " + record_.launches[call.launch].kernel
          : source.empty() ? "written by " + call.name
                           : "copied from " + source,
          address};
}

// An array of pointers gets a cell for each of its first elements, and a struct one for each
// pointer among its members.
void MemoryMapBuilder::add_pointer_cells(int node, const std::string& name,
                                         const Pointers& pointers, i64 bytes) {
  const bool is_table = pointers.size() > 1 && pointers.front().first == 0 &&
                        pointers.back().first == 8 * (std::ssize(pointers) - 1);
  const i64 count = is_table && std::ssize(pointers) > kMaxCells
                        ? std::max(bytes / 8, std::ssize(pointers))
                        : std::ssize(pointers);
  const i64 shown_count = count > kMaxCells ? kMaxCells - 1 : count;
  auto& cells = map_.nodes[node].cells;
  for (const auto& [offset, value] : pointers | std::views::take(shown_count)) {
    pending_pointers_.emplace_back(CellId{node, static_cast<int>(cells.size())}, value);
    cells.push_back({CellKind::pointer,
                     is_table ? std::format("{}[{}]", name, offset / 8)
                              : std::format("pointer at byte {}", offset),
                     std::format("holds {:#x}", value)});
  }
  if (count > shown_count)
    cells.push_back({CellKind::ellipsis, format_integer(count - shown_count) + " more"});
}

void MemoryMapBuilder::add_allocation_node(const std::vector<int>& members) {
  const auto is_involved = [&](int index) { return involved_allocations_.contains(index); };
  std::vector<int> shown = members;
  if (std::ssize(members) > kMaxCells) {
    shown.resize(kMaxCells - 1);
    const auto involved =
        std::ranges::find_if(members | std::views::drop(shown.size()), is_involved);
    // The member that was just allocated is counted in the ellipsis, so the first ones stay put.
    if (involved != members.end() && record_.allocations[*involved].call != call_)
      shown.back() = *involved;
  }
  const AllocationRecord& first = record_.allocations[members[0]];
  const int node = add_node({.is_on_device = !is_in_host_memory(first),
                             .is_involved = std::ranges::any_of(members, is_involved),
                             .caption = format_group_caption(record_, members)});
  for (const int index : members)
    allocation_cells_[index] = {node, static_cast<int>(shown.size())};  // the ellipsis
  for (const int index : shown) {
    const CellId cell{node, static_cast<int>(map_.nodes[node].cells.size())};
    allocation_cells_[index] = cell;
    const Pointers pointers = list_stored_pointers(index);
    if (members.size() == 1 && !pointers.empty()) {
      add_pointer_cells(node, first.name, pointers, first.bytes);
      continue;
    }
    map_.nodes[node].cells.push_back(make_allocation_cell(index));
    for (const auto& [offset, value] : pointers | std::views::take(2))
      pending_pointers_.emplace_back(cell, value);
  }
  if (members.size() > shown.size()) {
    map_.nodes[node].cells.push_back(
        {CellKind::ellipsis, format_integer(std::ssize(members) - std::ssize(shown)) + " more"});
  }
  if (!is_in_host_memory(first)) add_pointer_variable_node(members, shown);
}

// The host variables in which the allocator stored the addresses of `members`.
void MemoryMapBuilder::add_pointer_variable_node(const std::vector<int>& members,
                                                 const std::vector<int>& shown) {
  const auto is_held = [&](int index) {
    const auto found = state_.pointer_variables.find(record_.allocations[index].pointer_address);
    return found != state_.pointer_variables.end() && found->second == index;
  };
  const std::vector<int> held =
      members | std::views::filter(is_held) | std::ranges::to<std::vector>();
  if (held.empty()) return;
  const AllocationRecord& first = record_.allocations[held[0]];
  const bool is_array =
      held.size() > 1 && std::ranges::all_of(held | std::views::enumerate, [&](auto entry) {
        const auto [position, index] = entry;
        return record_.allocations[index].pointer_address == first.pointer_address + 8 * position;
      });
  std::string name = first.name.ends_with(']') ? remove_last_subscript(first.name)
                     : is_array                ? get_host_name(first.pointer_address)
                                               : "";
  const bool has_indices = is_array && !name.contains('[');
  const int node = add_node(
      {.is_involved = map_.nodes[find_allocation_cell(held[0]).node].is_involved,
       .caption = format_host_caption(name.substr(0, name.find('[')), first.pointer_address)});
  auto& cells = map_.nodes[node].cells;
  for (const auto [position, index] : held | std::views::enumerate) {
    if (held.size() > 1 && !std::ranges::contains(shown, index)) continue;
    const AllocationRecord& allocation = record_.allocations[index];
    const CellId cell{node, static_cast<int>(cells.size())};
    host_cells_[allocation.pointer_address] = cell;
    pending_pointers_.emplace_back(cell, allocation.address);
    cells.push_back({CellKind::pointer,
                     has_indices               ? std::format("{}[{}]", name, position)
                     : allocation.name.empty() ? "a pointer"
                                               : allocation.name,
                     std::format("{}, holds {:#x}", format_address(allocation.pointer_address),
                                 allocation.address)});
  }
  const int ellipsis = static_cast<int>(cells.size());
  if (std::ssize(held) == ellipsis) return;
  cells.push_back({CellKind::ellipsis, format_integer(std::ssize(held) - ellipsis) + " more"});
  for (const int index : held)
    host_cells_.try_emplace(record_.allocations[index].pointer_address, CellId{node, ellipsis});
}

// The allocations of one call in the source form one node.
void MemoryMapBuilder::add_allocation_nodes() {
  std::vector<std::vector<int>> groups;
  std::map<std::pair<int, int>, std::size_t> group_by_origin;
  for (const int index : state_.allocations | std::views::keys) {
    const AllocationRecord& allocation = record_.allocations[index];
    const std::pair origin{allocation.location, allocation.is_symbol ? index : -1};
    const auto [group, is_new] = group_by_origin.try_emplace(origin, groups.size());
    if (is_new) groups.emplace_back();
    groups[group->second].push_back(index);
  }
  for (const auto& [position, members] : groups | std::views::enumerate) {
    const bool is_involved = std::ranges::any_of(
        members, [&](int index) { return involved_allocations_.contains(index); });
    if (is_involved || position + kMaxNodesOfAKind >= groups.size()) {
      add_allocation_node(members);
    } else {
      ++map_.omitted_node_count;
    }
  }
}

CellId MemoryMapBuilder::get_host_cell(u64 address, i64 bytes, const Pointers& pointers) {
  if (const auto found = host_cells_.find(address); found != host_cells_.end())
    return found->second;
  const std::string name = get_host_name(address);
  const int node = add_node({.caption = format_host_caption(name, address)});
  if (pointers.empty()) {
    map_.nodes[node].cells = {
        {CellKind::data, bytes > 0 ? format_bytes(bytes) : "host data", format_address(address)}};
  } else {
    add_pointer_cells(node, name, pointers, bytes);
  }
  return host_cells_[address] = {node, 0};
}

// The host's side of the latest copy from each place in the source.
void MemoryMapBuilder::add_host_buffer_nodes() {
  std::vector copies =
      state_.copy_by_location | std::views::values | std::ranges::to<std::vector>();
  std::ranges::sort(copies);
  for (const i64 index :
       copies | std::views::drop(copies.size() - std::min(copies.size(), kMaxNodesOfAKind))) {
    const CallRecord& call = record_.calls[index];
    Pointers pointers;
    if (const int destination = find_pointee(record_, state_, call.destination); destination >= 0) {
      const Pointers stored = list_stored_pointers(destination);
      for (const CopiedPointer& pointer : call.pointers) {
        if (std::ranges::contains(stored | std::views::values, pointer.value))
          pointers.emplace_back(pointer.offset_bytes, pointer.value);
      }
    }
    for (const u64 address : {call.source, call.destination}) {
      if (is_host_address(address) && find_pointee(record_, state_, address) < 0)
        get_host_cell(address, call.bytes, pointers);
    }
  }
}

void MemoryMapBuilder::add_pointer_links() {
  int rows_node = -1;  // the host memory that pointers lead to, and that no call has named
  for (const auto& [cell, value] : std::exchange(pending_pointers_, {})) {
    if (const int pointee = find_pointee(record_, state_, value); pointee >= 0) {
      add_link({.from = cell, .to = find_allocation_cell(pointee)});
    } else if (is_host_address(value)) {
      if (!host_cells_.contains(value)) {
        if (rows_node < 0) rows_node = add_node({.caption = format_host_caption("", value)});
        auto& cells = map_.nodes[rows_node].cells;
        host_cells_[value] = {rows_node, static_cast<int>(cells.size())};
        cells.push_back({CellKind::data, "host data", format_address(value)});
      }
      add_link({.from = cell, .to = host_cells_[value]});
    }
  }
}

MemoryMap make_memory_map(const ProgramRecord& record, i64 call) {
  return MemoryMapBuilder(record, call).build_map();
}

}  // namespace wg
