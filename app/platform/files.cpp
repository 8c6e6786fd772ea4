#include "platform/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "base/error.hpp"
#include "base/text.hpp"
#include "platform/output_file.hpp"
#include "platform/process.hpp"

namespace wg {
namespace fs = std::filesystem;
namespace {

std::string describe_errno() { return std::generic_category().message(errno); }

[[noreturn]] void throw_write_error(const fs::path& path, int error_number) {
  const bool is_full = error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG;
  throw_invalid_input("cannot write {}: {}; {}", path.string(),
                      std::generic_category().message(error_number),
                      is_full ? "free some space, or use another disk" : "choose a writable path");
}

// Opens and locks the directory. Returns its descriptor, or -1 if another user owns it or it is
// already locked. The lock is released however the process terminates.
int lock_directory(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0) return -1;
  struct stat file_status{};
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && fstat(descriptor, &file_status) == 0 &&
      file_status.st_uid == geteuid() && file_status.st_nlink > 0)
    return descriptor;
  close(descriptor);
  return -1;
}

fs::path create_private_directory(const fs::path& parent, std::string_view prefix) {
  std::string name = parent / std::format("{}XXXXXX", prefix);
  if (mkdtemp(name.data()) == nullptr) {
    throw_invalid_input("cannot create a directory in {}: {}; set TMPDIR to one with free space",
                        parent.string(), describe_errno());
  }
  return name;
}

fs::path get_xdg_directory(const char* variable, const char* default_below_home) {
  const fs::path configured = get_environment_variable(variable);
  const fs::path home = get_environment_variable("HOME");
  return (configured.is_absolute() ? configured : home / default_below_home) / "warpglass";
}

// The parent of all of a process's temporary directories. An unlocked one belongs to a killed
// process, and the next process to start removes it.
class TemporaryRoot {
 public:
  TemporaryRoot() {
    constexpr std::string_view kPrefix = "warpglass-scratch-";
    const fs::path parent =
        get_environment_variable("TMPDIR").empty() ? "/tmp" : get_environment_variable("TMPDIR");
    std::error_code ignored;
    for (const fs::path& entry : fs::directory_iterator(parent, ignored)) {
      const int lock = entry.filename().string().starts_with(kPrefix) ? lock_directory(entry) : -1;
      if (lock < 0) continue;
      fs::remove_all(entry, ignored);
      close(lock);
    }
    // Another starting process may remove a new directory before it is locked, so retry. On a file
    // system without locks nothing is removed, so the last directory is usable.
    for (int retry_count = 0; lock_ < 0 && retry_count < 3; ++retry_count) {
      rmdir(path_.c_str());
      path_ = fs::absolute(create_private_directory(parent, kPrefix));
      lock_ = lock_directory(path_);
    }
  }
  ~TemporaryRoot() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    close(lock_);
  }
  TemporaryRoot(const TemporaryRoot&) = delete;
  TemporaryRoot& operator=(const TemporaryRoot&) = delete;
  [[nodiscard]] const fs::path& get_path() const { return path_; }

 private:
  fs::path path_;
  int lock_ = -1;
};

}  // namespace

std::string read_text_file(const fs::path& path, i64 limit_bytes) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw_invalid_input("cannot read {}: {}", path.string(), describe_errno());
  if (fs::is_directory(path)) throw_invalid_input("{} is a directory, not a file", path.string());
  register_input_file(path);
  std::string bytes(limit_bytes + 1, '\0');
  bytes.resize(file.read(bytes.data(), limit_bytes + 1).gcount());
  if (std::ssize(bytes) > limit_bytes) {
    throw_invalid_input("{} is over the limit of {} bytes", path.string(),
                        format_integer(limit_bytes));
  }
  const auto size = static_cast<i32>(bytes.size());
  UErrorCode status = U_ZERO_ERROR;
  i32 bom_bytes = 0;
  const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), size, &bom_bytes, &status);
  std::string text;
  icu::UnicodeString(bytes.data() + bom_bytes, size - bom_bytes,
                     encoding != nullptr ? encoding : "UTF-8")
      .toUTF8String(text);
  if (text.contains('\0'))
    throw_invalid_input("{} is not a text file; save it as UTF-8", path.string());
  return replace_all(replace_all(std::move(text), "\r\n", "\n"), "\r", "\n");
}

void write_file_atomically(const fs::path& path, std::string_view bytes) {
  std::error_code error;
  const fs::path target = fs::exists(path, error) ? fs::canonical(path) : path;
  if (fs::is_other(target, error))
    throw_invalid_input("cannot write {}: it is not a regular file", path.string());
  // rename() ignores the target's permissions, and would replace a read-only file.
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) throw_write_error(path, errno);
  const fs::path temporary_path = std::format("{}.{}.partial", target.string(), getpid());
  std::FILE* file = std::fopen(temporary_path.c_str(), "wb");
  if (file == nullptr) throw_write_error(path, errno);
  if (const auto old_status = fs::status(target, error); !error)
    fs::permissions(temporary_path, old_status.permissions(), error);
  bool succeeded = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
                   std::fflush(file) == 0 && fsync(fileno(file)) == 0;
  succeeded = std::fclose(file) == 0 && succeeded &&
              std::rename(temporary_path.c_str(), target.c_str()) == 0;
  if (succeeded) return;
  const int error_number = errno;
  fs::remove(temporary_path, error);
  throw_write_error(path, error_number);
}

std::string_view get_embedded_file(std::string_view path) {
  for (const EmbeddedFile& file : get_embedded_files()) {
    if (file.path == path) return file.bytes;
  }
  throw_error(ErrorKind::internal, "{} is not built in", path);
}

fs::path get_executable_path() {
  // Read once: after a rebuild or an upgrade, the link names a deleted file.
  static const fs::path kPath = fs::read_symlink("/proc/self/exe");
  return kPath;
}

fs::path get_helper_executable_path() {
  const std::string override_path = get_environment_variable("WARPGLASS_PROGRAM");
  return override_path.empty() ? get_executable_path() : fs::path(override_path);
}

fs::path get_state_directory() { return get_xdg_directory("XDG_STATE_HOME", ".local/state"); }
fs::path get_cache_directory() { return get_xdg_directory("XDG_CACHE_HOME", ".cache"); }

TemporaryDirectory::TemporaryDirectory() {
  static const TemporaryRoot kRoot;
  path_ = create_private_directory(kRoot.get_path(), "");
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace wg
