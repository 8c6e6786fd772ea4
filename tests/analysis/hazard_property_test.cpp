// Compares the race detector with a brute-force check on random kernels: one full vector clock for
// each thread, and every pair of accesses to every byte. `--gtest_random_seed` selects other
// kernels.
#include <random>

#include "analysis/hazards/access_ranges.hpp"
#include "analysis/hazards/check_hazards.hpp"
#include "analysis/hazards/race_detector.hpp"
#include "emulator/executor.hpp"
#include "emulator/lanewise.hpp"
#include "emulator/observer_group.hpp"
#include "launch/bind.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

constexpr i64 kRandomArrayBytes = 2048;
constexpr std::array<std::string_view, 4> kRandomArrays{"shared_a", "shared_b", "global_a",
                                                        "global_b"};

// %r1 is the thread's index in its block, and %r2 in the grid.
class KernelGenerator {
 public:
  explicit KernelGenerator(u64 seed) : random_(seed) {
    block_size = select_value({2, 5, 32, 34, 64});
    grid_size = select_value({1, 1, 2, 3});
    for (int& thread : actors_) thread = select_index(block_size * grid_size);
    const int style = select_index(3);
    for (int count = 2 + select_index(7); count > 0; --count) {
      if (style == 0) {
        add_critical_section();
      } else {
        add_access(style == 1 ? select_actor() : select_threads(), style == 1);
      }
      if (select_index(3) == 0) add_synchronization();
    }
  }

  [[nodiscard]] std::string format_module() const {
    std::string text = ".version 8.0\n.target sm_75\n.address_size 64\n";
    for (const std::string_view name : kRandomArrays)
      text +=
          std::format(".{} .align 16 .b8 {}[{}];\n", name.substr(0, 6), name, kRandomArrayBytes);
    return text +
           ".visible .entry k() {\n.reg .pred %p<2>;\n.reg .b32 %r<8>;\n.reg .b64 %rd<4>;\n"
           "mov.u32 %r1, %tid.x;\nmov.u32 %r2, %ctaid.x;\nmov.u32 %r3, %ntid.x;\n"
           "mad.lo.u32 %r2, %r2, %r3, %r1;\nmov.u32 %r7, 0;\n" +
           body_ + "ret;\n}\n";
  }

  int block_size = 0;
  int grid_size = 0;

 private:
  int select_index(int count) { return static_cast<int>(random_() % count); }
  template <class T>
  T select_value(std::initializer_list<T> values) {
    return values.begin()[select_index(static_cast<int>(values.size()))];
  }

  std::string select_actor() {
    return std::format("setp.eq.u32 %p1, %r2, {};\n", actors_[select_index(actors_.size())]);
  }
  std::string select_threads() {
    return std::format("setp.{}.u32 %p1, %r{}, {};\n", select_value({"lt", "ge"}),
                       1 + select_index(2), select_value({0, 1, 2, 32, 33, 1000}));
  }

  // Leaves in %rd1 the address of the element whose index is in %r3.
  void add_address(std::string_view array, int bytes) {
    body_ +=
        std::format("mul.wide.u32 %rd1, %r3, {};\nmov.u64 %rd2, {};\nadd.u64 %rd1, %rd1, %rd2;\n",
                    bytes, array);
  }

  void add_access(const std::string& guard, bool has_few_elements) {
    const std::string_view array =
        kRandomArrays[has_few_elements ? 2 * select_index(2) : select_index(4)];
    const std::string_view space = array.substr(0, 6);
    const int kind = select_index(8);
    const int bytes = kind == 0 ? 4 : select_value({4, 4, 4, 4, 1, 2, 8});
    body_ += guard;
    if (has_few_elements || select_index(6) == 0) {
      body_ += std::format("mov.u32 %r3, {};\n", select_index(2));
    } else {
      body_ +=
          std::format("xor.b32 %r3, %r{}, {};\nshr.u32 %r3, %r3, {};\n", space == "shared" ? 1 : 2,
                      select_value({0, 0, 0, 0, 1, 2, 32}), select_value({0, 0, 0, 0, 0, 1}));
    }
    add_address(array, bytes);
    const std::string_view order = select_index(6) == 0 ? ".volatile" : "";
    if (kind == 0) {
      body_ += std::format("@%p1 red{}.{}.add.u32 [%rd1], 16843009;\n",
                           select_value({"", "", ".cta"}), space);
    } else if (kind < 4) {
      body_ += std::format("@%p1 ld{}.{}.u{} %rd3, [%rd1];\n", order, space, 8 * bytes);
    } else {
      // Every byte of a value is the same, so that two values differ in all bytes or in none.
      body_ += std::format(
          "cvt.u64.u32 %rd3, %r2;\nand.b64 %rd3, %rd3, {};\nadd.u64 %rd3, %rd3, {};\n"
          "mul.lo.u64 %rd3, %rd3, 72340172838076673;\n@%p1 st{}.{}.u{} [%rd1], %rd3;\n",
          select_value({0, 0, 0, 1}), select_index(2), order, space, 8 * bytes);
    }
  }

