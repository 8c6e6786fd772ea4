// Generates the kernel for a selection from the templates in the entries' files. `$name` or
// `${name}` is a value, `$(a + b)` is arithmetic, `?trait` or `?!trait` makes a line conditional,
// and `@in` or `@in:left` is an operation's array access, which the layout expands.
#include <algorithm>

#include "base/error.hpp"
#include "base/expression.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "catalogue/catalogue.hpp"

namespace wg {
namespace {

constexpr std::size_t kMaxColumns = 54;  // the kernel pane's default width

std::size_t find_word_end(std::string_view text, std::size_t from) {
  return std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyzT_", from), text.size());
}

std::string indent_lines(std::string_view text, std::size_t spaces) {
  std::vector<std::string> lines = split_string(text, '\n');
  for (std::string& line : lines) line.insert(0, line.empty() ? 0 : spaces, ' ');
  return join_strings(lines, "\n");
}

std::vector<std::string> split_words(const std::string& text) {
  return text.empty() ? std::vector<std::string>() : split_string(text, ' ');
}

class KernelGenerator {
 public:
  explicit KernelGenerator(const CatalogueSelection& selection)
      : selection_(selection),
        entries_(get_selected_entries(selection)),
        traits_(get_traits(selection)) {}

  Experiment build_experiment() {
    if (const auto reason = find_incompatibility(selection_)) throw_invalid_input("{}", *reason);
    const Entry& launch_entry = *entries_[selection_.classic.empty() ? 1 : 0];
    set_sizes(launch_entry);
    experiment_.source =
        (selection_.classic.empty() ? generate_kernel()
                                    : expand_template(launch_entry.get_text("code"))) +
        "\n";
    add_arguments(expand_template(launch_entry.get_text("arguments")));
    Dim3 grid;
    int axis = 0;
    for (const std::string& size :
         split_string(expand_template(launch_entry.get_text("grid")), 'x'))
      grid[axis++] = parse_integer(size).value_or(1);
    check_grid(grid, experiment_.block.value_or(Dim3{}));
    experiment_.grid = grid;
    experiment_.shared_bytes = parse_integer(expand_template(launch_entry.get_text("shared", "0")));
    return std::move(experiment_);
  }

 private:
  void set_sizes(const Entry& launch_entry) {
    const Dim3 shape = get_array_shape(selection_);
    if (shape.x < 1 || shape.y < 1 || shape.z < 1)
      throw_invalid_input("each size of a shape must be at least 1");
    if (shape.get_rank() > get_shape_rank(selection_)) {
      throw_invalid_input("{} takes a shape of {}, not {}", format_selection_title(selection_),
                          format_count(get_shape_rank(selection_), "size"), format_dim3(shape));
    }
    const i64 max_elements =
        parse_integer(launch_entry.get_text("largest")).value_or(limits::kMaxShapeElements);
    if (shape.x > max_elements || shape.y > max_elements / shape.x ||
        shape.z > max_elements / shape.x / shape.y) {
      throw_invalid_input("the shape {} is over the limit of {} elements", format_dim3(shape),
                          format_integer(max_elements));
    }
    const Dim3 default_block = parse_dim3(launch_entry.get_text("block"), "block");
    const Dim3 block = selection_.block.value_or(default_block);
    check_block(block);
    if (!get_block_size(selection_) && block != default_block)
      throw_invalid_input("{} is written for a block of {}", launch_entry.title,
                          format_dim3(default_block));
    if (block.get_rank() > get_block_rank(selection_)) {
      throw_invalid_input("{} takes a block of {}, as in {}, not {}", launch_entry.title,
                          format_count(get_block_rank(selection_), "size"),
                          format_dim3(default_block), format_dim3(block));
    }
    experiment_.block = block;
    std::map<std::string, i64> numbers = {{"width", shape.x},
                                          {"height", shape.y},
                                          {"depth", shape.z},
                                          {"n", shape.x * shape.y},
                                          {"slices", traits_.contains("deep") ? shape.z : 1},
                                          {"block.x", block.x},
                                          {"block.y", block.y},
                                          {"block.z", block.z}};
    for (const CatalogueParameter& parameter : get_catalogue_parameters(selection_)) {
      if (parameter.value < parameter.min_value || parameter.value > parameter.max_value)
        throw_invalid_input("{} must be from {} to {}", parameter.name, parameter.min_value,
                            format_integer(parameter.max_value));
      numbers[parameter.name] = parameter.value;
    }
    for (const auto& [name, value] : numbers) values_[name] = std::to_string(value);
    const i64 padded_count = (shape.x + numbers["padding"]) * shape.y;
    if (padded_count > 2 * limits::kMaxShapeElements - 1)
      throw_invalid_input("with its padding, the shape is over the limit of {} elements",
                          format_integer(2 * limits::kMaxShapeElements - 1));
  }

