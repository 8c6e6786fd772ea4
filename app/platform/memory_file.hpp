// A sparse anonymous file through which two processes share memory.
#pragma once

#include <memory>

#include "base/numbers.hpp"

namespace wg {

class MemoryFile {
 public:
  // The size is sealed, so another process cannot make this one's mappings fault.
  explicit MemoryFile(i64 bytes);
  ~MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  [[nodiscard]] int get_descriptor() const { return descriptor_; }
  // Points to the byte at `offset`, which need not be aligned, and unmaps when its last copy is
  // destroyed. Null if the system refuses the mapping.
  [[nodiscard]] std::shared_ptr<u8> map_range(u64 offset, i64 bytes) const;
  // Zeroes the range, and releases the pages that lie wholly in it.
  void discard_range(u64 offset, i64 bytes) const;

 private:
  int descriptor_;
};

}  // namespace wg