  // Each part may be missing or have too small a scope.
  void add_critical_section() {
    const std::string guard = select_actor();
    const auto add_atomic = [&](bool uses_result) {
      body_ += guard + std::format("mov.u32 %r3, {};\n", select_value({0, 0, 0, 1}));
      add_address("global_b", 4);
      body_ += std::format("@%p1 atom{}.global.add.u32 %r{}, [%rd1], 1;\n",
                           select_index(12) == 0 ? ".cta" : "", uses_result ? 6 : 5);
      if (uses_result) body_ += "xor.b32 %r7, %r7, %r6;\n";
    };
    if (select_index(10) != 0) add_atomic(true);
    add_access(guard, true);
    if (select_index(10) != 0)
      body_ += std::format("@%p1 membar.{};\n", select_index(8) == 0 ? "cta" : "gl");
    if (select_index(8) == 0) add_synchronization();
    if (select_index(10) != 0) add_atomic(false);
  }

  void add_synchronization() {
    const int tile_size = select_value({0, 0, 2, 4, 16, 32});
    body_ += tile_size == 0
                 ? "bar.sync 0;\n"
                 : std::format("and.b32 %r4, %r1, {};\nshl.b32 %r4, {}, %r4;\nbar.warp.sync %r4;\n",
                               kWarpSize - tile_size, (u64{1} << tile_size) - 1);
  }

  std::mt19937_64 random_;
  std::array<int, 4> actors_{};
  std::string body_;
};

class BruteForceChecker final : public Observer {
 public:
  BruteForceChecker(const Launch& launch, const std::vector<SiteTraits>& sites)
      : sites_(sites), block_size_(static_cast<int>(launch.block.x)) {
    const Clock zero(launch.grid.x * launch.block.x);
    threads_.assign(zero.size(), {zero, zero, zero});
  }

  i64 handle_request(const RequestEvent& event) override {
    for_each_lane(event.pattern.mask, [&](int lane) {
      const int thread = get_thread(event.block, event.warp, lane);
      const Access access{thread,
                          ++threads_[thread].observed[thread],
                          event.site,
                          event.kind,
                          event.semantics,
                          event.kind == AccessKind::store
                              ? static_cast<u8>(get_lane(event.registers, event.op.in[1], lane))
                              : u8{}};
      const i64 owner = event.space == Space::shared ? event.block : -1;
      for (i64 byte = 0; byte < get_access_bytes(event.op); ++byte) {
        std::vector<Access>& history = accesses_[{owner, event.addresses[lane] + byte}];
        for (const Access& earlier : history) {
          if (!are_conflicting(earlier, access, event.space) ||
              earlier.time <= threads_[thread].observed[earlier.thread])
            continue;
          racy_arrays.insert(get_address_array(event.first));
          racing_pairs.emplace(earlier.thread, earlier.site, thread, event.site);
        }
        history.push_back(access);
      }
    });
    if (event.semantics.order == MemoryOrder::weak) return 0;
    for_each_lane(event.pattern.mask, [&](int lane) { synchronize_thread(event, lane); });
    return 0;
  }

  [[nodiscard]] bool should_receive_sync_events() const override { return true; }
  void handle_barrier(const BarrierEvent& event) override {
    const int first = get_thread(event.block, 0, 0);
    join_threads({std::from_range, std::views::iota(first, first + block_size_)});
  }
  void handle_warp_sync(const WarpSyncEvent& event) override {
    std::vector<int> members;
    for_each_lane(event.mask,
                  [&](int lane) { members.push_back(get_thread(event.block, event.warp, lane)); });
    join_threads(members);
  }
  void handle_fence(const FenceEvent& event) override {
    for_each_lane(event.mask, [&](int lane) {
      Thread& thread = threads_[get_thread(event.block, event.warp, lane)];
      thread.fenced_for_block = thread.observed;
      if (event.semantics.scope >= MemoryScope::device) thread.fenced_for_device = thread.observed;
    });
  }

  [[nodiscard]] int get_thread(i64 block, int warp, int lane) const {
    return static_cast<int>(block) * block_size_ + warp * kWarpSize + lane;
  }

  std::set<int> racy_arrays;
  std::set<std::tuple<int, int, int, int>> racing_pairs;  // thread and site, twice

 private:
  using Clock = std::vector<int>;
  struct Thread {
    Clock observed;
    Clock fenced_for_block;
    Clock fenced_for_device;
  };
  struct Access {
    int thread = 0;
    int time = 0;
    int site = 0;
    AccessKind kind = AccessKind::load;
    MemorySemantics semantics;
    u8 value = 0;
  };

  static void join_clocks(Clock& clock, const Clock& other) {
    clock.resize(std::max(clock.size(), other.size()));
    int* times = clock.data();
    for (const int time : other) {
      *times = time > *times ? time : *times;
      ++times;
    }
  }

  void join_threads(const std::vector<int>& members) {
    Thread joined;
    for (const int member : members) {
      for (const auto clock :
           {&Thread::observed, &Thread::fenced_for_block, &Thread::fenced_for_device})
        join_clocks(joined.*clock, threads_[member].*clock);
    }
    for (const int member : members) threads_[member] = joined;
  }

