#include "compiler/dwarf.hpp"

#include <algorithm>
#include <ranges>
#include <span>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

using namespace dwarf;

constexpr i64 kMaxTypeBytes = i64{1} << 40;

struct ByteReader {
  std::span<const u8> data;
  std::size_t position = 0;

  std::span<const u8> read_bytes(u64 count) {
    if (count > data.size() - position)
      throw_error(ErrorKind::unsupported, "the compiler's debug information is truncated");
    position += count;
    return data.subspan(position - count, count);
  }
  u64 read_fixed(int count) {
    u64 value = 0;
    for (int i = 0; i < count; ++i) value |= u64{read_bytes(1)[0]} << (8 * i);
    return value;
  }
  u64 read_leb128() {
    u64 value = 0;
    for (int shift = 0;; shift += 7) {
      const u64 byte = read_fixed(1);
      if (shift < 64) value |= (byte & 127) << shift;
      if (byte < 128) return value;
    }
  }
  std::string read_string() {
    std::string result;
    while (const auto c = static_cast<char>(read_fixed(1))) result += c;
    return result;
  }
};

// A member's location is the DWARF expression `DW_OP_plus_uconst offset`.
u64 read_block_constant(ByteReader block) {
  return block.data.size() > 1 && block.read_fixed(1) == 0x23 ? block.read_leb128() : 0;
}

u64 read_form(ByteReader& reader, u64 form) {
  switch (form) {
    case 0x0b:
    case 0x0c:
    case 0x11: return reader.read_fixed(1);
    case 0x05:
    case 0x12: return reader.read_fixed(2);
    case 0x06:
    case 0x0e:
    case 0x10:
    case 0x13:
    case 0x17: return reader.read_fixed(4);
    case 0x01:
    case 0x07:
    case 0x14: return reader.read_fixed(8);
    case 0x0d:
    case 0x0f:
    case 0x15: return reader.read_leb128();
    case 0x0a: return read_block_constant({reader.read_bytes(reader.read_fixed(1))});
    case 0x03: return read_block_constant({reader.read_bytes(reader.read_fixed(2))});
    case 0x04: return read_block_constant({reader.read_bytes(reader.read_fixed(4))});
    case 0x09:
    case 0x18: return read_block_constant({reader.read_bytes(reader.read_leb128())});
    case 0x19: return 1;
    default:
      throw_error(ErrorKind::unsupported, "the compiler's debug information uses form {}", form);
  }
}

Entries read_entries(ByteReader abbreviations, ByteReader info) {
  struct Abbreviation {
    u64 tag = 0;
    bool has_children = false;
    std::vector<std::pair<u64, u64>> attributes;
  };
  std::map<u64, Abbreviation> abbreviation_table;
  while (const u64 code = abbreviations.read_leb128()) {
    Abbreviation& abbreviation = abbreviation_table[code] = {
        abbreviations.read_leb128(), abbreviations.read_fixed(1) != 0, {}};
    while (const u64 attribute = abbreviations.read_leb128())
      abbreviation.attributes.emplace_back(attribute, abbreviations.read_leb128());
    abbreviations.read_leb128();
  }
  constexpr u64 kString = 0x08;
  Entries entries;
  std::vector<i64> parents;
  info.read_bytes(11);  // the unit's header
  do {
    const auto offset = static_cast<i64>(info.position);
    const u64 code = info.read_leb128();
    if (code == 0) {
      if (!parents.empty()) parents.pop_back();
      continue;
    }
    const Abbreviation& abbreviation = abbreviation_table[code];
    Entry& entry = entries[offset] = {.tag = abbreviation.tag};
    for (const auto& [attribute, form] : abbreviation.attributes) {
      if (form == kString) {
        entry.texts[attribute] = info.read_string();
      } else {
        entry.numbers[attribute] = static_cast<i64>(read_form(info, form));
      }
    }
    if (!parents.empty()) entries[parents.back()].children.push_back(offset);
    if (abbreviation.has_children) parents.push_back(offset);
  } while (!parents.empty() && info.position < info.data.size());
  return entries;
}

class TypeReader {
 public:
  TypeReader(const Entries& entries, std::vector<Type>& types) : entries_(entries), types_(types) {}

  int read_type(i64 offset) {
    if (const auto cached = ids_.find(offset); cached != ids_.end()) return cached->second;
    const auto found = entries_.find(offset);
    if (found == entries_.end()) return 0;
    if (++depth_ > limits::kMaxTypeDepth)
      throw_error(ErrorKind::limit, "types may hold or point to one another {} levels deep",
                  limits::kMaxTypeDepth);
    const int id = ids_[offset] = convert_entry(offset, found->second);
    --depth_;
    return id;
  }

 private:
  int convert_entry(i64 offset, const Entry& entry) {
    switch (entry.tag) {
      case kConst:
      case kVolatile:
      case kRestrict: return read_type(entry.get_number(kType));
      case kTypedef: return add_alias(entry.get_string(kName), read_type(entry.get_number(kType)));
      case kBase:
      case kEnumeration: return add_type(make_scalar(entry));
      case kPointer:
      case kReference:
        return add_type(
            {.kind = Type::Kind::pointer, .bytes = 8, .inner = read_type(entry.get_number(kType))});
      case kArray: return read_array(entry);
      case kClass:
      case kStructure:
      case kUnion: return read_record(offset, entry);
      default: return 0;
    }
  }

