#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>

#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

// Each step takes about ten operations.
constexpr std::int64_t most_recurrent_steps = 100'000;

// One direction of an RNN, a GRU or an LSTM, which have 1, 3 and 4 gates.
class Cell {
 public:
  Cell(const Call& call, std::int64_t gates, std::int64_t direction, std::int64_t batch,
       std::vector<std::string> activations)
      : call_(call),
        builder_(call.builder),
        gates_(gates),
        direction_(direction),
        size_(call.input(2).dims[2]),
        activations_(std::move(activations)),
        hidden_(initial(5, batch)) {
    const Value recurrent = transpose(own(2));
    // Unless the reset gate comes after the product, the new state needs a product of its own.
    resets_first_ = gates == 3 && call.integer("linear_before_reset", 0) == 0;
    weights_ = resets_first_ ? gate(recurrent, 0, 2) : recurrent;
    if (resets_first_) late_weights_ = gate(recurrent, 2);
    if (gates == 3 && !resets_first_ && call.has_input(3)) late_bias_ = gate(own(3), 5);
    if (gates != 4) return;
    cell_ = initial(6, batch);
    for (std::int64_t i = 0; i < 3 && call.has_input(7); ++i) peepholes_.push_back(gate(own(7), i));
  }

  const Value& hidden() const { return hidden_; }
  const Value& cell() const { return cell_; }

  // The inputs of all steps go through one product. Its bias is the sum of the node's two.
  Value project(const Value& x) const {
    const Value sums = matmul(builder_, x, transpose(own(1)));
    return call_.has_input(3) ? add_bias(builder_, sums, gate(own(3), 0, gates_)) : sums;
  }

  void step(const Value& projected) {
    const Value recurrent = matmul(builder_, hidden_, weights_);
    if (gates_ == 3) return step_gru(projected, recurrent);
    const Value sums = both("add", recurrent, projected);
    if (gates_ == 4) return step_lstm(sums);
    hidden_ = activated(0, sums);
  }

 private:
  Value own(std::size_t input) const {
    const Value& all = call_.input(input);
    return reshape(builder_, slice(builder_, all, 0, direction_, 1), part(all.dims, 1));
  }
  Value gate(const Value& all, std::int64_t first, std::int64_t count = 1) const {
    return slice(builder_, all, all.rank() - 1, first * size_, count * size_);
  }
  Value both(std::string_view function, const Value& a, const Value& b) const {
    return apply(builder_, function, {a, b});
  }
  Value activated(std::size_t which, Value x) const {
    if (call_.find("clip")) x = apply(builder_, "clip", {x});
    return lower_as(activations_.at(which), call_, {x});
  }

  // Even a state of zeros is multiplied, as runtimes do.
  Value initial(std::size_t input, std::int64_t batch) const {
    Value state = constant({batch, size_}, call_.input(0).dtype);
    if (call_.has_input(input)) {
      const std::size_t axis = call_.integer("layout", 0) == 0 ? 0 : 1;
      state =
          reshape(builder_, slice(builder_, call_.input(input), axis, direction_, 1), state.dims);
    }
    return builder_.stored(state, {0, 1});
  }

  void step_gru(const Value& projected, const Value& recurrent) {
    const Value gates = activated(0, both("add", gate(recurrent, 0, 2), gate(projected, 0, 2)));
    const Value reset = gate(gates, 1);
    Value recalled;
    if (resets_first_) {
      recalled = matmul(builder_, both("mul", reset, hidden_), late_weights_);
    } else {
      recalled = gate(recurrent, 2);
      recalled = both("mul", late_bias_ ? both("add", recalled, *late_bias_) : recalled, reset);
    }
    const Value candidate = activated(1, both("add", recalled, gate(projected, 2)));
    hidden_ = both("add", both("mul", both("sub", hidden_, candidate), gate(gates, 0)), candidate);
  }

  // The gates come in the order input, output, forget, cell.
  void step_lstm(const Value& sums) {
    const Value plain = peepholes_.empty() ? activated(0, gate(sums, 0, 3)) : sums;
    const auto opened = [&](std::int64_t i) {
      if (peepholes_.empty()) return gate(plain, i);
      return activated(0, both("add", both("mul", cell_, peepholes_[i]), gate(sums, i)));
    };
    const Value input = opened(0);
    const Value kept = both("mul", cell_, opened(2));
    cell_ = both("add", both("mul", activated(1, gate(sums, 3)), input), kept);
    const Value output = opened(1);
    hidden_ = both("mul", activated(2, cell_), output);
  }

