// The output of `--json`.
#pragma once

#include <nlohmann/json.hpp>
#include <print>

namespace wg {

using Json = nlohmann::ordered_json;

// Invalid UTF-8 in a string becomes U+FFFD.
inline std::string format_json(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

inline void print_json(const Json& json) { std::println("{}", format_json(json)); }

}  // namespace wg
