#include "launch/bind.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "launch/array_spec.hpp"
#include "launch/contents.hpp"

namespace wg {
namespace {

using Kind = Type::Kind;
constexpr int kMaxReferenceDepth = 16;  // of arguments that refer to one another

void set_shape(Array& array, std::span<const i64> dimensions) {
  array.rank = static_cast<int>(dimensions.size());
  for (int axis = 0; axis < array.rank; ++axis)
    array.shape[axis] = dimensions[array.rank - 1 - axis];
  double bytes = static_cast<double>(array.element.bytes);
  for (const i64 size : dimensions) bytes *= static_cast<double>(size);
  if (bytes > limits::kMaxArrayBytes)
    throw_invalid_input("'{}' is over the limit of 64 GiB for one array", array.name);
  array.pitch_bytes = array.get_row_bytes();
}

class Binder {
 public:
  Binder(const Experiment& experiment, const Signature& signature, i64 pitch_alignment)
      : experiment_(experiment), signature_(signature), pitch_alignment_(pitch_alignment) {}

  Launch bind_variables() {
    set_configuration();
    add_variables();
    return std::move(launch_);
  }

  Launch bind_arguments() {
    set_configuration();
    for (const auto& parameter : signature_.parameters)
      launch_.parameter_bytes.push_back(get_type(parameter.type).bytes);
    const std::vector<ArgumentSlot> slots = get_argument_slots(signature_);
    check_arguments(slots);
    add_variables();
    // Arrays are bound first: a scalar may refer to an array's pitch, and a pointer may alias an
    // array.
    const auto is_array = [&](const ArgumentSlot& slot) {
      return is_array_argument(get_type(slot.type)) &&
             trim_whitespace(get_argument_text(slot.name)).starts_with('[');
    };
    for (const ArgumentSlot& slot : slots) {
      if (is_array(slot)) add_array_argument(slot);
    }
    for (const ArgumentSlot& slot : slots) {
      if (!is_array(slot)) add_plain_argument(slot);
    }
    return std::move(launch_);
  }

 private:
  void set_configuration() {
    launch_.grid = experiment_.grid.value_or(Dim3{});
    launch_.block = experiment_.block.value_or(Dim3{});
    launch_.shared_bytes = experiment_.shared_bytes.value_or(0);
    check_grid(launch_.grid, launch_.block);
  }

  [[nodiscard]] const Type& get_type(int id) const { return signature_.types[id]; }

  [[nodiscard]] const std::string& get_argument_text(const std::string& name) const {
    const auto found = experiment_.arguments.find(name);
    if (found == experiment_.arguments.end())
      throw_invalid_input("the kernel needs a value for '{}'", name);
    return found->second;
  }

  void check_arguments(const std::vector<ArgumentSlot>& slots) const {
    std::vector<std::string> names;
    names.reserve(slots.size());
    for (const ArgumentSlot& slot : slots) names.push_back(slot.name);
    for (const Variable& variable : signature_.variables) {
      if (!variable.internal && variable.space != Space::shared) names.push_back(variable.name);
    }
    const std::set<std::string_view> valid_names(names.begin(), names.end());
    for (const auto& [name, text] : experiment_.arguments) {
      if (std::ssize(tokenize_source(text)) > limits::kMaxExpressionTokens)
        throw_invalid_input("argument {} is over the limit of {} tokens", name,
                            format_integer(limits::kMaxExpressionTokens));
      if (!valid_names.contains(name)) {
        throw_invalid_input("the kernel has no argument '{}'; it takes {}", name,
                            names.empty() ? "none" : join_strings(names, ", "));
      }
    }
  }

  using ValueCache = std::map<std::string, std::optional<Number>>;

  // Resolves other scalars and `pitch(in)`. Each is evaluated once; a cyclic reference is unknown.
  [[nodiscard]] Lookup make_lookup(
      std::shared_ptr<ValueCache> cache = std::make_shared<ValueCache>(), int depth = 0) const {
    return [this, known = std::move(cache),
            depth](const std::string& name) -> std::optional<Number> {
      if (name.starts_with("pitch(")) {
        const int array = launch_.find_array(name.substr(6, name.size() - 7));
        return array < 0 ? std::nullopt
                         : std::optional(Number::from_integer(launch_.arrays[array].pitch_bytes));
      }
      const auto found = experiment_.arguments.find(name);
      if (found == experiment_.arguments.end() || depth > kMaxReferenceDepth) return std::nullopt;
      const auto [entry, is_new] = known->try_emplace(name);
      if (is_new) entry->second = evaluate_expression(found->second, make_lookup(known, depth + 1));
      return entry->second;
    };
  }

