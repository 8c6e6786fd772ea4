// String helpers and human-readable number formatting.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/numbers.hpp"

namespace wg {

std::string_view trim_whitespace(std::string_view text);
std::string to_lower(std::string_view text);
std::vector<std::string> split_string(std::string_view text, char separator);
std::string join_strings(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> candidates);
template <class Enum>
  requires std::is_enum_v<Enum>
bool is_one_of(Enum value, std::initializer_list<Enum> choices) {
  return std::ranges::contains(choices, value);
}
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);
std::optional<i64> parse_integer(std::string_view text);

std::string format_integer(i64 number);                       // 16,388
std::string format_count(i64 number, std::string_view noun);  // 1 sector, 32 sectors
std::string format_short_number(double number);               // 4, 4.9, 32
std::string format_bytes(i64 bytes);                          // 508 bytes, 67.1 MB
std::string format_duration(double duration_us);              // 3.2 µs, 298 µs, 1.21 ms

}  // namespace wg
