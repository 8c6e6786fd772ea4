// A compiled kernel's external inputs: its parameters and its module's variables.
#pragma once

#include "launch/array.hpp"

namespace wg {

struct Type {
  enum class Kind : u8 { scalar, pointer, record, array, opaque };
  struct Member {
    std::string name;
    i64 offset_bytes = 0;
    int type = 0;
  };
  Kind kind = Kind::opaque;
  std::string name;
  i64 bytes = 1;
  Scalar scalar = Scalar::uint;
  int inner = 0;  // the pointee or array element type
  i64 count = 0;  // of an array
  std::vector<Member> members;
};

// A `__shared__`, `__constant__` or `__device__` variable.
struct Variable {
  std::string name;
  std::string symbol;
  Space space = Space::global;
  i64 bytes = 0;  // 0 for dynamic shared memory
  i64 alignment = 1;
  int type = 0;
  std::vector<i64> dimensions;  // as the source declares a shared array, outermost first
  std::string element_name;
  bool internal = false;
  std::vector<u8> initialiser;
  std::vector<std::pair<i64, std::string>> addresses;  // of symbols, within the initialiser
};

struct Signature {
  std::vector<Type> types{Type{.name = "void"}};
  std::vector<Type::Member> parameters;
  std::vector<Variable> variables;
};

// A parameter, or a member of one, that takes one `--arg`.
struct ArgumentSlot {
  std::string name;  // `n`, `image.data`
  int parameter = 0;
  i64 offset_bytes = 0;
  int type = 0;
};
std::vector<ArgumentSlot> get_argument_slots(const Signature& signature);

bool is_pitched_ptr(const Type& type);
bool is_array_argument(const Type& type);
std::string format_type(const Signature& signature, int type);

// The number of dimensions that `--arg` must give for this pointer: 1 for T*, 2 for T** and
// T(*)[W].
int get_min_rank(const Signature& signature, int pointer_type);

// The type that remains after removing all pointers and array bounds.
int get_innermost_type(const Signature& signature, int type);

// Flattens `type` into scalar fields. `pointees` receives each field's pointee type, or -1.
Element make_element(const Signature& signature, int type, std::vector<int>* pointees = nullptr);

}  // namespace wg