  // Validates the size, which later code trusts: inline assembly can put anything in a debug
  // section.
  int add_type(Type type) {
    if (type.bytes < 0 || type.bytes > kMaxTypeBytes ||
        (type.kind == Type::Kind::scalar && (type.bytes < 1 || type.bytes > 16)))
      throw_error(ErrorKind::unsupported, "the compiler's debug information has a type of {} bytes",
                  type.bytes);
    types_.push_back(std::move(type));
    return static_cast<int>(types_.size()) - 1;
  }

  // A record keeps one type id, which identifies self-referential pointers.
  int add_alias(const std::string& name, int id) {
    if (id != 0 && types_[id].name.empty()) types_[id].name = name;
    if (types_[id].kind != Type::Kind::scalar && !name.contains("Complex")) return id;
    if (!name.ends_with("_t") && !name.contains("Complex")) return id;
    Type copy = types_[id];
    copy.name = name;
    return add_type(copy);
  }

  static Type make_scalar(const Entry& entry) {
    const i64 encoding = entry.get_number(kEncoding, 5);
    const Scalar kind = encoding == 2                    ? Scalar::boolean
                        : encoding == 4                  ? Scalar::floating
                        : encoding == 5 || encoding == 6 ? Scalar::sint
                                                         : Scalar::uint;
    return {.kind = Type::Kind::scalar,
            .name = entry.get_string(kName),
            .bytes = entry.get_number(kByteSize, 4),
            .scalar = kind};
  }

  int read_array(const Entry& entry) {
    int id = read_type(entry.get_number(kType));
    for (const i64 child : std::views::reverse(entry.children)) {
      const Entry& range = entries_.at(child);
      const i64 last = std::min(range.get_number(kUpperBound, -1), kMaxTypeBytes);
      const i64 count = std::clamp<i64>(range.get_number(kCount, last + 1), 0,
                                        kMaxTypeBytes / std::max<i64>(types_[id].bytes, 1));
      id = add_type({.kind = Type::Kind::array,
                     .bytes = count * types_[id].bytes,
                     .inner = id,
                     .count = count});
    }
    return id;
  }

  int read_record(i64 offset, const Entry& entry) {
    const std::string name = entry.get_string(kName);
    if (name == "__half" || name == "__nv_bfloat16") {
      return add_type({.kind = Type::Kind::scalar,
                       .name = name == "__half" ? "half" : "bfloat16",
                       .bytes = 2,
                       .scalar = name == "__half" ? Scalar::floating : Scalar::bfloat});
    }
    const int id = ids_[offset] = add_type(
        {.kind = Type::Kind::record, .name = name, .bytes = entry.get_number(kByteSize, 1)});
    for (const i64 child : entry.children) {
      const Entry& member = entries_.at(child);
      if (member.tag != kMember && member.tag != kInheritance) continue;
      const std::string member_name = member.get_string(kName);
      const int type = read_type(member.get_number(kType));
      const i64 member_offset = member.get_number(kMemberLocation);
      // A packed bit-field's type can reach past the end of its record.
      if (member_offset < 0 || member_offset > types_[id].bytes - types_[type].bytes) continue;
      // The compiler names bases and anonymous members itself.
      types_[id].members.push_back(
          {member_name.starts_with("__") ? "" : member_name, member_offset, type});
    }
    return id;
  }

  const Entries& entries_;
  std::vector<Type>& types_;
  std::map<i64, int> ids_;
  int depth_ = 0;
};

}  // namespace

Signature read_debug_types(const ptx::Module& debug_build, const std::string& entry) {
  const auto& sections = debug_build.sections;
  if (!sections.contains(".debug_info") || !sections.contains(".debug_abbrev")) {
    throw_error(ErrorKind::unsupported,
                "the compiler gave no debug information, so the parameters have no names");
  }
  return read_debug_types(
      read_entries({sections.at(".debug_abbrev")}, {sections.at(".debug_info")}), entry);
}

Signature read_debug_types(const Entries& entries, const std::string& entry) {
  Signature signature;
  TypeReader types(entries, signature.types);
  for (const auto& [offset, debug_entry] : entries) {
    const std::string symbol =
        debug_entry.get_string(debug_entry.texts.contains(kLinkageName) ? kLinkageName : kName);
    if (debug_entry.tag == kVariable && debug_entry.texts.contains(kLinkageName)) {
      signature.variables.push_back({.name = debug_entry.get_string(kName),
                                     .symbol = symbol,
                                     .type = types.read_type(debug_entry.get_number(kType))});
    }
    if (debug_entry.tag != kSubprogram || symbol != entry || !signature.parameters.empty())
      continue;
    for (const i64 child : debug_entry.children) {
      const Entry& parameter = entries.at(child);
      if (parameter.tag != kParameter) continue;
      const std::string name = parameter.get_string(kName);
      signature.parameters.push_back(
          {name.empty() ? std::format("arg{}", signature.parameters.size() + 1) : name, 0,
           types.read_type(parameter.get_number(kType))});
    }
  }
  return signature;
}

}  // namespace wg
