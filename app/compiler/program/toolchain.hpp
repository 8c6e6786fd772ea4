// Finds nvcc and a host compiler that it accepts.
#pragma once

#include <filesystem>
#include <vector>

namespace wg {

struct Toolchain {
  std::filesystem::path nvcc;
  std::filesystem::path host_compiler;  // g++
  std::filesystem::path include_directory;
  int cuda_version = 0;  // CUDART_VERSION: 12090 is 12.9

  // What a compile reads, and the part of it that holds the libraries of a built program.
  [[nodiscard]] std::vector<std::filesystem::path> list_directories() const;
  [[nodiscard]] std::vector<std::filesystem::path> list_library_directories() const;
  // Differs whenever the output of a build may.
  [[nodiscard]] std::string compute_identity() const;
  [[nodiscard]] std::string describe_version() const;
};

// Tries $WARPGLASS_NVCC_PREFIX alone if it is set; otherwise the environment that ./run installs,
// then installed toolkits of CUDA 12 or later. Starts no process. Throws `no_toolkit`.
Toolchain find_toolchain();

}  // namespace wg
