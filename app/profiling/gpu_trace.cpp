#include "profiling/gpu_trace.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "launch/lanes.hpp"
#include "profiling/timing.hpp"
#include "ptx/instrument.hpp"

namespace wg {
namespace {

// For each lane, the indices of the requests in which it is active.
using LaneRequests = std::array<std::vector<i64>, kWarpSize>;

LaneRequests index_requests_by_lane(const WarpTrace& warp) {
  LaneRequests lanes;
  for (i64 request_index = 0; request_index < std::ssize(warp.requests); ++request_index) {
    for_each_lane(warp.requests[request_index].mask,
                  [&](int lane) { lanes[lane].push_back(request_index); });
  }
  return lanes;
}

// Translates device addresses to emulated addresses.
class AddressMap {
 public:
  AddressMap(const Launch& launch, Placement placement, const ptx::LogHeader& header)
      : launch_(launch), placement_(std::move(placement)) {
    if (placement_.bases.size() != launch.arrays.size())
      throw_error(ErrorKind::protocol, "the GPU worker's placement has the wrong array count");
    for (int array = 0; array < std::ssize(launch.arrays); ++array) {
      const Array& array_info = launch.arrays[array];
      if (!array_info.symbol.empty())
        placement_.bases[array] = {header.symbols[array] - array_info.start_bytes};
      for (i64 row = 0; row < std::ssize(placement_.bases[array]); ++row) {
        starts_.emplace_back(placement_.get_row_address(launch, array, row),
                             get_emulated_row_address(launch, array, row));
      }
    }
    std::ranges::sort(starts_);
  }

  // An out-of-bounds address may fall in another allocation, and several variables may alias
  // dynamic shared memory. If `expected` maps to `device_address`, it identifies the intended
  // allocation.
  [[nodiscard]] u64 to_emulated_address(u64 device_address, u64 expected) const {
    const ArrayLocation location = locate_address(launch_, expected);
    if (location.array >= 0 &&
        placement_.get_row_address(launch_, location.array, location.row) + location.byte ==
            device_address)
      return expected;
    const auto next_start =
        std::ranges::upper_bound(starts_, device_address, {}, &std::pair<u64, u64>::first);
    return next_start == starts_.begin()
               ? device_address
               : std::prev(next_start)->second + (device_address - std::prev(next_start)->first);
  }

 private:
  const Launch& launch_;
  Placement placement_;
  std::vector<std::pair<u64, u64>> starts_;  // of each allocation: device address, emulated address
};

class LogReader {
 public:
  LogReader(const PreparedLaunch& prepared, const Placement& placement, std::span<const u8> log)
      : prepared_(prepared),
        thread_count_(prepared.launch.block.get_count()),
        header_(read_header(log)),
        records_(log.subspan(sizeof header_)),
        address_map_(prepared.launch, placement, header_) {}

  [[nodiscard]] i64 get_records_per_thread() const {
    return std::ssize(records_) / thread_count_ / static_cast<i64>(sizeof(ptx::LogRecord));
  }
  [[nodiscard]] bool is_truncated() const {
    return std::ranges::max(header_.counts) > get_records_per_thread();
  }

