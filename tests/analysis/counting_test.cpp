// Laws that the counts obey, tried on seeded random requests, index expressions and launches.
#include <algorithm>
#include <numeric>
#include <random>

#include "analysis/traffic/access_map.hpp"
#include "launch/lanes.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

using namespace std::chrono_literals;
using Random = std::mt19937_64;

struct Access {
  LaneAddresses addresses{};
  u32 mask = 0;
  i64 bytes = 4;
  AccessKind kind = AccessKind::load;

  [[nodiscard]] Cost compute_cost(Space space) const {
    return compute_request_cost({.kind = kind, .bytes = bytes}, space, addresses, mask);
  }
  [[nodiscard]] Access add_offset(u64 offset_bytes) const {
    Access other = *this;
    for (u64& address : other.addresses) address += offset_bytes;
    return other;
  }
  // The number of aligned segments of `size` bytes that the access touches.
  [[nodiscard]] i64 count_segments(u64 size) const {
    std::set<u64> touched;
    for_each_lane(mask, [&](int lane) {
      for (i64 byte = 0; byte < bytes; ++byte) touched.insert((addresses[lane] + byte) / size);
    });
    return std::ssize(touched);
  }
};

Access make_strided_access(i64 bytes, u64 stride_elements) {
  Access access{.mask = ~0U, .bytes = bytes};
  for (u64 lane = 0; lane < kWarpSize; ++lane)
    access.addresses[lane] = 4096 + lane * stride_elements * bytes;
  return access;
}

void check_random_accesses(const std::function<void(const Access&, Random&)>& check) {
  Random random(1);  // NOLINT(cert-msc51-cpp, bugprone-random-generator-seed): repeatable
  for (int iteration = 0; iteration < 3000 && !testing::Test::HasFailure(); ++iteration) {
    SCOPED_TRACE(iteration);
    Access access = make_strided_access(i64{1} << random() % 5, random() % 40);
    const u64 spread = u64{1} << random() % 10;
    for (u64& address : access.addresses) address += random() % spread * access.bytes;
    if (random() % 2 == 0) access.mask = static_cast<u32>(random()) | 1U << random() % 32;
    if (random() % 2 == 0) access.kind = AccessKind::store;
    check(access, random);
  }
}

TEST(Sectors, AreTheDistinctAlignedPiecesTouched) {
  check_random_accesses([](const Access& access, Random&) {
    const Cost cost = access.compute_cost(Space::global);
    EXPECT_EQ(cost.sectors, access.count_segments(32));
    EXPECT_EQ(cost.lines, access.count_segments(128));
    EXPECT_EQ(cost.used_bytes, access.count_segments(1));
    EXPECT_LE(cost.min_sectors, cost.sectors);
    EXPECT_LE(cost.sectors, cost.lanes);
  });
}

TEST(Sectors, DoNotChangeWhenLanesAreRenumberedOrAllMoveByALine) {
  check_random_accesses([](Access access, Random& random) {
    access.mask = ~0U;
    const Cost before = access.compute_cost(Space::global);
    std::ranges::shuffle(access.addresses, random);
    EXPECT_EQ(access.add_offset(128 * (random() % 1000)).compute_cost(Space::global), before);
  });
}

TEST(Counts, NeverRiseWhenALaneOfAStoreDropsOut) {
  check_random_accesses([](Access access, Random&) {
    access.kind = AccessKind::store;
    Access fewer = access;
    fewer.mask &= fewer.mask - 1;
    if (fewer.mask == 0) return;
    EXPECT_LE(fewer.compute_cost(Space::global).sectors,
              access.compute_cost(Space::global).sectors);
    EXPECT_LE(fewer.compute_cost(Space::shared).wavefronts,
              access.compute_cost(Space::shared).wavefronts);
  });
}

