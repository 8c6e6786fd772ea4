#include "compiler/source/host/host_launch.hpp"

#include <algorithm>
#include <format>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/source/host/host_syntax.hpp"

namespace wg {
namespace {

constexpr std::size_t kMaxLaunches = 256;

// The host's allocations.
class AllocationCalls {
 public:
  explicit AllocationCalls(Tokens tokens) {
    for (std::size_t index = 0; index + 1 < tokens.size(); ++index) {
      if (tokens[index + 1] != "(" || !tokens[index].text.starts_with("cuda") ||
          !contains_any(tokens[index].text, {"Malloc", "HostAlloc"}))
        continue;
      const Tokens enclosed = get_enclosed_tokens(tokens, index + 1);
      std::vector<Tokens> arguments = split_at_commas(enclosed);
      if (arguments.size() > 1 && std::ssize(enclosed) <= limits::kMaxExpressionTokens) {
        auto& calls = calls_[{tokens[index].text, join_tokens(strip_wrappers(arguments[0]))}];
        calls[index] = std::move(arguments);
      }
      index += enclosed.size();
    }
  }

  // The arguments of a call to one of `functions` whose first argument is `name`: the last such
  // call before `position`, or else the first.
  [[nodiscard]] std::vector<Tokens> find_call(std::initializer_list<std::string_view> functions,
                                              const std::string& name, std::size_t position) const {
    CallsByPosition candidates;
    for (const std::string_view function : functions) {
      if (const auto found = calls_.find({function, name}); found != calls_.end())
        candidates.insert(find_nearest(found->second, position));
    }
    return candidates.empty() ? std::vector<Tokens>() : find_nearest(candidates, position).second;
  }

 private:
  using CallsByPosition = std::map<std::size_t, std::vector<Tokens>>;  // arguments, by token index

  static const CallsByPosition::value_type& find_nearest(const CallsByPosition& calls,
                                                         std::size_t position) {
    const auto after = calls.lower_bound(position);
    return after == calls.begin() ? *after : *std::prev(after);
  }

  std::map<std::pair<std::string_view, std::string>, CallsByPosition> calls_;
};

// One of the host's arrays, as the launch names it.
class HostArray {
 public:
  HostArray(const Constants& constants, const AllocationCalls& calls, Tokens argument,
            const std::string& member)
      : constants_(constants), calls_(calls) {
    variable_ = constants.resolve_alias(strip_wrappers(argument));
    // `d_in + RADIUS`
    if (variable_.size() > 2 && variable_[1] == "+") {
      offset_elements_ = evaluate_integer(variable_.subspan(2));
      if (offset_elements_ > 0) variable_ = constants.resolve_alias(variable_.first(1));
    }
    if (std::ssize(variable_) > limits::kMaxExpressionTokens) variable_ = {};
    name_ = join_tokens(variable_) + member;
  }

  [[nodiscard]] std::string get_key() const {
    return std::format("{}+{}", name_, offset_elements_);
  }

  // The variable in which cudaMallocPitch stores the pitch.
  [[nodiscard]] std::string get_pitch_name() const {
    const auto pitched = find_call({"cudaMallocPitch"});
    return pitched.empty() ? "" : join_tokens(strip_wrappers(pitched[1]));
  }

  // In the form of `--arg`; empty if the host code does not determine it.
  [[nodiscard]] std::string format_argument(const Signature& signature, const Type& type) const {
    const bool is_table =
        type.kind == Type::Kind::pointer && signature.types[type.inner].kind == Type::Kind::pointer;
    const std::string shape =
        is_pitched_ptr(type) ? format_volume_shape()
        : is_table           ? ""
                   : format_flat_shape(std::max<i64>(signature.types[type.inner].bytes, 1));
    return shape.empty() || offset_elements_ <= 0
               ? shape
               : std::format("{}:at={}", shape, offset_elements_);
  }

 private:
  [[nodiscard]] i64 evaluate_integer(Tokens expression) const {
    return constants_.evaluate_number(expression).value_or(Number{}).integer;
  }

  [[nodiscard]] std::vector<Tokens> find_call(
      std::initializer_list<std::string_view> functions) const {
    return variable_.empty()
               ? std::vector<Tokens>()
               : calls_.find_call(functions, name_, constants_.get_token_index(variable_));
  }

