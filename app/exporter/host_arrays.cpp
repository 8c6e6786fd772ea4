// Generates the statements that allocate, fill and upload one array.
#include <algorithm>
#include <cmath>

#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "exporter/host_writer.hpp"

namespace wg {
namespace {

using Kind = Contents::Kind;

constexpr std::string_view kToDevice = "cudaMemcpyHostToDevice";

std::string format_count_expression(const Array& array) {
  if (array.get_row_count() == 1 || array.shape.get_count() > std::numeric_limits<i32>::max())
    return std::to_string(array.shape.get_count());
  return format_dim3(array.shape, " * ");
}

std::string format_row_size(const Array& array, const std::string& type) {
  if (array.ragged)
    return std::format("wg::get_ragged_length(row, {}) * sizeof({})", array.shape.x, type);
  return std::format("{} * sizeof({})", array.shape.x, type);
}

std::string format_total_size(const Array& array, const std::string& type) {
  return format_row_size(array, type) +
         (array.get_row_count() > 1 ? std::format(" * {}", array.get_row_count()) : "");
}

std::string describe_host_array(const Array& array) {
  std::string text = array.element.is_pointer()
                         ? format_count(array.shape.x, "pointer")
                         : format_element_count(array.element, array.shape.x);
  if (array.rank > 1)
    text = format_count(array.shape.y, get_row_label(array)) +
           (array.ragged ? " of up to " : " of ") + text;
  if (array.rank > 2) text = format_count(array.shape.z, "plane") + " of " + text;
  return text + (array.has_separate_rows() ? ", allocated one by one" : "");
}

// Returns an expression for the value that launch/contents.cpp generates for `field` of element
// `i`. `byte_offset` is its offset in the element.
std::string format_scalar_value(const Array& array, const Field& field,
                                const std::string& byte_offset) {
  const Contents& contents = array.contents;
  const bool is_floating_point = field.scalar == Scalar::floating || field.scalar == Scalar::bfloat;
  const std::string seed = std::format("{:#x}", contents.seed);
  const i64 count = array.shape.get_count();
  switch (contents.kind) {
    case Kind::random: {
      const std::string offset_expression = std::format(
          "i * {}{}", array.element.bytes, byte_offset == "0" ? "" : " + " + byte_offset);
      if (is_floating_point && field.bytes > 2 && !contents.has_range)
        return std::format("wg::generate_float({}, {})", seed, offset_expression);
      const double default_high = is_floating_point ? 1 : field.scalar == Scalar::boolean ? 2 : 100;
      return std::format("wg::generate_{}({}, {}, {}, {}{})",
                         is_floating_point ? "float" : "integer", seed, offset_expression,
                         format_number_literal(contents.has_range ? contents.low : 0),
                         format_number_literal(contents.has_range ? contents.high : default_high),
                         is_floating_point && field.bytes == 2 ? ", 8" : "");
    }
    case Kind::iota: return contents.amount == 1 ? "i" : std::format("i * {}", contents.amount);
    case Kind::shuffled:
      return std::format("wg::permute_in_window({}, i, {}, {})", seed, count,
                         std::min(contents.amount, count));
    case Kind::list:
    case Kind::ring:
      return std::format("wg::get_next_list_index({}, i, {}, {})", seed, count,
                         contents.kind == Kind::ring);
    case Kind::row_lengths: return std::format("wg::get_ragged_length(i, {})", contents.amount);
    default:
      return format_number_literal(is_floating_point || field.scalar == Scalar::boolean
                                       ? contents.low
                                       : std::trunc(contents.low));
  }
}

}  // namespace

std::optional<std::string> HostWriter::format_row_address(int array, const std::string& row) const {
  const VariableNames& names = names_[array];
  const Array& array_info = launch_.arrays[array];
  if (!names.rows.empty()) return std::format("{}[{}]", names.rows, row);
  if (names.device.empty()) return std::nullopt;
  if (row == "0" || array_info.get_row_count() == 1) return names.device;
  if (names.pitch.empty())
    return std::format("{} + {} * {}", names.device, row, array_info.shape.x);
  const std::string start = names.pitched.empty() ? names.device : names.pitched + ".ptr";
  return std::format("({}*)((char*){} + {} * {})", names.type, start, row, names.pitch);
}

void HostWriter::emit_allocation(const Array& array, VariableNames& names,
                                 const std::string& base_name, bool use_malloc_3d) {
  const std::string& type = names.type;
  const i64 offset_elements = array.start_bytes / array.element.bytes;
  const std::string extra_size =
      offset_elements > 0 ? std::format(" + {} * sizeof({})", offset_elements, type) : "";
  if (array.has_separate_rows()) {
    names.rows = types_.make_unique_name(base_name + "_rows");
    emit_line("std::vector<{}*> {}({});", type, names.rows, array.get_row_count());
    if (array.row_layout == RowLayout::scattered) {
      emit_line("for (size_t turn = 0; turn < {}; ++turn) {{", array.get_row_count());
      emit_line("  const size_t row = wg::permute_index({:#x}, turn, {});", array.contents.seed,
                array.get_row_count());
    } else {
      emit_line("for (size_t row = 0; row < {}; ++row) {{", array.get_row_count());
    }
    emit_line("  {}", format_cuda_call("cudaMalloc(&{}[row], {}{})", names.rows,
                                       format_row_size(array, type), extra_size));
    if (offset_elements > 0) emit_line("  {}[row] += {};", names.rows, offset_elements);
    emit_line("}}");
    return;
  }
  names.device = types_.make_unique_name("d_" + base_name);
  if (use_malloc_3d) {
    names.pitched = names.device;
    names.extent = types_.make_unique_name(base_name + "_extent");
    names.device = std::format("({}*){}.ptr", type, names.pitched);
    names.pitch = names.pitched + ".pitch";
    emit_line("// The extent's width is in bytes.");
    emit_line("cudaExtent {} = make_cudaExtent({}, {}, {});", names.extent,
              format_row_size(array, type), array.shape.y, array.shape.z);
    emit_line("cudaPitchedPtr {};", names.pitched);
    emit_line("{}", format_cuda_call("cudaMalloc3D(&{}, {})", names.pitched, names.extent));
    return;
  }
  emit_line("{}* {};", type, names.device);
  if (array.row_layout == RowLayout::pitched) {
    names.pitch = types_.make_unique_name(base_name + "_pitch");
    emit_line("size_t {};  // in bytes; CUDA chooses it", names.pitch);
    emit_line("{}", format_cuda_call("cudaMallocPitch(&{}, &{}, {}, {})", names.device, names.pitch,
                                     format_row_size(array, type),
                                     array.get_row_count() +
                                         ceil_div(array.start_bytes, array.get_row_bytes())));
  } else if (array.get_padding_bytes() > 0) {
    names.pitch = types_.make_unique_name(base_name + "_pitch");
    emit_line("size_t {} = {};  // in bytes", names.pitch, array.pitch_bytes);
    emit_line("{}", format_cuda_call("cudaMalloc(&{}, {} * {}{})", names.device, names.pitch,
                                     array.get_row_count(), extra_size));
  } else {
    emit_line("{}", format_cuda_call("cudaMalloc(&{}, {}{})", names.device,
                                     format_total_size(array, type), extra_size));
  }
  if (offset_elements > 0) emit_line("{} += {};", names.device, offset_elements);
}

std::string HostWriter::format_pointer_value(int index, const Field& field,
                                             const std::string& element_index) const {
  const Array& target = launch_.arrays[field.target];
  if (field.target != index) {
    const bool wraps =
        launch_.arrays[index].shape.get_count() * field.count > target.get_row_count();
    return *format_row_address(
        field.target,
        wraps ? std::format("({} % {})", element_index, target.get_row_count()) : element_index);
  }
  if (target.get_row_count() == 1)
    return std::format("next < 0 ? nullptr : {} + next", *format_row_address(index, "0"));
  return std::format("next < 0 ? nullptr : {} + next % {}",
                     *format_row_address(index, std::format("next / {}", target.shape.x)),
                     target.shape.x);
}

void HostWriter::emit_fill(int index) {
  const Array& array = launch_.arrays[index];
  const Contents& contents = array.contents;
  const std::string element = names_[index].host + "[i]";
  const bool is_untyped =
      names_[index].type.starts_with("wg::Bytes") && !names_[index].type.ends_with('*');
  std::vector<std::string> body;
  for (const Field& field : array.element.fields) {
    const bool is_pointer = field.scalar == Scalar::pointer;
    const bool is_zero =
        is_pointer ? field.target < 0 : contents.kind == Kind::fill && contents.low == 0;
    if (is_zero || (!is_pointer && style_ == Style::listing)) continue;
    const bool is_array_field = field.count > 1;
    const std::string byte_offset = std::to_string(field.offset_bytes) +
                                    (is_array_field ? std::format(" + k * {}", field.bytes) : "");
    std::string value =
        is_pointer
            ? format_pointer_value(index, field,
                                   is_array_field ? std::format("(i * {} + k)", field.count) : "i")
            : format_scalar_value(array, field, byte_offset);
    if (field.target == index) {
      body.push_back(std::format("const int64_t next = wg::get_next_list_index({:#x}, i, {}, {});",
                                 contents.seed, array.shape.get_count(),
                                 contents.kind == Kind::ring));
    }
    if (field.scalar == Scalar::boolean) value += " != 0";
    if (field.bytes == 2 && (field.scalar == Scalar::floating || field.scalar == Scalar::bfloat))
      value = std::format("double({})", value);
    const std::string loop =
        is_array_field ? std::format("for (size_t k = 0; k < {}; ++k) ", field.count) : "";
    if (is_untyped) {
      body.push_back(std::format("{}wg::store_at_offset<{}>({}, {}, {});", loop,
                                 get_scalar_type_name(field.scalar, field.bytes), element,
                                 byte_offset, value));
      continue;
    }
    if (is_pointer && !field.name.empty() && field.target != index &&
        (!types_.get_array_element_type(field.target).is_kernel_type ||
         launch_.arrays[field.target].element.is_pointer())) {
      value = std::format("wg::cast_bits({})", value);
    }
    body.push_back(std::format("{}{}{}{}{} = {};", loop, element, field.name.empty() ? "" : ".",
                               field.name, is_array_field ? "[k]" : "", value));
  }
  emit_line("std::vector<{}> {}({});", names_[index].type, names_[index].host,
            format_count_expression(array));
  if (body.empty()) return;
  emit_line("for (size_t i = 0; i < {}.size(); ++i) {{", names_[index].host);
  for (const std::string& statement : body) emit_line("  {}", statement);
  emit_line("}}");
}

void HostWriter::emit_upload(const Array& array, const VariableNames& names) {
  const std::string row_bytes = format_row_size(array, names.type);
  if (!names.rows.empty()) {
    emit_line("for (size_t row = 0; row < {}; ++row) {{", array.get_row_count());
    emit_line("  {}", format_cuda_call("cudaMemcpy({}[row], &{}[row * {}], {}, {})", names.rows,
                                       names.host, array.shape.x, row_bytes, kToDevice));
    emit_line("}}");
  } else if (!names.pitched.empty()) {
    const std::string copy = types_.make_unique_name(names.pitched.substr(2) + "_copy");
    emit_line("cudaMemcpy3DParms {} = {{}};", copy);
    emit_line("{0}.srcPtr = make_cudaPitchedPtr({1}.data(), {2}, {2}, {3});", copy, names.host,
              row_bytes, array.shape.y);
    emit_line("{}.dstPtr = {};", copy, names.pitched);
    emit_line("{}.extent = {};", copy, names.extent);
    emit_line("{}.kind = {};", copy, kToDevice);
    emit_line("{}", format_cuda_call("cudaMemcpy3D(&{})", copy));
  } else if (!names.pitch.empty()) {
    emit_line("{}", format_cuda_call("cudaMemcpy2D({0}, {1}, {2}.data(), {3}, {3}, {4}, {5})",
                                     names.device, names.pitch, names.host, row_bytes,
                                     array.get_row_count(), kToDevice));
  } else {
    emit_line("{}", format_cuda_call("cudaMemcpy({}, {}.data(), {}, {})", names.device, names.host,
                                     format_total_size(array, names.type), kToDevice));
  }
}

void HostWriter::add_array(int index) {
  const Array& array = launch_.arrays[index];
  // A pointer table holds addresses, so its target arrays are allocated first.
  std::string base_name = array.name;
  std::string existing_host_name;
  for (const Field& field : array.element.fields) {
    if (field.target <= index) continue;
    add_array(field.target);
    if (!field.name.empty()) continue;
    base_name += "_table";
    if (launch_.arrays[field.target].get_row_count() == array.shape.get_count())
      existing_host_name = names_[field.target].rows;
  }
  VariableNames& names = names_[index];
  names.type = types_.get_array_element_type(index).name;
  names.host =
      existing_host_name.empty() ? types_.make_unique_name("h_" + base_name) : existing_host_name;
  emit_line("// {}: {}", array.name, describe_host_array(array));
  if (array.on_host) {
    emit_line("// The mistake: this stays in host memory.");
    names.device = names.host + ".data()";
  } else {
    const bool is_passed_as_struct =
        std::ranges::contains(launch_.arguments, array.name + ".xsize", &Argument::name);
    emit_allocation(array, names, base_name,
                    array.row_layout == RowLayout::pitched && array.start_bytes == 0 &&
                        (array.rank == 3 || is_passed_as_struct));
  }
  if (existing_host_name.empty()) emit_fill(index);
  if (!array.on_host) emit_upload(array, names);
  emit_line("");
}

void HostWriter::add_variable(int index) {
  const Array& array = launch_.arrays[index];
  const bool is_filled = array.contents.kind != Kind::bytes;
  const bool is_checked = style_ == Style::program && prepared_.plan.stored.has_array(index) &&
                          array.space == Space::global;
  if (array.internal || array.space == Space::shared || (!is_filled && !is_checked)) return;
  if (!types_.is_at_file_scope(array.name)) {
    if (is_filled)
      emit_line("// {} is not at file scope, so it keeps its declared value.", array.name);
    has_different_inputs_ = has_different_inputs_ || is_filled;
    return;
  }
  VariableNames& names = names_[index];
  names.type = types_.get_element_type(array.element).name;
  emit_line("// {}: {} in {} memory", array.name, describe_host_array(array),
            array.space == Space::constant ? "constant" : "global");
  if (is_filled) {
    names.host = types_.make_unique_name("h_" + array.name);
    emit_fill(index);
    emit_line("{}", format_cuda_call("cudaMemcpyToSymbol({}, {}.data(), {})", array.name,
                                     names.host, format_total_size(array, names.type)));
  }
  if (is_checked) {
    names.device = types_.make_unique_name("d_" + array.name);
    emit_line("{}* {};", names.type, names.device);
    emit_line("{}",
              format_cuda_call("cudaGetSymbolAddress((void**)&{}, {})", names.device, array.name));
  }
  emit_line("");
}

}  // namespace wg
