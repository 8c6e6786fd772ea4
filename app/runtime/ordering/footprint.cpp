#include "runtime/ordering/footprint.hpp"

#include "analysis/prepared_launch.hpp"
#include "emulator/executor.hpp"
#include "launch/captured/captured_memory.hpp"
#include "launch/lanes.hpp"

namespace wg {
namespace {

class FootprintObserver : public Observer {
 public:
  FootprintObserver(const Program& program, const Launch& launch, TouchedBytes& bytes)
      : program_(program), launch_(launch), bytes_(bytes) {}

  i64 handle_request(const RequestEvent& event) override {
    if (event.space == Space::shared || event.space == Space::local ||
        event.kind == AccessKind::atomic || event.semantics.order != MemoryOrder::weak)
      return 0;
    u64 begin = 0;
    u64 end = 0;
    const auto add_run = [&] {
      if (begin != end)
        bytes_.add_access(get_real_address(launch_, begin), end - begin,
                          event.kind == AccessKind::store);
    };
    for_each_lane(event.pattern.mask & ~event.faulted, [&](int lane) {
      if (event.addresses[lane] != end) {
        add_run();
        begin = event.addresses[lane];
      }
      end = event.addresses[lane] + program_.sites[event.site].bytes;
    });
    add_run();
    return 0;
  }

 private:
  const Program& program_;
  const Launch& launch_;
  TouchedBytes& bytes_;
};

}  // namespace

TouchedBytes compute_touched_bytes(const CompiledKernel& compiled, const Launch& launch,
                                   const Deadline& deadline) {
  TouchedBytes bytes;
  std::ignore = try_invoke([&] {
    const Plan plan = make_plan(compiled.program, launch, ValueMode::needed);
    MemoryImage memory = plan.fork_memory();
    FootprintObserver observer(compiled.program, launch, bytes);
    Executor executor(plan, memory, observer, deadline);
    for (i64 block = 0; block < launch.grid.get_count() && !deadline.is_expired(); ++block) {
      if (executor.run_block(block) != Executor::Status::finished) break;
    }
  });
  return bytes;
}

}  // namespace wg