TEST(Atomics, VisitASectorAsOftenAsItsMostContendedAddress) {
  Random random(11);  // NOLINT(bugprone-random-generator-seed): repeatable
  for (int iteration = 0; iteration < 2000; ++iteration) {
    Access atomic{.mask = static_cast<u32>(random()) | 1, .kind = AccessKind::atomic};
    const u64 spread = 1 + random() % 80;
    for (u64& address : atomic.addresses) address = 4096 + 4 * (random() % spread);
    std::map<u64, i64> use_counts;
    std::map<u64, i64> visits;
    for_each_lane(atomic.mask, [&](int lane) {
      i64& maximum = visits[atomic.addresses[lane] / kSectorBytes];
      maximum = std::max(maximum, ++use_counts[atomic.addresses[lane]]);
    });
    i64 total = 0;
    for (const auto& [sector, times] : visits) total += times;
    ASSERT_EQ(atomic.compute_cost(Space::global).get_hardware_sectors(), total);
    ASSERT_EQ(atomic.compute_cost(Space::global).sectors, visits.size());
  }
}

TEST(Banks, AStoreTakesTheMaximumWordsThatAGroupAccessesInOneBank) {
  check_random_accesses([](Access access, Random& random) {
    access.kind = AccessKind::store;
    const i64 words = std::max<i64>(access.bytes / 4, 1);
    std::map<i64, std::map<u64, std::set<u64>>> use_counts;  // by group, then bank
    for_each_lane(access.mask, [&](int lane) {
      for (i64 i = 0; i < words; ++i)
        use_counts[lane * words / 32][(access.addresses[lane] / 4 + i) % 32].insert(
            access.addresses[lane] / 4 + i);
    });
    i64 wavefronts = 0;
    for (const auto& [group, banks] : use_counts) {
      i64 max_word_count = 0;
      for (const auto& [bank, distinct] : banks)
        max_word_count = std::max(max_word_count, std::ssize(distinct));
      wavefronts += max_word_count;
    }
    const Cost cost = access.add_offset(16 * (random() % 64)).compute_cost(Space::shared);
    EXPECT_EQ(cost.wavefronts, wavefronts);
    EXPECT_LE(cost.min_wavefronts, cost.wavefronts);
  });
}

TEST(Banks, AStrideCostsItsCommonDivisorWithThirtyTwo) {
  for (u64 stride = 1; stride <= 66; ++stride)
    EXPECT_EQ(make_strided_access(4, stride).compute_cost(Space::shared).wavefronts,
              std::gcd(stride, 32))
        << stride;
  EXPECT_EQ(make_strided_access(4, 0).compute_cost(Space::shared).wavefronts, 1);
  EXPECT_EQ(make_strided_access(16, 1).compute_cost(Space::shared).wavefronts, 4);
  EXPECT_EQ(make_strided_access(16, 1).compute_cost(Space::shared).min_wavefronts, 4);
}

// An unsigned expression of the thread's index `i` and an argument `n`, as CUDA and on the host.
struct Formula {
  std::string text;
  std::function<u32(u32 i, u32 n)> value;
};

Formula make_random_formula(Random& random, int depth) {
  if (depth == 0) {
    const auto constant = static_cast<u32>(random() >> (32 + random() % 32));
    if (random() % 2 == 0) return {"i", [](u32 i, u32) { return i; }};
    if (random() % 2 == 0) return {"n", [](u32, u32 n) { return n; }};
    return {std::format("{}u", constant), [=](u32, u32) { return constant; }};
  }
  // The same text serves the device and the host.
#define WG_OPERATION(...)                                 \
  std::pair<std::string, u32 (*)(u32, u32)>(#__VA_ARGS__, \
                                            [](u32 a, u32 b) -> u32 { return __VA_ARGS__; })
  static const std::array kOperations = {
      WG_OPERATION(a + b),
      WG_OPERATION(a - b),
      WG_OPERATION(a * b),
      WG_OPERATION(a / (b | 1)),
      WG_OPERATION(a % (b | 1)),
      WG_OPERATION(a ^ b),
      WG_OPERATION(a & ~b),
      WG_OPERATION(a << (b & 31)),
      WG_OPERATION(a >> (b & 31)),
      WG_OPERATION(static_cast<int>(a) >> (b & 31)),
      WG_OPERATION(static_cast<int>(a) / static_cast<int>(b % 77 + 1)),
      WG_OPERATION(static_cast<int>(a) % 7 + b / 5),
      WG_OPERATION(a < b ? a : b * 3),
      WG_OPERATION(static_cast<short>(a) * static_cast<signed char>(b)),
      WG_OPERATION(static_cast<int>(a) > static_cast<int>(b) ? a + 1 : b),
      WG_OPERATION(static_cast<unsigned long>(a) * b >> 19),
      WG_OPERATION(static_cast<unsigned>(static_cast<float>(a % 5000) * 0.25F) + b)};
#undef WG_OPERATION
  const auto& [text, operation] = kOperations[random() % kOperations.size()];
  const Formula left = make_random_formula(random, depth - 1);
  const Formula right = make_random_formula(random, static_cast<int>(random() % depth));
  return {std::format("[](unsigned a, unsigned b) -> unsigned {{ return {}; }}({}, {})", text,
                      left.text, right.text),
          [=](u32 i, u32 n) { return operation(left.value(i, n), right.value(i, n)); }};
}

