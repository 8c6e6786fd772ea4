// Builds a MemoryMap: memory_map.cpp adds what memory holds, and memory_map_call.cpp what the
// selected call does with it.
#pragma once

#include <set>

#include "runtime/view/memory_map.hpp"
#include "runtime/view/memory_state.hpp"

namespace wg {

class MemoryMapBuilder {
 public:
  MemoryMapBuilder(const ProgramRecord& record, i64 call);
  MemoryMap build_map() &&;

 private:
  static constexpr i64 kMaxCells = 4;                 // of a node
  using Pointers = std::vector<std::pair<i64, u64>>;  // offset and value

  void add_allocation_nodes();
  void add_allocation_node(const std::vector<int>& members);
  void add_pointer_variable_node(const std::vector<int>& members, const std::vector<int>& shown);
  void add_host_buffer_nodes();
  // Returns the cell of the host memory at `address`, adding a node if none holds it.
  CellId get_host_cell(u64 address, i64 bytes, const Pointers& pointers = {});
  void add_pointer_cells(int node, const std::string& name, const Pointers& pointers, i64 bytes);
  void add_pointer_links();
  void add_link(MemoryLink link);
  [[nodiscard]] MemoryCell make_allocation_cell(int index) const;
  [[nodiscard]] Pointers list_stored_pointers(int index) const;
  [[nodiscard]] CellId find_allocation_cell(int index) const;  // node is -1 if it is not shown
  [[nodiscard]] std::string get_host_name(u64 address) const;
  [[nodiscard]] std::string format_host_caption(const std::string& name, u64 address) const;
  int add_node(MemoryNode node);

  void collect_involved_allocations();
  void add_call();
  void add_copy(const CallRecord& call);
  void add_launch(const CallRecord& call);
  void add_kernel_fault(const KernelFault& fault, CellId actor);
  void add_host_crash(const HostCrash& crash, const Incident& incident);
  [[nodiscard]] const CallRecord* get_call() const;
  [[nodiscard]] std::vector<const Incident*> list_call_incidents() const;

  const ProgramRecord& record_;
  i64 call_;
  MemoryState state_;
  std::map<u64, std::string> host_names_;
  std::set<int> involved_allocations_;
  std::map<int, CellId> allocation_cells_;
  std::map<u64, CellId> host_cells_;                      // by address
  std::vector<std::pair<CellId, u64>> pending_pointers_;  // linked once all nodes exist
  MemoryMap map_;
};

}  // namespace wg
