#include "sim/frontend/trace/scope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/frontend/trace/expression.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

template <class Compute>
auto blaming(const Node& node, Compute compute) {
  try {
    return compute();
  } catch (const ExpressionError& error) {
    node.fail(fmt::format("in \"{}\": {}", node.text().substr(0, 100), error.what()));
  }
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

bool is_blank_text(std::string_view text) {
  return text.find_first_not_of(' ') == std::string::npos;
}

// A string that is arithmetic on earlier parameters is a number; any other is text.
ParamValue param_value(const Node& node, const Scope& scope) {
  if (node.is_number()) return node.number();
  if (node.is_flag()) return node.flag() ? "true" : "false";
  if (!node.is_text()) node.expected("a number or a string");
  if (const auto number = parse_number(trimmed(node.text()))) return *number;
  try {
    if (node.text().find('$') != std::string::npos) return evaluate(node.text(), scope.params);
  } catch (const ExpressionError&) {
    return scope.text(node);
  }
  return node.text();
}

void check_whole_bytes(const Node& node, const View& view) {
  if (!view.tensor().is_packed()) return;
  const std::uint64_t per_byte = 8 / info(view.dtype()).bits;
  const View::Axis& axis = view.axes().back();
  const std::uint64_t end = axis.last() + 1;
  if (axis.dropped || axis.step != 1 || axis.begin % per_byte != 0 ||
      (end % per_byte != 0 && end != view.tensor().shape.back())) {
    node.expected(
        fmt::format("whole bytes: in the last dimension of an {} tensor, a range with no "
                    "step whose ends are multiples of {}",
                    info(view.dtype()).name, per_byte));
  }
}

}  // namespace

void check_param_name(const Node& node, const std::string& name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_plain)) {
    node.fail(fmt::format("'{}' cannot name a parameter; use letters, digits and _", name));
  }
}

void Scope::define_params(const std::optional<Node>& declared, GivenParams& given) {
  for (const Node& node : declared ? declared->members() : std::vector<Node>{}) {
    check_param_name(node, node.key());
    params.emplace(node.key(), param_value(given.find(node.key()).value_or(node), *this));
  }
}

void Scope::define_params(const std::optional<Node>& declared,
                          const std::vector<std::string>& overrides) {
  GivenParams given(overrides);
  define_params(declared, given);
  given.check_all_known();
}

ParamValues Scope::params_of_call(const Node& call, const std::optional<Node>& declared,
                                  const ParamValues& globals) const {
  const std::vector<Node> own = declared ? declared->members() : std::vector<Node>{};
  const std::optional<Node> with = call.find("with");
  std::vector<std::string_view> names;
  for (const Node& node : own) names.push_back(node.key());
  if (with) with->allow_only(names);

  Scope inner;
  inner.params = globals;
  for (const Node& node : own) {
    check_param_name(node, node.key());
    const std::optional<Node> given = with ? with->find(node.key()) : std::nullopt;
    if (!given && node.is_null()) call.fail(fmt::format("'with' must give '{}'", node.key()));
    inner.params[node.key()] = given ? param_value(*given, *this) : param_value(node, inner);
  }
  return std::move(inner.params);
}

void Scope::declare(const Node& declaration, std::shared_ptr<const Tensor> tensor) {
  constexpr std::size_t most_tensors = 16'000'000;
  if (tensors_.size() == most_tensors) {
    declaration.fail(fmt::format("a trace may declare at most {} tensors", most_tensors));
  }
  const auto [place, is_new] = tensors_.try_emplace(tensor->name, tensor);
  if (!is_new) declaration.fail("this tensor is already declared, at " + place->second->where);
}

long double Scope::number(const Node& node) const {
  if (!node.is_text()) return node.number();
  return blaming(node, [&] { return evaluate(trimmed(node.text()), params); });
}

std::uint64_t Scope::count(const Node& node, std::uint64_t min, std::uint64_t max) const {
  return whole_number(node, number(node), min, max);
}

Bytes Scope::size(const Node& node) const {
  if (node.is_text()) {
    const std::optional<std::uint64_t> amount = size_units.parse(text(node));
    if (amount && *amount <= MemoryMap::largest_memory.count()) return Bytes{*amount};
  }
  return Bytes{count(node, 0, MemoryMap::largest_memory.count())};
}

std::string Scope::text(const Node& node) const {
  return blaming(node, [&] { return substitute(trimmed(node.text()), params); });
}

View Scope::view(const Node& node) const {
  // A parameter may hold a whole view.
  const bool has_bracket = node.text().find('[') != std::string::npos;
  const std::string written = has_bracket ? trimmed(node.text()) : text(node);
  const std::size_t open = written.find('[');
  const std::string name =
      blaming(node, [&] { return trimmed(substitute(written.substr(0, open), params)); });
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) {
    std::vector<std::string> names;
    for (const auto& [known, tensor] : tensors_) names.push_back(known);
    std::ranges::sort(names);
    node.fail(unknown_name("tensor", name, names));
  }
  View whole(found->second);
  if (open == std::string::npos) return whole;

  if (!written.ends_with(']')) node.expected("a view that ends with ']', such as x[0:64, :]");
  const auto parts =
      split(std::string_view(written).substr(open + 1, written.size() - open - 2), ',');
  View::Axes axes = whole.axes();
  if (parts.size() > axes.size()) {
    node.expected(fmt::format("at most {} dimensions, for {}", axes.size(), describe(whole)));
  }
  for (std::size_t i = 0; i < parts.size(); ++i) axes[i] = read_axis(node, parts[i], axes[i].count);
  View part(found->second, axes);
  check_whole_bytes(node, part);
  return part;
}

View::Axis Scope::read_axis(const Node& node, std::string_view text, std::uint64_t extent) const {
  const std::vector<std::string_view> fields = split(text, ':');
  if (fields.size() > 3 || is_blank_text(text))
    node.expected("INDEX or BEGIN:END:STEP in each dimension");
  const auto field = [&](std::size_t i, std::uint64_t fallback, std::uint64_t min,
                         std::uint64_t max) {
    if (i >= fields.size() || is_blank_text(fields[i])) return fallback;
    const long double value = blaming(node, [&] { return evaluate(fields[i], params); });
    if (value < min || value > max || value != std::floor(value)) {
      node.fail(
          fmt::format("in \"{}\": {} is out of range for a dimension of {}; expected a whole "
                      "number from {} to {}",
                      node.text(), to_text(value), extent, min, max));
    }
    return static_cast<std::uint64_t>(value);
  };
  const std::uint64_t begin = field(0, 0, 0, extent - 1);
  if (fields.size() == 1) return {.begin = begin, .dropped = true};
  const std::uint64_t end = field(1, extent, begin + 1, extent);
  const std::uint64_t step = field(2, 1, 1, max_elements);
  const std::uint64_t count = ceil_div(end - begin, step);
  return {begin, count, count == 1 ? 1 : step};
}

}  // namespace millrace