  // A request is ready once it is the next record of every lane in its mask.
  [[nodiscard]] WarpTrace read_warp(int index, const WarpTrace& emulated) const {
    const LaneRequests expected = index_requests_by_lane(emulated);
    std::array<i64, kWarpSize> cursor{};
    LaneRequests logged;
    const auto get_emulated_index = [&](int lane) {
      return cursor[lane] < std::ssize(expected[lane]) ? expected[lane][cursor[lane]]
                                                       : std::numeric_limits<i64>::max();
    };
    // Instrumentation makes a loop too long for ptxas to unroll, so in such a loop the logged mask
    // is not that of the uninstrumented kernel.
    const auto peek_record = [&](int lane) {
      ptx::LogRecord entry = read_record(index * kWarpSize + lane, cursor[lane]);
      const Request* emulated_request = emulated.find_request(get_emulated_index(lane));
      if (entry.mask != 0 && emulated_request != nullptr &&
          std::cmp_equal(emulated_request->site, entry.site) &&
          prepared_.get_program().sites[emulated_request->site].instruction.unrolling !=
              ptx::Unrolling::none)
        entry.mask = emulated_request->mask;
      return entry;
    };
    WarpTrace warp{.max_hops = emulated.max_hops};
    while (std::ssize(warp.requests) < limits::kMaxTraceRequestsPerWarp) {
      int leader = -1;
      for (int lane = 0; lane < kWarpSize; ++lane) {
        const ptx::LogRecord lane_record = peek_record(lane);
        if (std::countr_zero(lane_record.mask) != lane) continue;
        bool is_ready = true;
        for_each_lane(lane_record.mask, [&](int other) {
          is_ready = is_ready && peek_record(other).mask == lane_record.mask &&
                     peek_record(other).site == lane_record.site;
        });
        if (is_ready && (leader < 0 || get_emulated_index(lane) < get_emulated_index(leader)))
          leader = lane;
      }
      if (leader < 0) break;
      const ptx::LogRecord first = peek_record(leader);
      if (first.site >= prepared_.get_program().sites.size())
        throw_error(ErrorKind::protocol, "the GPU's trace log has an invalid site index");
      Request request{.site = static_cast<int>(first.site), .mask = first.mask};
      if (const Request* emulated_request = emulated.find_request(get_emulated_index(leader))) {
        const i64 access_index =
            std::ranges::lower_bound(expected[leader], emulated_request->parent) -
            expected[leader].begin();
        if (emulated_request->parent >= 0 && access_index < cursor[leader])
          request.parent = logged[leader][access_index];
        request.dependency_depth = emulated_request->dependency_depth;
      }
      for_each_lane(first.mask, [&](int lane) {
        const Request* emulated_request = emulated.find_request(get_emulated_index(lane));
        request.addresses[lane] = address_map_.to_emulated_address(
            peek_record(lane).address,
            emulated_request != nullptr ? emulated_request->addresses[lane] : 0);
        if (emulated_request != nullptr &&
            emulated_request->addresses[lane] == request.addresses[lane])
          request.faulted |= emulated_request->faulted & (1U << lane);
        logged[lane].push_back(warp.count);
        ++cursor[lane];
      });
      const int array = locate_address(prepared_.launch, request.addresses[leader]).array;
      if (array >= 0) request.space = prepared_.launch.arrays[array].space;
      warp.requests.push_back(request);
      ++warp.count;
    }
    return warp;
  }

 private:
  static ptx::LogHeader read_header(std::span<const u8> log) {
    ptx::LogHeader header;
    if (log.size() < sizeof header)
      throw_error(ErrorKind::protocol, "the GPU's trace log is truncated");
    std::memcpy(&header, log.data(), sizeof header);
    return header;
  }

  // The mask is 0 if there is no such record.
  [[nodiscard]] ptx::LogRecord read_record(i64 thread, i64 access_index) const {
    ptx::LogRecord entry;
    if (thread < thread_count_ && access_index < get_records_per_thread())
      std::memcpy(&entry, &records_[(access_index * thread_count_ + thread) * sizeof entry],
                  sizeof entry);
    return entry;
  }

