// Converts a function of one lane's values into a handler for a warp. Each handler is compiled for
// AVX2 and for baseline x86-64, and selected at decode time.
#pragma once

#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

#include "emulator/program.hpp"
#include "launch/lanes.hpp"

namespace wg {

inline bool has_avx2() {
  static const bool kHasAvx2 =
      __builtin_cpu_supports("avx2") != 0 && __builtin_cpu_supports("fma") != 0;
  return kHasAvx2;
}

template <std::size_t Bytes>
using Unsigned = std::conditional_t<
    Bytes == 8, u64, std::conditional_t<Bytes == 4, u32, std::conditional_t<Bytes == 2, u16, u8>>>;

// A narrow value is in the low bits of its word; the higher bits are unspecified.
template <class T>
[[gnu::always_inline]] inline T read_lane(const u32* row, int lane) {
  if constexpr (std::is_same_v<T, bool>) {
    return (row[0] >> lane & 1) != 0;
  } else if constexpr (sizeof(T) == 8) {
    T value;
    std::memcpy(&value, row + i64{2} * lane, 8);
    return value;
  } else {
    return std::bit_cast<T>(static_cast<Unsigned<sizeof(T)>>(row[lane]));
  }
}

inline u64 get_lane(const u32* registers, Register source, int lane) {
  return source.bits == 64 ? read_lane<u64>(registers + source.word, lane)
                           : registers[source.word + lane];
}

inline void set_lane(u32* registers, Register destination, int lane, u64 value) {
  if (destination.bits == 64) {
    std::memcpy(registers + destination.word + i64{2} * lane, &value, 8);
  } else if (destination.bits == 32) {
    registers[destination.word + lane] = static_cast<u32>(value);
  } else if (destination.bits == 1) {
    registers[destination.word] =
        (registers[destination.word] & ~(1U << lane)) | (value != 0 ? 1U << lane : 0);
  }
}

template <class Function, class Result, class... Inputs>
struct Lanewise {
  template <std::size_t... I>
  [[gnu::always_inline]] static void execute_lanes(u32* registers, const Op& op,
                                                   std::index_sequence<I...> /*inputs*/) {
    // A predicate is copied first, or the compiler would read it again after each lane's store.
    const std::array<u32, sizeof...(I)> predicates = {
        (std::is_same_v<Inputs, bool> ? registers[op.in[I].word] : 0)...};
    const std::array<const u32*, sizeof...(I)> rows = {
        (std::is_same_v<Inputs, bool> ? &predicates[I] : registers + op.in[I].word)...};
    if constexpr (std::is_same_v<Result, bool>) {
      u32 mask = 0;
      for (int l = 0; l < kWarpSize; ++l)
        mask |= static_cast<u32>(Function{}(read_lane<Inputs>(rows[I], l)...)) << l;
      registers[op.out[0].word] = mask;
    } else {
      using Word [[gnu::may_alias]] = std::conditional_t<sizeof(Result) == 8, u64, u32>;
      auto* results = reinterpret_cast<Word*>(registers + op.out[0].word);
      // The output either is an input's register or does not overlap it.
#pragma GCC ivdep
      for (int l = 0; l < kWarpSize; ++l) {
        results[l] = std::bit_cast<Unsigned<sizeof(Result)>>(
            static_cast<Result>(Function{}(read_lane<Inputs>(rows[I], l)...)));
      }
    }
  }
  static void execute_baseline(u32* registers, const Op& op) {
    execute_lanes(registers, op, std::index_sequence_for<Inputs...>());
  }
  [[gnu::target("avx2,fma")]] static void execute_avx2(u32* registers, const Op& op) {
    execute_lanes(registers, op, std::index_sequence_for<Inputs...>());
  }
};

template <class Result, class... Inputs, class Function>
Handler make_lanewise(Function /*function*/) {
  using Handlers = Lanewise<Function, Result, Inputs...>;
  return has_avx2() ? &Handlers::execute_avx2 : &Handlers::execute_baseline;
}

// The same for `Count` inputs of one type.
template <int Count, class Result, class T, class Function>
Handler make_uniform_lanewise(Function function) {
  if constexpr (Count == 1) return make_lanewise<Result, T>(function);
  if constexpr (Count == 2) return make_lanewise<Result, T, T>(function);
  if constexpr (Count == 3) return make_lanewise<Result, T, T, T>(function);
}

// These call `factory` with a value of the C++ type that represents PTX type `type`; null for other
// types.
template <class Factory>
auto dispatch_integer_type(std::string_view type, const Factory& factory)
    -> decltype(factory(u32{})) {
  if (type == "u16" || type == "b16") return factory(u16{});
  if (type == "u32" || type == "b32") return factory(u32{});
  if (type == "u64" || type == "b64") return factory(u64{});
  if (type == "s16") return factory(i16{});
  if (type == "s32") return factory(i32{});
  if (type == "s64") return factory(i64{});
  return nullptr;
}

template <class Factory>
auto dispatch_float_type(std::string_view type, const Factory& factory)
    -> decltype(factory(float{})) {
  if (type == "f32") return factory(float{});
  if (type == "f64") return factory(double{});
  return nullptr;
}

// For operations whose low bits do not depend on the sign or on higher bits.
template <class Factory>
auto dispatch_bit_width(int bits, const Factory& factory) {
  return bits == 64 ? factory(u64{}) : factory(u32{});
}

}  // namespace wg