  [[nodiscard]] std::string expand_line(std::string_view line, const Settings& local_values) const {
    const auto get_value = [&](const std::string& name) {
      return local_values.contains(name) ? local_values.at(name) : values_.at(name);
    };
    std::string result;
    for (std::size_t index = 0; (index = line.find('$')) != std::string_view::npos;) {
      result += line.substr(0, index);
      line.remove_prefix(index + 1);
      if (line.starts_with('(')) {
        const std::vector<Token> tokens = tokenize_source(line);
        const auto number = evaluate_expression(
            get_enclosed_tokens(tokens, 0),
            [&](const std::string& name) { return evaluate_expression(get_value(name)); });
        if (!number) throw_error(ErrorKind::internal, "the catalogue cannot evaluate {}", line);
        result += number->to_string();
        line.remove_prefix(tokens[find_closing_bracket(tokens, 0)].get_end_offset());
        continue;
      }
      const std::size_t braces = line.starts_with('{') ? 1 : 0;
      const std::size_t end = find_word_end(line, braces);
      const std::string value = get_value(std::string(line.substr(braces, end - braces)));
      // A multi-line value takes the indentation of its placeholder.
      result += value.contains('\n') && trim_whitespace(result).empty()
                    ? indent_lines(value, result.size()).substr(result.size())
                    : value;
      line.remove_prefix(end + braces);
    }
    return result + std::string(line);
  }

  [[nodiscard]] std::string expand_template(const std::string& text,
                                            const Settings& local_values = {}) const {
    std::vector<std::string> lines;
    for (std::string line : split_string(text, '\n')) {
      if (line.starts_with('?')) {
        const bool negated = line[1] == '!';
        const std::size_t space = line.find(' ');
        if (traits_.contains(line.substr(negated ? 2 : 1, space - (negated ? 2 : 1))) == negated)
          continue;
        line.erase(0, space + 1);
      }
      lines.push_back(expand_line(line, local_values));
    }
    return join_strings(lines, "\n");
  }

  // Lines of `name = value`.
  void add_arguments(const std::string& lines) {
    for (const std::string& line : split_string(lines, '\n')) {
      if (const auto equals = line.find(" = "); equals != std::string::npos)
        experiment_.arguments[line.substr(0, equals)] = line.substr(equals + 3);
    }
  }

  // The output of a sum over planes uses the flat layout.
  [[nodiscard]] const Entry& get_layout(const std::string& array) const {
    return traits_.contains("sums_slices") && array == entries_[3]->get_text("writes")
               ? find_entry(Group::layout, CatalogueSelection().layout)
               : *entries_[0];
  }

  // Appends the row pointer's declaration to `declarations`, if the layout needs one and it is not
  // declared yet.
  std::string format_access(const std::string& array, const std::string& neighbour,
                            std::vector<std::string>& declarations) {
    const Entry& layout = get_layout(array);
    const bool is_output = array == entries_[3]->get_text("writes");
    if (is_linear_)
      return expand_template(
          layout.get_text("linear"),
          {{"a", array}, {"i", is_output ? "i" : entries_[1]->get_text("source", "i")}});
    const bool other_row = neighbour == "above" || neighbour == "below";
    const Settings local_values = {{"a", array},
                                   {"r", array + "_" + (other_row ? neighbour : "row")},
                                   {"row", neighbour == "above"   ? "(row - 1)"
                                           : neighbour == "below" ? "(row + 1)"
                                                                  : "row"},
                                   {"col", neighbour == "left"    ? "(col - 1)"
                                           : neighbour == "right" ? "(col + 1)"
                                                                  : "col"}};
    if (layout.texts.contains("row") && declared_rows_.insert(local_values.at("r")).second)
      declarations.push_back(expand_template(layout.get_text("row"), local_values));
    std::string text = expand_template(layout.get_text("element"), local_values);
    for (const std::string sum : {"row - 1", "row + 1", "col - 1", "col + 1"}) {
      text = replace_all(text, std::format("({})]", sum), std::format("{}]", sum));
      text = replace_all(text, std::format("+ ({}))", sum), std::format("+ {})", sum));
    }
    return text;
  }

