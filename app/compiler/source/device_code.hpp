// Reduces a pasted program to what NVRTC can compile, preserving line numbers.
#pragma once

#include <string>
#include <vector>

#include "launch/experiment.hpp"

namespace wg {

struct TemplateParameter {
  std::string name;
  std::string kind;          // typename, class, int, bool, ...
  std::string default_text;  // empty if it has no default
  int deduced_from = -1;     // the kernel's parameter whose type names it; a pointer if any does
};

struct KernelName {
  std::string name;  // a selector without template arguments; see kernel_selector.hpp
  std::vector<TemplateParameter> template_parameters;
  int first_line = 0;
  int last_line = 0;
};

// Where a kernel is declared or defined.
struct KernelSpan {
  std::string name;  // from format_signature(); the plain name for a specialisation
  std::size_t full_source = 0;
  std::size_t offset = 0;
  std::size_t end = 0;
};

struct DeviceCode {
  std::string full_source;  // repaired, with its headers inlined and the host code still in it
  std::string text;         // to compile
  std::string outline;      // the same without function bodies: all that a signature depends on
  std::vector<KernelName> kernels;
  std::vector<KernelSpan> spans;
  std::vector<std::string> notes;  // what was repaired or ignored
};

DeviceCode extract_device_code(const std::string& source, const Settings& defines = {},
                               const LocalHeaders& headers = {});

}  // namespace wg
