// Reads and writes TOML. Keys are case-insensitive, and every error includes its line number.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/experiment.hpp"

namespace wg {

// A value, a list or a table. Each accessor throws if the node is of another kind.
struct Node {
  enum class Kind : u8 { value, list, table };
  Kind kind = Kind::table;
  std::string key;
  std::string location;  // "notes.lesson:12"
  std::string value;     // a number, a boolean or a date is stored as text
  std::vector<Node> children;

  [[noreturn]] void throw_invalid(std::string_view reason) const;
  void check_keys(std::initializer_list<std::string_view> keys) const;

  [[nodiscard]] const Node* find_child(std::string_view name) const;
  [[nodiscard]] const Node& get_child(std::string_view name) const;
  [[nodiscard]] const std::string& get_text() const;
  [[nodiscard]] i64 get_integer(i64 min_value, i64 max_value) const;
  [[nodiscard]] double get_nonnegative_number() const;  // finite and >= 0

  // These return an empty value if the table has no key `name`.
  [[nodiscard]] std::string get_text(std::string_view name) const;
  [[nodiscard]] std::string get_keyword(std::string_view name) const;  // trimmed, in lower case
  [[nodiscard]] const std::vector<Node>& get_list(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> get_strings(std::string_view name) const;
  [[nodiscard]] Settings get_settings(std::string_view name) const;
};

Node parse_document(std::string_view text, std::string_view name);

// Throws if `document` lacks `key = VERSION`, or its version is above `max_version`.
void check_version(const Node& document, std::string_view key, i64 max_version);

// Writes TOML in call order. Empty strings, lists and settings are omitted.
class DocumentWriter {
 public:
  void write_comment(std::string_view text);
  void begin_table(std::string_view path);
  void begin_list_item(std::string_view path);
  void write_string(std::string_view key, std::string_view value);
  void write_integer(std::string_view key, i64 value);
  void write_number(std::string_view key, double value);
  void write_strings(std::string_view key, const std::vector<std::string>& values);
  void write_settings(std::string_view path, const Settings& values);  // as a table of its own
  [[nodiscard]] const std::string& get_output() const { return output_; }

 private:
  std::string output_;
};

}  // namespace wg
