#include "sim/frontend/trace/expression.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// Takes the name at the start of `text` off it.
std::string_view take_name(std::string_view& text) {
  std::size_t length = 0;
  while (length < text.size() &&
         (std::isalnum(static_cast<unsigned char>(text[length])) != 0 || text[length] == '_')) {
    ++length;
  }
  const std::string_view name = text.substr(0, length);
  text.remove_prefix(length);
  return name;
}

const ParamValue& look_up(std::string_view name, const ParamValues& params) {
  if (const auto found = params.find(name); found != params.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [known, value] : params) names.push_back(known);
  throw ExpressionError(unknown_name("parameter", name, names));
}

// From 2^64 on, a long double would drop the low digits of an integer.
long double exact(long double value) {
  if (std::abs(value) < 0x1p64L) return value;
  throw ExpressionError(fmt::format("it reaches {:.6g}; no step may reach 2^64", value));
}

class Evaluator {
 public:
  Evaluator(std::string_view text, const ParamValues& params) : rest_(text), params_(params) {}

  long double whole() {
    const long double value = sum();
    if (!rest_.empty()) throw ExpressionError(fmt::format("expected an operator at '{}'", rest_));
    return value;
  }

 private:
  bool take(std::string_view token) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  long double sum() {
    long double value = product();
    while (true) {
      if (take("+")) {
        value = exact(value + product());
      } else if (take("-")) {
        value = exact(value - product());
      } else {
        return value;
      }
    }
  }

  long double product() {
    long double value = factor();
    while (true) {
      if (take("*")) {
        value = exact(value * factor());
      } else if (take("//")) {
        value = std::floor(exact(value / divisor()));
      } else if (take("/")) {
        value = exact(value / divisor());
      } else if (take("%")) {
        const long double modulus = divisor();
        value -= std::floor(exact(value / modulus)) * modulus;
      } else {
        return value;
      }
    }
  }

  long double divisor() {
    const long double value = factor();
    if (value == 0) throw ExpressionError("division by zero");
    return value;
  }

  long double factor() {
    if (take("-")) return -factor();
    if (take("(")) return closed_by(")");
    if (take("${")) return closed_by("}");
    if (take("$") || (!rest_.empty() && std::isalpha(static_cast<unsigned char>(rest_[0])) != 0)) {
      return parameter();
    }
    const bool is_hex = take("0x") || take("0X");
    long double value = 0;
    const auto [end, error] =
        std::from_chars(rest_.begin(), rest_.end(), value,
                        is_hex ? std::chars_format::hex : std::chars_format::general);
    if (error != std::errc{}) {
      throw ExpressionError(fmt::format("expected a number or a $parameter at '{}'", rest_));
    }
    rest_.remove_prefix(end - rest_.begin());
    return exact(value);
  }

  long double closed_by(std::string_view bracket) {
    const long double value = sum();
    if (!take(bracket)) throw ExpressionError(fmt::format("a '{}' is missing", bracket));
    return value;
  }

  long double parameter() {
    const std::string_view name = take_name(rest_);
    const ParamValue& value = look_up(name, params_);
    if (const auto* number = std::get_if<long double>(&value)) return exact(*number);
    throw ExpressionError(fmt::format("${} is '{}', not a number", name, to_text(value)));
  }

  std::string_view rest_;
  const ParamValues& params_;
};

}  // namespace

long double evaluate(std::string_view text, const ParamValues& params) {
  constexpr std::size_t longest = 1000;  // This limit bounds the recursion.
  if (text.size() > longest) {
    throw ExpressionError(fmt::format("an expression may have at most {} characters", longest));
  }
  return Evaluator(text, params).whole();
}

std::string substitute(std::string_view text, const ParamValues& params) {
  static constexpr std::size_t longest = 10'000;  // Nested parameters could grow exponentially.
  std::string result;
  const auto add = [&result](const ParamValue& value) {
    result += to_text(value);
    if (result.size() <= longest) return;
    throw ExpressionError(fmt::format("it grows past the limit of {} characters", longest));
  };
  for (std::size_t mark = 0; (mark = text.find('$')) != std::string_view::npos;) {
    result += text.substr(0, mark);
    text.remove_prefix(mark + 1);
    if (!text.starts_with('{')) {
      add(look_up(take_name(text), params));
      continue;
    }
    const std::size_t close = text.find('}');
    if (close == std::string_view::npos) throw ExpressionError("a '}' is missing");
    const std::string_view inside = text.substr(1, close - 1);
    add(params.contains(inside) ? look_up(inside, params) : evaluate(inside, params));
    text.remove_prefix(close + 1);
  }
  return result.append(text);
}

std::string to_text(const ParamValue& value) {
  const auto* number = std::get_if<long double>(&value);
  if (number == nullptr) return std::get<std::string>(value);
  if (*number == std::floor(*number) && std::abs(*number) < 0x1p64L) {
    return (*number < 0 ? "-" : "") + std::to_string(static_cast<std::uint64_t>(std::abs(*number)));
  }
  return fmt::format("{}", static_cast<double>(*number));
}

}  // namespace millrace