  int add_array(Array array) {
    if (std::ssize(launch_.arrays) >= limits::kMaxArrays)
      throw_invalid_input("a launch is limited to {} arrays", limits::kMaxArrays);
    launch_.arrays.push_back(std::move(array));
    return static_cast<int>(launch_.arrays.size()) - 1;
  }

  void set_shared_shape(Array& array, const Variable& variable) const {
    std::vector<i64> dimensions = variable.dimensions;
    const i64 bytes = variable.bytes > 0 ? variable.bytes : launch_.shared_bytes;
    array.element =
        make_builtin_element(variable.element_name)
            .value_or(Element{variable.element_name, std::min<i64>(variable.alignment, 4), {}});
    i64 count = 1;
    for (const i64 size : dimensions) count *= size;
    if (variable.bytes > 0 && !dimensions.empty() && dimensions.size() <= 3 && bytes % count == 0) {
      if (array.element.bytes != bytes / count)
        array.element = {variable.element_name, bytes / count, {}};
    } else {
      if (bytes % array.element.bytes != 0) array.element = {"byte", 1, {}};
      dimensions = {bytes / array.element.bytes};
    }
    set_shape(array, dimensions);
    array.pitch_bytes = std::max<i64>(array.pitch_bytes, 1);
    if (launch_.shared_bytes < 0 || bytes > limits::kMaxSharedBytes - array.start_bytes) {
      throw_invalid_input("a block has from 0 to {} bytes of shared memory",
                          format_integer(limits::kMaxSharedBytes));
    }
  }

  void set_global_shape(Array& array, const Variable& variable) const {
    std::vector<i64> dimensions;
    int inner = variable.type;
    for (; get_type(inner).kind == Kind::array && dimensions.size() < 3;
         inner = get_type(inner).inner) {
      dimensions.push_back(std::max<i64>(get_type(inner).count, 1));
    }
    if (dimensions.empty()) dimensions = {1};
    array.element = make_element(signature_, inner);
    set_shape(array, dimensions);
    if (array.get_storage_bytes() != variable.bytes) {
      array.element = {"byte", 1, {Field{}}};
      array.shape = {};
      set_shape(array, std::array{std::max<i64>(variable.bytes, 1)});
    }
    array.contents = {.kind = Contents::Kind::bytes, .bytes = variable.initialiser};
    for (const auto& [offset, symbol] : variable.addresses) {
      const auto target = std::ranges::find(signature_.variables, symbol, &Variable::symbol);
      if (target == signature_.variables.end()) continue;
      array.element.fields.push_back({"", Scalar::pointer, offset, 8, 1,
                                      static_cast<int>(target - signature_.variables.begin())});
    }
    const auto argument = experiment_.arguments.find(variable.name);
    if (argument == experiment_.arguments.end()) return;
    // The declaration gives the size, so the contents alone suffice: `0.5`, `:iota`.
    const std::string text(trim_whitespace(argument->second));
    const char* prefix = text.starts_with('[') ? "" : text.starts_with(':') ? "[1]" : "[1]:fill=";
    array.contents = parse_array_spec(prefix + text, variable.name, make_lookup()).contents;
  }

  // Variable i becomes array i.
  void add_variables() {
    const std::vector<i64> offsets = compute_shared_offsets(signature_.variables);
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      const Variable& variable = signature_.variables[i];
      Array array{.name = variable.name,
                  .symbol = variable.symbol,
                  .space = variable.space,
                  .start_bytes = offsets[i],
                  .internal = variable.internal};
      if (variable.space == Space::shared) {
        set_shared_shape(array, variable);
      } else {
        set_global_shape(array, variable);
      }
      add_array(std::move(array));
    }
  }

