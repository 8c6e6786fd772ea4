// Precompiled once for all of app/. Sources still include what they use.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <deque>
#include <expected>
#include <filesystem>
#include <format>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <print>
#include <ranges>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <thread>
#include <unordered_map>
#include <variant>
#include <vector>

// libstdc++ 16 instantiates the whole of std::vformat_to in every C++26 translation unit, which
// takes over half of the build time. format_instantiation.cpp holds the only instantiation.
#if _GLIBCXX_RELEASE == 16
#define WG_FORMAT_INSTANTIATION                                                     \
  template std::__format::_Sink_iter<char> std::__format::__do_vformat_to<char, 1>( \
      _Sink_iter<char>, std::string_view, std::format_context&)
extern WG_FORMAT_INSTANTIATION;
#endif
