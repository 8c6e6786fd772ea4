// Reads names and types from DWARF: that which a `-G` compile leaves in its PTX, or a program's.
#pragma once

#include "launch/signature.hpp"
#include "ptx/module.hpp"

namespace wg {
namespace dwarf {

// Codes from the DWARF 2 and 3 standards.
enum Tag : u8 {
  kArray = 0x01,
  kClass = 0x02,
  kEnumeration = 0x04,
  kParameter = 0x05,
  kMember = 0x0d,
  kPointer = 0x0f,
  kReference = 0x10,
  kStructure = 0x13,
  kTypedef = 0x16,
  kUnion = 0x17,
  kInheritance = 0x1c,
  kBase = 0x24,
  kConst = 0x26,
  kSubprogram = 0x2e,
  kVariable = 0x34,
  kVolatile = 0x35,
  kRestrict = 0x37,
};
enum Attribute : u16 {
  kName = 0x03,
  kByteSize = 0x0b,
  kUpperBound = 0x2f,
  kCount = 0x37,
  kMemberLocation = 0x38,
  kEncoding = 0x3e,
  kType = 0x49,
  kLinkageName = 0x2007,
};

struct Entry {
  u64 tag = 0;
  std::map<u64, i64> numbers;
  std::map<u64, std::string> texts;
  std::vector<i64> children;

  [[nodiscard]] i64 get_number(u64 attribute, i64 fallback = 0) const {
    return numbers.contains(attribute) ? numbers.at(attribute) : fallback;
  }
  [[nodiscard]] std::string get_string(u64 attribute) const {
    return texts.contains(attribute) ? texts.at(attribute) : "";
  }
};

using Entries = std::map<i64, Entry>;  // by offset

}  // namespace dwarf

// The entry's parameters, and the name, symbol and type of every variable described.
Signature read_debug_types(const ptx::Module& debug_build, const std::string& entry);
Signature read_debug_types(const dwarf::Entries& entries, const std::string& entry);

}  // namespace wg
