#include "gpu/arrays.hpp"

#include <atomic>
#include <cstring>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"
#include "launch/contents.hpp"

namespace wg {
namespace {

constexpr i64 kFillChunkBytes = 2 << 20;      // generated and uploaded by one thread at a time
constexpr i64 kRestoreChunkBytes = 64 << 10;  // restored by one block
constexpr i64 kReadAheadBytes = 1 << 20;      // nearby spans are downloaded in one copy
constexpr i64 kMaxFillThreads = 16;

// Must match the struct in kernels/support/timing.cu.
struct RestoreChunk {
  u64 live_address = 0;
  u64 backup_address = 0;
  i64 bytes = 0;
};

void copy_memory(bool on_host, bool is_upload, u64 address, std::span<u8> bytes) {
  if (on_host) {
    auto* host = reinterpret_cast<u8*>(address);  // NOLINT(performance-no-int-to-ptr)
    std::memcpy(is_upload ? host : bytes.data(), is_upload ? bytes.data() : host, bytes.size());
  } else if (is_upload) {
    WG_CUDA(cuMemcpyHtoD, address, bytes.data(), bytes.size());
  } else {
    WG_CUDA(cuMemcpyDtoH, bytes.data(), address, bytes.size());
  }
}

// Calls visit(address, offset within the span, bytes) for each contiguous address range of `span`.
template <class Visit>
void for_each_contiguous_range(const Launch& launch, const Placement& placement,
                               const StorageSpan& span, const Visit& visit) {
  const Array& array = launch.arrays[span.array];
  if (!array.has_separate_rows()) {
    visit(placement.get_row_address(launch, span.array, 0) + span.offset, 0, span.bytes);
    return;
  }
  const i64 end = span.offset + span.bytes;
  for (i64 row = span.offset / array.pitch_bytes; row * array.pitch_bytes < end; ++row) {
    const i64 start = row * array.pitch_bytes;
    const i64 first = std::max(start, span.offset);
    const i64 last = std::min(start + array.get_row_bytes(row), end);
    if (first < last)
      visit(placement.get_row_address(launch, span.array, row) + first - start, first - span.offset,
            last - first);
  }
}

}  // namespace

DeviceArrays::DeviceArrays(const Device& device, const Launch& launch, const DeviceModule& module,
                           const std::vector<int>& arrays_to_restore)
    : device_(device), launch_(launch), placement_{.from_gpu = true} {
  for (int array = 0; array < std::ssize(launch.arrays); ++array) allocate_array(array);
  resolve_variable_addresses(module, placement_);
  for (int array = 0; array < std::ssize(launch.arrays); ++array) fill_array(array, placement_);
  save_inputs(arrays_to_restore);
}

void DeviceArrays::allocate_array(int array) {
  const Array& array_info = launch_.arrays[array];
  auto& bases = placement_.bases.emplace_back(
      array_info.has_separate_rows() ? array_info.get_row_count() : 1);
  if (array_info.space != Space::global || !array_info.symbol.empty()) return;
  // A captured array keeps the pitch that its program was given.
  if (array_info.row_layout == RowLayout::pitched && !array_info.on_host &&
      array_info.contents.kind != Contents::Kind::captured) {
    i64 pitch_bytes = 0;
    const i64 rows =
        array_info.get_row_count() + ceil_div(array_info.start_bytes, array_info.pitch_bytes);
    bases[0] =
        allocations_.emplace_back(array_info.get_row_bytes(), rows, pitch_bytes).get_address();
    if (pitch_bytes == array_info.pitch_bytes) return;
    throw_error(
        ErrorKind::unsupported,
        "cudaMallocPitch gave '{}' a pitch of {} bytes, not the expected {}; state the pitch in "
        "its argument",
        array_info.name, format_integer(pitch_bytes), format_integer(array_info.pitch_bytes));
  }
  for (i64 allocation_index = 0; allocation_index < std::ssize(bases); ++allocation_index) {
    const i64 row = get_allocated_row(array_info, allocation_index);
    const i64 bytes =
        array_info.start_bytes + (array_info.has_separate_rows() ? array_info.get_row_bytes(row)
                                                                 : array_info.get_storage_bytes());
    bases[row] = array_info.on_host
                     ? reinterpret_cast<u64>(host_allocations_.emplace_back(bytes).data())
                     : allocations_.emplace_back(bytes).get_address();
  }
}

void DeviceArrays::resolve_variable_addresses(const DeviceModule& module,
                                              Placement& placement) const {
  for (std::size_t array = 0; array < launch_.arrays.size(); ++array) {
    const Array& array_info = launch_.arrays[array];
    if (!array_info.symbol.empty() && array_info.space != Space::shared) {
      placement.bases[array][0] = module.get_variable_address(array_info.symbol);
    }
  }
}

void DeviceArrays::fill_variables(const DeviceModule& module) const {
  Placement module_placement = placement_;
  resolve_variable_addresses(module, module_placement);
  for (int array = 0; array < std::ssize(launch_.arrays); ++array) {
    if (!launch_.arrays[array].symbol.empty()) fill_array(array, module_placement);
  }
  for (UploadRequest upload : variable_uploads_)
    upload_span(upload.array, upload.offset, upload.contents.data, module_placement);
}

void DeviceArrays::upload_span(int array, i64 offset, std::span<u8> bytes,
                               const Placement& placement) const {
  if (placement.bases[array][0] == 0) return;  // a variable that the module does not have
  for_each_contiguous_range(launch_, placement, {array, offset, std::ssize(bytes)},
                            [&](u64 to, i64 range_offset, i64 count) {
                              copy_memory(launch_.arrays[array].on_host, true, to,
                                          bytes.subspan(range_offset, count));
                            });
}

void DeviceArrays::upload_contents(const UploadRequest& request) {
  std::vector<u8> bytes = request.contents.data;
  if (request.array < 0 || request.array >= std::ssize(launch_.arrays) || request.offset < 0 ||
      std::ssize(bytes) > launch_.arrays[request.array].get_storage_bytes() - request.offset)
    throw_error(ErrorKind::protocol, "an upload lies outside its array");
  device_.synchronize_stream();
  upload_span(request.array, request.offset, bytes, placement_);
  if (!launch_.arrays[request.array].symbol.empty()) variable_uploads_.push_back(request);
  copy_chunks(true);
}

void DeviceArrays::fill_array(int array, const Placement& placement) const {
  const Array& array_info = launch_.arrays[array];
  // The driver has applied initialisers.
  const bool is_initialised =
      !array_info.symbol.empty() && array_info.contents.kind == Contents::Kind::bytes;
  if (placement.bases[array][0] == 0 || array_info.internal || is_initialised) return;
  const RowAddress get_address = [&](int array_index, i64 row) {
    return placement.get_row_address(launch_, array_index, row);
  };
  const i64 total_bytes = array_info.get_storage_bytes();
  std::atomic<i64> next_offset{0};
  const auto fill_chunks = [&] {
    WG_CUDA(cuCtxSetCurrent, device_.get_context());
    std::vector<u8> bytes;
    for (i64 offset = 0; (offset = next_offset.fetch_add(kFillChunkBytes)) < total_bytes;) {
      bytes.resize(std::min(kFillChunkBytes, total_bytes - offset));
      // Captured contents are not in this process: they follow in upload requests.
      if (array_info.contents.kind != Contents::Kind::captured)
        generate_contents(launch_, array, offset, bytes, get_address);
      upload_span(array, offset, bytes, placement);
    }
  };
  run_on_threads(
      std::min({ceil_div(total_bytes, kFillChunkBytes), get_core_count(), kMaxFillThreads}),
      fill_chunks);
}

void DeviceArrays::save_inputs(const std::vector<int>& arrays) {
  std::vector<RestoreChunk> chunks;
  i64 total_bytes = 0;
  for (const int array : arrays) {
    if (launch_.arrays.at(array).on_host || placement_.bases[array][0] == 0) continue;
    for_each_contiguous_range(
        launch_, placement_, {array, 0, launch_.arrays[array].get_storage_bytes()},
        [&](u64 live_address, i64 /*range_offset*/, i64 bytes) {
          for (i64 chunk_offset = 0; chunk_offset < bytes; chunk_offset += kRestoreChunkBytes) {
            chunks.push_back({live_address + chunk_offset, static_cast<u64>(total_bytes),
                              std::min(kRestoreChunkBytes, bytes - chunk_offset)});
            total_bytes += round_up(chunks.back().bytes, 16);
          }
        });
  }
  if (chunks.empty()) return;
  backup_ = DeviceBuffer(total_bytes);
  for (RestoreChunk& chunk : chunks) chunk.backup_address += backup_.get_address();
  const auto table = std::as_bytes(std::span(chunks));
  chunk_table_ = DeviceBuffer(std::ssize(table));
  WG_CUDA(cuMemcpyHtoD, chunk_table_.get_address(), table.data(), table.size());
  chunk_count_ = std::ssize(chunks);
  copy_chunks(true);
}

void DeviceArrays::copy_chunks(bool is_saving) const {
  if (chunk_count_ == 0) return;
  u64 table = chunk_table_.get_address();
  int saving = is_saving ? 1 : 0;
  std::array<void*, 2> parameters{&table, &saving};
  device_.launch_helper("copy_chunks", chunk_count_, 256, parameters);
}

void DeviceArrays::download_span(const StorageSpan& span, std::span<u8> destination) const {
  for_each_contiguous_range(launch_, placement_, span, [&](u64 from, i64 range_offset, i64 count) {
    copy_memory(launch_.arrays[span.array].on_host, false, from,
                destination.subspan(range_offset, count));
  });
}

std::vector<u8> DeviceArrays::read_spans(const std::vector<StorageSpan>& spans) const {
  std::vector<u8> result;
  StorageSpan buffered_span;
  std::vector<u8> buffer;
  for (const StorageSpan& span : spans) {
    const i64 storage_bytes = launch_.arrays.at(span.array).get_storage_bytes();
    if (span.offset < 0 || span.bytes < 0 || span.bytes > storage_bytes - span.offset ||
        span.bytes > limits::kMaxMessageBytes - std::ssize(result)) {
      throw_error(ErrorKind::protocol, "a span lies outside its array or is too long");
    }
    if (span.array != buffered_span.array || span.offset < buffered_span.offset ||
        span.offset + span.bytes > buffered_span.offset + buffered_span.bytes) {
      buffered_span = {
          span.array, span.offset,
          std::min(std::max(span.bytes, kReadAheadBytes), storage_bytes - span.offset)};
      buffer.assign(buffered_span.bytes, 0);
      download_span(buffered_span, buffer);
    }
    const auto part = std::span(buffer).subspan(span.offset - buffered_span.offset, span.bytes);
    result.insert(result.end(), part.begin(), part.end());
  }
  return result;
}

}  // namespace wg
