#include "formats/document.hpp"

#include <unicode/unistr.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"

namespace wg {
namespace {

constexpr i64 kMaxValues = 200'000;
constexpr int kMaxKeyParts = 16;
constexpr std::size_t kMaxKeyBytes = 1024;

// The length of the string that `text` starts with.
std::size_t get_string_length(std::string_view text) {
  const bool is_multiline = text.starts_with(R"(""")") || text.starts_with("'''");
  const std::string_view quote = text.substr(0, is_multiline ? 3 : 1);
  std::size_t index = quote.size();
  while (index < text.size() && !text.substr(index).starts_with(quote))
    index += text[index] == '\\' && quote[0] == '"' ? 2 : 1;
  // A multi-line string's last characters may be quotes too.
  return is_multiline ? std::min(text.find_first_not_of(quote[0], index), text.size()) : index + 1;
}

// toml++ recurses once for each part of a dotted key, and allocates 250 bytes for each value.
void check_size(std::string_view text, std::string_view name) {
  i64 value_count = 0;
  int key_parts = 1;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char c = text[index];
    if (c == '"' || c == '\'') index += get_string_length(text.substr(index)) - 1;
    if (c == '#') index = std::min(text.find('\n', index), text.size()) - 1;
    if (c == '\n' || c == '=' || c == ',') key_parts = 1;
    if (c == '.' && ++key_parts > kMaxKeyParts) {
      throw_invalid_input("{}:{}: a key is limited to {} dotted parts", name,
                          std::ranges::count(text.substr(0, index), '\n') + 1, kMaxKeyParts);
    }
    if ((c == '=' || c == ',' || c == '[' || c == '.') && ++value_count > kMaxValues)
      throw_invalid_input("{} is over the limit of {} keys and values", name,
                          format_integer(kMaxValues));
  }
}

Node convert_node(const toml::node& toml_node, std::string key, std::string_view name) {
  if (key.size() > kMaxKeyBytes)
    throw_invalid_input("{}:{}: a key is limited to {} bytes", name, toml_node.source().begin.line,
                        format_integer(kMaxKeyBytes));
  Node node{.key = std::move(key),
            .location = std::format("{}:{}", name, toml_node.source().begin.line)};
  if (const toml::table* table = toml_node.as_table()) {
    for (const auto& [child_key, child] : *table) {
      node.children.push_back(convert_node(child, std::string(child_key.str()), name));
    }
  } else if (const toml::array* items = toml_node.as_array()) {
    node.kind = Node::Kind::list;
    for (const toml::node& item : *items)
      node.children.push_back(convert_node(item, node.key, name));
  } else {
    node.kind = Node::Kind::value;
    if (const auto* text = toml_node.as_string()) {
      node.value = text->get();
    } else if (const auto* floating = toml_node.as_floating_point()) {
      node.value = std::format("{}", floating->get());
    } else if (const auto* integer = toml_node.as_integer()) {
      node.value = std::to_string(integer->get());
    } else {
      std::ostringstream stream;
      toml_node.visit([&](const auto& other) { stream << other; });
      node.value = stream.str();
    }
  }
  return node;
}

const std::vector<Node>& get_members(const Node& table) {
  if (table.kind != Node::Kind::table) table.throw_invalid("must be a table of keys and values");
  return table.children;
}

bool is_control(char c) { return static_cast<u8>(c) < ' ' || c == '\x7f'; }

// TOML must be valid UTF-8, whatever bytes the text holds.
std::string sanitize_utf8(std::string_view text) {
  std::string valid;
  return icu::UnicodeString::fromUTF8(text).toUTF8String(valid);
}

std::string quote_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : sanitize_utf8(text)) {
    if (c == '"' || c == '\\') result += '\\';
    result += c == '\n'       ? "\\n"
              : is_control(c) ? std::format("\\u{:04x}", static_cast<int>(c))
                              : std::string(1, c);
  }
  return result + '"';
}

// Multi-line text is written verbatim between triple quotes if it needs no escaping.
std::string format_value(std::string_view text) {
  const bool is_printable =
      std::ranges::none_of(text, [](char c) { return is_control(c) && c != '\n' && c != '\t'; });
  if (!is_printable || !text.contains('\n') || text.contains("'''") || text.ends_with('\''))
    return quote_string(text);
  return "'''\n" + sanitize_utf8(text) + "'''";
}

std::string format_key(std::string_view key) {
  const bool is_bare =
      !key.empty() && to_lower(key).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") ==
                          std::string::npos;
  return is_bare ? std::string(key) : quote_string(key);
}

}  // namespace

void Node::throw_invalid(std::string_view reason) const {
  throw_invalid_input("{}: {} {}", location, key.empty() ? "the file" : "'" + key + "'", reason);
}

void Node::check_keys(std::initializer_list<std::string_view> keys) const {
  for (const Node& child : get_members(*this)) {
    if (!is_one_of(to_lower(child.key), keys)) {
      child.throw_invalid("is not known here; the keys are " +
                          join_strings({keys.begin(), keys.end()}, ", "));
    }
  }
}

const Node* Node::find_child(std::string_view name) const {
  const Node* match = nullptr;
  for (const Node& child : get_members(*this)) {
    if (to_lower(child.key) != name) continue;
    if (match != nullptr)
      child.throw_invalid(std::format("is also given as '{}'; spell it one way", match->key));
    match = &child;
  }
  return match;
}

const Node& Node::get_child(std::string_view name) const {
  const Node* match = find_child(name);
  if (match == nullptr) throw_invalid(std::format("lacks '{}'", name));
  return *match;
}

const std::string& Node::get_text() const {
  if (kind != Kind::value) throw_invalid("must be one value, not a list or a table");
  return value;
}

i64 Node::get_integer(i64 min_value, i64 max_value) const {
  const auto number = parse_integer(get_text());
  if (!number || *number < min_value || *number > max_value) {
    throw_invalid(std::format("must be a whole number from {} to {}, not '{}'",
                              format_integer(min_value), format_integer(max_value), value));
  }
  return *number;
}

double Node::get_nonnegative_number() const {
  const std::string_view digits = trim_whitespace(get_text());
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end() || !std::isfinite(number) || number < 0) {
    throw_invalid(std::format("must be a number such as 64.5, not '{}'", value));
  }
  return number;
}

