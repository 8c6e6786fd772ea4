#include "runtime/shim_source.hpp"

#include "base/text.hpp"
#include "platform/files.hpp"
#include "runtime/api/api.hpp"

namespace wg {

std::string get_shim_source() {
  std::set<std::string> names;
  for (const std::string_view name : get_api_entries() | std::views::keys) names.emplace(name);
  for (const std::string& line : split_string(get_embedded_file("shim/refused_calls.txt"), '\n')) {
    if (!line.empty() && !line.starts_with('#')) names.insert_range(split_string(line, ' '));
  }
  std::string source = "#define WG_FOR_EACH_CALL(X)";
  for (const std::string& name : names) source += std::format(" \\\n  X(\"{}\")", name);
  source += "\n";
  source +=
      replace_all(std::string(get_embedded_file("app/runtime/protocol.hpp")), "#pragma once", "");
  source += get_embedded_file("shim/heap_blocks.cpp");
  return source += get_embedded_file("shim/shim.cpp");
}

}  // namespace wg
