#include "compiler/source/input/notebook.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/source/input/python_source.hpp"
#include "compiler/source/preprocess.hpp"
#include "platform/files.hpp"

namespace wg {
namespace {

using Json = nlohmann::json;

struct Cell {
  std::size_t number = 0;  // counts all cells of the notebook, from 1
  std::string file_name;   // that the cell's magic writes, without directories
  std::string source;
  bool appends = false;
};

std::string get_file_name(std::string path) {
  std::erase_if(path, [](char character) { return character == '"' || character == '\''; });
  return std::filesystem::path(path).filename();
}

// `%%writefile [-a] FILE`, `%%cuda [--name FILE]` and `%%cu` hold C++; other cells hold Python.
Cell parse_cell(std::size_t number, std::string_view text) {
  Cell cell{.number = number};
  std::string_view body = trim_whitespace(text);
  while (body.starts_with("#@") && body.contains('\n'))  // Colab's form annotations
    body = trim_whitespace(body.substr(body.find('\n')));
  bool is_cpp = false;
  if (body.starts_with("%%")) {
    const std::size_t line_end = std::min(body.find('\n'), body.size());
    std::vector<std::string> words = split_string(trim_whitespace(body.substr(0, line_end)), ' ');
    std::erase(words, "");
    body.remove_prefix(std::min(line_end + 1, body.size()));
    const bool writes_file = is_one_of(words[0], {"%%writefile", "%%file"});
    for (std::size_t index = 1; index < words.size(); ++index) {
      if (is_one_of(words[index], {"-a", "--append"})) {
        cell.appends = writes_file;
      } else if (writes_file || is_one_of(words[index - 1], {"-n", "--name"})) {
        cell.file_name = get_file_name(words[index]);
      }
    }
    is_cpp = writes_file ? !cell.file_name.ends_with(".py")
                         : words[0].starts_with("%%cu") || words[0].starts_with("%%nvcc");
  }
  cell.source =
      is_cpp ? std::string(body) : std::string(trim_whitespace(extract_cuda_strings(body)));
  cell.source += '\n';
  return cell;
}

std::vector<Cell> parse_cells(const Json& notebook) {
  std::vector<Cell> cells;
  std::size_t number = 0;
  for (const Json& entry : notebook.at("cells").get_ref<const Json::array_t&>()) {
    ++number;
    if (entry.at("cell_type") != "code") continue;
    const Json& source = entry.at("source");
    const std::string text = source.is_array()
                                 ? join_strings(source.get<std::vector<std::string>>(), "")
                                 : source.get<std::string>();
    Cell cell = parse_cell(number, replace_all(text, "\r\n", "\n"));
    const auto target = cell.appends ? std::ranges::find(cells.rbegin(), cells.rend(),
                                                         cell.file_name, &Cell::file_name)
                                     : cells.rend();
    if (target != cells.rend()) {
      target->source += cell.source;
    } else if (!trim_whitespace(cell.source).empty()) {
      cells.push_back(std::move(cell));
    }
  }
  return cells;
}

class IncludeInliner {
 public:
  explicit IncludeInliner(const std::vector<Cell>& cells) {
    for (const Cell& cell : cells) {
      if (!cell.file_name.empty()) versions_[cell.file_name][cell.number] = &cell;
    }
  }

  std::string inline_includes(const Cell& cell) {
    std::set<std::string> inlined{cell.file_name};
    std::string source;
    append_cell(cell, cell.number, inlined, source, 0);
    return source;
  }

  [[nodiscard]] bool was_included(const Cell& cell) const {
    return included_.contains(cell.file_name);
  }

 private:
  // Each file is inlined once, in its last version before cell `including_cell_number` or else its
  // first.
  void append_cell(const Cell& cell, std::size_t including_cell_number,
                   std::set<std::string>& inlined, std::string& source, int depth) {
    constexpr int kMaxIncludeDepth = 32;
    total_bytes_ += std::ssize(cell.source);
    if (total_bytes_ > limits::kMaxSavedFileBytes)
      throw_invalid_input("the notebook's code is over the limit of {} bytes",
                          format_integer(limits::kMaxSourceBytes));
    std::size_t copied = 0;
    for (const Token& token : tokenize_source(cell.source)) {
      if (token.kind != Token::Kind::directive || depth == kMaxIncludeDepth) continue;
      const auto file = versions_.find(
          get_file_name(get_included_header(tokenize_directive(token)).value_or("")));
      if (file == versions_.end()) continue;
      source += cell.source.substr(copied, token.offset - copied);
      copied = token.get_end_offset();
      const auto later = file->second.lower_bound(including_cell_number);
      const Cell& header = *(later == file->second.begin() ? later : std::prev(later))->second;
      if (!inlined.insert(file->first).second) continue;
      included_.insert(file->first);
      source += std::format("// {}, from cell {}\n", header.file_name, header.number);
      append_cell(header, including_cell_number, inlined, source, depth + 1);
    }
    source += cell.source.substr(copied);
  }

  std::map<std::string, std::map<std::size_t, const Cell*>> versions_;  // by name and cell number
  std::set<std::string> included_;
  i64 total_bytes_ = 0;
};

}  // namespace

std::string convert_notebook(std::string_view json_text, std::string_view file_name) {
  std::vector<Cell> cells;
  try {
    cells = parse_cells(Json::parse(json_text));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw_invalid_input("{} is not a Jupyter notebook of format 4: {}", file_name,
                        message.substr(message.find(' ') + 1));
  }
  IncludeInliner inliner(cells);
  std::vector<std::string> sources(cells.size());
  std::ranges::transform(cells, sources.begin(),
                         [&](const Cell& cell) { return inliner.inline_includes(cell); });
  std::vector<std::string> sections;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const Cell& cell = cells[index];
    // A cell with no file name may be a fragment that Python prepends to a later kernel.
    const bool is_cuda =
        contains_any(sources[index], {"__global__", "__device__", "__constant__", "<<<"}) ||
        (cell.file_name.empty() && !sources[index].contains("main("));
    if (!is_cuda || inliner.was_included(cell)) continue;
    sections.push_back(std::format("{}{}{}{}\n{}", kCellMarker, cell.number,
                                   cell.file_name.empty() ? "" : ": ", cell.file_name,
                                   sources[index]));
  }
  std::string source = join_strings(sections, "\n");
  if (!source.contains("__global__")) {
    throw_invalid_input(
        "{} has no __global__ function in a %%writefile cell, a %%cuda cell or a Python string",
        file_name);
  }
  if (source.contains('\0'))
    throw_invalid_input("{} has a NUL character in a code cell", file_name);
  if (std::ssize(source) > limits::kMaxSourceBytes)
    throw_invalid_input("the notebook's code is over the limit of {} bytes",
                        format_integer(limits::kMaxSourceBytes));
  return source;
}

std::string read_source_file(const std::filesystem::path& path) {
  if (to_lower(path.extension().string()) != ".ipynb")
    return read_text_file(path, limits::kMaxSourceBytes);
  // A notebook also stores its outputs, images included.
  return convert_notebook(read_text_file(path, limits::kMaxSavedFileBytes), path.string());
}

}  // namespace wg
