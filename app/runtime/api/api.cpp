#include "runtime/api/api.hpp"

#include <cstring>

namespace wg {

void ArgumentReader::read_bytes(std::span<u8> bytes) {
  const std::size_t word_count = ceil_div(std::ssize(bytes), sizeof(u64));
  if (word_count <= std::min<std::size_t>(registers_.size(), 2)) {
    std::memcpy(bytes.data(), registers_.data(), bytes.size());
    registers_ = registers_.subspan(word_count);
  } else {
    runtime_.read_host_bytes(stack_address_, bytes);
    stack_address_ += word_count * sizeof(u64);
  }
}

const std::map<std::string_view, ApiEntry>& get_api_entries() {
  static const auto kEntries = [] {
    std::map<std::string_view, ApiEntry> entries;
    for (const std::span<const ApiEntry> table : {
             get_allocation_calls(),
             get_array_calls(),
             get_copy_calls(),
             get_device_calls(),
             get_error_calls(),
             get_function_calls(),
             get_graph_calls(),
             get_registration_calls(),
             get_stream_calls(),
             get_texture_calls(),
             get_blas_helper_calls(),
             get_blas_matrix_calls(),
             get_blas_vector_calls(),
         }) {
      for (const ApiEntry& entry : table) entries.emplace(entry.name, entry);
    }
    return entries;
  }();
  return kEntries;
}

}  // namespace wg