TEST(Emulator, RandomIndexExpressionsGiveTheHostsAddresses) {
  constexpr u32 kElements = 1000003;
  Random random(2);  // NOLINT(cert-msc51-cpp, bugprone-random-generator-seed): repeatable
  for (int iteration = 0; iteration < 20; ++iteration) {
    std::vector<Formula> formulas;
    std::string source =
        "__global__ void k(volatile char* out, unsigned n) {\n  unsigned i = threadIdx.x;\n";
    for (int line = 0; line < 25; ++line) {
      source += std::format("  out[({}) % {}u] = 1;\n",
                            formulas.emplace_back(make_random_formula(random, 4)).text, kElements);
    }
    const auto n = static_cast<u32>(random() >> (32 + random() % 32));
    const auto prepared = prepare_launch(
        {.source = source + "}",
         .arch = iteration % 2 == 0 ? "compute_75" : "compute_90",
         .grid = Dim3{1},
         .block = Dim3{64},
         .arguments = {{"out", std::format("[{}]", kElements)}, {"n", std::to_string(n)}}});
    const BlockTrace trace = trace_block(prepared->plan, 0);
    for (u32 thread = 0; thread < 64; ++thread) {
      const auto& requests = trace.warps[thread / 32].requests;
      ASSERT_EQ(requests.size(), formulas.size());
      for (std::size_t index = 0; index < formulas.size(); ++index) {
        ASSERT_EQ(locate_address(prepared->launch, requests[index].addresses[thread % 32]).byte,
                  formulas[index].value(thread, n) % kElements)
            << formulas[index].text << " with i = " << thread << " and n = " << n;
      }
    }
  }
}

std::vector<Settings> make_launch_settings() {
  return {{{"shape", "301x203"}},
          {{"shape", "301x203"},
           {"layout", "ragged-rows"},
           {"mapping", "down-column"},
           {"element", "float3"}},
          {{"shape", "301x203"}, {"mapping", "gather"}},
          {{"shape", "30000"}, {"classic", "histogram-shared"}},
          {{"shape", "30000"}, {"classic", "reduce-interleaved"}},
          {{"shape", "130x70"}, {"classic", "transpose-tiled"}}};
}

// Modelling ptxas's unrolled copies may change which lanes run together, and nothing else.
TEST(Emulator, AnUnrolledLoopMakesEachLanesOwnIterations) {
  const std::pair<const char*, int (*)(int)> loops[] = {
      {"int i = 0; i < t; ++i", [](int t) { return t; }},
      {"int i = t; i >= 0; i -= 3", [](int t) { return t / 3 + 1; }},
      {"int i = t; i <= 70; i += 2", [](int t) { return t > 70 ? 0 : (70 - t) / 2 + 1; }},
      {"unsigned i = 0; i != t; ++i", [](int t) { return t; }},
      {"long i = -t; i < 5; ++i", [](int t) { return t + 5; }}};
  for (const auto& [header, count_iterations] : loops) {
    const auto prepared = prepare_launch(
        {.source = std::format("__global__ void k(int* out, const int* in) {{\n"
                               "  int t = threadIdx.x, sum = 0;\n"
                               "  for ({}) sum += in[i + 128L];\n  out[t] = sum;\n}}",
                               header),
         .grid = Dim3{1},
         .block = Dim3{96},
         .arguments = {{"out", "[96]"}, {"in", "[256]:fill=1"}}});
    const std::vector<double> sums = get_final_values(*prepared, "out");
    for (int t = 0; t < 96; ++t)
      ASSERT_EQ(sums[t], count_iterations(t)) << header << ", thread " << t;
  }
}

