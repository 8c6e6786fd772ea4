// Generates the kernel's arguments and its launch statement.
#include "exporter/host_writer.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "launch/contents.hpp"

namespace wg {
namespace {

// More dynamic shared memory than this requires an opt-in through cudaFuncSetAttribute.
constexpr i64 kDefaultMaxSharedBytes = 48 << 10;

std::string format_scalar_literal(const Argument& argument) {
  const double value =
      decode_scalar(argument.scalar, argument.bytes, reinterpret_cast<const u8*>(&argument.bits));
  if (argument.scalar == Scalar::floating && argument.bytes == 4 && std::isfinite(value))
    return std::format("{}", static_cast<float>(value));
  const bool is_wide = argument.bytes == 8 && argument.scalar != Scalar::floating;
  return is_wide ? std::to_string(static_cast<i64>(argument.bits)) : format_number_literal(value);
}

bool has_same_allocation_layout(const Launch& launch, int first, int second) {
  const auto get_layout_key = [](const Array& array) {
    return std::tie(array.element.name, array.shape, array.row_layout, array.pitch_bytes,
                    array.start_bytes, array.ragged, array.on_host);
  };
  const Array& a = launch.arrays[first];
  const Array& b = launch.arrays[second];
  return get_layout_key(a) == get_layout_key(b) &&
         std::ranges::equal(a.element.fields, b.element.fields,
                            [&](const Field& x, const Field& y) {
                              if (x.target <= first || y.target <= second)
                                return (x.target > first) == (y.target > second);
                              return has_same_allocation_layout(launch, x.target, y.target);
                            });
}

}  // namespace

std::string format_number_literal(double value) {
  if (!std::isfinite(value))
    return std::isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY";
  return value == std::trunc(value) && std::abs(value) < 1e15 ? std::format("{:.0f}", value)
                                                              : std::format("{}", value);
}

HostWriter::HostWriter(const PreparedLaunch& prepared, Style style, std::string_view device_code,
                       const std::string& kernel_expression)
    : prepared_(prepared),
      launch_(prepared.launch),
      style_(style),
      types_(prepared, device_code, kernel_expression),
      names_(launch_.arrays.size()) {
  const auto variable_count = static_cast<int>(prepared.get_kernel().signature.variables.size());
  for (int index = 0; index < std::ssize(launch_.arrays); ++index) {
    if (index < variable_count) {
      add_variable(index);
    } else if (launch_.arrays[index].table < 0) {
      const std::size_t first_line = lines_.size();
      add_array(index);
      if (style == Style::listing) collapse_duplicate_array(index, first_line);
    }
  }
  add_launch(kernel_expression);
}

// A listing shows the statements for each distinct array layout only once.
void HostWriter::collapse_duplicate_array(int index, std::size_t first_line) {
  for (int previous_index = 0; previous_index < index; ++previous_index) {
    const Array& previous = launch_.arrays[previous_index];
    if (previous.table >= 0 || !previous.symbol.empty() ||
        !has_same_allocation_layout(launch_, previous_index, index))
      continue;
    lines_.resize(first_line);
    emit_line("// {}: allocated and copied just like {}", launch_.arrays[index].name,
              previous.name);
    emit_line("");
    return;
  }
}

std::string HostWriter::format_pitch(int array) const {
  return names_[array].pitch.empty() ? std::to_string(launch_.arrays[array].get_row_bytes())
                                     : names_[array].pitch;
}

// Returns the expression of `argument` with each `pitch(in)` replaced by the run-time pitch; empty
// if it uses no pitch.
std::string HostWriter::format_runtime_expression(const std::string& argument, int depth) const {
  const auto found = prepared_.experiment.arguments.find(argument);
  if (found == prepared_.experiment.arguments.end() || depth > 4) return "";
  const std::vector<Token> tokens = tokenize_source(found->second);
  std::vector<std::string> parts;
  bool has_pitch = false;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    std::string part(tokens[index].text);
    if (part == "pitch" && index + 1 < tokens.size() && tokens[index + 1] == "(") {
      part = format_pitch(launch_.find_array(join_tokens(get_enclosed_tokens(tokens, index + 1))));
      index = find_closing_bracket(tokens, index + 1);
      has_pitch = true;
    } else if (const auto other = std::ranges::find(launch_.arguments, part, &Argument::name);
               other != launch_.arguments.end()) {
      const std::string nested_expression = format_runtime_expression(part, depth + 1);
      has_pitch = has_pitch || !nested_expression.empty();
      part =
          nested_expression.empty() ? format_scalar_literal(*other) : "(" + nested_expression + ")";
    } else if (part == "ceil_div") {
      part = "[](long a, long b) { return (a + b - 1) / b; }";
    }
    parts.push_back(part);
  }
  return has_pitch
             ? replace_all(replace_all(replace_all(join_strings(parts, " "), " (", "("), "( ", "("),
                           " )", ")")
             : "";
}

