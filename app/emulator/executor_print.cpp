// The executor's printf.
#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>
#include <format>

#include "emulator/executor.hpp"
#include "launch/captured/captured_memory.hpp"

namespace wg {
namespace {

// `conversion` is built from validated parts, so it consumes exactly `value`.
template <class T>
std::string format_value(const std::string& conversion, T value) {
  std::string text(std::max(std::snprintf(nullptr, 0, conversion.c_str(), value), 0), ' ');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

// %{flags}{width}{.precision}{size}specifier
struct Conversion {
  std::string_view flags;
  std::string_view width;
  std::string precision;  // with its dot
  std::string_view size;
  char specifier = 0;  // 0 if the text is not a conversion
};

// Consumes one conversion from the front of `text`, which starts after the %.
Conversion parse_conversion(std::string_view& text) {
  const auto consume_prefix = [&](std::string_view characters, std::size_t max_length) {
    const std::string_view prefix =
        text.substr(0, std::min(text.find_first_not_of(characters), max_length));
    text.remove_prefix(prefix.size());
    return prefix;
  };
  const auto parse_amount = [&] {
    return text.starts_with('*') ? consume_prefix("*", 1) : consume_prefix("0123456789", 4);
  };
  Conversion conversion{.flags = consume_prefix("-+ #0", 5), .width = parse_amount()};
  if (!consume_prefix(".", 1).empty()) conversion.precision = std::format(".{}", parse_amount());
  conversion.size = consume_prefix("hlzjt", 2);
  const std::string_view specifier = consume_prefix("diuxXofFeEgGaAcsp%", 1);
  if (!specifier.empty()) conversion.specifier = specifier[0];
  return conversion;
}

}  // namespace

// Invalid addresses read as zero.
u64 Executor::read_value(const Warp& warp, int lane, u64 address, int bytes) {
  if (launch_.captured) address = launch_.captured->translate_address(address);
  u64 value = 0;
  for (int i = 0; i < bytes && !check_bounds(warp, address + i, 1); ++i) {
    value |= u64{*get_host_pointer(warp, lane, address + i, PageAccess::read)} << (8 * i);
  }
  return value;
}

std::string Executor::read_string(const Warp& warp, int lane, u64 address) {
  std::string text;
  while (const auto c =
             static_cast<char>(text.size() < 4096 ? read_value(warp, lane, address++, 1) : 0))
    text += c;
  return text;
}

// vprintf(format, values): the values are packed, each at its own alignment. Its result, the
// number of values, lies after the two arguments.
void Executor::execute_printf(const Warp& warp, int lane, u64 arguments) {
  if (std::ssize(printf_output_) >= options_.max_printed_bytes) return;
  const std::string format = read_string(warp, lane, read_value(warp, lane, arguments, 8));
  u64 values = read_value(warp, lane, arguments + 8, 8);
  i32 count = 0;
  const auto read_next_value = [&](int bytes) {
    ++count;
    values = (values + bytes - 1) / bytes * bytes + bytes;
    return read_value(warp, lane, values - bytes, bytes);
  };
  const auto resolve_amount = [&](std::string_view field) {
    constexpr i32 kMaxWidth = 9999;
    if (!field.ends_with('*')) return std::string(field);
    const i32 argument = std::clamp(static_cast<i32>(read_next_value(4)), -kMaxWidth, kMaxWidth);
    if (field == "*") return argument == 0 ? std::string() : std::to_string(argument);
    return argument < 0 ? std::string() : std::format(".{}", argument);
  };
  const auto format_conversion = [&](const Conversion& conversion) -> std::string {
    std::string prefix = std::format("%{}{}", conversion.flags, resolve_amount(conversion.width));
    prefix += resolve_amount(conversion.precision);
    if (conversion.specifier == '%') return "%";
    if (conversion.specifier == 'c')
      return format_value(prefix + 'c', static_cast<int>(read_next_value(4)));
    if (std::string_view("fFeEgGaA").contains(conversion.specifier))
      return format_value(prefix + conversion.specifier, std::bit_cast<double>(read_next_value(8)));
    if (conversion.specifier == 's' || conversion.specifier == 'p') {
      const u64 address = read_next_value(8);
      const std::string text = conversion.specifier == 's'
                                   ? (address == 0 ? "(null)" : read_string(warp, lane, address))
                                   : (address == 0 ? "(nil)" : std::format("{:#x}", address));
      return format_value(prefix + 's', text.c_str());
    }
    if (conversion.size.empty() || conversion.size[0] == 'h')
      return format_value(prefix.append(conversion.size) + conversion.specifier,
                          static_cast<u32>(read_next_value(4)));
    return format_value(prefix + 'l' + conversion.specifier, read_next_value(8));
  };
  for (std::string_view rest = format;
       !rest.empty() && std::ssize(printf_output_) < options_.max_printed_bytes;) {
    const std::string_view remaining = rest;
    rest.remove_prefix(1);
    const Conversion conversion = remaining[0] == '%' ? parse_conversion(rest) : Conversion();
    printf_output_ += conversion.specifier == 0
                          ? std::string(remaining.substr(0, remaining.size() - rest.size()))
                          : format_conversion(conversion);
  }
  if (const u64 result = arguments + 16; result % 4 == 0 && !check_bounds(warp, result, 4))
    std::memcpy(get_host_pointer(warp, lane, result, PageAccess::write), &count, 4);
}

}  // namespace wg