  [[nodiscard]] bool are_conflicting(const Access& first, const Access& second, Space space) const {
    if (first.kind == second.kind &&
        (first.kind == AccessKind::load ||
         (first.kind == AccessKind::store && first.value == second.value)))
      return false;
    if (first.semantics.order == MemoryOrder::weak || second.semantics.order == MemoryOrder::weak)
      return true;
    if (space == Space::shared)
      return first.kind != AccessKind::atomic && second.kind != AccessKind::atomic;
    return first.thread / block_size_ != second.thread / block_size_ &&
           std::min(first.semantics.scope, second.semantics.scope) == MemoryScope::block;
  }

  void synchronize_thread(const RequestEvent& event, int lane) {
    Thread& thread = threads_[get_thread(event.block, event.warp, lane)];
    std::map<i64, Clock>& released =  // by block; -1 for the device
        releases_[{event.space == Space::shared ? event.block : -1, event.addresses[lane]}];
    const bool has_device_scope = event.semantics.scope >= MemoryScope::device;
    if (event.kind == AccessKind::store) released.clear();
    if (sites_[event.site].used_items != 0) {
      for (const i64 key : {event.block, has_device_scope ? -1 : event.block}) {
        join_clocks(thread.observed, released[key]);
        join_clocks(thread.fenced_for_block, released[key]);
      }
      if (has_device_scope) join_clocks(thread.fenced_for_device, released[-1]);
    }
    if (event.kind == AccessKind::load) return;
    join_clocks(released[event.block], thread.fenced_for_block);
    if (has_device_scope) join_clocks(released[-1], thread.fenced_for_device);
  }

  const std::vector<SiteTraits>& sites_;
  int block_size_;
  std::vector<Thread> threads_;
  std::map<std::pair<i64, u64>, std::vector<Access>> accesses_;
  std::map<std::pair<i64, u64>, std::map<i64, Clock>> releases_;
};

// Returns whether the kernel has a race.
bool expect_same_races(u64 seed) {
  const KernelGenerator generator(seed);
  Kernel kernel{.entry = "k", .ptx = generator.format_module()};
  SCOPED_TRACE(std::format("seed {}, grid {}, block {}\n{}", seed, generator.grid_size,
                           generator.block_size, kernel.ptx));
  kernel.module = ptx::parse_module(kernel.ptx);
  for (const std::string_view name : kRandomArrays) {
    kernel.signature.variables.push_back({.name = std::string(name),
                                          .symbol = std::string(name),
                                          .space = name[0] == 's' ? Space::shared : Space::global,
                                          .bytes = kRandomArrayBytes,
                                          .alignment = 16});
  }
  const Launch launch = bind_launch(
      {.grid = Dim3{generator.grid_size}, .block = Dim3{generator.block_size}, .shared_bytes = 0},
      kernel.signature, kDefaultPitchAlignment);
  const HazardKernel decoded = decode_hazard_kernel(kernel);
  const std::vector<SiteTraits> sites = compute_site_traits(*decoded.program, launch);
  const Plan plan = make_plan(*decoded.program, launch, ValueMode::all, SyncEvents::kept);
  MemoryImage memory = plan.fork_memory();
  RaceDetector detector(*decoded.program, launch, sites, RaceDetail::values);
  BruteForceChecker reference(launch, sites);
  ObserverGroup observers({&detector, &reference});
  Executor executor(plan, memory, observers);
  for (i64 block = 0; block < launch.grid.x; ++block) executor.run_block(block);
  EXPECT_TRUE(executor.get_faults().empty());

  std::set<int> racy_arrays;
  for (const Race& race : detector.list_races()) {
    racy_arrays.insert(race.location.array);
    EXPECT_TRUE(reference.racing_pairs.contains(
        {reference.get_thread(race.first.block, 0, race.first.thread), race.first.site,
         reference.get_thread(race.second.block, 0, race.second.thread), race.second.site}))
        << "sites " << race.first.site << " and " << race.second.site;
  }
  EXPECT_EQ(racy_arrays, reference.racy_arrays);
  // The product first runs without the stores' values.
  EXPECT_EQ(check_hazards(decoded, launch).races.empty(), reference.racy_arrays.empty());
  return !reference.racy_arrays.empty();
}

TEST(HazardProperty, TheDetectorAgreesWithBruteForceOnRandomKernels) {
  constexpr int kKernelCount = 600;
  const u64 first_seed = u64{kKernelCount} * GTEST_FLAG_GET(random_seed);
  int racy_count = 0;
  for (int index = 0; index < kKernelCount && !HasFailure(); ++index)
    racy_count += expect_same_races(first_seed + index) ? 1 : 0;
  RecordProperty("racy_count", racy_count);
  EXPECT_GT(racy_count, kKernelCount / 5);
  EXPECT_LT(racy_count, kKernelCount * 4 / 5);
}

}  // namespace
}  // namespace wg::test
