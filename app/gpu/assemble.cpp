#include "gpu/assemble.hpp"

#include <nvJitLink.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <memory>

#include "base/text.hpp"
#include "compiler/toolkit.hpp"

namespace wg {
namespace {

struct Linker {
  DynamicLibrary library = find_toolkit().open_library("nvJitLink");
  WG_IMPORT(nvJitLinkCreate);
  WG_IMPORT(nvJitLinkDestroy);
  WG_IMPORT(nvJitLinkAddData);
  WG_IMPORT(nvJitLinkComplete);
  WG_IMPORT(nvJitLinkGetLinkedCubinSize);
  WG_IMPORT(nvJitLinkGetLinkedCubin);
  WG_IMPORT(nvJitLinkGetErrorLogSize);
  WG_IMPORT(nvJitLinkGetErrorLog);
  WG_IMPORT(nvJitLinkGetInfoLogSize);
  WG_IMPORT(nvJitLinkGetInfoLog);
};

const Linker& get_linker() {
  static const Linker kLinker;
  return kLinker;
}

const std::vector<int>& get_supported_capabilities() {
  static const std::vector<int> kSupported = find_toolkit().get_capabilities();
  return kSupported;
}

bool is_supported_capability(int capability) {
  return std::ranges::contains(get_supported_capabilities(), capability);
}

struct LinkedModule {
  std::string cubin;
  std::string info_log;
};

LinkedModule link_module(const std::string& ptx, int capability, std::vector<std::string> options) {
  const Linker& linker = get_linker();
  const std::string target = std::format("sm_{}", capability);
  options.push_back("-arch=" + target);
  std::vector<const char*> pointers(options.size());
  std::ranges::transform(options, pointers.begin(), &std::string::c_str);
  nvJitLinkHandle handle = nullptr;
  const auto check_result = [&](nvJitLinkResult result, const char* call) {
    if (result == NVJITLINK_SUCCESS) return;
    std::size_t size = 0;
    if (handle != nullptr) linker.nvJitLinkGetErrorLogSize(handle, &size);
    std::string log(size + 1, '\0');
    if (size > 0) linker.nvJitLinkGetErrorLog(handle, log.data());
    throw_error(ErrorKind::compile_error,
                "the kernel cannot be assembled for {}: {} gave error {}. {}", target, call,
                static_cast<int>(result), trim_whitespace(log.substr(0, log.find('\0'))));
  };
  const auto destroy_handle = [&](nvJitLinkHandle* owned_handle) {
    linker.nvJitLinkDestroy(owned_handle);
  };
  const std::unique_ptr<nvJitLinkHandle, decltype(destroy_handle)> owner(&handle, destroy_handle);
  check_result(linker.nvJitLinkCreate(&handle, pointers.size(), pointers.data()),
               "nvJitLinkCreate");
  check_result(
      linker.nvJitLinkAddData(handle, NVJITLINK_INPUT_PTX, ptx.c_str(), ptx.size() + 1, "kernel"),
      "nvJitLinkAddData");
  check_result(linker.nvJitLinkComplete(handle), "nvJitLinkComplete");
  std::size_t size = 0;
  check_result(linker.nvJitLinkGetLinkedCubinSize(handle, &size), "nvJitLinkGetLinkedCubinSize");
  std::string cubin(size, '\0');
  check_result(linker.nvJitLinkGetLinkedCubin(handle, cubin.data()), "nvJitLinkGetLinkedCubin");
  check_result(linker.nvJitLinkGetInfoLogSize(handle, &size), "nvJitLinkGetInfoLogSize");
  std::string info_log(size + 1, '\0');
  check_result(linker.nvJitLinkGetInfoLog(handle, info_log.data()), "nvJitLinkGetInfoLog");
  return {std::move(cubin), std::move(info_log)};
}

}  // namespace

std::string select_arch(int capability) {
  const auto first_newer = std::ranges::upper_bound(get_supported_capabilities(), capability);
  if (first_newer == get_supported_capabilities().begin()) {
    throw_error(
        ErrorKind::no_gpu,
        "this GPU has compute capability {}.{} and CUDA {} needs {}.{}; for 5.0 to 7.2, use the "
        "CUDA 12 that ./run installs",
        capability / 10, capability % 10, find_toolkit().major, *first_newer / 10,
        *first_newer % 10);
  }
  return std::format("compute_{}", *std::prev(first_newer));
}

std::string compile_machine_code(CompileRequest source, int capability,
                                 const CompileFunction& compile) {
  constexpr std::size_t kMaxCacheEntries = 32;
  static std::deque<std::pair<CompileRequest, std::string>> cache;
  if (parse_integer(replace_all(source.arch, "compute_", "")) > capability) {
    throw_error(ErrorKind::unsupported,
                "code for {} cannot run on this GPU; compile for {} or older", source.arch,
                select_arch(capability));
  }
  source.cubin_arch = is_supported_capability(capability) ? select_arch(capability) : "";
  const auto cached = std::ranges::find(cache, source, &decltype(cache)::value_type::first);
  if (cached != cache.end()) return cached->second;
  const CompileReply reply = compile(source);
  const std::string& code = is_supported_capability(capability) ? reply.cubin : reply.ptx;
  if (code.empty())
    throw_error(ErrorKind::compile_error, "the kernel does not compile for this GPU: {:.1000}",
                trim_whitespace(reply.log));
  if (cache.size() == kMaxCacheEntries) cache.pop_front();
  return cache.emplace_back(source, code).second;
}

std::string compile_machine_code(CompileRequest trusted_source, int capability) {
  static const Nvrtc kNvrtc("");
  return compile_machine_code(
      std::move(trusted_source), capability,
      [](const CompileRequest& request) { return kNvrtc.compile_source(request); });
}

std::string assemble_ptx(const std::string& ptx, int capability) {
  return is_supported_capability(capability) ? link_module(ptx, capability, {}).cubin : ptx;
}

void load_assembler() {
  get_linker();
  get_supported_capabilities();
}

int count_kernel_registers(const std::string& ptx, const std::string& entry, int capability) {
  const std::vector<int>& supported = get_supported_capabilities();
  const auto target = std::ranges::lower_bound(supported, std::min(capability, supported.back()));
  const std::string log =
      link_module(ptx, *target, {"-verbose", "-no-cache", "-Xptxas=--entry=" + entry}).info_log;
  // Function properties for 'entry': used 29 registers, ...
  const std::size_t position = log.find("used ", log.rfind("'" + entry + "':"));
  int register_count = 0;
  if (position != std::string::npos)
    std::from_chars(&log[position + 5], log.data() + log.size(), register_count);
  if (register_count == 0)
    throw_error(ErrorKind::compile_error, "ptxas reported no register count for {}", entry);
  return register_count;
}

}  // namespace wg
