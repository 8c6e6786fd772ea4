#include "compiler/program/host_debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <libelf.h>

#include <nlohmann/json.hpp>
#include <print>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/program/build_cache.hpp"
#include "platform/sandbox.hpp"

namespace wg {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view kStubPrefix = "__device_stub_";

std::vector<Dwarf_Die> list_children(Dwarf_Die& parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

std::string get_text(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

std::optional<i64> get_number(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) != 0) return std::nullopt;
  return static_cast<i64>(value);
}

std::optional<Dwarf_Die> get_type(Dwarf_Die& die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type) == nullptr)
    return std::nullopt;
  return type;
}

i64 get_offset(Dwarf_Die& die) { return static_cast<i64>(dwarf_dieoffset(&die)); }

// GCC writes `long unsigned int`, and NVRTC and people `unsigned long`.
std::string normalize_type_name(std::string name) {
  for (const std::string_view size : {"long long", "long", "short"}) {
    if (name == std::format("{} int", size)) return std::string(size);
    if (name == std::format("{} unsigned int", size)) return std::format("unsigned {}", size);
  }
  return name;
}

class Inspector {
 public:
  Inspector(std::string source_root, std::string source_directory)
      : source_root_(std::move(source_root)), info_{std::move(source_directory)} {}

  HostDebugInfo read_units(Dwarf* debug) {
    Dwarf_Die unit;
    for (Dwarf_CU* cursor = nullptr;
         dwarf_get_units(debug, cursor, &cursor, nullptr, nullptr, &unit, nullptr) == 0;) {
      if (dwarf_getsrcfiles(&unit, &unit_files_, nullptr) != 0) continue;
      read_lines(unit);
      read_scope(unit, false);
    }
    for (const auto& [stub, symbol] : stubs_) name_parameters(stub, symbol);
    while (!pending_types_.empty()) {
      Dwarf_Die type = pending_types_.back();
      pending_types_.pop_back();
      if (!info_.entries.contains(get_offset(type))) add_entry(type);
    }
    return std::move(info_);
  }

 private:
  // Empty unless it is one of the user's.
  const std::string& get_relative_path(const char* file) {
    const auto [known, is_new] = relative_paths_.try_emplace(file);
    if (is_new && file != nullptr) {
      const fs::path path = (fs::path(info_.source_directory) / file).lexically_normal();
      // nvcc's generated code has names such as tmpxft_1234_a.cudafe1.stub.c.
      if (path.native().starts_with(source_root_) && !path.native().contains(".cudafe1."))
        known->second = path.lexically_relative(info_.source_directory);
    }
    return known->second;
  }

  void add_line(u64 begin, u64 end, const char* file, int line) {
    const std::string& path = get_relative_path(file);
    if (path.empty() || begin == 0 || begin >= end) return;
    HostLineRange* last = info_.lines.empty() ? nullptr : &info_.lines.back();
    if (last != nullptr && last->end == begin && last->line == line && last->file == path) {
      last->end = end;
    } else {
      info_.lines.push_back({begin, end, path, line});
    }
  }

  void read_lines(Dwarf_Die& unit) {
    Dwarf_Lines* rows = nullptr;
    std::size_t row_count = 0;
    if (dwarf_getsrclines(&unit, &rows, &row_count) != 0) return;
    for (std::size_t index = 0; index + 1 < row_count; ++index) {
      Dwarf_Line* row = dwarf_onesrcline(rows, index);
      Dwarf_Addr begin = 0;
      Dwarf_Addr end = 0;
      int line = 0;
      bool ends_sequence = false;
      dwarf_lineaddr(row, &begin);
      dwarf_lineaddr(dwarf_onesrcline(rows, index + 1), &end);
      dwarf_lineno(row, &line);
      dwarf_lineendsequence(row, &ends_sequence);
      if (!ends_sequence) add_line(begin, end, dwarf_linesrc(row, nullptr, nullptr), line);
    }
  }