  void set_row_layout(Array& array, const ArraySpec& spec) const {
    const bool has_separate_rows =
        array.table >= 0 && !spec.one_block && !spec.pitched && spec.pitch_bytes == 0;
    if (has_separate_rows) {
      array.row_layout = spec.scattered ? RowLayout::scattered : RowLayout::separate;
      array.pitch_bytes = round_up(array.get_row_bytes(), kDefaultPitchAlignment);
      if (array.get_row_count() > limits::kMaxSeparateRows) {
        throw_invalid_input("'{}' needs {} allocations, over the limit of {}", array.name,
                            format_integer(array.get_row_count()),
                            format_integer(limits::kMaxSeparateRows));
      }
    } else if (spec.pitch_bytes > 0) {
      if (spec.pitch_bytes < array.get_row_bytes()) {
        throw_invalid_input("the pitch of '{}' must be at least its row of {} bytes, not {}",
                            array.name, format_integer(array.get_row_bytes()),
                            format_integer(spec.pitch_bytes));
      }
      array.pitch_bytes = spec.pitch_bytes;
    } else if (spec.pitched) {
      array.row_layout = RowLayout::pitched;
      array.pitch_bytes = round_up(array.get_row_bytes(), pitch_alignment_);
    }
    if (!has_separate_rows && (spec.ragged || spec.scattered)) {
      throw_invalid_input(
          "'{}': only rows with an allocation each, behind a pointer table, can be ragged or "
          "scattered",
          array.name);
    }
    if (array.pitch_bytes > limits::kMaxArrayBytes / array.get_row_count() ||
        spec.offset_elements > (1 << 30) / array.element.bytes) {
      throw_invalid_input("'{}' is over the limit of 64 GiB for one array, or 1 GiB for its offset",
                          array.name);
    }
    array.start_bytes = spec.offset_elements * array.element.bytes;
    array.ragged = spec.ragged;
    array.column_major = spec.column_major;
  }

  // Adds the array that a pointer to `pointee` points to and, recursively, the arrays that its
  // pointers point to. It uses the first `consumed_rank` + 1 dimensions or, if it holds no pointer
  // to follow, all of them.
  int add_level(const std::string& name, int pointee, const ArraySpec& spec, int table,
                std::size_t consumed_rank) {
    std::vector<i64> dimensions = spec.dimensions;
    std::vector<i64> bounds;
    for (; get_type(pointee).kind == Kind::array; pointee = get_type(pointee).inner)
      bounds.push_back(get_type(pointee).count);
    if (dimensions.size() == consumed_rank + 1)
      dimensions.insert(dimensions.end(), bounds.begin(), bounds.end());
    if (dimensions.size() > 3 ||
        !std::ranges::equal(
            bounds, std::span(dimensions).last(std::min(bounds.size(), dimensions.size())))) {
      throw_invalid_input("the last sizes of '{}' must be those of its type, and three at most",
                          name);
    }

    std::vector<int> pointees;
    Array array{
        .name = name, .element = make_element(signature_, pointee, &pointees), .table = table};
    if (spec.element && get_type(pointee).kind != Kind::pointer) {
      array.element = *spec.element;
      pointees.clear();
    }
    const bool has_other_pointee = std::ranges::any_of(
        pointees, [&](int pointee_type) { return pointee_type >= 0 && pointee_type != pointee; });
    const bool is_table = has_other_pointee && dimensions.size() > consumed_rank + 1;
    if (get_type(pointee).kind == Kind::pointer && !is_table) {
      throw_invalid_input("'{}' is a table of pointers: give its rows too, as in [15][4096]", name);
    }
    set_shape(array, std::span(dimensions).first(is_table ? consumed_rank + 1 : dimensions.size()));
    if (table >= 0 && array.get_row_count() != launch_.arrays[table].shape.get_count()) {
      // Each pointer points to an entire plane, so the plane is one row.
      array.shape = {};
      set_shape(array, std::array{dimensions[0], dimensions[1] * dimensions[2]});
    }
    array.contents = spec.contents;
    array.on_host = spec.on_host && table < 0;
    set_row_layout(array, is_table ? ArraySpec{} : spec);
    const int index = add_array(std::move(array));

    bool is_linked = false;
    for (std::size_t i = 0; i < pointees.size(); ++i) {
      const std::string field = launch_.arrays[index].element.fields[i].name;
      int target = -1;
      if (pointees[i] == pointee && !std::exchange(is_linked, true)) target = index;
      if (pointees[i] >= 0 && pointees[i] != pointee && is_table) {
        target = add_level(field.empty() ? name : std::format("{}[].{}", name, field), pointees[i],
                           spec, index, consumed_rank + 1);
      }
      launch_.arrays[index].element.fields[i].target = target;
    }
    return index;
  }