std::string Node::get_text(std::string_view name) const {
  const Node* match = find_child(name);
  return match != nullptr ? match->get_text() : "";
}

std::string Node::get_keyword(std::string_view name) const {
  return to_lower(trim_whitespace(get_text(name)));
}

const std::vector<Node>& Node::get_list(std::string_view name) const {
  static const std::vector<Node> kEmpty;
  const Node* match = find_child(name);
  if (match == nullptr) return kEmpty;
  if (match->kind != Kind::list)
    match->throw_invalid("must be a list: [...], or tables headed [[...]]");
  return match->children;
}

std::vector<std::string> Node::get_strings(std::string_view name) const {
  std::vector<std::string> values;
  for (const Node& item : get_list(name)) values.push_back(item.get_text());
  return values;
}

Settings Node::get_settings(std::string_view name) const {
  Settings values;
  if (const Node* match = find_child(name)) {
    for (const Node& child : get_members(*match)) values[child.key] = child.get_text();
  }
  return values;
}

Node parse_document(std::string_view text, std::string_view name) {
  check_size(text, name);
  try {
    return convert_node(toml::parse(text), "", name);
  } catch (const toml::parse_error& error) {
    throw_invalid_input("{}:{}: this is not valid TOML. {}", name, error.source().begin.line,
                        error.description());
  }
}

void check_version(const Node& document, std::string_view key, i64 max_version) {
  const Node* version = document.find_child(key);
  if (version == nullptr) {
    document.throw_invalid(
        std::format("must begin with its format version, `{} = {}`; is it another kind of file?",
                    key, max_version));
  }
  if (version->get_integer(1, 1'000'000) > max_version) {
    throw_invalid_input(
        "{}: the file has format version {}, and this warpglass reads up to {}; open it with a "
        "newer one",
        version->location, version->value, max_version);
  }
}

void DocumentWriter::write_comment(std::string_view text) {
  output_ += std::format("# {}\n", text);
}
void DocumentWriter::begin_table(std::string_view path) {
  output_ += std::format("\n[{}]\n", path);
}
void DocumentWriter::begin_list_item(std::string_view path) {
  output_ += std::format("\n[[{}]]\n", path);
}

void DocumentWriter::write_string(std::string_view key, std::string_view value) {
  if (!value.empty()) output_ += std::format("{} = {}\n", key, format_value(value));
}

void DocumentWriter::write_integer(std::string_view key, i64 value) {
  output_ += std::format("{} = {}\n", format_key(key), value);
}

void DocumentWriter::write_number(std::string_view key, double value) {
  // Digits alone would be an integer, which TOML limits to 64 bits.
  output_ += std::abs(value) < 1e18 ? std::format("{} = {}\n", key, value)
                                    : std::format("{} = {:.17e}\n", key, value);
}

void DocumentWriter::write_strings(std::string_view key, const std::vector<std::string>& values) {
  if (values.empty()) return;
  output_ += std::format("{} = [\n", key);
  for (const std::string& value : values) output_ += std::format("  {},\n", quote_string(value));
  output_ += "]\n";
}

void DocumentWriter::write_settings(std::string_view path, const Settings& values) {
  if (!values.empty()) begin_table(path);
  for (const auto& [key, value] : values)
    output_ += std::format("{} = {}\n", format_key(key), format_value(value));
}

}  // namespace wg
