#include "compiler/kernel.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "compiler/dwarf.hpp"
#include "compiler/errors.hpp"
#include "compiler/source/input/cell_selection.hpp"
#include "compiler/source/kernel_selection.hpp"
#include "compiler/source/kernel_selector.hpp"
#include "compiler/variables.hpp"

namespace wg {

CompileReply KernelCompiler::compile_or_throw(const CompileRequest& request,
                                              const DeviceCode& code) const {
  CompileReply reply = backend_(request);
  if (reply.ptx.empty()) throw CompileFailure(parse_compile_errors(reply.log, code));
  return reply;
}

Kernel KernelCompiler::compile_kernel(const Experiment& experiment) {
  // A notebook's selected cell comes back here without its marker.
  if (has_cells(experiment.source))
    return compile_selected_cell(experiment,
                                 std::bind_front(&KernelCompiler::compile_kernel, this));
  Kernel kernel{.code =
                    extract_device_code(experiment.source, experiment.defines, experiment.headers)};
  Constants constants(kernel.code.full_source, experiment.defines);
  const KernelChoice choice = choose_kernel(experiment.kernel, kernel.code, constants);
  kernel.name = choice.name;
  kernel.name_guessed = choice.name_guessed;

  CompileRequest request{kernel.code.text, get_name_expression(kernel.name),
                         experiment.arch.empty() ? std::string(kArchWithoutGpu) : experiment.arch,
                         experiment.defines};
  CompileReply reply = compile_or_throw(request, kernel.code);
  kernel.ptx = std::move(reply.ptx);
  kernel.module = ptx::parse_module(kernel.ptx);
  const auto entry =
      std::ranges::find_if(kernel.module.functions, [&](const ptx::Function& function) {
        return function.is_entry && function.has_body &&
               (reply.entry.empty() || function.name == reply.entry);
      });
  if (entry == kernel.module.functions.end()) {
    throw_error(ErrorKind::compile_error,
                "the source has no __global__ function to run; a kernel looks like __global__ void "
                "name(float* a) {{ ... }}");
  }
  kernel.entry = entry->name;
  if (kernel.name.empty())
    kernel.name = get_unqualified_name(split_string(demangle_symbol(kernel.entry), '(')[0]);

  std::string key = kernel.code.outline + kernel.entry + request.arch;
  for (const auto& [name, value] : request.defines) key += std::format("\n{}={}", name, value);
  if (!debug_types_.contains(key)) {
    request.debug = true;
    Signature debug_signature = read_debug_types(
        ptx::parse_module(compile_or_throw(request, kernel.code).ptx), kernel.entry);
    if (debug_types_.size() >= 64) debug_types_.clear();
    debug_types_[key] = std::move(debug_signature);
  }
  kernel.signature = debug_types_[key];
  Signature& signature = kernel.signature;
  const auto has_same_size = [&](const Type::Member& parameter,
                                 const ptx::Variable& ptx_parameter) {
    return signature.types[parameter.type].bytes == ptx_parameter.bytes;
  };
  if (!std::ranges::equal(signature.parameters, entry->parameters, has_same_size)) {
    throw_error(ErrorKind::unsupported,
                "the parameters of {} cannot be identified; give each a name and a plain type",
                kernel.name);
  }
  signature.variables = collect_variables(kernel, signature.variables, constants, choice.declared);

  for (const Type& type : signature.types) constants.add_type(type.name, type.bytes);
  if (choice.launch) kernel.from_host = read_launch(constants, *choice.launch, signature);
  return kernel;
}

}  // namespace wg