  const PreparedLaunch& prepared_;
  i64 thread_count_;
  ptx::LogHeader header_;
  std::span<const u8> records_;
  AddressMap address_map_;
};

std::string describe_access(const PreparedLaunch& prepared, const Request* request, int lane) {
  if (request == nullptr) return "missing";
  const ArrayLocation location = locate_address(prepared.launch, request->addresses[lane]);
  return std::format(
      "{} on {}",
      location.array < 0 ? "to no array" : "to " + format_location(prepared.launch, location),
      describe_line(prepared, prepared.get_program().sites[request->site].line));
}

}  // namespace

std::string make_instrumented_ptx(const PreparedLaunch& prepared) {
  std::vector<ptx::Instruction> sites;
  for (const Site& site : prepared.get_program().sites) sites.push_back(site.instruction);
  std::vector<std::string> symbols;
  symbols.reserve(prepared.launch.arrays.size());
  for (const Array& array : prepared.launch.arrays) symbols.push_back(array.symbol);
  return ptx::instrument_ptx(prepared.get_kernel().ptx, prepared.get_kernel().module, sites,
                             symbols);
}

i64 compute_log_capacity(const Launch& launch, const BlockTrace& emulated) {
  constexpr i64 kSpareRecords = 16;  // to detect accesses that the emulator missed
  const i64 max_request_count = std::ranges::max(emulated.warps, {}, &WarpTrace::count).count;
  return std::min({max_request_count + kSpareRecords, limits::kMaxTraceRequestsPerWarp,
                   ptx::kMaxLogRecords / launch.block.get_count()});
}

BlockTrace read_trace_log(const PreparedLaunch& prepared, const Placement& placement,
                          std::span<const u8> log, const BlockTrace& emulated) {
  const LogReader reader(prepared, placement, log);
  BlockTrace trace{.block = emulated.block,
                   .finished = !reader.is_truncated(),
                   .from_gpu = true,
                   .faults = emulated.faults};
  for (int warp = 0; warp < std::ssize(emulated.warps); ++warp) {
    trace.warps.push_back(reader.read_warp(warp, emulated.warps[warp]));
    trace.finished = trace.finished && trace.warps.back().count < limits::kMaxTraceRequestsPerWarp;
  }
  return trace;
}

std::optional<TraceDifference> find_first_trace_difference(const PreparedLaunch& prepared,
                                                           const BlockTrace& emulated,
                                                           const BlockTrace& gpu) {
  std::optional<TraceDifference> grouping;
  for (std::size_t warp = 0; warp < emulated.warps.size(); ++warp) {
    const WarpTrace& emulated_warp = emulated.warps[warp];
    const WarpTrace& gpu_warp = gpu.warps[warp];
    const LaneRequests emulated_lanes = index_requests_by_lane(emulated_warp);
    const LaneRequests gpu_lanes = index_requests_by_lane(gpu_warp);
    const bool are_both_complete = gpu.finished && emulated.finished &&
                                   emulated_warp.count == std::ssize(emulated_warp.requests);
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const auto [min_count, max_count] =
          std::minmax({emulated_lanes[lane].size(), gpu_lanes[lane].size()});
      for (std::size_t access_index = 0; access_index < (are_both_complete ? max_count : min_count);
           ++access_index) {
        const Request* a = access_index < emulated_lanes[lane].size()
                               ? emulated_warp.find_request(emulated_lanes[lane][access_index])
                               : nullptr;
        const Request* b = access_index < gpu_lanes[lane].size()
                               ? gpu_warp.find_request(gpu_lanes[lane][access_index])
                               : nullptr;
        const auto format_access_prefix = [&] {
          return std::format("block {}, warp {}, lane {}: access {} is", gpu.block, warp, lane,
                             access_index + 1);
        };
        if (a == nullptr || b == nullptr || a->site != b->site ||
            a->addresses[lane] != b->addresses[lane]) {
          return TraceDifference{
              a != nullptr ? a->site : b->site, false,
              std::format("{} {} in the emulator and {} on the GPU", format_access_prefix(),
                          describe_access(prepared, a, lane), describe_access(prepared, b, lane))};
        }
        if (a->mask != b->mask && !grouping) {
          grouping = {
              a->site, true,
              std::format("{} {}, with lanes {:#010x} in the emulator and {:#010x} on the GPU",
                          format_access_prefix(), describe_access(prepared, a, lane), a->mask,
                          b->mask)};
        }
      }
    }
  }
  return grouping;
}

}  // namespace wg