TEST(Totals, AreTheSameOnAnyNumberOfThreads) {
  for (const Settings& launch : make_launch_settings()) {
    const auto prepared = prepare_launch(make_catalogue_experiment(launch));
    const Totals one = count_launch(prepared->plan, {.threads = 1}).value_or(Totals{});
    ASSERT_FALSE(one.sites.empty());
    for (const int threads : {2, 3, 16}) {
      const Totals many = count_launch(prepared->plan, {.threads = threads}).value_or(Totals{});
      EXPECT_EQ(many.sites, one.sites);
      EXPECT_EQ(many.traffic, one.traffic);
    }
  }
}

// Counting caches costs and skips repeats; a block's trace does neither.
TEST(Totals, AreTheSumOfEveryTracedRequest) {
  for (const Settings& launch : make_launch_settings()) {
    const Analysis analysis = analyze_experiment(make_catalogue_experiment(launch));
    const Program& program = analysis.prepared->get_program();
    decltype(Totals::sites) sites(program.sites.size());
    std::array<std::set<u64>, 2> sectors;
    for (i64 block = 0; block < analysis.prepared->launch.grid.get_count(); ++block) {
      for (const WarpTrace& warp : trace_block(analysis.prepared->plan, block).warps) {
        for (const Request& request : warp.requests) {
          sites[request.site][static_cast<int>(request.space)] +=
              compute_traced_cost(program, request);
          for_each_lane(request.space == Space::global ? request.mask : 0, [&](int lane) {
            sectors[program.sites[request.site].kind == AccessKind::load ? 0 : 1].insert(
                request.addresses[lane] / kSectorBytes);
          });
        }
      }
    }
    EXPECT_EQ(analysis.totals.sites, sites);
    EXPECT_EQ(analysis.totals.sum_traffic().launch_sectors, sectors[0].size() + sectors[1].size());
  }
}

TEST(Totals, FaultsAndPrintedTextComeInLaunchOrderOnAnyNumberOfThreads) {
  const auto prepared = prepare_launch(
      {.source =
           R"(__global__ void k(int* a) { if (blockIdx.x % 100 == 0) printf("%d ", blockIdx.x); a[blockIdx.x] = 1; })",
       .grid = Dim3{400},
       .block = Dim3{1},
       .arguments = {{"a", "[250]"}}});
  for (const int threads : {1, 7}) {
    const Totals totals = count_launch(prepared->plan, {.threads = threads}).value_or(Totals{});
    EXPECT_EQ(totals.printf_output, "0 100 200 300 ");
    ASSERT_EQ(totals.faults.size(), 1);
    EXPECT_EQ(totals.faults[0].block, 250);
  }
}

TEST(AccessMap, EachTileNamesTheFirstRequestThatReachesIt) {
  for (const char* mapping : {"along-row", "down-column"}) {
    const Analysis analysis =
        analyze_experiment(make_catalogue_experiment({{"mapping", mapping}, {"shape", "333x200"}}));
    const PreparedLaunch& prepared = *analysis.prepared;
    const Launch& launch = prepared.launch;
    const ArrayGrid sheet = make_array_grid(prepared.get_program(), launch,
                                            trace_block(prepared.plan, 0), launch.find_array("in"));
    const auto found = compute_access_map(prepared.plan, &analysis.totals,
                                          {sheet, {0, 0}, {7, 50}, {29, 7}}, 0, {});
    ASSERT_TRUE(found);
    std::set<const FirstAccess*> visited;
    i64 order = 0;
    for (i64 block = 0; block < launch.grid.get_count(); ++block) {
      const BlockTrace trace = trace_block(prepared.plan, block);
      for (int warp = 0; warp < std::ssize(trace.warps); ++warp) {
        const Request* load = trace.warps[warp].find_request(0);
        order += load != nullptr ? 1 : 0;
        for_each_lane(load != nullptr ? load->mask : 0, [&](int lane) {
          const FirstAccess* tile = found->find_first_access(
              sheet.get_cell(locate_address(launch, load->addresses[lane])));
          ASSERT_NE(tile, nullptr);
          if (!visited.insert(tile).second) return;
          EXPECT_TRUE(tile->request_id == (RequestId{block, warp, 0}) && tile->lane == lane &&
                      tile->order == order);
        });
      }
    }
    EXPECT_EQ(visited.size(), found->tiles.size());
  }
}

