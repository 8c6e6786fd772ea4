#include "launch/array_spec.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

struct ArraySpecParser {
  const std::string& name;
  const Lookup& lookup;

  [[nodiscard]] Number parse_number(std::string_view text) const {
    const auto value = evaluate_expression(text, lookup);
    if (!value) throw_invalid_input("argument {}: '{}' is not a number", name, text);
    return *value;
  }

  [[nodiscard]] i64 parse_bounded_integer(std::string_view text, i64 min_value) const {
    const Number value = parse_number(text);
    if (value.floating != static_cast<double>(value.integer) || value.integer < min_value ||
        value.integer > limits::kMaxArrayBytes) {
      throw_invalid_input("argument {}: '{}' must be a whole number from {} to {}", name, text,
                          min_value, format_integer(limits::kMaxArrayBytes));
    }
    return value.integer;
  }

  bool parse_contents(const std::string& option, const std::string& value, Contents& result) const {
    if (option == "random") {
      result.kind = Contents::Kind::random;
      if (value.empty()) return true;
      const auto dots = value.find("..");
      if (dots == std::string::npos)
        throw_invalid_input("argument {}: write a range as random=LOW..HIGH", name);
      result.has_range = true;
      result.low = parse_number(value.substr(0, dots)).floating;
      result.high = parse_number(value.substr(dots + 2)).floating;
      if (result.low >= result.high)
        throw_invalid_input("argument {}: the range {} is empty", name, value);
    } else if (option == "zeros" || option == "fill") {
      result.kind = Contents::Kind::fill;
      result.low = option == "fill" ? parse_number(value).floating : 0;
    } else if (option == "iota") {
      result.kind = Contents::Kind::iota;
      result.amount = value.empty() ? 1 : parse_bounded_integer(value, 0);
    } else if (option == "shuffled") {
      result.kind = Contents::Kind::shuffled;
      result.amount = value.empty() ? limits::kMaxArrayBytes : parse_bounded_integer(value, 1);
    } else if (option == "list" || option == "ring") {
      result.kind = option == "list" ? Contents::Kind::list : Contents::Kind::ring;
    } else if (option == "lengths") {
      result.kind = Contents::Kind::row_lengths;
      result.amount = parse_bounded_integer(value, 1);
    } else {
      return false;
    }
    return true;
  }

  void parse_option(std::string_view text, ArraySpec& array) const {
    const auto equals = text.find('=');
    const std::string option = to_lower(trim_whitespace(text.substr(0, equals)));
    const std::string value(
        equals == std::string_view::npos ? "" : trim_whitespace(text.substr(equals + 1)));
    const std::map<std::string, bool*> flags = {
        {"pitched", &array.pitched},           {"one-block", &array.one_block},
        {"scattered", &array.scattered},       {"ragged", &array.ragged},
        {"column-major", &array.column_major}, {"host", &array.on_host}};
    if (const auto flag = flags.find(option); flag != flags.end() && value.empty()) {
      *flag->second = true;
    } else if (option == "pitch") {
      array.pitch_bytes = parse_bounded_integer(value, 1);
    } else if (option == "offset") {
      array.offset_elements = parse_bounded_integer(value, 0);
    } else if (option == "at") {
      array.pointer_element = parse_bounded_integer(value, 0);
    } else if (option == "seed") {
      array.contents.seed = parse_bounded_integer(value, 0);
    } else if (option == "as") {
      array.element = make_builtin_element(value);
      if (!array.element)
        throw_invalid_input("argument {}: as={} is not a type such as float or uchar4", name,
                            value);
    } else if (parse_contents(option, value, array.contents)) {
      array.has_explicit_contents = option != "random" || !value.empty();
    } else {
      throw_invalid_input(
          "argument {}: unknown option ':{}'. Layout: pitched, pitch=BYTES, offset=N, at=N, "
          "one-block, scattered, ragged, column-major, host, as=TYPE. Contents: random, "
          "random=LOW..HIGH, zeros, fill=V, iota, shuffled, list, ring, lengths=N, seed=N",
          name, text);
    }
  }
};

}  // namespace

ArraySpec parse_array_spec(std::string_view text, const std::string& name, const Lookup& lookup) {
  const ArraySpecParser parser{name, lookup};
  ArraySpec array;
  for (const char c : name)
    array.contents.seed = hash_index(array.contents.seed, static_cast<u8>(c));
  const std::vector<std::string> parts = split_string(text, ':');
  std::string_view shape = trim_whitespace(parts[0]);
  while (shape.starts_with('[') && shape.contains(']')) {
    const auto close = shape.find(']');
    array.dimensions.push_back(parser.parse_bounded_integer(shape.substr(1, close - 1), 1));
    shape = trim_whitespace(shape.substr(close + 1));
  }
  if (!shape.empty() || array.dimensions.empty() || array.dimensions.size() > 3) {
    throw_invalid_input(
        "argument {} is an array: give one to three sizes, as in [4096] or [768][1025], not '{}'",
        name, text);
  }
  for (std::size_t i = 1; i < parts.size(); ++i) parser.parse_option(parts[i], array);
  return array;
}

}  // namespace wg