std::string HostWriter::format_array_value(const ArgumentSlot& slot, int array) const {
  const Signature& signature = prepared_.get_kernel().signature;
  const Array& array_info = launch_.arrays[array];
  const VariableNames& names = names_[array];
  if (is_pitched_ptr(signature.types[slot.type])) {
    if (!names.pitched.empty()) return names.pitched;
    return std::format("make_cudaPitchedPtr({}, {}, {}, {})", names.device, format_pitch(array),
                       array_info.get_row_bytes(), array_info.shape.y);
  }
  std::string bounds;
  int pointee = signature.types[slot.type].inner;
  for (; signature.types[pointee].kind == Type::Kind::array;
       pointee = signature.types[pointee].inner) {
    bounds += std::format("[{}]", signature.types[pointee].count);
  }
  const bool is_type_compatible =
      types_.get_array_element_type(array).is_kernel_type &&
      format_type(signature, pointee) == array_info.element.name &&
      (!names.type.ends_with('*') ||
       types_.accepts_non_const_table(split_string(slot.name, '.').back()));
  if (!is_type_compatible && pointee != 0) return std::format("wg::cast_bits({})", names.device);
  return bounds.empty() ? names.device
                        : std::format("({} (*){}){}", names.type, bounds, names.device);
}

std::string HostWriter::format_slot_value(const ArgumentSlot& slot) const {
  const Argument& argument = *std::ranges::find(launch_.arguments, slot.name, &Argument::name);
  if (argument.array >= 0 && argument.bits > 0) {
    const std::string& device = names_[argument.array].device;
    const u64 offset_elements = argument.bits / launch_.arrays[argument.array].element.bytes;
    std::string value = format_array_value(slot, argument.array);
    return value.insert(value.rfind(device) + device.size(), std::format(" + {}", offset_elements));
  }
  if (argument.scalar == Scalar::pointer)
    return argument.array >= 0 ? format_array_value(slot, argument.array) : "nullptr";
  const std::string text = format_runtime_expression(slot.name, 0);
  return text.empty() ? format_scalar_literal(argument) : text;
}

// Emits the declarations that `parameter` needs, and returns the argument expression for the
// launch.
std::string HostWriter::emit_parameter(int parameter, const std::vector<ArgumentSlot>& slots) {
  const Signature& signature = prepared_.get_kernel().signature;
  const Type::Member& declared = signature.parameters[parameter];
  const Type& type = signature.types[declared.type];
  if (is_array_argument(type)) return format_slot_value(slots[0]);
  const HostType host = type.name == "bool"
                            ? HostType{"bool", true}
                            : types_.get_element_type(make_element(signature, declared.type));
  const bool is_scalar = type.kind == Type::Kind::scalar;
  if (is_scalar && host.is_kernel_type &&
      std::ranges::contains(names_, format_slot_value(slots[0]), &VariableNames::pitch))
    return format_slot_value(slots[0]);

  const std::string name = types_.make_unique_name(declared.name);
  if (is_scalar) {
    emit_line("{} {} = {};", host.name, name, format_slot_value(slots[0]));
  } else {
    emit_line("{} {} = {{}};", host.name, name);
    for (const ArgumentSlot& slot : slots) {
      const Type& member = signature.types[slot.type];
      const std::string value = format_slot_value(slot);
      if (host.is_kernel_type) {
        emit_line("{}{} = {};", name, slot.name.substr(declared.name.size()), value);
        continue;
      }
      const std::string cast_type = is_pitched_ptr(member) ? member.name
                                    : is_array_argument(member)
                                        ? "void*"
                                        : get_scalar_type_name(member.scalar, member.bytes);
      emit_line("wg::store_at_offset<{}>({}, {}, {});", cast_type, name, slot.offset_bytes, value);
    }
  }
  return host.is_kernel_type ? name : std::format("wg::cast_bits({})", name);
}

void HostWriter::add_launch(const std::string& kernel) {
  const Signature& signature = prepared_.get_kernel().signature;
  const std::vector<ArgumentSlot> slots = get_argument_slots(signature);
  std::vector<std::string> values;
  for (int parameter = 0; parameter < std::ssize(signature.parameters); ++parameter) {
    std::vector<ArgumentSlot> parameter_slots;
    std::ranges::copy_if(slots, std::back_inserter(parameter_slots),
                         [&](const ArgumentSlot& slot) { return slot.parameter == parameter; });
    values.push_back(emit_parameter(parameter, parameter_slots));
  }
  const std::string grid = types_.make_unique_name("grid");
  const std::string block = types_.make_unique_name("block");
  emit_line("dim3 {}({});", grid, format_dim3(launch_.grid, ", "));
  emit_line("dim3 {}({});", block, format_dim3(launch_.block, ", "));
  if (launch_.shared_bytes > kDefaultMaxSharedBytes) {
    emit_line("{}", format_cuda_call(
                        "cudaFuncSetAttribute({}, cudaFuncAttributeMaxDynamicSharedMemorySize, {})",
                        kernel, launch_.shared_bytes));
  }
  const auto is_record = [&](const Type::Member& parameter) {
    return signature.types[parameter.type].kind == Type::Kind::record;
  };
  if (style_ == Style::program && types_.has_copy_constructor_or_destructor() &&
      std::ranges::any_of(signature.parameters, is_record)) {
    std::ranges::replace(values, std::string("nullptr"), std::string("(void*)nullptr"));
    launch_line_ = std::format("wg::launch_with_bytes((const void*){}, {}, {}, {}, {});", kernel,
                               grid, block, launch_.shared_bytes, join_strings(values, ", "));
    return;
  }
  const std::string shared =
      launch_.shared_bytes > 0 ? std::format(", {}", launch_.shared_bytes) : "";
  launch_line_ =
      std::format("{}<<<{}, {}{}>>>({});", kernel, grid, block, shared, join_strings(values, ", "));
}

}  // namespace wg
