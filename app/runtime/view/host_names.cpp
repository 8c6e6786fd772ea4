#include "runtime/view/host_names.hpp"

#include <cstring>
#include <set>

#include "base/text.hpp"
#include "base/tokens.hpp"

namespace wg {
namespace {

// `h` of `(void*)&h` or `h.data()`; empty for arithmetic or a call.
std::string extract_variable_name(Tokens tokens) {
  if (!tokens.empty() && tokens[0] == "(")
    tokens = tokens.subspan(std::min(find_closing_bracket(tokens, 0) + 1, tokens.size()));
  if (!tokens.empty() && tokens[0] == "&") tokens = tokens.subspan(1);
  std::string name = join_tokens(tokens);
  for (const std::string_view suffix : {".data()", ".get()", "[0]"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  const bool is_plain = name.find_first_of("()+*/?<{ ") == std::string::npos;
  return is_plain && !tokens.empty() && tokens[0].is_word() ? name : "";
}

// The names of the arguments of `call` in its statement; empty if the statement does not spell it.
std::vector<std::string> list_argument_names(const CallRecord& call, std::string_view statement) {
  const std::string_view callee = call.launch >= 0 ? std::string_view(">>>") : call.name;
  // The callee may also begin a longer name, such as cudaMemcpyHostToDevice.
  std::string_view rest = statement;
  do {
    const std::size_t offset = rest.find(callee);
    if (offset == std::string_view::npos) return {};
    rest = trim_whitespace(rest.substr(offset + callee.size()));
  } while (!rest.starts_with('('));
  const std::vector<Token> tokens = tokenize_source(rest);
  std::vector<std::string> names;
  for (const Tokens argument : split_at_commas(get_enclosed_tokens(tokens, 0)))
    names.push_back(extract_variable_name(argument));
  return names;
}

// The address that each argument of `call` holds; 0 for an argument that is none.
std::vector<u64> list_argument_addresses(const ProgramRecord& record, const CallRecord& call) {
  if (call.launch >= 0) {
    std::vector<u64> addresses;
    for (const auto& parameter : record.launches[call.launch].configuration.parameters)
      addresses.push_back(read_pointer_parameter(parameter));
    return addresses;
  }
  if (call.kind != CallKind::copy || contains_any(call.name, {"3D", "Array", "Peer"})) return {};
  if (call.name.contains("2D")) return {call.destination, 0, call.source};
  return {call.destination, call.source};
}

}  // namespace

u64 read_pointer_parameter(const std::vector<u8>& parameter) {
  u64 value = 0;
  if (parameter.size() >= sizeof value) std::memcpy(&value, parameter.data(), sizeof value);
  return value;
}

std::map<u64, std::string> collect_host_names(const ProgramRecord& record) {
  std::map<u64, std::string> names;
  std::set<int> visited_locations;
  for (const CallRecord& call : record.calls) {
    if ((call.launch < 0 && call.kind != CallKind::copy) ||
        !visited_locations.insert(call.location).second)
      continue;
    for (const auto& [address, name] :
         std::views::zip(list_argument_addresses(record, call),
                         list_argument_names(call, record.locations[call.location].text))) {
      if (is_host_address(address) && !name.empty()) names.try_emplace(address, name);
    }
  }
  return names;
}

}  // namespace wg