TEST(Totals, ACancelledCountGivesNothing) {
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_FALSE(count_launch(prepare_launch(make_catalogue_experiment({}))->plan,
                            {.deadline = {stop.get_token()}}));
}

TEST(Estimates, CountRaggedEdgesFromTheSmallestSample) {
  const Analysis exact =
      analyze_experiment(make_catalogue_experiment({{"layout", "pitched"}, {"shape", "1025x515"}}));
  const Totals estimate = estimate_launch(exact.prepared->plan, 0ms).value_or(Totals{});
  EXPECT_FALSE(estimate.exact);
  EXPECT_EQ(estimate.sites, exact.totals.sites);
}

TEST(Estimates, ScaleUpALongBlockFromItsFirstWarps) {
  const auto prepared =
      prepare_launch({.source = "__global__ void k(int* a, int n) {\n"
                                "  for (int i = 0; i < (threadIdx.x < 32 ? n : 0) + n; ++i)\n"
                                "    a[i * blockDim.x + threadIdx.x] = i;\n}",
                      .grid = Dim3{1},
                      .block = Dim3{128},
                      .arguments = {{"a", "[3840000]"}, {"n", "15000"}}});
  const auto requests = [&](std::chrono::milliseconds time) {
    return estimate_launch(prepared->plan, time)
        .value_or(Totals{})
        .sum_cost(prepared->get_program(), Space::global, AccessKind::store)
        .requests;
  };
  EXPECT_EQ(requests(0ms), 4 * 30'000);
  EXPECT_EQ(requests(1h), 5 * 15'000);
}

// One warp, whose sectors per request cycle with the rows' alignment and whose lanes exit early.
Experiment make_long_warp_experiment() {
  return {
      .source =
          "__global__ void k(float* out, const float* in, int n) {\n"
          "  float sum = 0;\n"
          "  for (int i = 0; i < n - 2000 * threadIdx.x; ++i) sum += in[i * 33 + threadIdx.x];\n"
          "  out[threadIdx.x] = sum;\n}",
      .grid = Dim3{1},
      .block = Dim3{32},
      .arguments = {{"out", "[32]"}, {"in", "[9900000]"}, {"n", "300000"}}};
}

TEST(Estimates, SampleOneLongWarpAndStayNearItsTotals) {
  const Analysis exact = analyze_experiment(make_long_warp_experiment());
  const Totals estimate = estimate_launch(exact.prepared->plan, 0ms).value_or(Totals{});
  EXPECT_EQ(estimate.count_requests(), exact.totals.count_requests());
  EXPECT_EQ(estimate.traffic[0][1].requested_sectors, 4);  // the store after the loop
  const Traffic emulated = estimate.sum_traffic();
  const Traffic exact_traffic = exact.totals.sum_traffic();
  EXPECT_NE(emulated.requested_bytes,
            exact_traffic.requested_bytes);  // so it skipped some requests
  EXPECT_NEAR(compute_ratio(emulated.requested_sectors, exact_traffic.requested_sectors), 1, 0.01);
  EXPECT_NEAR(compute_ratio(emulated.block_sectors, exact_traffic.block_sectors), 1, 0.05);
}

TEST(Totals, ProgressMovesWithinOneLongBlock) {
  std::vector<double> shares;
  count_launch(
      prepare_launch(make_long_warp_experiment())->plan,
      {.progress = [&](double share) { shares.push_back(share); }, .expected_requests = 300'000});
  ASSERT_GE(shares.size(), 4);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_NEAR(shares[1], 0.44, 0.01);
  EXPECT_EQ(shares.back(), 1);
}

TEST(Estimates, BecomeExactGivenTime) {
  const Analysis exact = analyze_experiment(make_catalogue_experiment(make_launch_settings()[2]));
  EXPECT_EQ(estimate_launch(exact.prepared->plan, 1h).value_or(Totals{}).sites, exact.totals.sites);
}

}  // namespace
}  // namespace wg::test