  void read_inlined_call(Dwarf_Die& call) {
    const char* file =
        dwarf_filesrc(unit_files_, get_number(call, DW_AT_call_file).value_or(0), nullptr, nullptr);
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&call, next, &base, &begin, &end)) > 0;)
      add_line(begin, end, file, static_cast<int>(get_number(call, DW_AT_call_line).value_or(0)));
  }

  void read_scope(Dwarf_Die& scope, bool is_in_function) {
    for (Dwarf_Die& die : list_children(scope)) {
      const int tag = dwarf_tag(&die);
      if (tag == DW_TAG_inlined_subroutine) read_inlined_call(die);
      if (tag == DW_TAG_subprogram) read_function(die);
      if (tag == DW_TAG_variable && !is_in_function && dwarf_hasattr(&die, DW_AT_location) != 0 &&
          dwarf_hasattr_integrate(&die, DW_AT_external) == 0 &&
          !get_relative_path(dwarf_decl_file(&die)).empty())
        add_entry(die).texts[dwarf::kLinkageName] = get_text(die, DW_AT_name);
      read_scope(die, is_in_function || tag == DW_TAG_subprogram);
    }
  }

  void read_function(Dwarf_Die& function) {
    const std::string name = get_text(function, DW_AT_name);
    if (!name.starts_with(kStubPrefix)) {
      if (dwarf_hasattr(&function, DW_AT_low_pc) != 0)
        definitions_[get_text(function, DW_AT_linkage_name)] = function;
      return;
    }
    if (dwarf_hasattr(&function, DW_AT_low_pc) == 0) return;
    dwarf::Entry& stub = add_entry(function);
    stub.texts[dwarf::kLinkageName] = name.substr(kStubPrefix.size());
    stubs_[get_offset(function)] = stub.texts[dwarf::kLinkageName];
    for (Dwarf_Die& parameter : list_parameters(function)) {
      // The stub takes a struct by reference, and the kernel by value.
      Dwarf_Die typed = parameter;
      if (auto type = get_type(parameter); type && dwarf_tag(&*type) == DW_TAG_reference_type)
        typed = *type;
      info_.entries[get_offset(parameter)] = {dwarf::kParameter,
                                              {{dwarf::kType, queue_type(typed)}}};
      stub.children.push_back(get_offset(parameter));
    }
  }

  static std::vector<Dwarf_Die> list_parameters(Dwarf_Die& function) {
    std::vector<Dwarf_Die> children = list_children(function);
    std::erase_if(children,
                  [](Dwarf_Die& child) { return dwarf_tag(&child) != DW_TAG_formal_parameter; });
    return children;
  }

  // Only the host function of a template kernel keeps the names of its parameters.
  void name_parameters(i64 stub, const std::string& symbol) {
    const auto definition = definitions_.find(symbol);
    if (definition == definitions_.end()) return;
    std::vector<Dwarf_Die> named = list_parameters(definition->second);
    for (auto [parameter, die] : std::views::zip(info_.entries[stub].children, named)) {
      if (const std::string name = get_text(die, DW_AT_name); !name.starts_with("__cuda_"))
        info_.entries[parameter].texts[dwarf::kName] = name;
    }
  }

  // Returns the offset of the type of `die`; 0 for void.
  i64 queue_type(Dwarf_Die& die) {
    std::optional<Dwarf_Die> type = get_type(die);
    if (!type) return 0;
    pending_types_.push_back(*type);
    return get_offset(*type);
  }

  dwarf::Entry& add_entry(Dwarf_Die& die) {
    dwarf::Entry& entry = info_.entries[get_offset(die)];
    entry.tag = dwarf_tag(&die);
    entry.texts[dwarf::kName] = normalize_type_name(get_text(die, DW_AT_name));
    entry.numbers[dwarf::kType] = queue_type(die);
    for (const unsigned name : {dwarf::kByteSize, dwarf::kUpperBound, dwarf::kCount,
                                dwarf::kMemberLocation, dwarf::kEncoding}) {
      if (const auto number = get_number(die, name)) entry.numbers[name] = *number;
    }
    for (Dwarf_Die& child : list_children(die)) {
      const int tag = dwarf_tag(&child);
      // Static members and bit-fields have no location.
      const bool is_member =
          (tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
          (get_number(child, DW_AT_data_member_location) || entry.tag == dwarf::kUnion);
      if (!is_member && tag != DW_TAG_subrange_type) continue;
      add_entry(child);
      entry.children.push_back(get_offset(child));
    }
    return entry;
  }

  std::string source_root_;
  HostDebugInfo info_;
  Dwarf_Files* unit_files_ = nullptr;
  std::unordered_map<const char*, std::string> relative_paths_;
  std::unordered_map<std::string, Dwarf_Die> definitions_;  // by linkage name
  std::map<i64, std::string> stubs_;                        // the kernel's symbol, by offset
  std::vector<Dwarf_Die> pending_types_;
};

std::string encode_host_debug_info(const HostDebugInfo& info) {
  Json lines = Json::array();
  for (const HostLineRange& range : info.lines)
    lines.push_back({range.begin, range.end, range.file, range.line});
  Json entries = Json::array();
  for (const auto& [offset, entry] : info.entries)
    entries.push_back({offset, entry.tag, entry.numbers, entry.texts, entry.children});
  return Json{{"source_directory", info.source_directory}, {"lines", lines}, {"entries", entries}}
      .dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

// The smallest range is the innermost of the user's inlined functions.
const HostLineRange* HostDebugInfo::find_line(u64 address) const {
  const HostLineRange* smallest = nullptr;
  for (const HostLineRange& range : lines) {
    if (address >= range.begin && address < range.end &&
        (smallest == nullptr || range.end - range.begin < smallest->end - smallest->begin))
      smallest = &range;
  }
  return smallest;
}

int run_program_inspector(std::span<char*> arguments) {
  if (arguments.size() != 3) return 2;
  const Result<void> result = try_invoke([&] {
    std::string image = read_build_product(arguments[0]);
    enter_sandbox({.memory_limit_bytes = limits::kMaxCompileMemoryBytes, .guard_paths = true});
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(image.data(), image.size()),
                                                       elf_end);
    const std::unique_ptr<Dwarf, decltype(&dwarf_end)> debug(
        dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr), dwarf_end);
    std::print("{}", encode_host_debug_info(
                         Inspector(arguments[1], arguments[2]).read_units(debug.get())));
  });
  if (!result) std::println(stderr, "{}", result.error().message);
  return result ? 0 : 1;
}

HostDebugInfo decode_host_debug_info(std::string_view text) {
  const Json json = Json::parse(text);
  HostDebugInfo info{json.at("source_directory")};
  for (const Json& range : json.at("lines"))
    info.lines.push_back({range.at(0), range.at(1), range.at(2), range.at(3)});
  for (const Json& item : json.at("entries")) {
    dwarf::Entry& entry = info.entries[item.at(0).get<i64>()];
    item.at(1).get_to(entry.tag);
    item.at(2).get_to(entry.numbers);
    item.at(3).get_to(entry.texts);
    item.at(4).get_to(entry.children);
  }
  return info;
}

}  // namespace wg
