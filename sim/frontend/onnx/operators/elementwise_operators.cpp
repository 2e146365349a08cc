#include <algorithm>
#include <cmath>

#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

// Gives an element of a constant result from those of the operands.
using Fold = std::function<double(const Numbers&)>;

struct Elementwise {
  std::string_view type;
  std::vector<std::string_view> steps;  // The first step takes all operands.
  std::size_t operands = 1;
  Fold fold;
  std::optional<DataType> dtype;
};

constexpr DataType truth = DataType::u8;

double rounded_to(DataType dtype, double number) {
  if (info(dtype).is_integer) return std::trunc(number);
  return std::abs(number) < 0x1p127 ? static_cast<float>(number) : number;
}

Value folded(Value result, const ValueList& operands, const Fold& fold) {
  if (!fold || !std::ranges::all_of(operands, [](const Value& each) { return !!each.numbers; })) {
    return result;
  }
  std::vector<Dims> strides;
  for (const Value& each : operands) {
    strides.push_back(strides_of(with_rank(each, result.rank()).dims));
  }
  Numbers arguments(operands.size());
  Value known = constant(result.dims, result.dtype, [&](std::int64_t position) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      arguments[i] = operands[i].numbers->at(offset_at(position, result.dims, strides[i]));
    }
    return rounded_to(result.dtype, fold(arguments));
  });
  known.distinct = distinct_of(operands, known.dims);
  return known;
}

Value lower(const Call& call, const Elementwise& form, const ValueList& operands) {
  Value result = apply(call.builder, form.steps[0], operands, {.dtype = form.dtype});
  for (std::size_t i = 1; i < form.steps.size(); ++i) {
    const bool combines = find_vector_function(form.steps[i])->min_inputs > 1;
    result = apply(call.builder, form.steps[i],
                   combines ? ValueList{result, operands[0]} : ValueList{result});
  }
  return folded(result, operands, form.fold);
}

// Combines any number of operands, two at a time.
ValueList lower_chain(const Call& call, const Elementwise& form) {
  Value result = call.input(0);
  for (const Value& next : call.inputs(1)) result = lower(call, form, {result, next});
  return {result};
}

template <class Function>
Fold of_two(Function function) {
  return [=](const Numbers& x) { return static_cast<double>(function(x[0], x[1])); };
}
Fold of_one(double (*function)(double)) {
  return [=](const Numbers& x) { return function(x[0]); };
}

std::vector<Elementwise> arithmetic() {
  return {{"Add", {"add"}, 2, of_two(std::plus())},
          {"Sub", {"sub"}, 2, of_two(std::minus())},
          {"Mul", {"mul"}, 2, of_two(std::multiplies())},
          {"Div", {"div"}, 2, of_two(std::divides())},
          {"Pow", {"pow"}, 2, [](const Numbers& x) { return std::pow(x[0], x[1]); }},
          {"Neg", {"neg"}, 1, [](const Numbers& x) { return -x[0]; }},
          {"Abs", {"abs"}, 1, of_one(std::fabs)},
          {"Floor", {"round"}, 1, of_one(std::floor)},
          {"Ceil", {"round"}, 1, of_one(std::ceil)},
          {"Round", {"round"}, 1, of_one(std::nearbyint)},
          {"Sqrt", {"sqrt"}, 1, of_one(std::sqrt)},
          {"Reciprocal", {"reciprocal"}, 1, [](const Numbers& x) { return 1 / x[0]; }},
          {"Exp", {"exp"}, 1, of_one(std::exp)},
          {"Log", {"log"}, 1, of_one(std::log)},
          {"Sin", {"sin"}},
          {"Cos", {"sin"}},
          {"Erf", {"erf"}},
          {"Sign", {"clip"}, 1, [](const Numbers& x) { return (x[0] > 0) - (x[0] < 0); }}};
}

std::vector<Elementwise> logic() {
  return {{"Equal", {"compare"}, 2, of_two(std::equal_to()), truth},
          {"Less", {"compare"}, 2, of_two(std::less()), truth},
          {"LessOrEqual", {"compare"}, 2, of_two(std::less_equal()), truth},
          {"Greater", {"compare"}, 2, of_two(std::greater()), truth},
          {"GreaterOrEqual", {"compare"}, 2, of_two(std::greater_equal()), truth},
          {"And", {"compare"}, 2, of_two(std::logical_and()), truth},
          {"Or", {"compare"}, 2, of_two(std::logical_or()), truth},
          {"Xor", {"compare"}, 2, of_two(std::not_equal_to()), truth},
          {"Not", {"neg"}, 1, [](const Numbers& x) { return x[0] == 0; }, truth},
          {"IsNaN", {"abs"}, 1, [](const Numbers& x) { return std::isnan(x[0]); }, truth},
          {"IsInf", {"abs"}, 1, nullptr, truth},
          {"BitwiseAnd", {"compare"}, 2},
          {"BitwiseOr", {"compare"}, 2},
          {"BitwiseXor", {"compare"}, 2},
          {"BitwiseNot", {"neg"}},
          {"BitShift", {"mul"}, 2}};
}

std::vector<Elementwise> activations() {
  return {{"Relu", {"relu"}, 1, [](const Numbers& x) { return std::max(x[0], 0.0); }},
          {"ThresholdedRelu", {"relu"}},
          {"LeakyRelu", {"leaky_relu"}},
          {"PRelu", {"leaky_relu"}, 2},
          {"Sigmoid", {"sigmoid"}},
          {"Tanh", {"tanh"}},
          {"HardSigmoid", {"hard_sigmoid"}},
          {"HardSwish", {"hard_swish"}},
          {"Gelu", {"gelu"}},
          {"QuickGelu", {"gelu"}},
          {"Elu", {"exp", "sub", "select"}},
          {"Selu", {"exp", "sub", "select"}},
          {"Celu", {"exp", "sub", "select"}},
          {"Softplus", {"exp", "add", "log"}},
          {"Softsign", {"abs", "add", "div"}},
          {"Mish", {"exp", "add", "log", "tanh", "mul"}}};
}

