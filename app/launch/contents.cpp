#include "launch/contents.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "launch/captured/captured_memory.hpp"

namespace wg {
namespace {

// The element after `index` in a shuffled traversal that starts at element 0.
i64 get_next_list_index(const Contents& contents, i64 index, i64 count) {
  const i64 next = permute_index(contents.seed,
                                 (unpermute_index(contents.seed, index, count) + 1) % count, count);
  return next == 0 && contents.kind != Contents::Kind::ring ? -1 : next;
}

[[gnu::always_inline]] inline double generate_random_value(const Contents& contents,
                                                           const Field& field, i64 value_index) {
  const bool is_float = field.scalar == Scalar::floating || field.scalar == Scalar::bfloat;
  // Few enough bits that rounding to the field's type cannot reach 1.
  const int bits = !is_float ? 48 : field.bytes == 2 ? 8 : 24;
  const double unit = static_cast<double>(static_cast<i64>(hash_index(contents.seed, value_index) >>
                                                           (64 - bits) << (48 - bits))) *
                      0x1p-48;
  const double default_range = is_float ? 1 : field.scalar == Scalar::boolean ? 2 : 100;
  const double value = contents.has_range ? contents.low + unit * (contents.high - contents.low)
                                          : unit * default_range;
  return is_float ? value : std::floor(value);
}

[[gnu::always_inline]] inline double generate_value(const Array& array, const Field& field,
                                                    i64 index, i64 byte) {
  const Contents& contents = array.contents;
  switch (contents.kind) {
    case Contents::Kind::random:
      return generate_random_value(contents, field, index * array.element.bytes + byte);
    case Contents::Kind::iota:
      return static_cast<double>(index) * static_cast<double>(contents.amount);
    case Contents::Kind::shuffled: {
      const i64 first = index / contents.amount * contents.amount;
      const i64 window_size = std::min(contents.amount, array.shape.get_count() - first);
      return static_cast<double>(first +
                                 permute_index(contents.seed + first, index - first, window_size));
    }
    case Contents::Kind::list:
    case Contents::Kind::ring:
      return static_cast<double>(get_next_list_index(contents, index, array.shape.get_count()));
    case Contents::Kind::row_lengths:
      return static_cast<double>(get_ragged_length(index, contents.amount));
    default: return contents.low;
  }
}

u64 generate_pointer(const Launch& launch, int array_index, const Field& field, i64 index,
                     const RowAddress& address) {
  if (field.target < 0) return 0;
  const Array& target = launch.arrays[field.target];
  if (field.target != array_index) return address(field.target, index % target.get_row_count());
  const i64 next = get_next_list_index(target.contents, index, target.shape.get_count());
  if (next < 0) return 0;
  return address(array_index, next / target.shape.x) + next % target.shape.x * target.element.bytes;
}

// Writes one element at `element_offset`; it may extend past either end of `bytes`.
void generate_element(const Launch& launch, int array_index, i64 index, i64 element_offset,
                      std::span<u8> bytes, const RowAddress& address) {
  const Array& array = launch.arrays[array_index];
  for (const Field& field : array.element.fields) {
    const i64 start = element_offset + field.offset_bytes;
    for (i64 i = start < 0 ? -start / field.bytes : 0; i < field.count; ++i) {
      const i64 byte_offset = start + i * field.bytes;
      if (byte_offset >= std::ssize(bytes)) break;
      const u64 bits =
          field.scalar == Scalar::pointer
              ? generate_pointer(launch, array_index, field, index * field.count + i, address)
              : encode_scalar(field.scalar, field.bytes,
                              generate_value(array, field, index, byte_offset - element_offset));
      if (field.bytes == 4 && byte_offset >= 0 && byte_offset + 4 <= std::ssize(bytes)) {
        std::memcpy(&bytes[byte_offset], &bits, 4);
        continue;
      }
      for (i64 b = std::max<i64>(0, -byte_offset);
           b < std::min(field.bytes, std::ssize(bytes) - byte_offset); ++b) {
        bytes[byte_offset + b] = static_cast<u8>(bits >> (8 * b));
      }
    }
  }
}

template <class T>
double read_as_double(const u8* data) {
  T value;
  std::memcpy(&value, data, sizeof value);
  return static_cast<double>(value);
}

}  // namespace

void generate_contents(const Launch& launch, int array, i64 offset, std::span<u8> bytes,
                       const RowAddress& address) {
  const Array& descriptor = launch.arrays[array];
  const Contents& contents = descriptor.contents;
  std::ranges::fill(bytes, 0);
  if (contents.kind == Contents::Kind::captured) {
    read_captured_contents(launch, array, offset, bytes);
    relocate_pointers(launch, array, offset, bytes, address);
    return;
  }
  if (contents.kind == Contents::Kind::bytes) {
    const i64 available = std::min(std::ssize(contents.bytes) - offset, std::ssize(bytes));
    if (available > 0) std::memcpy(bytes.data(), &contents.bytes[offset], available);
    // An initialiser may hold the address of another variable.
    for (const Field& field : descriptor.element.fields) {
      const i64 byte_offset = field.offset_bytes - offset;
      if (field.target < 0 || byte_offset < 0 || byte_offset + 8 > std::ssize(bytes)) continue;
      u64 pointer = 0;
      std::memcpy(&pointer, &bytes[byte_offset], 8);
      pointer += address(field.target, 0);
      std::memcpy(&bytes[byte_offset], &pointer, 8);
    }
    return;
  }
  const bool has_pointers =
      std::ranges::contains(descriptor.element.fields, Scalar::pointer, &Field::scalar);
  if (contents.kind == Contents::Kind::fill && contents.low == 0 && !has_pointers) return;

  const i64 size = descriptor.element.bytes;
  // Fast path: most generated arrays hold int or float.
  const bool is_word =
      size == 4 && descriptor.element.fields.size() == 1 && descriptor.element.fields[0].bytes == 4;
  const Field word_field = is_word ? descriptor.element.fields[0] : Field{};
  const i64 end = std::min(offset + std::ssize(bytes), descriptor.get_storage_bytes());
  for (i64 row = offset / descriptor.pitch_bytes; row * descriptor.pitch_bytes < end; ++row) {
    const i64 start = row * descriptor.pitch_bytes;
    const i64 last = std::min(descriptor.get_row_bytes(row), end - start);
    for (i64 col = std::max<i64>(0, offset - start) / size; col * size < last; ++col) {
      const i64 index = row * descriptor.shape.x + col;
      const i64 byte_offset = start + col * size - offset;
      if (is_word && byte_offset >= 0 && byte_offset + 4 <= std::ssize(bytes)) {
        const u64 bits =
            encode_scalar(word_field.scalar, 4, generate_value(descriptor, word_field, index, 0));
        std::memcpy(&bytes[byte_offset], &bits, 4);
      } else {
        generate_element(launch, array, index, byte_offset, bytes, address);
      }
    }
  }
}

u64 encode_scalar(Scalar scalar, i64 bytes, double value) {
  if (scalar == Scalar::bfloat) return std::bit_cast<u16>(static_cast<__bf16>(value));
  if (scalar == Scalar::boolean) return value != 0 ? 1 : 0;
  if (scalar != Scalar::floating) return static_cast<i64>(std::clamp(value, -9e18, 9e18));
  if (bytes == 2) return std::bit_cast<u16>(static_cast<_Float16>(value));
  return bytes == 4 ? std::bit_cast<u32>(static_cast<float>(value)) : std::bit_cast<u64>(value);
}

double decode_scalar(Scalar scalar, i64 bytes, const u8* data) {
  if (scalar == Scalar::bfloat) return read_as_double<__bf16>(data);
  if (scalar == Scalar::floating) {
    return bytes == 2   ? read_as_double<_Float16>(data)
           : bytes == 4 ? read_as_double<float>(data)
                        : read_as_double<double>(data);
  }
  u64 bits = 0;
  std::memcpy(&bits, data, bytes);
  if (scalar != Scalar::sint) return static_cast<double>(bits);
  const i64 unused_bits = 64 - 8 * bytes;
  return static_cast<double>(static_cast<i64>(bits << unused_bits) >> unused_bits);
}

}  // namespace wg
