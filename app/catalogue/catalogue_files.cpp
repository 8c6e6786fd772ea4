// Reads the catalogue's entries from the embedded files of kernels/.
#include <algorithm>
#include <magic_enum/magic_enum.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "catalogue/catalogue.hpp"
#include "platform/files.hpp"

namespace wg {
namespace {

Settings read_strings(const toml::table* table) {
  Settings texts;
  if (table == nullptr) return texts;
  for (const auto& [key, value] : *table) {
    if (value.is_string()) texts[std::string(key.str())] = value.value_or(std::string());
  }
  return texts;
}

Entry read_entry(Group group, const EmbeddedFile& file) {
  const toml::table table = toml::parse(file.bytes, file.path);
  Entry entry{.group = group,
              .id = std::filesystem::path(file.path).stem(),
              .order = table["order"].value_or(0),
              .texts = read_strings(&table),
              .requirements = read_strings(table["needs"].as_table())};
  entry.title = entry.get_text("title");
  entry.description = entry.get_text("about");
  entry.family = entry.get_text("family");
  if (const auto* traits = table["traits"].as_array()) {
    for (const auto& trait : *traits) entry.traits.insert(trait.value_or(std::string()));
  }
  if (const auto* parameters = table["knobs"].as_table()) {
    for (const auto& [name, node] : *parameters) {
      const toml::node_view parameter(node);
      entry.parameters.push_back({std::string(name.str()),
                                  parameter["title"].value_or(std::string()),
                                  parameter["value"].value_or(0), parameter["low"].value_or(0),
                                  parameter["high"].value_or(0)});
    }
  }
  if (const auto* fix_presets = table["cures"].as_table()) {
    for (const auto& [kind, node] : *fix_presets) {
      Settings changes = read_strings(node.as_table());
      const std::string label = changes["label"];
      changes.erase("label");
      entry.fix_presets[std::string(kind.str())] = {label, changes};
    }
  }
  return entry;
}

}  // namespace

std::string_view get_group_name(Group group) { return magic_enum::enum_name(group); }

std::string Entry::get_text(const std::string& key, const std::string& fallback) const {
  const auto found = texts.find(key);
  return found == texts.end() ? fallback : found->second;
}

const std::vector<Entry>& get_entries(Group group) {
  static const auto kEntries = [] {
    std::map<Group, std::vector<Entry>> entries;
    for (const Group entry_group : kGroups) {
      const std::string directory = std::format("kernels/{}s/", get_group_name(entry_group));
      for (const EmbeddedFile& file : get_embedded_files()) {
        if (file.path.starts_with(directory))
          entries[entry_group].push_back(read_entry(entry_group, file));
      }
      std::ranges::sort(entries[entry_group], {}, &Entry::order);
    }
    return entries;
  }();
  return kEntries.at(group);
}

const Entry& find_entry(Group group, std::string_view id) {
  std::vector<std::string> ids;
  for (const Entry& entry : get_entries(group)) {
    if (entry.id == id) return entry;
    ids.push_back(entry.id);
  }
  throw_invalid_input("there is no {} '{}'; choose from {}", get_group_name(group), id,
                      join_strings(ids, ", "));
}

}  // namespace wg
