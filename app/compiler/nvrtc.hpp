// CUDA C++ to PTX. A compile can hang, exhaust memory or read any file, so the user's text is
// compiled only in a sandboxed worker process.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "launch/experiment.hpp"

namespace wg {

struct CompileRequest {
  std::string text;
  std::string kernel;  // a name expression; may be empty
  std::string arch;
  Settings defines;
  bool debug = false;
  std::string cubin_arch;  // a GPU's architecture; if set, a cubin is generated too
  bool operator==(const CompileRequest&) const = default;
};

struct CompileReply {
  std::string ptx;    // empty if it did not compile
  std::string entry;  // the kernel's mangled name
  std::string log;
  std::string cubin;
};

using CompileFunction = std::function<CompileReply(const CompileRequest&)>;

class Nvrtc {
 public:
  // Precompiled headers are written to `temporary_directory`.
  explicit Nvrtc(std::string temporary_directory);
  ~Nvrtc();
  Nvrtc(const Nvrtc&) = delete;
  Nvrtc& operator=(const Nvrtc&) = delete;

  [[nodiscard]] CompileReply compile_source(const CompileRequest& request) const;
  [[nodiscard]] std::string describe_version() const;
  // With `scratch`, these are all that a compile reads.
  [[nodiscard]] std::vector<std::filesystem::path> get_include_directories() const;

 private:
  struct Api;
  std::unique_ptr<Api> api_;
  std::string temporary_directory_;
};

}  // namespace wg
