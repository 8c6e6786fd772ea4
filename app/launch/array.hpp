// One allocation, described as data. The emulator, the GPU and the exporter all read this. A
// pointer table is an array too: its element i points to row i of another array. `float**` is two
// arrays, `float***` three.
#pragma once

#include <string>
#include <vector>

#include "launch/experiment.hpp"

namespace wg {

enum class Space : u8 { global, shared, constant, local };
constexpr int kSpaceCount = 4;

enum class Scalar : u8 { sint, uint, floating, bfloat, boolean, pointer };

struct Field {
  std::string name;  // empty when the element is a scalar
  Scalar scalar = Scalar::uint;
  i64 offset_bytes = 0;
  i64 bytes = 1;
  i64 count = 1;    // `float v[12]` is one field
  int target = -1;  // index of the pointee array; its own array for a linked list
  bool operator==(const Field&) const = default;
};

struct Element {
  std::string name;
  i64 bytes = 1;
  std::vector<Field> fields;
  bool operator==(const Element&) const = default;

  [[nodiscard]] bool is_pointer() const {
    return fields.size() == 1 && fields[0].scalar == Scalar::pointer;
  }
  [[nodiscard]] const Field* find_field(i64 byte) const;
};

// For a built-in type such as `float`, `uchar4` or `cuComplex`; nullopt for any other name.
std::optional<Element> make_builtin_element(const std::string& name);

// Contents are a function of the seed and the element's index, so any range can be generated
// independently.
struct Contents {
  enum class Kind : u8 { random, fill, iota, shuffled, list, ring, row_lengths, bytes, captured };
  Kind kind = Kind::random;
  u64 seed = 0;
  bool has_range = false;  // else floats lie in [0, 1) and integers in [0, 100)
  double low = 0;          // random: low <= value < high; fill: the value
  double high = 0;
  i64 amount = 1;         // iota: step; shuffled: window size; row_lengths: maximum length
  std::vector<u8> bytes;  // a variable's initialiser
  bool operator==(const Contents&) const = default;
};

enum class RowLayout : u8 {
  packed,     // one allocation, rows `pitch_bytes` apart
  pitched,    // the same, from cudaMallocPitch
  separate,   // one allocation each
  scattered,  // the same, allocated in a shuffled order
};

struct Array {
  std::string name;
  std::string symbol;  // in the PTX, for a variable of the module
  Space space = Space::global;
  Element element;
  Dim3 shape;  // x is the width, in elements
  int rank = 1;
  RowLayout row_layout = RowLayout::packed;
  i64 pitch_bytes = 0;
  i64 start_bytes = 0;  // of element 0, from the start of the allocation or of shared memory
  bool ragged = false;
  bool column_major = false;  // affects labels only: each row in memory is a matrix column
  bool on_host = false;
  bool internal = false;  // a string literal or a math library table
  int table = -1;         // index of the pointer table that points to these rows
  Contents contents;
  std::vector<i64> ragged_row_bytes;  // by row, for a captured array; otherwise they are generated
  bool operator==(const Array&) const = default;

  [[nodiscard]] i64 get_row_count() const { return shape.y * shape.z; }
  [[nodiscard]] i64 get_row_bytes() const { return shape.x * element.bytes; }
  [[nodiscard]] i64 get_row_bytes(i64 row) const;  // differs from the above for ragged rows
  [[nodiscard]] i64 get_padding_bytes() const {
    return has_separate_rows() ? 0 : pitch_bytes - get_row_bytes();
  }
  [[nodiscard]] i64 get_storage_bytes() const { return get_row_count() * pitch_bytes; }
  [[nodiscard]] bool has_separate_rows() const {
    return row_layout == RowLayout::separate || row_layout == RowLayout::scattered;
  }
};

// A pseudo-random length between `max_length` / 2 and `max_length`.
i64 get_ragged_length(i64 row, i64 max_length);

// The row that is allocated at position `allocation_index` in allocation order.
i64 get_allocated_row(const Array& array, i64 allocation_index);

}  // namespace wg