  [[nodiscard]] std::string format_flat_shape(i64 element_bytes) const {
    if (const auto pitched = find_call({"cudaMallocPitch"}); pitched.size() == 4) {
      const i64 width = evaluate_integer(pitched[2]) / element_bytes;
      return width > 0 && evaluate_integer(pitched[3]) > 0
                 ? std::format("[{}][{}]:pitched", evaluate_integer(pitched[3]), width)
                 : "";
    }
    const auto allocation = find_call(
        {"cudaMalloc", "cudaMallocManaged", "cudaMallocAsync", "cudaMallocHost", "cudaHostAlloc"});
    i64 count = allocation.empty() ? 0 : evaluate_integer(allocation[1]) / element_bytes;
    if (allocation.empty() && has_any_token(find_declaration(), {"device_vector"}))
      count = constants_.evaluate_member(variable_, "size()").value_or(Number{}).integer;
    return count > offset_elements_ ? std::format("[{}]", count) : "";
  }

  [[nodiscard]] std::string format_volume_shape() const {
    const auto allocation = find_call({"cudaMalloc3D"});
    if (allocation.empty()) return "";
    const Tokens extent =
        allocation[1].size() == 1 ? constants_.find_initialiser(allocation[1]) : allocation[1];
    const std::vector<Tokens> sizes = extent.size() > 1 && extent[0] == "make_cudaExtent"
                                          ? split_at_commas(get_enclosed_tokens(extent, 1))
                                          : std::vector<Tokens>();
    if (sizes.size() != 3) return "";
    // The extent's width is in bytes, and its sizeof names the element type.
    const std::size_t sizeof_index = find_token(sizes[0], "sizeof");
    const std::string type_name = sizeof_index + 1 < sizes[0].size()
                                      ? join_tokens(get_enclosed_tokens(sizes[0], sizeof_index + 1))
                                      : "float";
    const Element element = make_builtin_element(type_name).value_or(Element{"float", 4, {}});
    const Dim3 shape{evaluate_integer(sizes[0]) / element.bytes, evaluate_integer(sizes[1]),
                     evaluate_integer(sizes[2])};
    return std::min({shape.x, shape.y, shape.z}) > 0
               ? std::format("[{}][{}][{}]:as={}", shape.z, shape.y, shape.x, element.name)
               : "";
  }

  [[nodiscard]] Tokens find_declaration() const {
    const auto declared = variable_.size() == 1 ? constants_.find_declaration(
                                                      name_, constants_.get_token_index(variable_))
                                                : std::nullopt;
    return declared ? declared->statement : Tokens();
  }

