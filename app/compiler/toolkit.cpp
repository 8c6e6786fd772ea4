#include "compiler/toolkit.hpp"

#include <nvrtc.h>

#include "platform/files.hpp"
#include "platform/process.hpp"

namespace wg {
namespace fs = std::filesystem;
namespace {

// Older releases lack NVRTC options, nvJitLink symbols and headers that we use.
constexpr int kOldestCuda12Minor = 6;

// The minor version if `libraries` holds only a CUDA 12 that is too old.
std::optional<int> find_unsupported_minor(const fs::path& library_directory) {
  std::optional<int> unsupported;
  std::error_code error;
  for (int minor = 9; minor >= 0 && !unsupported; --minor) {
    if (!fs::exists(library_directory / std::format("libnvrtc-builtins.so.12.{}", minor), error))
      continue;
    if (minor >= kOldestCuda12Minor) break;
    unsupported = minor;
  }
  return unsupported;
}

}  // namespace

DynamicLibrary Toolkit::open_library(std::string_view name) const {
  const std::string file = std::format("lib{}.so.{}", name, major);
  const fs::path cupti_directory = root / "extras/CUPTI/lib64";
  const fs::path& directory =
      fs::exists(cupti_directory / file) ? cupti_directory : library_directory;
  // NVRTC and CUPTI each open a dependency by its file name alone. For a toolkit outside the search
  // path, the loader finds it only if it is already loaded.
  std::error_code error;
  for (const fs::path& other : fs::directory_iterator(directory, error)) {
    const std::string other_name = other.filename();
    if ((name == "nvrtc" &&
         other_name.starts_with(std::format("libnvrtc-builtins.so.{}", major))) ||
        (name == "cupti" && other_name.starts_with("libnvperf_") && other.extension() == ".so"))
      preload_library(other);
  }
  return {directory / file, ErrorKind::no_toolkit};
}

std::vector<int> Toolkit::get_capabilities() const {
  const DynamicLibrary library = open_library("nvrtc");
  WG_IMPORT(nvrtcGetNumSupportedArchs);
  WG_IMPORT(nvrtcGetSupportedArchs);
  int count = 0;
  nvrtcGetNumSupportedArchs(&count);
  std::vector<int> capabilities(count);
  if (count == 0 || nvrtcGetSupportedArchs(capabilities.data()) != NVRTC_SUCCESS)
    throw_error(ErrorKind::no_toolkit, "the NVRTC in {} compiles for no GPU",
                library_directory.string());
  return capabilities;
}

std::vector<fs::path> list_toolkit_roots() {
  if (const std::string root = get_environment_variable("WARPGLASS_CUDA"); !root.empty())
    return {root};
  return {get_executable_path().parent_path().parent_path(),
          get_build_toolkit_root(),
          get_environment_variable("CONDA_PREFIX"),
          get_environment_variable("CUDA_HOME"),
          get_environment_variable("CUDA_PATH"),
          "/usr/local/cuda",
          "/opt/cuda",
          "/usr"};
}

fs::path get_build_toolkit_root() { return WG_BUILD_TOOLKIT; }

Toolkit find_toolkit() {
  const std::string configured_root = get_environment_variable("WARPGLASS_CUDA");
  const std::vector<fs::path> roots = list_toolkit_roots();
  std::string old_version_note;
  std::error_code error;
  for (const int major : {12, 13}) {
    for (const fs::path& root : roots) {
      for (const char* directory :
           {"targets/x86_64-linux/lib", "lib64", "lib", "lib/x86_64-linux-gnu"}) {
        if (root.empty() ||
            !fs::exists(root / directory / std::format("libnvrtc.so.{}", major), error))
          continue;
        if (const auto minor =
                major == 12 ? find_unsupported_minor(root / directory) : std::nullopt) {
          old_version_note =
              std::format("CUDA 12.{} in {} is too old, and ", *minor, root.string());
          continue;
        }
        const fs::path include = fs::canonical(root) /
                                 (directory[0] == 't' ? "targets/x86_64-linux/include" : "include");
        return {major, root, root / directory, {include, include / "cccl"}};
      }
    }
  }
  throw_error(
      ErrorKind::no_toolkit,
      "{}NVRTC 12.{} or later was not found{}. Start warpglass with ./run, which installs it, or "
      "set "
      "WARPGLASS_CUDA to a CUDA Toolkit's directory",
      old_version_note, kOldestCuda12Minor,
      configured_root.empty() ? "" : " in " + configured_root);
}

}  // namespace wg
