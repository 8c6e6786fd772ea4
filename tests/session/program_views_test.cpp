// The timeline and the memory map, on records that are built by hand.
#include "program/view/program_run.hpp"
#include "runtime/record.hpp"
#include "runtime/view/memory_map.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

constexpr u64 kStackAddress = 0x7ffc'0000'0000;

class RecordedProgram : public testing::Test {
 protected:
  RecordedProgram() { record.stack_end = kStackAddress + 4096; }

  CallRecord& add_call(const std::string& name, int line, CallKind kind = CallKind::other,
                       const std::string& text = "") {
    if (std::ssize(record.locations) <= line) record.locations.resize(line + 1);
    record.locations[line] = {line, "a.cu", text};
    return record.calls.emplace_back(CallRecord{.name = name, .kind = kind, .location = line});
  }

  u64 add_allocation(const std::string& name, int line, i64 bytes, u64 pointer_address) {
    const auto index = static_cast<int>(record.allocations.size());
    AllocationRecord allocation{{.id = static_cast<DeviceAllocationId>(index),
                                 .address = kDeviceAddressBegin + (u64{1} << 24) * (index + 1),
                                 .bytes = bytes}};
    allocation.name = name;
    allocation.pointer_address = pointer_address;
    allocation.location = line;
    allocation.call = static_cast<int>(record.calls.size());
    record.allocations.push_back(allocation);
    add_call("cudaMalloc", line, CallKind::allocate).allocation = index;
    return allocation.address;
  }

  [[nodiscard]] CallTimeline make_timeline(std::vector<ProgramFinding> findings = {}) const {
    return make_call_timeline(
        {.record = std::make_shared<ProgramRecord>(record), .findings = std::move(findings)},
        "a.cu");
  }

  // Each arrow as "from > to", with its label.
  [[nodiscard]] std::vector<std::string> list_arrows(i64 call) const {
    const MemoryMap map = make_memory_map(record, call);
    const auto format_cell = [&](CellId id) {
      return (map.nodes[id.node].is_on_device ? "device " : "host ") + map.get_cell(id).text;
    };
    std::vector<std::string> arrows;
    arrows.reserve(map.links.size());
    for (const MemoryLink& link : map.links)
      arrows.push_back(format_cell(link.from) + " >" + link.label + " " + format_cell(link.to));
    std::ranges::sort(arrows);
    return arrows;
  }

  ProgramRecord record;
};

using Texts = std::vector<std::string>;

Texts list_entries(const CallTimeline& timeline) {
  Texts entries;
  for (const TimelineEntry& entry : timeline.entries)
    entries.push_back(
        std::format("{} x{} in {}", entry.label, entry.call_count, timeline.row_names[entry.row]));
  return entries;
}

TEST_F(RecordedProgram, ALoopOfThousandsOfCallsFoldsToItsBody) {
  for (int repeat = 0; repeat < 3; ++repeat) add_call("cudaMalloc", 1);
  for (int iteration = 0; iteration < 5000; ++iteration) {
    add_call("cudaMemcpyAsync", 2).stream = 1;
    add_call("cudaMemcpyAsync", 2).stream = 2;
    add_call("cudaDeviceSynchronize", 3).count = 2;
  }
  add_call("cudaFree", 4);
  const CallTimeline timeline = make_timeline();
  EXPECT_EQ(list_entries(timeline),
            (Texts{"cudaMalloc x3 in host", "cudaMemcpyAsync x5000 in stream 1",
                   "cudaMemcpyAsync x5000 in stream 2", "cudaDeviceSynchronize x10000 in host",
                   "cudaFree x1 in host"}));
  ASSERT_EQ(timeline.loops.size(), 1);
  EXPECT_EQ(timeline.loops[0].entry_count, 3);
  for (i64 call = 0; call < timeline.get_call_count(); ++call)
    ASSERT_EQ(timeline.get_entry(call).line, record.calls[call].location) << call;
}

