#include "compiler/program/program_kernels.hpp"

#include "base/text.hpp"
#include "compiler/program/ptx_lines.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "compiler/source/kernel_selection.hpp"
#include "compiler/source/kernel_selector.hpp"
#include "compiler/variables.hpp"

namespace wg {

struct ProgramKernelReader::SourceFile {
  std::string relative_path;
  DeviceCode code;
  HeaderLines header_lines;  // by path relative to the first file

  // The number in `code` of a line of this file or of one of its headers; otherwise 0.
  [[nodiscard]] int map_line(const std::string& path, int line) const {
    if (path == relative_path) return line;
    const auto header = header_lines.find(path);
    return header != header_lines.end() && line > 0 && line <= std::ssize(header->second)
               ? header->second[line - 1]
               : 0;
  }
};

struct ProgramKernelReader::ParsedModule {
  std::string ptx;
  ptx::Module module;
};

namespace {

namespace fs = std::filesystem;
using PathsByNumber = std::map<int, std::string>;

PathsByNumber read_relative_paths(const std::string& ptx, const fs::path& source_directory) {
  PathsByNumber paths = read_ptx_files(ptx);
  for (auto& [number, path] : paths)
    path = (source_directory / path).lexically_normal().lexically_relative(source_directory);
  return paths;
}

bool includes_header(const ProgramSource& source, int file, const std::string& path) {
  return std::ranges::any_of(source.files[file].headers.files, [&](const auto& header) {
    return source.get_relative_path(file, header.first) == path;
  });
}

// The file that is `path`, or else one that includes it; among equals, one that the module names.
int select_source_file(const ProgramSource& source, const PathsByNumber& module_paths,
                       const std::string& path) {
  const auto rank_file = [&](int file) {
    const std::string own_path = source.get_relative_path(file);
    return std::tuple{own_path == path, includes_header(source, file, path),
                      std::ranges::contains(module_paths | std::views::values, own_path)};
  };
  return std::ranges::max(std::views::iota(0, static_cast<int>(source.files.size())), {},
                          rank_file);
}

// `void outer::copy<float, 16u>(float*)` gives `outer::copy` and `<float, 16u>`.
KernelSelector parse_demangled_name(std::string_view text) {
  if (text.starts_with("void ")) text.remove_prefix(5);
  const std::size_t name_end = std::min(text.find_first_of("<("), text.size());
  std::size_t end = name_end;
  for (int depth = 0; end < text.size() && (depth > 0 || text[end] == '<'); ++end)
    depth += text[end] == '<' ? 1 : text[end] == '>' ? -1 : 0;
  return {std::string(text.substr(0, name_end)),
          std::string(text.substr(name_end, end - name_end))};
}

// The definition of the kernel `name` that contains `line`; null for a kernel made by a macro.
const KernelName* find_declared_kernel(const DeviceCode& code, const std::string& name, int line) {
  const auto found = std::ranges::find_if(code.kernels, [&](const KernelName& kernel) {
    return get_unqualified_name(parse_kernel_selector(kernel.name).name) ==
               get_unqualified_name(name) &&
           line >= kernel.first_line && line <= kernel.last_line;
  });
  return found == code.kernels.end() ? nullptr : &*found;
}

// nvcc renames the parameters in a kernel's host stub, so the names come from the definition.
void read_parameter_names(Tokens tokens, const KernelName& kernel, Signature& signature) {
  const auto first = std::ranges::find(tokens, kernel.first_line, &Token::line);
  const std::string name = parse_kernel_selector(kernel.name).name;
  for (auto token = first; token != tokens.end() && token->line <= kernel.last_line; ++token) {
    const Tokens rest(token, tokens.end());
    if (rest.size() < 2 || rest[0] != get_unqualified_name(name) || rest[1] != "(") continue;
    const std::vector<Tokens> parameters = split_parameters(get_enclosed_tokens(rest, 1));
    if (parameters.size() != signature.parameters.size()) return;
    for (auto [parameter, declaration] : std::views::zip(signature.parameters, parameters)) {
      if (const std::size_t index = find_parameter_name(declaration); index < declaration.size())
        parameter.name = declaration[index].text;
    }
    return;
  }
}

// A device variable has a host shadow of the same name and type, or for a `__managed__` one, a
// pointer to that type.
void set_variable_types(Signature& signature, const std::vector<Variable>& shadows) {
  for (Variable& variable : signature.variables) {
    if (variable.space == Space::shared) continue;
    for (const Variable& shadow : shadows) {
      if (shadow.name != variable.name) continue;
      const Type& type = signature.types[shadow.type];
      if (type.bytes == variable.bytes) {
        variable.type = shadow.type;
      } else if (type.kind == Type::Kind::pointer &&
                 signature.types[type.inner].bytes == variable.bytes) {
        variable.type = type.inner;
      }
    }
  }
}

}  // namespace

ProgramKernelReader::ProgramKernelReader(const ProgramSource& source,
                                         const HostDebugInfo& debug_info)
    : source_(source), debug_info_(debug_info) {}

ProgramKernelReader::~ProgramKernelReader() = default;

const ProgramKernelReader::SourceFile& ProgramKernelReader::get_source_file(int file) {
  std::unique_ptr<SourceFile>& cached = files_[file];
  if (cached) return *cached;
  const ProgramFile& input = source_.files[file];
  SourceFile result{source_.get_relative_path(file),
                    extract_device_code(input.text, source_.defines, input.headers)};
  for (auto& [header, lines] : map_header_lines(result.code.full_source))
    result.header_lines[source_.get_relative_path(file, header)] = std::move(lines);
  return *(cached = std::make_unique<SourceFile>(std::move(result)));
}

const ProgramKernelReader::ParsedModule& ProgramKernelReader::get_parsed_module(
    int module, const std::string& ptx, int file) {
  std::unique_ptr<ParsedModule>& cached = modules_[{module, file}];
  if (cached) return *cached;
  const SourceFile& source_file = get_source_file(file);
  PathsByNumber paths = read_relative_paths(ptx, debug_info_.source_directory);
  std::string text = rewrite_ptx_positions(ptx, [&](PtxPosition position) {
    return source_file.map_line(paths[position.file], position.line);
  });
  ptx::Module parsed = ptx::parse_module(text);
  return *(cached = std::make_unique<ParsedModule>(std::move(text), std::move(parsed)));
}

// A parameter whose type the debug information does not give is opaque.
Signature ProgramKernelReader::read_signature(const ptx::Function& entry) const {
  // The stub of an `extern "C"` kernel is named after the symbol that it would otherwise have.
  const std::string mangled_prefix = std::format("_Z{}{}", entry.name.size(), entry.name);
  std::string symbol = entry.name;
  for (const auto& [offset, stub] : debug_info_.entries) {
    if (stub.tag == dwarf::kSubprogram &&
        stub.get_string(dwarf::kLinkageName).starts_with(mangled_prefix))
      symbol = stub.get_string(dwarf::kLinkageName);
  }
  Signature signature = try_invoke([&] {
                          return read_debug_types(debug_info_.entries, symbol);
                        }).value_or(Signature{});
  if (signature.parameters.size() != entry.parameters.size() ||
      !try_invoke([&] { return get_argument_slots(signature); }))
    signature.parameters.assign(entry.parameters.size(), {});
  for (const auto [index, parameter] : std::views::enumerate(signature.parameters)) {
    if (parameter.name.empty()) parameter.name = std::format("arg{}", index + 1);
    const i64 bytes = entry.parameters[index].bytes;
    if (signature.types[parameter.type].bytes == bytes) continue;
    parameter.type = static_cast<int>(signature.types.size());
    signature.types.push_back({.name = "bytes", .bytes = bytes});
  }
  return signature;
}

ProgramKernel ProgramKernelReader::read_kernel(int module, const std::string& ptx,
                                               const std::string& entry) {
  PathsByNumber paths = read_relative_paths(ptx, debug_info_.source_directory);
  const PtxPosition position = find_entry_position(ptx, entry);
  const std::string path = paths[position.file];
  const int file = select_source_file(source_, paths, path);
  const SourceFile& source_file = get_source_file(file);
  const int line = source_file.map_line(path, position.line);
  const ParsedModule& parsed = get_parsed_module(module, ptx, file);
  const ptx::Function* function = parsed.module.find_function(entry);
  if (function == nullptr || !function->is_entry)
    throw_error(ErrorKind::unsupported, "the program has no code for the kernel {:.200}", entry);

  KernelSelector selector = parse_demangled_name(demangle_symbol(entry));
  Kernel kernel{
      .code = source_file.code,
      .name = line == 0 ? std::string(get_unqualified_name(selector.name)) : selector.to_string(),
      .entry = entry,
      .ptx = parsed.ptx,
      .module = ptx::copy_module_for_entry(parsed.module, entry),
      .signature = read_signature(*function)};
  Constants constants(kernel.code.full_source, source_.defines);
  KernelChoice choice;
  if (const KernelName* declared = find_declared_kernel(kernel.code, selector.name, line)) {
    KernelSelector exact = parse_kernel_selector(declared->name);
    exact.template_arguments = selector.template_arguments;
    choice = try_invoke([&] {
               return choose_kernel(exact.to_string(), kernel.code, constants);
             }).value_or(KernelChoice{declared, {}, kernel.name});
    kernel.name = choice.name;
    read_parameter_names(constants.get_tokens(), *declared, kernel.signature);
  }
  kernel.code.notes.clear();
  const std::vector<Variable> shadows = std::exchange(
      kernel.signature.variables,
      collect_variables(kernel, {}, constants, choice.declared, ptx::Linkage::program));
  set_variable_types(kernel.signature, shadows);
  // Automatic fixes edit the host's launch only where its text gives what ran.
  if (choice.launch) kernel.from_host = read_launch(constants, *choice.launch, kernel.signature);
  return {std::move(kernel), file, line == 0};
}

}  // namespace wg
