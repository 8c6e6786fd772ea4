#include "platform/dynamic_library.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace wg {

DynamicLibrary::DynamicLibrary(const std::string& path, ErrorKind kind)
    : handle_(dlopen(path.c_str(), RTLD_NOW)),
      name_(std::filesystem::path(path).filename()),
      kind_(kind) {
  if (handle_ == nullptr) throw_error(kind, "{}", dlerror());
}

void* DynamicLibrary::find_symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw_error(kind_, "{} is too old: it lacks {}", name_, name);
  return address;
}

void preload_library(const std::string& path) { dlopen(path.c_str(), RTLD_LAZY); }

}  // namespace wg