  std::string generate_body() {
    std::vector<std::string> lines;
    for (std::string line : split_string(expand_template(entries_[3]->get_text("code")), '\n')) {
      std::vector<std::string> declarations;
      for (std::size_t index = 0; (index = line.find('@')) != std::string::npos;) {
        const std::size_t name_end = find_word_end(line, index + 1);
        const std::size_t end =
            line[name_end] == ':' ? find_word_end(line, name_end + 1) : name_end;
        const std::string neighbour =
            end > name_end ? line.substr(name_end + 1, end - name_end - 1) : "";
        line.replace(
            index, end - index,
            format_access(line.substr(index + 1, name_end - index - 1), neighbour, declarations));
      }
      const std::size_t indent = line.find_first_not_of(' ');
      for (const std::string& declaration : declarations)
        lines.push_back(indent_lines(declaration, indent));
      lines.push_back(line);
    }
    std::string text = join_strings(lines, "\n");
    if (entries_[0]->texts.contains("guard"))
      text =
          std::format("if ({}) {{\n{}\n}}", entries_[0]->get_text("guard"), indent_lines(text, 2));
    return traits_.contains("1d") && !is_linear_ ? "int row = i / width, col = i % width;\n" + text
                                                 : text;
  }

  // Breaks a long assignment after its `=` or before a `+` outside brackets.
  static std::string wrap_line(const std::string& line, std::size_t indent) {
    if (line.size() <= kMaxColumns) return line;
    int depth = 0;
    std::size_t break_index = 0;
    for (std::size_t index = 1;
         index + 1 < line.size() && (index < kMaxColumns || break_index == 0); ++index) {
      depth += line[index] == '[' || line[index] == '('   ? 1
               : line[index] == ']' || line[index] == ')' ? -1
                                                          : 0;
      if (depth == 0 && line[index - 1] == ' ' && line[index + 1] == ' ' &&
          (line[index] == '=' || line[index] == '+'))
        break_index = index + 1;
    }
    return break_index == 0
               ? line
               : line.substr(0, break_index) + "\n" +
                     wrap_line(std::string(indent + 3, ' ') + line.substr(break_index), indent);
  }

  std::vector<std::string> generate_parameters(const std::string& code) {
    const Entry& operation = *entries_[3];
    std::vector<std::string> declarations;
    for (const std::string direction : {"writes", "reads"}) {
      for (const std::string& array : split_words(operation.get_text(direction))) {
        const Settings local_values = {{"a", array},
                                       {"const", direction == "reads" ? "const " : ""}};
        values_.try_emplace("first", array);
        declarations.push_back(
            expand_template(get_layout(array).get_text("parameter"), local_values));
        add_arguments(expand_template(get_layout(array).get_text("argument"), local_values));
      }
    }
    for (const Entry* entry : entries_) {
      if (!entry->texts.contains("extra")) continue;
      const std::string extra = expand_template(entry->get_text("extra"));
      declarations.push_back(extra.substr(0, extra.find(" = ")));
      add_arguments(extra.substr(declarations.back().rfind(' ') + 1));
    }
    std::vector<std::string> scalars{"width", "height", "depth", "n"};
    for (const CatalogueParameter& parameter : get_catalogue_parameters(selection_))
      scalars.push_back(parameter.name);
    const std::vector<Token> tokens = tokenize_source(code);
    for (const std::string& name : scalars) {
      if (!std::ranges::contains(tokens, name, &Token::text)) continue;
      declarations.push_back("int " + name);
      experiment_.arguments[name] = values_.at(name);
    }
    return declarations;
  }

  std::string generate_kernel() {
    const Entry& element = *entries_[2];
    for (const auto& [key, text] : element.texts) values_["element_" + key] = text;
    values_["T"] = element.get_text("type");
    is_linear_ =
        traits_.contains("1d") && traits_.contains("linear") && !traits_.contains("neighbours");
    values_["count"] = is_linear_ ? "n" : "width * height";
    values_["body"] = generate_body();
    std::string code;
    for (const std::string& line :
         split_string(indent_lines(expand_template(entries_[1]->get_text("code")), 2), '\n')) {
      code += wrap_line(line, line.find_first_not_of(' ')) + "\n";
    }

    std::string text;
    for (const Entry* entry : {&element, entries_[0]}) {
      if (const std::string prelude = expand_template(entry->get_text("prelude")); !prelude.empty())
        text += prelude + "\n\n";
    }
    std::string line = std::format("__global__ void {}(", entries_[3]->get_text("name"));
    for (const std::string& parameter : generate_parameters(code)) {
      if (!line.ends_with('(') && line.size() + parameter.size() + 2 > kMaxColumns)
        text += std::exchange(line, "   ") + "\n";
      line += (line.ends_with('(') ? "" : " ") + parameter + ",";
    }
    line.pop_back();
    return text + line + ") {\n" + code + "}";
  }

  const CatalogueSelection& selection_;
  std::vector<const Entry*> entries_;  // layout, mapping, element and operation, or the classic
  std::set<std::string> traits_;
  Settings values_;
  std::set<std::string> declared_rows_;
  bool is_linear_ = false;  // elements have a linear index, with no row and column
  Experiment experiment_;
};

}  // namespace

Experiment compose_experiment(const CatalogueSelection& selection) {
  return KernelGenerator(selection).build_experiment();
}

}  // namespace wg
