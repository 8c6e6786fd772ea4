// Records thread blocks as each warp's basic blocks, requests and barriers, so that the cache
// models can replay the warps in another order than the executor's.
#pragma once

#include <memory>

#include "analysis/performance/sampling/flat_address.hpp"
#include "analysis/performance/sampling/machine_code.hpp"
#include "base/deadline.hpp"

namespace wg::sampling {

// The part of one request that lies in one cache line.
struct LineAccess {
  u64 line = 0;             // the flat address / kLineBytes
  u32 word_mask = 0;        // a bit for each 4 bytes
  u8 sector_mask = 0;       // a bit for each sector
  u8 full_sector_mask = 0;  // the sectors that it covers whole
};

struct WarpEvent {
  enum class Kind : u8 { basic_block, request, barrier };
  Kind kind = Kind::basic_block;
  Space space = Space::global;
  u8 line_count = 0;  // 0 unless it is a request to global memory
  u8 wavefronts = 0;
  u16 used_bytes = 0;
  u16 atomic_operations = 0;  // sectors, with the repeats of lanes that share an address
  int index = 0;              // of the MachineBlock or the site
  int first_line = 0;         // in BlockRecord::lines
};

struct BlockRecord {
  i64 block = 0;
  std::vector<std::vector<WarpEvent>> warps;
  std::vector<LineAccess> lines;

  [[nodiscard]] std::span<const LineAccess> get_lines(const WarpEvent& event) const {
    return std::span(lines).subspan(event.first_line, event.line_count);
  }
};

class BlockRecorder {
 public:
  enum class Detail : u8 { global_lines, everything };

  // See MarkedPlan for `max_iterations`.
  BlockRecorder(const MachineCode& code, const Launch& launch, std::optional<i64> max_iterations,
                Detail detail, const Deadline& deadline);
  ~BlockRecorder();
  BlockRecorder(const BlockRecorder&) = delete;
  BlockRecorder& operator=(const BlockRecorder&) = delete;

  // Replaces `record`'s contents, and returns the work spent. A block that faults is recorded up to
  // the fault. Throws `cancelled`.
  double record_block(i64 block, BlockRecord& record);

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace wg::sampling
