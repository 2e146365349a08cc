#include <algorithm>
#include <cctype>

#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

Value operand(const Call& call, std::size_t i, std::string_view flag) {
  return call.integer(flag, 0) != 0 ? transpose(call.input(i)) : call.input(i);
}

ValueList lower_gemm(const Call& call) {
  Builder& builder = call.builder;
  const Value a = operand(call, 0, "transA");
  const Value b = operand(call, 1, "transB");
  Value result = matmul(builder, a, b);
  // `alpha` is folded into a constant operand, if there is one.
  if (call.number("alpha", 1) != 1 && !a.is_constant() && !b.is_constant()) {
    result = apply(builder, "mul", {result, constant({}, result.dtype)});
  }
  if (call.has_input(2) && call.number("beta", 1) != 0) {
    Value bias = call.input(2);
    if (call.number("beta", 1) != 1 && !bias.is_constant()) {
      bias = apply(builder, "mul", {bias, constant({}, bias.dtype)});
    }
    result = add_bias(builder, with_rank(result, bias.rank()), bias);
  }
  return {result};
}

// An operand of Einsum, with a letter for each axis.
struct Term {
  Value value;
  std::string letters;
};

// Returns the `letters` that are in `others` or, unless `wanted`, those that are not.
std::string among(std::string letters, const std::string& others, bool wanted = true) {
  std::erase_if(letters, [&](char c) { return (others.find(c) != std::string::npos) != wanted; });
  return letters;
}

Dims axes_of(const Term& term, const std::string& letters) {
  Dims axes;
  for (const char letter : letters)
    axes.push_back(static_cast<std::int64_t>(term.letters.find(letter)));
  return axes;
}

Dims extents_of(const Term& term, const std::string& letters) {
  return picked(term.value.dims, axes_of(term, letters));
}

Term summed_down_to(Builder& builder, const Term& term, const std::string& needed) {
  const std::string kept = among(term.letters, needed);
  if (kept == term.letters) return term;
  const Dims axes = axes_of(term, among(term.letters, needed, false));
  return {reshape(builder, reduce(builder, "reduce_sum", term.value, axes), extents_of(term, kept)),
          kept};
}

Term contracted(Builder& builder, Term a, Term b, const std::string& needed) {
  a = summed_down_to(builder, a, needed + b.letters);
  b = summed_down_to(builder, b, needed + a.letters);
  const std::string shared = among(a.letters, b.letters);
  const std::string batch = among(shared, needed);
  const std::string depth = among(shared, needed, false);
  const std::string rows = among(a.letters, shared, false);
  const std::string columns = among(b.letters, shared, false);
  const auto as_matrices = [&](const Term& term, const std::string& down,
                               const std::string& across) {
    return reshape(builder, transpose(term.value, axes_of(term, batch + down + across)),
                   joined(extents_of(term, batch),
                          {count_of(extents_of(term, down)), count_of(extents_of(term, across))}));
  };
  const Value left = as_matrices(a, rows, depth);
  const Value right = as_matrices(b, depth, columns);
  const Value product =
      depth.empty() ? apply(builder, "mul", {left, right}) : matmul(builder, left, right);
  const Dims dims = joined(part(product.dims, 0, batch.size()),
                           joined(extents_of(a, rows), extents_of(b, columns)));
  return {reshape(builder, product, dims), batch + rows + columns};
}

// Digits stand for the axes of an ellipsis, counted from its end.
std::string with_ellipsis_as(std::string letters, std::size_t count) {
  const std::string digits = "76543210";
  const std::size_t at = letters.find("...");
  if (at == std::string::npos || count > digits.size()) return letters;
  return letters.replace(at, 3, digits.substr(digits.size() - count));
}

ValueList lower_einsum(const Call& call) {
  std::string equation = call.text("equation");
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  std::string left = equation.substr(0, arrow) + ",";
  std::vector<Term> terms;
  std::string all;
  for (const Value& value : call.inputs()) {
    std::string letters = left.substr(0, left.find(','));
    left.erase(0, letters.size() + 1);
    letters = with_ellipsis_as(letters, value.rank() + 3 - letters.size());
    const auto repeats = [&](char c) { return std::ranges::count(letters, c) > 1; };
    if (letters.size() != value.rank() || std::ranges::any_of(letters, repeats)) {
      refuse("'{}' does not give each axis of {} a letter of its own", equation,
             text_of(value.dims));
    }
    terms.push_back({value, letters});
    all += letters;
  }
  std::ranges::sort(all);
  std::string wanted = all;
  std::erase_if(wanted, [&](char c) { return c > '9' && std::ranges::count(all, c) > 1; });
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  const std::size_t hidden = among(wanted, "01234567").size();
  wanted = with_ellipsis_as(
      arrow == std::string::npos ? "..." + wanted.substr(hidden) : equation.substr(arrow + 2),
      hidden);
  if (among(wanted, all) != wanted) refuse("the result of '{}' has a new letter", equation);

  Term result = terms[0];
  for (std::size_t i = 1; i < terms.size(); ++i) {
    std::string needed = wanted;
    for (std::size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].letters;
    result = contracted(call.builder, result, terms[i], needed);
  }
  result = summed_down_to(call.builder, result, wanted);
  return {transpose(result.value, axes_of(result, wanted))};
}

ValueList lower_matmul(const Call& call) {
  return {matmul(call.builder, call.input(0), call.input(1))};
}

}  // namespace

void add_matrix_operators(OperatorTable& table) {
  table["MatMul"] = {.lower = lower_matmul, .weights = {1}};
  table["Gemm"] = {.lower = lower_gemm, .weights = {1}};
  table["Einsum"] = {lower_einsum};
}

}  // namespace millrace::onnx