  const Call& call_;
  Builder& builder_;
  std::int64_t gates_, direction_, size_;
  std::vector<std::string> activations_;
  bool resets_first_ = false;
  Value hidden_, cell_;
  Value weights_, late_weights_;
  std::optional<Value> late_bias_;
  ValueList peepholes_;
};

// Returns the operators that activate one direction's gates.
std::vector<std::string> activations_of(const Call& call, std::vector<std::string> usual,
                                        std::size_t direction) {
  if (call.text("activations").empty()) return usual;
  std::vector<std::string> given;
  boost::split(given, call.text("activations"), boost::is_any_of(","));
  for (std::size_t i = 0; i < usual.size(); ++i) {
    const std::string& name = given.at(direction * usual.size() + i);
    constexpr std::array known{"Sigmoid",     "Tanh", "Relu",     "LeakyRelu", "ThresholdedRelu",
                               "HardSigmoid", "Elu",  "Softsign", "Softplus"};
    const auto* const found =
        std::ranges::find_if(known, [&](const char* each) { return boost::iequals(name, each); });
    if (found == known.end()) refuse("its activation '{}' is not modelled", name);
    usual[i] = *found;
  }
  return usual;
}

// Every sequence runs for all steps, whatever `sequence_lens` says.
ValueList lower_recurrence(const Call& call, std::int64_t gates,
                           const std::vector<std::string>& usual) {
  Builder& builder = call.builder;
  const std::string way = call.choice("direction", {"forward", "reverse", "bidirectional"});
  const std::int64_t directions = way == "bidirectional" ? 2 : 1;
  const bool is_batch_first = call.integer("layout", 0) != 0;
  if (call.integer("input_forget", 0) != 0)
    refuse("coupled input and forget gates are not modelled");
  const Value& given = call.input(0);
  const Dims& recurrent = call.input(2).dims;
  if (given.rank() != 3 || given.count() == 0 || recurrent.size() != 3 ||
      recurrent !=
          Dims{directions, gates * recurrent[2], call.integer("hidden_size", recurrent[2])} ||
      call.input(1).dims != Dims{directions, recurrent[1], given.dims[2]}) {
    refuse("the input {} and the weights {} and {} do not go together", text_of(given.dims),
           text_of(call.input(1).dims), text_of(recurrent));
  }
  const Value x = is_batch_first ? transpose(given, {1, 0, 2}) : given;
  const std::int64_t steps = x.dims[0];
  const std::int64_t batch = x.dims[1];
  if (steps > most_recurrent_steps) {
    refuse("it has {} steps, and may have {}", steps, most_recurrent_steps);
  }

  ValueList sequences;
  ValueList hiddens;
  ValueList cells;
  for (std::int64_t direction = 0; direction < directions; ++direction) {
    Cell cell(call, gates, direction, batch, activations_of(call, usual, direction));
    const Value projected = cell.project(x);
    ValueList states(steps);
    for (std::int64_t i = 0; i < steps; ++i) {
      const std::int64_t step = way == "reverse" || direction == 1 ? steps - 1 - i : i;
      cell.step(reshape(builder, slice(builder, projected, 0, step, 1), part(projected.dims, 1)));
      states[step] = with_rank(cell.hidden(), 4);
    }
    if (call.wants_output(0)) sequences.push_back(concat(builder, states, 0));
    hiddens.push_back(with_rank(cell.hidden(), 3));
    if (gates == 4) cells.push_back(with_rank(cell.cell(), 3));
  }
  const auto result = [&](std::size_t output, const ValueList& parts, const Dims& batch_first) {
    if (!call.wants_output(output)) return hiddens[0];
    const Value all = concat(builder, parts, output == 0 ? 1 : 0);
    return is_batch_first ? transpose(all, batch_first) : all;
  };
  ValueList results{result(0, sequences, {2, 0, 1, 3}), result(1, hiddens, {1, 0, 2})};
  if (gates == 4) results.push_back(result(2, cells, {1, 0, 2}));
  return results;
}

Operator recurrent(std::int64_t gates, const std::vector<std::string>& activations) {
  return {.lower = [=](const Call& call) { return lower_recurrence(call, gates, activations); },
          .weights = {1, 2}};
}

}  // namespace

void add_recurrent_operators(OperatorTable& table) {
  table["RNN"] = recurrent(1, {"Tanh"});
  table["GRU"] = recurrent(3, {"Sigmoid", "Tanh"});
  table["LSTM"] = recurrent(4, {"Sigmoid", "Tanh", "Tanh"});
}

}  // namespace millrace::onnx