TEST_F(RecordedProgram, AFaultIsNeverFoldedIntoItsLoop) {
  for (int repeat = 0; repeat < 10; ++repeat) add_call("cudaMemcpy", 1);
  const CallTimeline timeline =
      make_timeline({{{FindingKind::bad_copy, Severity::fault}, "", -1, 6},
                     {{FindingKind::host_crash, Severity::fault}, "", -1, 10}});
  EXPECT_EQ(list_entries(timeline), (Texts{"cudaMemcpy x6 in host", "cudaMemcpy x1 in host",
                                           "cudaMemcpy x3 in host", "host code x1 in host"}));
  EXPECT_EQ(timeline.fault_entries, (std::vector<i64>{1, 3}));
}

TEST_F(RecordedProgram, ATableHasArrowsFromItsCopyUntilItIsOverwritten) {
  const u64 first = add_allocation("h[i]", 1, 64, kStackAddress);
  const u64 second = add_allocation("h[i]", 1, 64, kStackAddress + 8);
  const u64 table = add_allocation("d", 2, 16, kStackAddress + 64);
  CallRecord& copy = add_call("cudaMemcpy", 3, CallKind::copy, "cudaMemcpy(d, h, 16, kind);");
  copy.destination = table;
  copy.source = kStackAddress;
  copy.bytes = 16;
  copy.pointers = {{0, first}, {8, second}};
  CallRecord& set = add_call("cudaMemset", 4, CallKind::set);
  set.destination = table;
  set.bytes = 16;

  EXPECT_EQ(list_arrows(0), (Texts{"host h[i] > device never written"}));
  EXPECT_EQ(list_arrows(3),
            (Texts{"device d[0] > device never written", "device d[1] > device never written",
                   "host d > device d[0]", "host h[0] > device never written",
                   "host h[0] >copy device d[0]", "host h[1] > device never written"}));
  EXPECT_EQ(list_arrows(4),
            (Texts{"host d > device written by cudaMemset", "host h[0] > device never written",
                   "host h[1] > device never written"}));
}

TEST_F(RecordedProgram, DataThatResemblesAHostAddressGetsNoArrow) {
  const u64 data = add_allocation("d", 1, 16, kStackAddress);
  CallRecord& copy = add_call("cudaMemcpy", 2, CallKind::copy,
                              "cudaMemcpy(d, (void*)&h[0], 16, cudaMemcpyDefault);");
  copy.destination = data;
  copy.source = kStackAddress + 64;
  copy.bytes = 16;
  copy.pointers = {{0, 20'000'000}, {8, 30'000'000}};
  EXPECT_EQ(list_arrows(1),
            (Texts{"host 16 bytes >copy device copied from h", "host d > device copied from h"}));
}

TEST_F(RecordedProgram, ThousandsOfRowsAreOneNode) {
  for (u64 row = 0; row < 5000; ++row) add_allocation("rows[i]", 1, 64, 0x100'0000 + 8 * row);
  const MemoryMap map = make_memory_map(record, 4999);
  ASSERT_EQ(map.nodes.size(), 2);
  EXPECT_EQ(map.nodes[0].caption, "5,000 × 64 bytes, line 1");
  EXPECT_EQ(map.nodes[1].cells[2].text, "rows[2]");
  EXPECT_EQ(map.nodes[1].cells.back().text, "4,997 more");
}

TEST_F(RecordedProgram, AHostAccessToDeviceMemoryIsAForbiddenArrow) {
  const u64 table = add_allocation("d", 1, 32, kStackAddress);
  add_allocation("d[i]", 2, 256, table + 8);
  record.incidents.push_back(
      {HostCrash{.address = table + 8, .is_write = true, .is_in_call = true}, 1, 1, "cudaMalloc"});
  EXPECT_EQ(list_arrows(1), (Texts{"host cudaMalloc writes >cannot cross device never written",
                                   "host d > device never written"}));
}

}  // namespace
}  // namespace wg::test
