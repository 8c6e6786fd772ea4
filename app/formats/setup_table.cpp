#include "formats/setup_table.hpp"

#include <limits>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

// Prefixes the file and line of `node` to any error that `callable` throws.
template <class Callable>
auto invoke_with_location(const Node& node, const Callable& callable) {
  const auto result = try_invoke(callable);
  if (!result) throw_invalid_input("{}: {}", node.location, result.error().message);
  return *result;
}

void write_dim3(DocumentWriter& writer, std::string_view key, const std::optional<Dim3>& size) {
  if (size) writer.write_string(key, format_dim3(*size));
}

CatalogueSelection read_selection(const Node& table) {
  table.check_keys(
      {"layout", "mapping", "element", "operation", "classic", "shape", "block", "knobs"});
  CatalogueSelection selection;
  for (const Group group : kGroups) {
    const std::string id = table.get_keyword(get_group_name(group));
    if (id.empty()) continue;
    selection[group] = invoke_with_location(table.get_child(get_group_name(group)),
                                            [&] { return find_entry(group, id).id; });
  }
  selection.shape = read_dim3(table, "shape");
  selection.block = read_dim3(table, "block");
  for (const auto& [raw_name, text] : table.get_settings("knobs")) {
    const std::string name = to_lower(raw_name);
    selection.parameters[name] = table.get_child("knobs").get_child(name).get_integer(
        std::numeric_limits<i32>::min(), std::numeric_limits<i32>::max());
  }
  return selection;
}

Experiment read_experiment(const Node& table) {
  table.check_keys({"source", "name", "arch", "grid", "block", "shared_bytes", "defines",
                    "arguments", "include_directories", "headers", "program_arguments"});
  Experiment experiment{
      .source = table.get_text("source"),
      .kernel = std::string(trim_whitespace(table.get_text("name"))),
      .arch = table.get_keyword("arch"),
      .defines = table.get_settings("defines"),
      .grid = read_dim3(table, "grid"),
      .block = read_dim3(table, "block"),
      .arguments = table.get_settings("arguments"),
      .headers = {table.get_settings("headers"), table.get_strings("include_directories")},
      .program_arguments = table.get_text("program_arguments")};
  if (const Node* bytes = table.find_child("shared_bytes"))
    experiment.shared_bytes = bytes->get_integer(0, limits::kMaxArrayBytes);
  return experiment;
}

}  // namespace

std::optional<Dim3> read_dim3(const Node& table, std::string_view key) {
  const Node* node = table.find_child(key);
  if (node == nullptr) return std::nullopt;
  const std::string& text = node->get_text();
  return invoke_with_location(*node, [&] { return parse_dim3(text, key); });
}

Setup read_setup(const Node& table) {
  Setup setup{.arch = table.get_keyword("arch")};
  if (const Node* pickers = table.find_child("pickers")) setup.selection = read_selection(*pickers);
  if (const Node* kernel = table.find_child("kernel")) setup.custom = read_experiment(*kernel);
  return setup;
}

Settings read_view(const Node& table) {
  Settings view;
  for (const auto& [key, value] : table.get_settings("view")) view[to_lower(key)] = value;
  return view;
}

void write_setup(DocumentWriter& writer, const std::string& prefix, const Setup& setup) {
  writer.write_string("arch", setup.arch);
  writer.begin_table(prefix + "pickers");
  for (const Group group : kGroups)
    writer.write_string(get_group_name(group), setup.selection[group]);
  write_dim3(writer, "shape", setup.selection.shape);
  write_dim3(writer, "block", setup.selection.block);
  if (!setup.selection.parameters.empty()) writer.begin_table(prefix + "pickers.knobs");
  for (const auto& [name, value] : setup.selection.parameters) writer.write_integer(name, value);
  if (!setup.custom) return;

  const Experiment& custom = *setup.custom;
  writer.begin_table(prefix + "kernel");
  writer.write_string("name", custom.kernel);
  writer.write_string("arch", custom.arch);
  write_dim3(writer, "grid", custom.grid);
  write_dim3(writer, "block", custom.block);
  if (custom.shared_bytes) writer.write_integer("shared_bytes", *custom.shared_bytes);
  writer.write_strings("include_directories", custom.headers.include_directories);
  writer.write_string("program_arguments", custom.program_arguments);
  writer.write_string("source", custom.source);
  writer.write_settings(prefix + "kernel.defines", custom.defines);
  writer.write_settings(prefix + "kernel.arguments", custom.arguments);
  writer.write_settings(prefix + "kernel.headers", custom.headers.files);
}

}  // namespace wg