  const Constants& constants_;
  const AllocationCalls& calls_;
  Tokens variable_;
  std::string name_;
  i64 offset_elements_ = 0;
};

std::string format_scalar(const Type& type, const Number& value) {
  return type.scalar == Scalar::floating || type.scalar == Scalar::bfloat
             ? value.to_string()
             : std::to_string(value.integer);
}

// `pitch / sizeof(float)` with each host pitch variable replaced by `pitch(array)`; empty if it has
// none.
std::string substitute_pitches(Tokens expression, const Settings& pitches) {
  if (pitches.empty() || std::ssize(expression) > limits::kMaxExpressionTokens) return "";
  std::vector<Token> renamed(expression.begin(), expression.end());
  for (Token& token : renamed) {
    if (const auto pitch = pitches.find(std::string(token.text)); pitch != pitches.end())
      token.text = pitch->second;
  }
  const Lookup lookup_pitch = [](const std::string& name) {
    return name.starts_with("pitch(") ? std::optional(Number::from_integer(512)) : std::nullopt;
  };
  const std::string text = join_tokens(renamed);
  return text != join_tokens(expression) && evaluate_expression(text, lookup_pitch) ? text : "";
}

// The index of the < that opens the template arguments at the end of `before`; 0 if there is none.
std::size_t find_template_start(Tokens before) {
  int open = 0;
  int depth = 0;
  for (std::size_t index = before.size(); index-- > 1 && before[index] != ";" && depth <= 0;) {
    depth += get_nesting_delta(before[index]);
    if (depth != 0) continue;
    if (before[index] == ">" || before[index] == ">>")
      open += static_cast<int>(before[index].text.size());
    if (before[index] == "<" && --open == 0) return index;
  }
  return 0;
}

}  // namespace

std::vector<HostLaunch> find_launches(const Constants& constants) {
  const Tokens tokens = constants.get_tokens();
  std::vector<HostLaunch> launches;
  for (std::size_t index = 1, scanned_end = 0;
       index + 1 < tokens.size() && launches.size() < kMaxLaunches; ++index) {
    if (tokens[index] != "<<" || tokens[index + 1] != "<") continue;
    std::size_t end = index + 2;
    while (end + 2 < tokens.size() && tokens[end] != ";" &&
           (tokens[end] != ">>" || tokens[end + 1] != ">"))
      ++end;
    if (end + 2 < tokens.size() && tokens[end + 2] == "(") {
      const Tokens before = tokens.subspan(scanned_end, index - scanned_end);
      const std::size_t open =
          is_one_of(before.back().text, {">", ">>"}) ? find_template_start(before) : 0;
      const Tokens enclosed = get_enclosed_tokens(tokens, end + 2);
      launches.push_back(
          {std::string(open > 0 ? before[open - 1].text : before.back().text), tokens[index].line,
           split_at_commas(open > 0 ? get_enclosed_tokens(before, open) : Tokens()),
           split_at_commas(tokens.subspan(index + 2, end - index - 2)), split_at_commas(enclosed)});
      end += enclosed.size() + 2;
    }
    index = scanned_end = end;
  }
  return launches;
}

std::optional<std::string> find_declared_type(const Constants& constants, Tokens argument) {
  const Tokens name = constants.resolve_alias(strip_wrappers(argument));
  if (name.size() == 3 && is_one_of(name[1].text, {"(", "{"}))
    return std::string(name[0].text);  // `Twice()`
  const auto declared =
      name.size() == 1 ? constants.find_declaration(name[0].text, constants.get_token_index(name))
                       : std::nullopt;
  return declared ? std::optional(declared->type) : std::nullopt;
}

Experiment read_launch(const Constants& constants, const HostLaunch& launch,
                       const Signature& signature) {
  Experiment experiment;
  const auto& configuration = launch.configuration;
  if (configuration.size() < 2 || launch.arguments.size() != signature.parameters.size())
    return experiment;
  experiment.grid = constants.evaluate_dim3(configuration[0]);
  experiment.block = constants.evaluate_dim3(configuration[1]);
  if (configuration.size() == 2) {
    experiment.shared_bytes = 0;
  } else if (const auto bytes = constants.evaluate_number(configuration[2])) {
    experiment.shared_bytes = bytes->integer;
  }

  const AllocationCalls calls(constants.get_tokens());
  const std::vector<ArgumentSlot> slots = get_argument_slots(signature);
  const auto get_member_suffix = [&](const ArgumentSlot& slot) {
    return slot.name.substr(signature.parameters[slot.parameter].name.size());
  };
  Settings pitches;  // from a host variable to `pitch(array)`
  Settings arrays;
  for (const ArgumentSlot& slot : slots) {
    if (!is_array_argument(signature.types[slot.type])) continue;
    const HostArray array(constants, calls, launch.arguments[slot.parameter],
                          get_member_suffix(slot));
    const std::string text = array.format_argument(signature, signature.types[slot.type]);
    if (text.empty()) continue;
    const auto [first, is_new] = arrays.try_emplace(array.get_key(), slot.name);
    experiment.arguments[slot.name] = is_new ? text : first->second;
    if (is_new) pitches[array.get_pitch_name()] = std::format("pitch({})", slot.name);
  }
  for (const ArgumentSlot& slot : slots) {
    const Type& type = signature.types[slot.type];
    const Tokens expression = launch.arguments[slot.parameter];
    if (type.kind != Type::Kind::scalar) continue;
    const std::string member = get_member_suffix(slot);
    const auto value = member.empty() ? constants.evaluate_number(expression)
                                      : constants.evaluate_member(expression, member.substr(1));
    std::string text = member.empty() ? substitute_pitches(expression, pitches) : "";
    for (const Tokens source : {constants.resolve_alias(expression),
                                constants.find_initialiser(constants.resolve_alias(expression))}) {
      if (text.empty() && member.empty()) text = substitute_pitches(source, pitches);
    }
    if (text.empty() && value) text = format_scalar(type, *value);
    if (!text.empty()) experiment.arguments[slot.name] = text;
  }
  return experiment;
}

}  // namespace wg
