#include "platform/memory_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/error.hpp"

namespace wg {

MemoryFile::MemoryFile(i64 bytes)
    : descriptor_(memfd_create("warpglass", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  if (descriptor_ >= 0 && ftruncate(descriptor_, bytes) == 0 &&
      fcntl(descriptor_, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
    return;
  const std::string reason = std::system_category().message(errno);
  if (descriptor_ >= 0) close(descriptor_);
  throw_error(ErrorKind::limit, "cannot create a shared memory file: {}", reason);
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::shared_ptr<u8> MemoryFile::map_range(u64 offset, i64 bytes) const {
  const u64 offset_in_page = offset % sysconf(_SC_PAGESIZE);
  const std::size_t length = offset_in_page + bytes;
  void* mapping = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_,
                       static_cast<off_t>(offset - offset_in_page));
  if (mapping == MAP_FAILED) return nullptr;
  return {static_cast<u8*>(mapping) + offset_in_page, [=](u8*) { munmap(mapping, length); }};
}

void MemoryFile::discard_range(u64 offset, i64 bytes) const {
  fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            bytes);
}

}  // namespace wg
