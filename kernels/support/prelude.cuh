// The declarations that kernels expect from the host's standard headers, which NVRTC lacks.
#pragma once

// The types are those of x86-64 Linux, so that overloads resolve as they do under nvcc.
typedef signed char int8_t, int_least8_t, int_fast8_t;
typedef short int16_t, int_least16_t;
typedef int int32_t, int_least32_t;
typedef long int64_t, int_least64_t, int_fast16_t, int_fast32_t, int_fast64_t;
typedef long intptr_t, intmax_t, ptrdiff_t, ssize_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t;
typedef unsigned short uint16_t, uint_least16_t;
typedef unsigned int uint32_t, uint_least32_t;
typedef unsigned long uint64_t, uint_least64_t, uint_fast16_t, uint_fast32_t, uint_fast64_t;
typedef unsigned long uintptr_t, uintmax_t;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

namespace std {
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t;
using ::int_fast16_t, ::int_fast32_t, ::int_fast64_t, ::int_fast8_t, ::intmax_t, ::uintmax_t;
using ::int_least16_t, ::int_least32_t, ::int_least64_t, ::int_least8_t;
using ::uint_fast16_t, ::uint_fast32_t, ::uint_fast64_t, ::uint_fast8_t;
using ::uint_least16_t, ::uint_least32_t, ::uint_least64_t, ::uint_least8_t;
using ::intptr_t, ::memcpy, ::memset, ::printf, ::ptrdiff_t, ::size_t, ::uintptr_t;
using ::abs, ::ceil, ::copysign, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::fmod, ::labs, ::llabs;
using ::isfinite, ::isinf, ::isnan, ::lround, ::nearbyint, ::rint, ::round, ::signbit, ::trunc;
using ::cbrt, ::erf, ::erfc, ::exp, ::exp2, ::expm1, ::hypot, ::log, ::log10, ::log1p, ::log2;
using ::acos, ::asin, ::atan, ::atan2, ::cos, ::cosh, ::pow, ::sin, ::sinh, ::sqrt, ::tan, ::tanh;
using ::ceilf, ::cosf, ::expf, ::fabsf, ::floorf, ::fmaxf, ::fminf, ::logf, ::powf, ::sinf, ::sqrtf;
using ::acosh, ::asinh, ::atanh, ::fdim, ::frexp, ::ilogb, ::ldexp, ::lgamma, ::llrint, ::llround;
using ::logb, ::lrint, ::modf, ::nextafter, ::remainder, ::remquo, ::scalbn, ::tgamma;
using ::atan2f, ::erff, ::exp2f, ::fmaf, ::fmodf, ::log2f, ::roundf, ::tanf, ::tanhf, ::truncf;

template <class T>
constexpr const T& min(const T& a, const T& b) {
  return b < a ? b : a;
}
template <class T>
constexpr const T& max(const T& a, const T& b) {
  return a < b ? b : a;
}
template <class T>
constexpr const T& clamp(const T& value, const T& low, const T& high) {
  return value < low ? low : high < value ? high : value;
}
template <class T>
constexpr void swap(T& a, T& b) {
  T temporary = static_cast<T&&>(a);
  a = static_cast<T&&>(b);
  b = static_cast<T&&>(temporary);
}
}  // namespace std

// A source may define NDEBUG and omit <cassert>, so this assert tests NDEBUG where it is
// used: only an undefined NDEBUG pastes into WARPGLASS_PROBE_NDEBUG, which shifts the arguments.
#define WARPGLASS_ASSERT_OFF(...) static_cast<void>(0)
#define WARPGLASS_ASSERT_ON(text, ...)  \
  ((__VA_ARGS__) ? static_cast<void>(0) \
                 : __assertfail(text, __FILE__, __LINE__, __PRETTY_FUNCTION__, sizeof(char)))
#define WARPGLASS_PROBE_NDEBUG , WARPGLASS_ASSERT_ON
#define WARPGLASS_GET_SECOND(first, second, ...) second
#define WARPGLASS_SELECT_ASSERT(...) WARPGLASS_GET_SECOND(__VA_ARGS__, WARPGLASS_ASSERT_OFF, )
#define WARPGLASS_PASTE_PROBE(value) WARPGLASS_SELECT_ASSERT(WARPGLASS_PROBE_##value)
#define WARPGLASS_EXPAND_NDEBUG(value) WARPGLASS_PASTE_PROBE(value)
#undef assert
#define assert(...) WARPGLASS_EXPAND_NDEBUG(NDEBUG)(#__VA_ARGS__, __VA_ARGS__)

#ifndef NULL
#define NULL 0
#endif
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
#define CHAR_BIT 8
#define CHAR_MAX 127
#define CHAR_MIN (-128)
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-SHRT_MAX - 1)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
#define LONG_MAX 9223372036854775807l
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 18446744073709551615ul
#define LLONG_MAX 9223372036854775807ll
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615ull
#define INT8_MAX 127
#define INT8_MIN (-128)
#define UINT8_MAX 255
#define INT16_MAX 32767
#define INT16_MIN (-32768)
#define UINT16_MAX 65535
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295u
#define INT64_MAX 9223372036854775807l
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615ul
#define SIZE_MAX 18446744073709551615ul
#define INTPTR_MAX LONG_MAX
#define INTPTR_MIN LONG_MIN
#define UINTPTR_MAX ULONG_MAX
#define PTRDIFF_MAX LONG_MAX
#define PTRDIFF_MIN LONG_MIN
#define INT32_C(value) value
#define UINT32_C(value) value##u
#define INT64_C(value) value##l
#define UINT64_C(value) value##ul
#define PRId32 "d"
#define PRIu32 "u"
#define PRIx32 "x"
#define PRId64 "ld"
#define PRIu64 "lu"
#define PRIx64 "lx"
#define RAND_MAX INT_MAX
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define FLT_TRUE_MIN 0x1p-149f
#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MAX_EXP 128
#define FLT_MIN_EXP (-125)
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#define DBL_TRUE_MIN 0x1p-1074
#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MAX_EXP 1024
#define DBL_MIN_EXP (-1021)
#define INFINITY (__builtin_bit_cast(float, 0x7f800000))
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#define NAN (__builtin_bit_cast(float, 0x7fc00000))
#define M_PI 3.14159265358979323846
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.31830988618379067154
#define M_2_PI (2 * M_1_PI)
#define M_2_SQRTPI 1.12837916709551257390
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_E 2.7182818284590452354
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 (M_SQRT2 / 2)
