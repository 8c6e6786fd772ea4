#include "launch/signature.hpp"

#include <functional>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

using Kind = Type::Kind;
constexpr i64 kMaxScalars = 4096;
constexpr i64 kMaxTypeNodes = 65'536;

using Visit = std::function<void(const std::string& name, i64 offset, int type, i64 count)>;

// Visits each scalar or pointer within a type. With `groups_arrays`, an array of them is one visit.
struct TypeWalker {
  const Signature& signature;
  bool groups_arrays;
  Visit visit;
  i64 node_count = 0;  // nested unions or empty structs can expand to billions of nodes

  void visit_type(int id, const std::string& name, i64 offset, int depth = 0) {
    if (++node_count > kMaxTypeNodes || depth > limits::kMaxTypeDepth) {
      throw_error(ErrorKind::limit, "a type is limited to {} parts, nested {} deep",
                  format_integer(kMaxTypeNodes), limits::kMaxTypeDepth);
    }
    const Type& type = signature.types[id];
    if (type.kind == Kind::array) {
      const Type& inner = signature.types[type.inner];
      if (groups_arrays && (inner.kind == Kind::scalar || inner.kind == Kind::pointer)) {
        visit(name, offset, type.inner, type.count);
        return;
      }
      for (i64 i = 0; i < type.count; ++i)
        visit_type(type.inner, std::format("{}[{}]", name, i), offset + i * inner.bytes, depth + 1);
    } else if (type.kind == Kind::record && (groups_arrays || !is_pitched_ptr(type))) {
      for (const Type::Member& member : type.members) {
        const char* dot = name.empty() || member.name.empty() ? "" : ".";
        visit_type(member.type, name + dot + member.name, offset + member.offset_bytes, depth + 1);
      }
    } else {
      visit(name, offset, id, 1);
    }
  }
};

}  // namespace

bool is_pitched_ptr(const Type& type) {
  return type.kind == Kind::record && type.name == "cudaPitchedPtr" && type.bytes == 32;
}
bool is_array_argument(const Type& type) {
  return type.kind == Kind::pointer || is_pitched_ptr(type);
}

std::vector<ArgumentSlot> get_argument_slots(const Signature& signature) {
  std::vector<ArgumentSlot> slots;
  int index = 0;
  TypeWalker walker{signature, false, [&](const std::string& name, i64 offset, int type, i64) {
                      if (signature.types[type].kind != Kind::opaque)
                        slots.push_back({name, index, offset, type});
                    }};
  for (; index < std::ssize(signature.parameters); ++index)
    walker.visit_type(signature.parameters[index].type, signature.parameters[index].name, 0);
  return slots;
}

std::string format_type(const Signature& signature, int type) {
  const Type& descriptor = signature.types[type];
  if (descriptor.kind == Kind::array)
    return std::format("{}[{}]", format_type(signature, descriptor.inner), descriptor.count);
  return descriptor.kind == Kind::pointer ? format_type(signature, descriptor.inner) + "*"
                                          : descriptor.name;
}

int get_min_rank(const Signature& signature, int pointer_type) {
  int rank = 0;
  for (int type_id = pointer_type; type_id != get_innermost_type(signature, type_id);
       type_id = signature.types[type_id].inner)
    ++rank;
  return std::max(rank, 1);
}

int get_innermost_type(const Signature& signature, int type) {
  while (signature.types[type].kind == Kind::pointer || signature.types[type].kind == Kind::array) {
    type = signature.types[type].inner;
  }
  return type;
}

Element make_element(const Signature& signature, int type, std::vector<int>* pointees) {
  Element element{format_type(signature, type), std::max<i64>(signature.types[type].bytes, 1), {}};
  const auto add_field = [&](const std::string& name, i64 offset, int id, i64 count) {
    const Type& leaf = signature.types[id];
    if (std::ssize(element.fields) >= kMaxScalars)
      throw_invalid_input("'{}' is over the limit of {} members", element.name,
                          format_integer(kMaxScalars));
    // Members of a union overlap; the first one gives the contents.
    if (count < 1 || leaf.bytes < 1 || leaf.bytes > 8 || element.find_field(offset) != nullptr)
      return;
    const bool is_pointer = leaf.kind == Kind::pointer;
    element.fields.push_back(
        {name, is_pointer ? Scalar::pointer : leaf.scalar, offset, leaf.bytes, count});
    if (pointees != nullptr) pointees->push_back(is_pointer ? leaf.inner : -1);
  };
  TypeWalker{signature, true, add_field}.visit_type(type, "", 0);
  return element;
}

}  // namespace wg
