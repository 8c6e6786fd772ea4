// Shared libraries that are opened at run time, so that the program starts without them.
#pragma once

#include <string>

#include "base/error.hpp"

namespace wg {

class DynamicLibrary {
 public:
  // This and find_function throw an error of `kind` if the library or the function is missing.
  DynamicLibrary(const std::string& path, ErrorKind kind);

  template <class Function>
  Function* find_function(const char* name) const {
    return reinterpret_cast<Function*>(find_symbol(name));
  }

 private:
  [[nodiscard]] void* find_symbol(const char* name) const;

  // Never closed: NVIDIA's libraries keep threads and exit handlers of their own.
  void* handle_;
  std::string name_;
  ErrorKind kind_;
};

// Loads `path` if possible, so that a library which opens it by file name alone finds it.
void preload_library(const std::string& path);

// Declares a member that holds the function `name` of the DynamicLibrary `library`. A header may
// map that name to a versioned one with a macro, which the extra level expands.
#define WG_STRINGIFY(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define WG_IMPORT(name) \
  decltype(&::name) name = library.find_function<decltype(::name)>(WG_STRINGIFY(name))
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace wg
