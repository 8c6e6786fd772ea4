#include "program/captured_launch.hpp"

#include <cstring>

#include "analysis/execution/run_launch.hpp"
#include "base/text.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "launch/contents.hpp"

namespace wg {
namespace {

using Kind = Type::Kind;
constexpr int kUnknownType = 0;

// The type of the objects in an array, with any array bounds: `float[16]` for `float (*)[16]`.
int find_pointee_type(const Signature& signature, const Launch& launch, int array) {
  if (array < std::ssize(signature.variables)) return signature.variables[array].type;
  if (const int table = launch.arrays[array].table; table >= 0) {
    int element_type = find_pointee_type(signature, launch, table);
    while (signature.types[element_type].kind == Kind::array)
      element_type = signature.types[element_type].inner;
    std::vector<int> pointees;
    make_element(signature, element_type, &pointees);
    for (const auto [field, pointee] :
         std::views::zip(launch.arrays[table].element.fields, pointees)) {
      if (field.target == array && pointee >= 0) return pointee;
    }
    return kUnknownType;
  }
  const auto argument = std::ranges::find(launch.arguments, array, &Argument::array);
  if (argument == launch.arguments.end()) return kUnknownType;
  for (const ArgumentSlot& slot : get_argument_slots(signature)) {
    if (slot.parameter == argument->parameter && slot.offset_bytes == argument->offset_bytes)
      return signature.types[slot.type].kind == Kind::pointer ? signature.types[slot.type].inner
                                                              : kUnknownType;
  }
  return kUnknownType;
}

// For a `void*` or a cudaPitchedPtr: the type that all of the kernel's global accesses have.
std::optional<Element> infer_accessed_element(const Program& program) {
  static const Settings kTypeNames = {{"f32", "float"}, {"f64", "double"}, {"u32", "int"},
                                      {"b32", "int"},   {"u64", "double"}, {"b64", "double"},
                                      {"u16", "short"}, {"u8", "uchar"}};
  std::set<std::string> names;
  for (const Site& site : program.sites) {
    const ptx::Instruction& instruction = site.instruction;
    if (!instruction.has_modifier("global") || instruction.modifiers.empty()) continue;
    const auto name = kTypeNames.find(instruction.modifiers.back());
    if (name == kTypeNames.end()) return std::nullopt;
    names.insert(name->second + (instruction.has_modifier("v2")   ? "2"
                                 : instruction.has_modifier("v4") ? "4"
                                                                  : ""));
  }
  // The compiler copies floating-point values, and stores their constants, as integers.
  if (names.contains("float")) names.erase("int");
  return names.size() == 1 ? make_builtin_element(*names.begin()) : std::nullopt;
}

// Makes a flat array one of rows, or of planes of rows. `inner` is outermost first.
void split_into_rows(Array& array, std::span<const i64> inner) {
  i64 inner_count = 1;
  for (const i64 size : inner) inner_count *= size;
  if (array.rank != 1 || inner.empty() || inner.size() > 2 || inner_count < 1 ||
      array.shape.x < inner_count || array.shape.x % inner_count != 0)
    return;
  const i64 outer_count = array.shape.x / inner_count;
  array.shape =
      inner.size() == 1 ? Dim3{inner[0], outer_count} : Dim3{inner[1], inner[0], outer_count};
  array.rank = static_cast<int>(inner.size()) + 1;
  array.pitch_bytes = array.get_row_bytes();
}

// Whether element i of the array's table points to row i, if the array has `row_bytes` in a row.
bool does_table_point_to_rows(const Launch& launch, int array, i64 row_bytes) {
  const int table_index = launch.arrays[array].table;
  const Array& table = launch.arrays[table_index];
  const auto field = std::ranges::find(table.element.fields, array, &Field::target);
  if (field == table.element.fields.end()) return false;
  const auto& allocations = launch.captured->arrays[array].allocations;
  const i64 count = table.shape.get_count();
  for (i64 index = 0; index < count; ++index) {
    u64 pointer = 0;
    const i64 offset = index / table.shape.x * table.pitch_bytes +
                       index % table.shape.x * table.element.bytes + field->offset_bytes;
    read_captured_contents(launch, table_index, offset,
                           {reinterpret_cast<u8*>(&pointer), sizeof pointer});
    if (pointer != (allocations.size() > 1 ? allocations[index].address
                                           : allocations[0].address + index * row_bytes))
      return false;
  }
  return true;
}

// Views take element i of a table to point to row i. Rows inside one allocation get that shape, and
// a table that points anywhere else is shown as an array of its own.
void recover_table_rows(Launch& launch, int index) {
  Array& array = launch.arrays[index];
  if (array.table < 0 || !launch.snapshot) return;
  const Array& table = launch.arrays[array.table];
  const i64 row_count = table.shape.get_count();
  const bool is_flat = array.rank == 1 && row_count > 0 && array.shape.x % row_count == 0;
  const i64 row_bytes = is_flat ? array.get_row_bytes() / row_count : array.pitch_bytes;
  if ((!is_flat && array.get_row_count() != row_count) ||
      !does_table_point_to_rows(launch, index, row_bytes)) {
    array.table = -1;
    return;
  }
  if (is_flat && row_count > 1) split_into_rows(array, std::array{array.shape.x / row_count});
  if (table.rank == 2 && array.rank == 2) {
    array.shape = {array.shape.x, table.shape.x, table.shape.y};
    array.rank = 3;
  }
}

// Replaces the captured words with the members that the signature names. Words that it does not
// explain, and that are not zero, stay.
void name_arguments(Launch& launch, const Signature& signature,
                    const std::vector<std::vector<u8>>& parameters) {
  std::vector<Argument> named;
  std::vector<std::vector<u8>> unexplained = parameters;
  const auto add_argument = [&](Argument argument) {
    if (argument.bytes > 8 ||
        argument.offset_bytes + argument.bytes > std::ssize(parameters[argument.parameter]))
      return;
    std::memcpy(&argument.bits, &parameters[argument.parameter][argument.offset_bytes],
                argument.bytes);
    if (argument.scalar == Scalar::sint) {
      const i64 unused_bits = 64 - 8 * argument.bytes;
      argument.bits = static_cast<i64>(argument.bits << unused_bits) >> unused_bits;
    }
    std::memset(&unexplained[argument.parameter][argument.offset_bytes], 0, argument.bytes);
    for (const Argument& word : launch.arguments) {
      if (word.array < 0 || word.parameter != argument.parameter ||
          std::abs(word.offset_bytes - argument.offset_bytes) >= 8 ||
          argument.offset_bytes + argument.bytes <= word.offset_bytes)
        continue;
      return;  // it is, or overlaps, a pointer to an array, which is kept
    }
    named.push_back(std::move(argument));
  };
  for (const ArgumentSlot& slot : get_argument_slots(signature)) {
    const Type& type = signature.types[slot.type];
    add_argument({slot.name, slot.parameter, slot.offset_bytes,
                  is_pitched_ptr(type) ? 8 : type.bytes,
                  is_array_argument(type) ? Scalar::pointer : type.scalar});
    if (!is_pitched_ptr(type)) continue;
    for (i64 offset = slot.offset_bytes; const char* member : {".pitch", ".xsize", ".ysize"})
      add_argument({slot.name + member, slot.parameter, offset += 8, 8, Scalar::uint});
  }
  std::erase_if(launch.arguments, [&](const Argument& word) {
    const auto bytes =
        std::span(unexplained[word.parameter]).subspan(word.offset_bytes, word.bytes);
    return word.array < 0 && std::ranges::count(bytes, 0) == word.bytes;
  });
  launch.arguments.append_range(named);
}

std::string format_array_argument(const Launch& launch, const Argument& argument, bool is_untyped) {
  int innermost = argument.array;
  for (int index = innermost + 1; index < std::ssize(launch.arrays); ++index) {
    if (launch.arrays[index].table == innermost) innermost = index;
  }
  const Array& array = launch.arrays[innermost];
  const bool has_table = innermost != argument.array;
  std::string text;
  // The nodes of a list have an allocation each.
  const bool is_list = !has_table && array.has_separate_rows();
  for (int axis = is_list ? 0 : std::max(array.rank, has_table ? 2 : 1) - 1; axis >= 0; --axis)
    text += std::format("[{}]", is_list ? array.shape.get_count() : array.shape[axis]);
  if (array.row_layout == RowLayout::pitched) text += ":pitched";
  if (has_table && array.row_layout == RowLayout::packed) text += ":one-block";
  if (is_untyped && make_builtin_element(array.element.name)) text += ":as=" + array.element.name;
  if (const i64 start = static_cast<i64>(argument.bits); start > 0 && !has_table)
    text += std::format(":at={}", start / array.element.bytes);
  return text;
}

std::string format_scalar_argument(const Argument& argument) {
  if (argument.scalar == Scalar::pointer)
    return argument.bits == 0 ? "null" : std::format("{:#x}", argument.bits);
  if (argument.scalar == Scalar::sint) return std::to_string(static_cast<i64>(argument.bits));
  if (argument.scalar != Scalar::floating && argument.scalar != Scalar::bfloat)
    return std::to_string(argument.bits);
  const double value =
      decode_scalar(argument.scalar, argument.bytes, reinterpret_cast<const u8*>(&argument.bits));
  return argument.bytes == 8 ? std::format("{}", value)
                             : std::format("{}", static_cast<float>(value));
}

Settings describe_arguments(const Launch& launch, const Signature& signature) {
  Settings texts;
  std::map<std::pair<int, u64>, std::string> pointer_names;  // by array and offset
  for (const ArgumentSlot& slot : get_argument_slots(signature)) {
    const auto argument = std::ranges::find(launch.arguments, slot.name, &Argument::name);
    if (argument == launch.arguments.end()) continue;
    if (argument->array < 0) {
      texts[slot.name] = format_scalar_argument(*argument);
      continue;
    }
    const auto [first, is_new] =
        pointer_names.try_emplace({argument->array, argument->bits}, slot.name);
    const Type& type = signature.types[slot.type];
    texts[slot.name] = is_new ? format_array_argument(launch, *argument, type.inner == kUnknownType)
                              : first->second;
  }
  return texts;
}

}  // namespace

void describe_captured_array(const CompiledKernel& compiled, Launch& launch, int index) {
  const Signature& signature = compiled.kernel.signature;
  Array& array = launch.arrays[index];
  std::vector<i64> bounds;
  // A type that is too large to flatten leaves the array as bytes.
  const Result<std::optional<Element>> element = try_invoke([&]() -> std::optional<Element> {
    int type = find_pointee_type(signature, launch, index);
    for (; signature.types[type].kind == Kind::array; type = signature.types[type].inner)
      bounds.push_back(signature.types[type].count);
    if (type == kUnknownType) return infer_accessed_element(compiled.program);
    return make_element(signature, type);
  });
  if (!element || !*element) return;
  const i64 element_bytes = (*element)->bytes;
  const auto is_whole = [&](i64 bytes) { return bytes % element_bytes == 0; };
  if (!is_whole(array.shape.x) || !std::ranges::all_of(array.ragged_row_bytes, is_whole)) return;
  array.element = **element;
  array.shape.x /= element_bytes;
  split_into_rows(array, bounds);
}

std::shared_ptr<const PreparedLaunch> prepare_captured_launch(
    std::shared_ptr<const CompiledKernel> compiled, Experiment experiment, Launch launch,
    const std::vector<std::vector<u8>>& parameters) {
  const Signature& signature = compiled->kernel.signature;
  for (int array = 0; array < std::ssize(launch.arrays); ++array) recover_table_rows(launch, array);
  name_arguments(launch, signature, parameters);
  experiment.kernel = compiled->kernel.name;
  experiment.grid = launch.grid;
  experiment.block = launch.block;
  experiment.shared_bytes = launch.shared_bytes;
  experiment.arguments = describe_arguments(launch, signature);
  return std::make_shared<const PreparedLaunch>(std::move(compiled), std::move(experiment),
                                                std::move(launch));
}

std::shared_ptr<const PreparedLaunch> replace_kernel(const PreparedLaunch& captured,
                                                     std::shared_ptr<const CompiledKernel> compiled,
                                                     std::optional<Dim3> grid,
                                                     std::optional<Dim3> block) {
  const Launch& original = captured.launch;
  const Signature& signature = compiled->kernel.signature;
  const auto list_layout = [](const Signature& of) {
    std::vector<std::tuple<int, i64, i64, Kind, Scalar>> layout;
    for (const ArgumentSlot& slot : get_argument_slots(of)) {
      const Type& type = of.types[slot.type];
      layout.emplace_back(slot.parameter, slot.offset_bytes, type.bytes, type.kind, type.scalar);
    }
    return layout;
  };
  const auto get_bytes = [&](const Type::Member& parameter) {
    return signature.types[parameter.type].bytes;
  };
  if (list_layout(signature) != list_layout(captured.get_kernel().signature) ||
      !std::ranges::equal(signature.parameters, original.parameter_bytes, {}, get_bytes))
    throw_invalid_input("the parameters of {} are not those that the program passed",
                        compiled->kernel.name);

  KernelCall call{.grid = grid.value_or(original.grid),
                  .block = block.value_or(original.block),
                  .shared_bytes = original.shared_bytes,
                  .parameters = pack_parameters(
                      original, std::bind_front(get_row_pointer, std::cref(original))),
                  .is_cooperative = original.is_cooperative};
  // Compilers name a static variable's symbol differently, so variables are matched by name.
  const std::vector<Variable>& known = captured.get_kernel().signature.variables;
  for (const Variable& variable : signature.variables) {
    const auto array =
        static_cast<int>(std::ranges::find(known, variable.name, &Variable::name) - known.begin());
    const bool is_kept = !variable.name.starts_with('$') && array < std::ssize(known) &&
                         known[array].bytes == variable.bytes && is_captured_array(original, array);
    call.variable_addresses.push_back(is_kept ? get_row_pointer(original, array, 0) : 0);
  }
  DeviceMemory memory(original);
  Launch launch = capture_launch(
      call, signature, memory,
      {.follows_pointers = may_follow_stored_pointers(compiled->program),
       .describe_array = std::bind_front(describe_captured_array, std::cref(*compiled))});
  memory.take_snapshot(launch);
  Experiment experiment = captured.experiment;
  if (const int capability = compiled->kernel.module.compute_capability;
      capability != captured.get_kernel().module.compute_capability)
    experiment.arch = std::format("compute_{}", capability);
  experiment.source = remove_inlined_headers(compiled->kernel.code.full_source);
  return prepare_captured_launch(std::move(compiled), std::move(experiment), std::move(launch),
                                 call.parameters);
}

}  // namespace wg
