#include "compiler/program/toolchain.hpp"

#include <charconv>
#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "compiler/toolkit.hpp"
#include "platform/process.hpp"

namespace wg {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestCudaVersion = 12000;
constexpr int kOldestGcc = 8;

bool is_file(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing);
}

// The integer after the first `prefix` that starts a line of `header`; 0 if there is none.
int read_header_number(const fs::path& header, std::string_view prefix) {
  std::ifstream file(header);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(prefix)) continue;
    const std::string_view rest = trim_whitespace(std::string_view(line).substr(prefix.size()));
    int number = 0;
    std::from_chars(rest.data(), rest.data() + rest.size(), number);
    return number;
  }
  return 0;
}

std::vector<fs::path> list_search_directories() {
  std::vector<fs::path> directories{"/usr/bin"};
  for (const std::string& directory : split_string(get_environment_variable("PATH"), ':')) {
    if (directory.starts_with('/')) directories.emplace_back(directory);
  }
  return directories;
}

fs::path find_host_compiler(const fs::path& root, const fs::path& include_directory) {
  const fs::path configured = get_environment_variable("NVCC_CCBIN");
  std::vector<fs::path> candidates{root / "bin/x86_64-conda-linux-gnu-g++"};
  if (configured.is_absolute())
    candidates.insert(candidates.end(), {configured, configured / "g++"});
  const std::vector<fs::path> directories = list_search_directories();
  for (int version = read_header_number(include_directory / "crt/host_config.h", "#if __GNUC__ >");
       version >= kOldestGcc; --version) {
    for (const fs::path& directory : directories)
      candidates.push_back(directory / std::format("g++-{}", version));
  }
  for (const fs::path& directory : directories) candidates.push_back(directory / "g++");
  const auto found = std::ranges::find_if(candidates, is_file);
  if (found == candidates.end()) {
    throw_error(ErrorKind::no_toolkit,
                "the nvcc in {} needs g++, which was not found. Start warpglass with ./run, which "
                "installs both, or set NVCC_CCBIN to its path",
                root.string());
  }
  return *found;
}

std::vector<fs::path> list_nvcc_roots() {
  if (const std::string root = get_environment_variable("WARPGLASS_NVCC_PREFIX"); !root.empty())
    return {root};
  std::vector<fs::path> roots = list_toolkit_roots();
  // ./run builds with .env/targets/x86_64-linux, and installs nvcc in .env-nvcc.
  const bool is_configured = !get_environment_variable("WARPGLASS_CUDA").empty();
  roots.insert(is_configured ? roots.end() : roots.begin(),
               get_build_toolkit_root().parent_path().parent_path().native() + "-nvcc");
  for (const fs::path& directory : list_search_directories())
    roots.push_back(directory.parent_path());
  return roots;
}

// Not the prefixes themselves: that of ~/bin/g++ is the home directory.
std::vector<fs::path> list_subdirectories(const Toolchain& toolchain,
                                          std::initializer_list<const char*> names) {
  std::set<fs::path> prefixes{"/", "/usr", "/usr/local"};
  for (const fs::path& tool : {toolchain.nvcc, toolchain.host_compiler}) {
    prefixes.insert(tool.parent_path().parent_path());
    prefixes.insert(fs::canonical(tool).parent_path().parent_path());
  }
  std::vector<fs::path> directories;
  for (const fs::path& prefix : prefixes) {
    for (const char* name : names) directories.push_back(prefix / name);
  }
  return directories;
}

}  // namespace

std::vector<fs::path> Toolchain::list_directories() const {
  return list_subdirectories(*this, {"bin", "include", "lib", "lib64", "libexec", "nvvm", "targets",
                                     "x86_64-conda-linux-gnu"});
}

std::vector<fs::path> Toolchain::list_library_directories() const {
  return list_subdirectories(*this, {"lib", "lib64"});
}

std::string Toolchain::compute_identity() const {
  std::string identity;
  for (const fs::path& path : {nvcc, host_compiler, include_directory}) {
    identity += std::format("{} {}\n", fs::canonical(path).string(),
                            fs::last_write_time(path).time_since_epoch().count());
  }
  return identity;
}

std::string Toolchain::describe_version() const {
  return std::format("nvcc {}.{} in {}, with {}", cuda_version / 1000, cuda_version % 1000 / 10,
                     nvcc.parent_path().string(), host_compiler.filename().string());
}

Toolchain find_toolchain() {
  for (const fs::path& root : list_nvcc_roots()) {
    if (root.empty() || !is_file(root / "bin/nvcc")) continue;
    for (const char* include : {"targets/x86_64-linux/include", "include"}) {
      const fs::path prefix = fs::canonical(root);
      const int version =
          read_header_number(prefix / include / "cuda_runtime_api.h", "#define CUDART_VERSION");
      if (version >= kOldestCudaVersion)
        return {prefix / "bin/nvcc", find_host_compiler(prefix, prefix / include), prefix / include,
                version};
    }
  }
  throw_error(ErrorKind::no_toolkit,
              "nvcc 12 or later was not found. Start warpglass with ./run, which installs it, or "
              "set WARPGLASS_NVCC_PREFIX to a CUDA Toolkit's directory");
}

}  // namespace wg
