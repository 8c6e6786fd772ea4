// What the selected call adds to a memory map: a copy, a launch's arguments, or an invalid access.
#include <cstring>

#include "base/text.hpp"
#include "runtime/view/memory_map_builder.hpp"

namespace wg {
namespace {

using LinkKind = MemoryLink::Kind;

// Every aligned word of the parameters, since a struct may hold pointers.
std::vector<u64> list_parameter_words(const KernelCall& configuration) {
  std::vector<u64> words;
  for (const std::vector<u8>& parameter : configuration.parameters) {
    for (std::size_t offset = 0; offset + sizeof(u64) <= parameter.size(); offset += sizeof(u64))
      std::memcpy(&words.emplace_back(), &parameter[offset], sizeof(u64));
  }
  return words;
}

std::string format_launch_size(Dim3 size) {
  return size.get_rank() == 1 ? format_dim3(size) : "{" + format_dim3(size, ", ") + "}";
}

}  // namespace

const CallRecord* MemoryMapBuilder::get_call() const {
  return call_ >= 0 && call_ < std::ssize(record_.calls) ? &record_.calls[call_] : nullptr;
}

std::vector<const Incident*> MemoryMapBuilder::list_call_incidents() const {
  std::vector<const Incident*> incidents;
  for (const Incident& incident : record_.incidents) {
    const auto* fault = std::get_if<KernelFault>(&incident.evidence);
    if (fault != nullptr ? get_call() != nullptr && get_call()->launch == fault->launch
                         : std::min<i64>(incident.call, std::ssize(record_.calls)) == call_)
      incidents.push_back(&incident);
  }
  return incidents;
}

void MemoryMapBuilder::collect_involved_allocations() {
  std::vector<u64> addresses;
  if (const CallRecord* call = get_call()) {
    involved_allocations_.insert(call->allocation);
    addresses = {call->destination, call->source};
    if (call->launch >= 0)
      addresses.append_range(list_parameter_words(record_.launches[call->launch].configuration));
  }
  for (const u64 address : addresses)
    involved_allocations_.insert(find_pointee(record_, state_, address));
  for (const Incident* incident : list_call_incidents()) {
    if (const auto* crash = std::get_if<HostCrash>(&incident->evidence))
      involved_allocations_.insert(record_.find_allocation(crash->address));
    if (const auto* fault = std::get_if<KernelFault>(&incident->evidence))
      involved_allocations_.insert(
          {record_.find_allocation(fault->address), fault->origin_allocation});
  }
}

void MemoryMapBuilder::add_call() {
  const CallRecord* call = get_call();
  if (call != nullptr && call->kind == CallKind::copy) add_copy(*call);
  if (call != nullptr && call->launch >= 0) add_launch(*call);
  for (const Incident* incident : list_call_incidents()) {
    if (const auto* crash = std::get_if<HostCrash>(&incident->evidence))
      add_host_crash(*crash, *incident);
  }
}

void MemoryMapBuilder::add_copy(const CallRecord& call) {
  const auto get_side_cell = [&](u64 address) {
    const int allocation = record_.find_allocation(address);
    return allocation >= 0            ? find_allocation_cell(allocation)
           : is_host_address(address) ? get_host_cell(address, call.bytes)
                                      : CellId{};
  };
  const bool is_mistake = std::ranges::any_of(list_call_incidents(), [](const Incident* incident) {
    return std::holds_alternative<CopyMistake>(incident->evidence);
  });
  add_link({call.error != 0 || is_mistake ? LinkKind::forbidden : LinkKind::copies,
            get_side_cell(call.source), get_side_cell(call.destination),
            call.error != 0 ? "copy fails"
            : is_mistake    ? "wrong copy"
                            : "copy"});
}

void MemoryMapBuilder::add_launch(const CallRecord& call) {
  const LaunchRecord& launch = record_.launches[call.launch];
  const CellId actor{add_node(
      {.is_on_device = true,
       .is_involved = true,
       .caption = launch.launch ? "the kernel" : "the kernel, which is not run",
       .cells = {{launch.launch ? MemoryCell::Kind::actor : MemoryCell::Kind::faulting_actor,
                  std::format("{}<<<{}, {}>>>", launch.kernel,
                              format_launch_size(launch.configuration.grid),
                              format_launch_size(launch.configuration.block))}}})};
  for (const Incident* incident : list_call_incidents()) {
    if (const auto* fault = std::get_if<KernelFault>(&incident->evidence))
      add_kernel_fault(*fault, actor);
  }
  // A record that stands for launches with other arguments has those of the first only.
  if (launch.varied_count > 0 && launch.call != call_) return;
  for (const u64 word : list_parameter_words(launch.configuration)) {
    const CellId target = find_allocation_cell(find_pointee(record_, state_, word));
    if (std::ranges::none_of(map_.links, [&](const MemoryLink& link) {
          return link.from == actor && link.to == target;
        }))
      add_link({LinkKind::passes, actor, target});
  }
}

void MemoryMapBuilder::add_kernel_fault(const KernelFault& fault, CellId actor) {
  map_.nodes[actor.node].cells[0].kind = MemoryCell::Kind::faulting_actor;
  if (fault.is_host_memory) {
    Pointers pointers;
    for (const auto [index, word] : fault.host_words | std::views::enumerate) {
      if (find_pointee(record_, state_, word) < 0) break;
      pointers.emplace_back(8 * index, word);
    }
    add_link({LinkKind::forbidden, actor,
              get_host_cell(fault.pointer != 0 ? fault.pointer : fault.address, 0, pointers),
              "cannot cross"});
  } else if (const int index = record_.find_allocation(fault.address);
             state_.allocations.contains(index)) {
    add_link({LinkKind::forbidden, actor, find_allocation_cell(index),
              state_.allocations.at(index).is_freed          ? "freed"
              : fault.fault.kind == FaultKind::out_of_bounds ? "out of bounds"
                                                             : "invalid access"});
  } else {
    map_.nodes[actor.node].caption =
        std::format("the kernel, which accesses address {:#x}", fault.address);
  }
}

void MemoryMapBuilder::add_host_crash(const HostCrash& crash, const Incident& incident) {
  const int index = record_.find_allocation(crash.address);
  const std::string subject =
      crash.is_in_call && !incident.call_name.empty()
          ? incident.call_name
          : std::format("line {}", record_.locations[incident.location].line);
  const char* verb = index < 0 ? "crashes" : crash.is_write ? "writes" : "reads";
  const CellId actor{add_node(
      {.is_involved = true,
       .caption = "the host's code",
       .cells = {{MemoryCell::Kind::faulting_actor, std::format("{} {}", subject, verb)}}})};
  const bool is_freed = state_.allocations.contains(index) && state_.allocations.at(index).is_freed;
  add_link({LinkKind::forbidden, actor, find_allocation_cell(index),
            is_freed ? "freed" : "cannot cross"});
}

}  // namespace wg