ValueList lower_where(const Call& call) {
  const Fold choose = [](const Numbers& x) { return x[0] != 0 ? x[1] : x[2]; };
  return {lower(call, {"Where", {"select"}, 3, choose, call.input(1).dtype},
                {call.input(0), call.input(1), call.input(2)})};
}

ValueList lower_mod(const Call& call) {
  const bool truncates = call.integer("fmod", 0) != 0;
  const Fold remainder = [=](const Numbers& x) {
    return truncates ? std::fmod(x[0], x[1]) : x[0] - x[1] * std::floor(x[0] / x[1]);
  };
  return {lower(call, {"Mod", {"div", "round", "mul", "sub"}, 2, remainder},
                {call.input(0), call.input(1)})};
}

ValueList lower_clip(const Call& call) {
  const Value& x = call.input(0);
  const auto bound = [&](std::string_view name, std::size_t i, double none) {
    const Value given = constant({}, x.dtype, [&](auto) { return call.number(name, none); });
    return call.has_input(i) ? call.input(i) : given;
  };
  return {folded(apply(call.builder, "clip", {x}),
                 {x, reshape(call.builder, bound("min", 1, -HUGE_VAL), {}),
                  reshape(call.builder, bound("max", 2, HUGE_VAL), {})},
                 [](const Numbers& at) { return std::min(std::max(at[0], at[1]), at[2]); })};
}

Value cast(Builder& builder, const Value& x, DataType dtype, bool to_truth) {
  // Quantised weights stay as they are stored, whatever real type they are read as.
  if (x.is_constant() && x.stored != x.dtype && !info(dtype).is_integer) {
    Value result = x;
    result.dtype = dtype;
    return result;
  }
  if (x.is_constant()) {
    Value result = retyped(x, dtype);
    result.numbers = folded(result, {x}, [=](const Numbers& at) {
                       return to_truth ? static_cast<double>(at[0] != 0) : at[0];
                     }).numbers;
    return result;
  }
  if (x.dtype == dtype) return x;
  if (x.scales.empty() && builder.precision().held(dtype) == x.storage->view.dtype()) {
    return retyped(x, dtype);
  }
  return apply(builder, "cast", {x}, {.dtype = dtype});
}

ValueList lower_cast(const Call& call) {
  constexpr std::int64_t bool_code = 9;
  const std::int64_t code = call.integer("to");
  return {cast(call.builder, call.input(0), data_type_of(code), code == bool_code)};
}

ValueList lower_bias_gelu(const Call& call) {
  const Value& x = call.input(0);
  return {apply(call.builder, "gelu",
                {call.has_input(1) ? add_bias(call.builder, x, call.input(1)) : x})};
}

ValueList lower_mean(const Call& call) {
  const Value sum = lower_as("Sum", call, call.inputs());
  return {apply(call.builder, "mul", {sum, constant({}, sum.dtype)})};
}

ValueList lower_trilu(const Call& call) {
  const Value& x = call.input(0);
  const Dims matrix = part(x.dims, axis_in(-2, x.rank()));
  const bool is_known = !call.has_input(1) || call.input(1).numbers;
  const std::int64_t shift = call.has_input(1) && is_known ? call.integers(1).at(0) : 0;
  const bool upper = call.integer("upper", 1) != 0;
  Value mask = constant(matrix, truth, [&](std::int64_t i) {
    const std::int64_t diagonal = i % matrix[1] - i / matrix[1];
    return upper ? diagonal >= shift : diagonal <= shift;
  });
  if (!is_known) mask.numbers = nullptr;
  const Fold keep = [](const Numbers& at) { return at[1] != 0 ? at[0] : 0; };
  return {lower(call, {"Trilu", {"select"}, 2, keep}, {x, mask})};
}

}  // namespace

void add_elementwise_operators(OperatorTable& table) {
  const auto add = [&](std::string_view type, Lowering lowering) {
    table[std::string(type)] = {std::move(lowering), Layout::kept};
  };
  for (const auto& family : {arithmetic(), logic(), activations()}) {
    for (const Elementwise& form : family) {
      add(form.type, [form](const Call& call) {
        call.input(form.operands - 1);
        return ValueList{lower(call, form, call.inputs(0, form.operands))};
      });
    }
  }
  for (const Elementwise& form : std::vector<Elementwise>{
           {"Sum", {"add"}, 2, of_two(std::plus())},
           {"Max", {"max"}, 2, [](const Numbers& x) { return std::max(x[0], x[1]); }},
           {"Min", {"min"}, 2, [](const Numbers& x) { return std::min(x[0], x[1]); }}}) {
    add(form.type, [form](const Call& call) { return lower_chain(call, form); });
  }
  // With a factor inside the sigmoid, Swish has the steps of a GELU.
  add("Swish", [](const Call& call) {
    return ValueList{
        apply(call.builder, call.number("alpha", 1) == 1 ? "silu" : "gelu", {call.input(0)})};
  });
  add("Mean", lower_mean);
  add("Where", lower_where);
  add("Mod", lower_mod);
  add("Clip", lower_clip);
  add("Trilu", lower_trilu);
  add("BiasGelu", lower_bias_gelu);
  add("FastGelu", lower_bias_gelu);
  add("Cast", lower_cast);
  add("CastLike", [](const Call& call) {
    return ValueList{cast(call.builder, call.input(0), call.input(1).dtype, false)};
  });
}

}  // namespace millrace::onnx
