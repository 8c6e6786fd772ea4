// Finds one CUDA toolkit, 12.6 or a later 12 before 13, and opens its libraries at run time.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "platform/dynamic_library.hpp"

namespace wg {

struct Toolkit {
  int major = 0;
  std::filesystem::path root;
  std::filesystem::path library_directory;
  std::vector<std::filesystem::path> include_directories;

  // These throw `no_toolkit`.
  [[nodiscard]] DynamicLibrary open_library(
      std::string_view name) const;                         // nvrtc, nvJitLink, cupti
  [[nodiscard]] std::vector<int> get_capabilities() const;  // that it compiles for: 75, 80, ...
};

Toolkit find_toolkit();

// Where to look, in order; $WARPGLASS_CUDA alone if it is set. Some may be empty.
std::vector<std::filesystem::path> list_toolkit_roots();
std::filesystem::path get_build_toolkit_root();  // of the headers that warpglass was built with

}  // namespace wg