  void add_array_argument(const ArgumentSlot& slot) {
    ArraySpec spec = parse_array_spec(get_argument_text(slot.name), slot.name, make_lookup());
    const Type& slot_type = get_type(slot.type);
    const bool pitched_ptr = is_pitched_ptr(slot_type);
    spec.pitched = spec.pitched || pitched_ptr;
    if (pitched_ptr && !spec.element) spec.element = make_builtin_element("float");
    const int index = add_level(slot.name, pitched_ptr ? 0 : slot_type.inner, spec, -1, 0);
    const Array& array = launch_.arrays[index];
    if (spec.pointer_element >= array.shape.x ||
        (spec.pointer_element > 0 && (pitched_ptr || get_min_rank(signature_, slot.type) > 1))) {
      throw_invalid_input("argument {}: at= needs a plain pointer and an element of the first row",
                          slot.name);
    }
    launch_.arguments.push_back({slot.name, slot.parameter, slot.offset_bytes, 8, Scalar::pointer,
                                 static_cast<u64>(spec.pointer_element * array.element.bytes),
                                 index});
    if (!pitched_ptr) return;
    i64 offset = slot.offset_bytes;
    for (const auto& [member, value] :
         {std::pair{".pitch", array.pitch_bytes}, std::pair{".xsize", array.get_row_bytes()},
          std::pair{".ysize", array.shape.y}}) {
      offset += 8;
      launch_.arguments.push_back(
          {slot.name + member, slot.parameter, offset, 8, Scalar::uint, static_cast<u64>(value)});
    }
  }

  void add_plain_argument(const ArgumentSlot& slot) {
    const Type& slot_type = get_type(slot.type);
    const std::string text(trim_whitespace(get_argument_text(slot.name)));
    Argument argument{slot.name, slot.parameter, slot.offset_bytes,
                      std::min<i64>(slot_type.bytes, 8), slot_type.scalar};
    if (is_array_argument(slot_type)) {
      argument.scalar = Scalar::pointer;
      const auto aliased = std::ranges::find(launch_.arguments, text, &Argument::name);
      if (aliased != launch_.arguments.end() && aliased->array >= 0) {
        argument.array = aliased->array;
        argument.bits = aliased->bits;
      } else if (!is_one_of(text, {"null", "nullptr", "NULL"})) {
        throw_invalid_input(
            "argument {} is a pointer: give its size in brackets, as in [4096], not '{}'",
            slot.name, text);
      }
      launch_.arguments.push_back(argument);
      return;
    }
    const auto value = evaluate_expression(text, make_lookup());
    if (!value)
      throw_invalid_input("argument {} is of type {}: '{}' is not a number", slot.name,
                          slot_type.name, text);
    argument.bits = encode_scalar(slot_type.scalar, slot_type.bytes, value->floating);
    if (slot_type.scalar == Scalar::sint || slot_type.scalar == Scalar::uint) {
      const double value_range = std::ldexp(1.0, static_cast<int>(8 * slot_type.bytes));
      const double low = slot_type.scalar == Scalar::sint ? -value_range / 2 : 0;
      if (value->floating != std::floor(value->floating) || value->floating < low ||
          value->floating >= low + value_range) {
        throw_invalid_input("argument {} is of type {}, which cannot hold {}", slot.name,
                            slot_type.name, text);
      }
      argument.bits = value->integer;
    }
    launch_.arguments.push_back(argument);
  }

  const Experiment& experiment_;
  const Signature& signature_;
  i64 pitch_alignment_;
  Launch launch_;
};

}  // namespace

std::vector<i64> compute_shared_offsets(const std::vector<Variable>& variables) {
  std::vector<i64> offsets(variables.size());
  i64 end = 0;
  for (const bool dynamic : {false, true}) {
    for (std::size_t i = 0; i < variables.size(); ++i) {
      if (variables[i].space != Space::shared || (variables[i].bytes == 0) != dynamic) continue;
      offsets[i] = round_up(end, variables[i].alignment);
      end = offsets[i] + variables[i].bytes;
    }
  }
  return offsets;
}

Launch bind_variables(const Experiment& experiment, const Signature& signature) {
  return Binder(experiment, signature, kDefaultPitchAlignment).bind_variables();
}

Launch bind_launch(const Experiment& experiment, const Signature& signature, i64 pitch_alignment) {
  return Binder(experiment, signature, pitch_alignment).bind_arguments();
}

}  // namespace wg
