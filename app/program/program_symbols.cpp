#include "program/program_symbols.hpp"

#include "analysis/traffic/totals.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "program/captured_launch.hpp"

namespace wg {
namespace {

constexpr std::size_t kMaxStatementBytes = 600;

// The text from the start of `line` to the end of the line on which its statement ends.
std::string get_statement_text(std::string_view text, int line) {
  text = get_text_from_line(text, line).substr(0, kMaxStatementBytes);
  return std::string(text.substr(0, text.find('\n', std::min(text.find(';'), text.size()))));
}

}  // namespace

std::shared_ptr<const CompiledKernel> ProgramSymbols::compile_kernel(int module,
                                                                     const std::string& ptx,
                                                                     const std::string& entry) {
  auto [kernel, file, is_library] = reader_.read_kernel(module, ptx, entry);
  Result<Program> program = try_invoke(
      [&] { return decode_program(kernel.module, kernel.entry, kernel.signature.variables); });
  if (!program) {
    Diagnostic diagnostic = locate_diagnostic(kernel.code.full_source, program.error());
    if (file > 0 && diagnostic.line > 0) {
      diagnostic.message.insert(
          0, std::format("{}:{}: ", source_.files[file].path, std::exchange(diagnostic.line, 0)));
    }
    throw Error(diagnostic);
  }
  auto compiled = std::make_shared<const CompiledKernel>(std::move(kernel), *std::move(program));
  origins_[compiled.get()] = {file, is_library};
  return compiled;
}

HostLocation ProgramSymbols::locate_call(std::span<const u64> addresses) const {
  for (const u64 address : addresses) {
    if (const HostLineRange* range = debug_info_.find_line(address)) {
      return {range->line, source_.get_display_path(range->file),
              get_statement_text(find_text(range->file), range->line)};
    }
  }
  return {};
}

ProgramSymbols::KernelOrigin ProgramSymbols::get_origin(const CompiledKernel& compiled) const {
  return origins_.at(&compiled);
}

std::shared_ptr<const PreparedLaunch> ProgramSymbols::prepare_launch(
    const LaunchRecord& launch) const {
  const ProgramFile& file = source_.files[get_origin(*launch.compiled).file];
  Experiment experiment{
      .source = file.text,
      .arch = std::format("compute_{}", launch.compiled->kernel.module.compute_capability),
      .defines = source_.defines,
      .headers = file.headers};
  return prepare_captured_launch(launch.compiled, std::move(experiment), *launch.launch,
                                 launch.configuration.parameters);
}

std::string_view ProgramSymbols::find_text(const std::string& relative_path) const {
  for (int file = 0; file < std::ssize(source_.files); ++file) {
    if (source_.get_relative_path(file) == relative_path) return source_.files[file].text;
    for (const auto& [header, text] : source_.files[file].headers.files) {
      if (source_.get_relative_path(file, header) == relative_path) return text;
    }
  }
  return "";
}

bool has_equal_costs(const LaunchRecord& left, const LaunchRecord& right) {
  return left.compiled == right.compiled && left.configuration.grid == right.configuration.grid &&
         left.configuration.block == right.configuration.block &&
         left.totals->sites == right.totals->sites;
}

}  // namespace wg
