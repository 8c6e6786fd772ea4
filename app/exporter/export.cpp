#include "exporter/export.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "compiler/source/kernel_selector.hpp"
#include "exporter/device_source.hpp"
#include "exporter/output_check.hpp"
#include "platform/files.hpp"

namespace wg {
namespace {

constexpr std::size_t kListingColumns = 60;
constexpr std::size_t kProgramColumns = 100;

// Wraps `line` to `columns`, breaking after commas outside braces and string literals.
std::string wrap_statement(const std::string& line, std::size_t columns) {
  const std::size_t indent = line.find_first_not_of(' ');
  if (line.size() <= columns) return line;
  const bool is_comment = line[indent] == '/';
  const bool is_data = line[indent] == '{';
  const std::string continuation_prefix = "\n" + std::string(indent, ' ') +
                                          (is_comment ? "// "
                                           : is_data  ? ""
                                                      : "    ");
  std::string text;
  std::size_t line_start = 0;
  std::size_t consumed = 0;
  int depth = 0;
  bool in_string = false;
  for (std::size_t index = 0; index < line.size(); ++index) {
    in_string = in_string != (line[index] == '"');
    depth += line[index] == '{' ? 1 : line[index] == '}' ? -1 : 0;
    if (index + 1 < line.size() && (line[index] != ',' || depth > 0 || in_string)) continue;
    std::string_view segment = std::string_view(line).substr(consumed, index + 1 - consumed);
    if (consumed > 0 && text.size() - line_start + segment.size() > columns) {
      line_start = text.size() + 1;
      text += continuation_prefix;
      segment = trim_whitespace(segment);
    }
    text += segment;
    consumed = index + 1;
  }
  return text;
}

std::string format_lines(std::vector<std::string> lines, const std::string& indent,
                         std::size_t columns) {
  for (std::string& line : lines)
    line = line.empty() ? "" : wrap_statement(line.insert(0, indent), columns);
  return join_strings(lines, "\n");
}

// The source's macros must not rewrite main().
std::string format_device_code(const DeviceSource& source, const std::string& main_body) {
  std::string text = source.text;
  const std::vector<Token> main_tokens = tokenize_source(main_body);
  for (const std::string& macro : source.macro_names) {
    if (std::ranges::contains(main_tokens, macro, &Token::text)) text += "\n\n#undef " + macro;
  }
  return text;
}

// The source's own includes, and those that replace the parts of the prelude which `code` uses.
std::string format_includes(std::set<std::string> headers, const std::string& code) {
  if (code.contains("bfloat16")) headers.insert("cuda_bf16.h");
  if (code.contains("cuda::std::numeric_limits")) headers.insert("cuda/std/limits");
  if (contains_any(code, {"cub::", "namespace cub"})) headers.insert("cub/cub.cuh");
  const std::string_view program = get_embedded_file("kernels/support/export/program.cu");
  std::string text;
  for (const std::string& header : headers) {
    const std::string directive = std::format("#include <{}>\n", header);
    if (!program.contains(directive) && !is_one_of(header, {"assert.h", "cufft.h"}))
      text += directive;
  }
  return text;
}

// Types that the prelude has and nvcc's headers lack. A toolkit need not include cuFFT.
std::string format_prelude_types(const std::string& code) {
  std::string text = code.contains("uchar") ? "typedef unsigned char uchar;\n\n" : "";
  if (contains_any(code, {"cufft", "CUFFT_"})) {
    const std::string_view header = get_embedded_file("kernels/support/include/cufft.h");
    text += std::format("{}\n", header.substr(header.find("typedef")));
  }
  return text;
}

std::string generate_helpers(const std::string& main_body, const std::string& device_code) {
  const bool uses_shuffle =
      contains_any(main_body, {"wg::permute_index", "wg::permute_in_window",
                               "wg::get_next_list_index", "wg::get_ragged_length"});
  std::string text;
  for (const auto& [file, is_used] :
       {std::pair{"random", uses_shuffle || main_body.contains("wg::generate_")},
        std::pair{"shuffle", uses_shuffle},
        std::pair{"untyped", contains_any(main_body, {"wg::cast_bits", "wg::Bytes"})},
        std::pair{"launch_bytes", main_body.contains("wg::launch_with_bytes")},
        std::pair{"standard_library", device_code.contains("wg::")}}) {
    if (is_used)
      text += std::format("\n{}",
                          get_embedded_file(std::format("kernels/support/export/{}.cuh", file)));
  }
  return text;
}

}  // namespace

std::string generate_host_code(const PreparedLaunch& prepared) {
  const Kernel& kernel = prepared.get_kernel();
  const HostWriter writer(prepared, HostWriter::Style::listing, kernel.code.text,
                          get_name_expression(kernel.name));
  std::vector<std::string> lines = writer.get_setup_lines();
  lines.push_back(writer.get_launch_statement());
  return format_lines(std::move(lines), "", kListingColumns) + "\n";
}

std::string export_program(const PreparedLaunch& prepared, const KernelCompiler::Backend& compile,
                           const Deadline& deadline) {
  const DeviceSource source = make_device_source(prepared, compile);
  const HostWriter writer(prepared, HostWriter::Style::program, source.text,
                          source.kernel_expression);
  std::vector<std::string> lines = writer.get_setup_lines();
  lines.insert(
      lines.end(),
      {"const auto launch = [&] {", "  " + writer.get_launch_statement(), "};", "launch();",
       "wg::check_status(cudaGetLastError());       // a launch that was refused",
       "wg::check_status(cudaDeviceSynchronize());  // a fault in the kernel", ""});
  std::ranges::move(generate_output_check(prepared, writer, deadline), std::back_inserter(lines));
  lines.insert(
      lines.end(),
      {"", "wg::print_time(launch);",
       "return mismatch_count == 0 ? 0 : 1;  // the GPU's memory is freed as the program ends"});
  const std::string main_body = format_lines(std::move(lines), "  ", kProgramColumns);

  const std::string code = source.text + main_body;
  const Settings substitutions = {
      {"kernel", join_into_one_line(prepared.get_kernel().name)},
      {"includes", format_includes(source.headers, code)},
      {"helpers", generate_helpers(main_body, source.text)},
      {"device_code", format_prelude_types(code) + format_device_code(source, main_body)},
      {"main", main_body}};
  // Only the template is scanned for @name@ placeholders, never the user's source.
  std::string program;
  bool is_placeholder = false;
  for (const std::string& segment :
       split_string(get_embedded_file("kernels/support/export/program.cu"), '@')) {
    program += std::exchange(is_placeholder, !is_placeholder) ? substitutions.at(segment) : segment;
  }
  return program;
}

}  // namespace wg
