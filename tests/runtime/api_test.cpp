#include <gtest/gtest.h>

#include "runtime_support.hpp"

namespace wg::test {
namespace {

ProgramResult run_correct_scenario(const std::string& scenario, const std::string& output = "") {
  ProgramResult result = run_scenario("api.cu", scenario);
  EXPECT_EQ(result.output, output + "checked\n") << scenario;
  EXPECT_EQ(result.exit_code, 0) << scenario;
  EXPECT_TRUE(!result.has_fault() &&
              !std::ranges::contains(result.findings, FindingKind::ignored_error, &Finding::kind))
      << scenario << "\n"
      << format_findings(result);
  return result;
}

TEST(RuntimeApi, CallsBehaveAsCudaDocumentsThem) {
  for (const char* scenario : {"copy_linear", "copy_pitched", "copy_arrays", "copy_symbols",
                               "share_memory", "order_streams", "launch_graph", "build_graph",
                               "query_device", "probe_errors", "use_threads"})
    run_correct_scenario(scenario);
}

TEST(RuntimeApi, KernelOutputAppearsWhenTheHostWaits) {
  run_correct_scenario("print_in_order", "before\nlaunched\nkernel 1\nkernel 2\nafter\n");
}

TEST(RuntimeApi, RepeatedLaunchesAreFolded) {
  const auto record = run_correct_scenario("repeat_launches").record;
  const std::vector<LaunchRecord>& launches = record->launches;
  ASSERT_EQ(launches.size(), 2 + 8);
  EXPECT_EQ(launches[0].count, 500);
  EXPECT_EQ(launches[0].varied_count, 0);
  EXPECT_EQ(record->calls[launches[0].call].count, 500);
  EXPECT_EQ(launches[1].count, 50);
  EXPECT_EQ(launches[1].varied_count, 0);  // other contents, but equal costs
  EXPECT_EQ(launches.back().count, 50 - 7);
}

TEST(RuntimeApi, TheRecordHoldsNamesAndPointers) {
  const auto record = run_correct_scenario("record_table").record;
  const auto table =
      std::ranges::find(record->allocations, std::string("table"), &AllocationRecord::name);
  ASSERT_NE(table, record->allocations.end());
  EXPECT_TRUE(table->is_freed);
  EXPECT_EQ(record->classify_address(table->pointer_address), AddressRegion::stack);
  EXPECT_EQ(table[-1].pointer_address, table[-2].pointer_address + sizeof(void*));
  const CallRecord& copy = record->calls.at(table->first_write_call);
  EXPECT_EQ(copy.name, "cudaMemcpy");
  EXPECT_EQ(record->locations[copy.location].line, record->locations[table->location].line + 1);
  EXPECT_EQ(copy.pointers,
            (std::vector<CopiedPointer>{{0, table[-2].address}, {8, table[-1].address}}));
}

}  // namespace
}  // namespace wg::test
