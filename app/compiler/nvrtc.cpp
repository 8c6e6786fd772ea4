#include "compiler/nvrtc.hpp"

#include <nvrtc.h>

#include <algorithm>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/nvrtc_input.hpp"
#include "compiler/toolkit.hpp"
#include "platform/process.hpp"
#include "ptx/module.hpp"

namespace wg {
namespace {

// NVRTC maps a 256 MB file and writes another, and crashes if either does not fit.
bool has_space_to_precompile(const std::string& directory) {
  std::error_code error;
  const u64 free_bytes = std::filesystem::space(directory, error).available;
  return !error &&
         std::min(free_bytes, get_file_size_limit_bytes()) >= u64{limits::kMaxCompileFileBytes};
}

}  // namespace

struct Nvrtc::Api {
  Toolkit toolkit = find_toolkit();
  DynamicLibrary library = toolkit.open_library("nvrtc");
  std::vector<int> capabilities = toolkit.get_capabilities();
  WG_IMPORT(nvrtcVersion);
  WG_IMPORT(nvrtcGetErrorString);
  WG_IMPORT(nvrtcCreateProgram);
  WG_IMPORT(nvrtcDestroyProgram);
  WG_IMPORT(nvrtcAddNameExpression);
  WG_IMPORT(nvrtcCompileProgram);
  WG_IMPORT(nvrtcGetLoweredName);
  WG_IMPORT(nvrtcGetProgramLogSize);
  WG_IMPORT(nvrtcGetProgramLog);
  WG_IMPORT(nvrtcGetPTXSize);
  WG_IMPORT(nvrtcGetPTX);
  WG_IMPORT(nvrtcGetCUBINSize);
  WG_IMPORT(nvrtcGetCUBIN);

  void check_result(nvrtcResult result, const char* call) const {
    if (result != NVRTC_SUCCESS)
      throw_error(ErrorKind::compile_error, "{} failed: {}", call, nvrtcGetErrorString(result));
  }

  [[nodiscard]] std::pair<int, int> get_version() const {
    std::pair<int, int> number;
    check_result(nvrtcVersion(&number.first, &number.second), "nvrtcVersion");
    return number;
  }

  void check_arch(const std::string& arch) const {
    std::vector<std::string> names(capabilities.size());
    std::ranges::transform(capabilities, names.begin(),
                           [](int number) { return std::format("compute_{}", number); });
    if (!std::ranges::contains(names, arch)) {
      throw_invalid_input("NVRTC {} cannot compile for '{}'; it knows {}", toolkit.major, arch,
                          join_strings(names, ", "));
    }
  }
};

Nvrtc::Nvrtc(std::string temporary_directory)
    : api_(std::make_unique<Api>()), temporary_directory_(std::move(temporary_directory)) {}
Nvrtc::~Nvrtc() = default;

std::string Nvrtc::describe_version() const {
  const auto [major, minor] = api_->get_version();
  return std::format("NVRTC {}.{} in {}", major, minor, api_->toolkit.library_directory.string());
}

std::vector<std::filesystem::path> Nvrtc::get_include_directories() const {
  return api_->toolkit.include_directories;
}

CompileReply Nvrtc::compile_source(const CompileRequest& request) const {
  const Api& api = *api_;
  api.check_arch(request.arch);
  const NvrtcInput input = make_nvrtc_input(request);
  std::vector<std::string> options = {"-arch=" + request.arch,
                                      request.debug ? "-G" : "-lineinfo",
                                      "-std=c++20",
                                      "-default-device",
                                      "-device-int128",

                                      "-w",
                                      "-include=" + input.prelude_name};
  if (!request.cubin_arch.empty()) {
    api.check_arch(request.cubin_arch);
    options[0] = "-arch=" + replace_all(request.arch, "compute_", "sm_");
    if (request.cubin_arch != request.arch)
      options.push_back("-Xptxas=-arch=" + replace_all(request.cubin_arch, "compute_", "sm_"));
  }
  // NVRTC's cache is the driver's, which lies outside the sandbox.
  if (api.get_version() >= std::pair{12, 9}) options.emplace_back("-no-cache");
  for (const auto& directory : api.toolkit.include_directories)
    options.push_back("-I" + directory.string());
  for (const auto& [name, value] : request.defines)
    options.push_back(std::format("-D{}={}", name, value));
  // Precompiling helps only for large headers, and only when the same source is edited again.
  if (!request.debug && api.get_version() >= std::pair{12, 8} &&
      contains_any(request.text,
                   {"cooperative_groups", "<cuda/", "cub/", "cub::", "curandState"}) &&
      has_space_to_precompile(temporary_directory_)) {
    options.insert(options.end(),
                   {"-pch", "--pch-dir=" + temporary_directory_, "--pch-messages=false"});
  }
  std::vector<const char*> pointers(options.size());
  std::ranges::transform(options, pointers.begin(), &std::string::c_str);

  std::vector<const char*> header_names;
  std::vector<const char*> header_texts;
  for (const auto& [name, text] : input.headers) {
    header_names.push_back(name.c_str());
    header_texts.push_back(text.c_str());
  }
  nvrtcProgram program = nullptr;
  api.check_result(
      api.nvrtcCreateProgram(&program, input.source.c_str(), std::string(ptx::kSourceName).c_str(),
                             static_cast<int>(header_names.size()), header_texts.data(),
                             header_names.data()),
      "nvrtcCreateProgram");
  const auto destroy_program = [&api](nvrtcProgram* owned) { api.nvrtcDestroyProgram(owned); };
  const std::unique_ptr<nvrtcProgram, decltype(destroy_program)> owner(&program, destroy_program);
  if (!request.kernel.empty())
    api.check_result(api.nvrtcAddNameExpression(program, request.kernel.c_str()),
                     "nvrtcAddNameExpression");
  const nvrtcResult result =
      api.nvrtcCompileProgram(program, static_cast<int>(pointers.size()), pointers.data());

  const auto read_string = [&](auto get_size, auto get_text, const char* call) {
    std::size_t size = 0;
    api.check_result(get_size(program, &size), call);
    std::string text(size + 1, '\0');
    api.check_result(get_text(program, text.data()), call);
    text.resize(text.find('\0'));
    return text;
  };
  CompileReply reply{
      .log = read_string(api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog, "nvrtcGetProgramLog")};
  if (result != NVRTC_SUCCESS) {
    if (trim_whitespace(reply.log).empty()) api.check_result(result, "nvrtcCompileProgram");
    return reply;
  }
  reply.ptx = read_string(api.nvrtcGetPTXSize, api.nvrtcGetPTX, "nvrtcGetPTX");
  if (!request.cubin_arch.empty()) {
    std::size_t size = 0;
    api.check_result(api.nvrtcGetCUBINSize(program, &size), "nvrtcGetCUBINSize");
    reply.cubin.resize(size);
    api.check_result(api.nvrtcGetCUBIN(program, reply.cubin.data()), "nvrtcGetCUBIN");
  }
  if (!request.kernel.empty()) {
    const char* lowered = nullptr;
    api.check_result(api.nvrtcGetLoweredName(program, request.kernel.c_str(), &lowered),
                     "nvrtcGetLoweredName");
    reply.entry = lowered;
  }
  return reply;
}

}  // namespace wg
