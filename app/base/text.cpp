#include "base/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>

namespace wg {

std::string_view trim_whitespace(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string to_lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::vector<std::string> split_string(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
  }
  return parts;
}

std::string join_strings(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  std::size_t position = text.find(from);
  if (position == std::string::npos) return text;
  std::string result;
  std::size_t copied_end = 0;
  for (; position != std::string::npos; position = text.find(from, copied_end)) {
    result.append(text, copied_end, position - copied_end).append(to);
    copied_end = position + from.size();
  }
  return result.append(text, copied_end);
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> candidates) {
  // Most candidates differ in their first character, which avoids a memcmp call.
  return std::ranges::any_of(candidates, [&](std::string_view candidate) {
    return candidate.size() == text.size() && (text.empty() || candidate[0] == text[0]) &&
           candidate == text;
  });
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.contains(part); });
}

std::optional<i64> parse_integer(std::string_view text) {
  text = trim_whitespace(text);
  i64 value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::string format_integer(i64 number) {
  std::string text = std::to_string(number);
  for (auto position = std::ssize(text) - 3; position > (number < 0 ? 1 : 0); position -= 3)
    text.insert(position, ",");
  return text;
}

std::string format_count(i64 number, std::string_view noun) {
  return std::format("{} {}{}", format_integer(number), noun, number == 1 ? "" : "s");
}

std::string format_short_number(double number) {
  if (std::abs(number) >= 9.95 || std::abs(number - std::round(number)) < 0.05) {
    return format_integer(std::llround(number));
  }
  return std::format("{:.1f}", number);
}

std::string format_bytes(i64 bytes) {
  if (bytes < 100'000) return format_count(bytes, "byte");
  if (bytes < 999'500) return std::format("{:.0f} kB", compute_ratio(bytes, 1000));
  if (bytes < 999'500'000) return std::format("{:.3g} MB", compute_ratio(bytes, 1'000'000));
  return format_short_number(compute_ratio(bytes, 1'000'000'000)) + " GB";
}

std::string format_duration(double duration_us) {
  if (duration_us < 0.9995) return std::format("{:.0f} ns", duration_us * 1000);
  if (duration_us < 9.95) return std::format("{:.1f} µs", duration_us);
  if (duration_us < 999.5) return std::format("{:.0f} µs", duration_us);
  if (duration_us < 999'500) return std::format("{:.3g} ms", duration_us / 1e3);
  return std::format("{:.1f} s", duration_us / 1e6);
}

}  // namespace wg
