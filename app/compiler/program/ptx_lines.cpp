#include "compiler/program/ptx_lines.hpp"

#include <charconv>
#include <format>
#include <ranges>

#include "base/text.hpp"
#include "ptx/module.hpp"

namespace wg {
namespace {

constexpr int kSourceFileNumber = 65'000;  // above any that nvcc assigns

// Removes the whitespace and the integer at the start of `text`.
int take_integer(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  int number = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr -
                     text.data());
  return number;
}

PtxPosition take_position(std::string_view& text) {
  const int file = take_integer(text);
  return {file, take_integer(text)};
}

// The operands if `line` is the directive `name`; otherwise empty.
std::string_view get_directive_operands(std::string_view line, std::string_view name) {
  line = trim_whitespace(line);
  const bool is_match = line.size() > name.size() && line.starts_with(name) &&
                        (line[name.size()] == ' ' || line[name.size()] == '\t');
  return is_match ? line.substr(name.size()) : std::string_view();
}

auto split_lines(std::string_view text) {
  return text | std::views::split('\n') |
         std::views::transform([](auto line) { return std::string_view(line); });
}

// A path that is not ASCII has octal escapes.
std::string unescape_path(std::string_view text) {
  std::string path;
  for (std::size_t index = 0; index < text.size() && text[index] != '"'; ++index) {
    if (text[index] != '\\' || index + 1 == text.size()) {
      path += text[index];
      continue;
    }
    ++index;
    const std::string_view digits = text.substr(index, 3);
    unsigned code = static_cast<unsigned char>(text[index]);
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), code, 8).ptr;
    index += std::max<std::ptrdiff_t>(end - digits.data(), 1) - 1;
    path += static_cast<char>(code);
  }
  return path;
}

}  // namespace

std::map<int, std::string> read_ptx_files(std::string_view ptx) {
  std::map<int, std::string> files;
  for (const std::string_view line :
       split_lines(ptx.substr(std::min(ptx.find(".file"), ptx.size())))) {
    std::string_view operands = get_directive_operands(line, ".file");
    if (const int number = take_integer(operands); operands.contains('"'))
      files[number] = unescape_path(operands.substr(operands.find('"') + 1));
  }
  return files;
}

PtxPosition find_entry_position(std::string_view ptx, const std::string& entry) {
  const std::size_t start = std::min(ptx.rfind(std::format(".entry {}(", entry)), ptx.size());
  for (const std::string_view line : split_lines(ptx.substr(start))) {
    if (std::string_view operands = get_directive_operands(line, ".loc"); !operands.empty())
      return take_position(operands);
  }
  return {};
}

// .loc file line column {, function_name label, inlined_at file line column}
std::string rewrite_ptx_positions(std::string_view ptx,
                                  std::function_ref<int(PtxPosition)> map_line) {
  constexpr std::string_view kInlinedAt = "inlined_at";
  std::string result;
  result.reserve(ptx.size() + ptx.size() / 8);
  const auto append_position = [&](std::string_view& operands) {
    PtxPosition position = take_position(operands);
    if (const int line = map_line(position); line > 0) position = {kSourceFileNumber, line};
    std::format_to(std::back_inserter(result), " {} {}", position.file, position.line);
  };
  for (std::string_view line : split_lines(ptx)) {
    if (const std::string_view operands = get_directive_operands(line, ".loc"); !operands.empty()) {
      line = operands;
      result += "\t.loc";
      append_position(line);
      if (const std::size_t caller = line.rfind(kInlinedAt); caller != std::string_view::npos) {
        result += line.substr(0, caller + kInlinedAt.size());
        line.remove_prefix(caller + kInlinedAt.size());
        append_position(line);
      }
    }
    result.append(line) += '\n';
  }
  return result + std::format("\t.file {} \"{}\"\n", kSourceFileNumber, ptx::kSourceName);
}

}  // namespace wg
