#include "tests/sim/compile/interpreter.hpp"

#include <algorithm>
#include <span>

#include "models/kit/base/random.hpp"
#include "tests/sim/compile/attention_numbers.hpp"

namespace millrace::test {
namespace {

using Numbers = Interpreter::Numbers;

std::uint64_t address_of(const View& view, std::uint64_t position) {
  return (view.tensor_address() + size_of(view.dtype(), view.element_at(position))).value();
}

// Where the element at `position` of `whole` is in `part`, which has 1 where it is broadcast.
std::uint64_t position_in(const Shape& part, const Shape& whole, std::uint64_t position) {
  std::uint64_t found = 0;
  std::uint64_t stride = 1;
  for (std::size_t i = 1; i <= part.size() && i <= whole.size(); ++i) {
    found += position % whole[whole.size() - i] % part[part.size() - i] * stride;
    position /= whole[whole.size() - i];
    stride *= part[part.size() - i];
  }
  return found;
}

Numbers spread(const Numbers& numbers, const Shape& from, const Shape& to) {
  Numbers all(elements_of(to));
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = numbers[position_in(from, to, i)];
  return all;
}

Numbers rearranged(const Numbers& numbers, const Action& op) {
  Numbers moved(numbers.size());
  Shape shape = op.inputs[0].shape();
  if (op.is(ops::gather)) shape[0] = op.inputs[1].elements();
  for (std::size_t i = 0; i < moved.size(); ++i)
    moved[i] = numbers[unpermuted_position(shape, op.permutation(), i)];
  return moved;
}

// A pool is a depthwise convolution without weights.
Numbers convolved(const Action& op, const Numbers& input, const Numbers& weights) {
  const Shape in = op.inputs[0].shape();
  const Shape out = op.output.shape();
  const Window& window = op.get<Window>();
  const std::uint64_t groups = weights.empty() ? in[3] : window.groups;
  const std::uint64_t depth = in[3] / groups;
  const std::uint64_t terms = window.kernel[0] * window.kernel[1] * depth;
  Numbers sums(elements_of(out));
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const std::uint64_t channel = i % out[3];
    const std::uint64_t pixel = i / out[3];
    for (std::uint64_t term = 0; term < terms; ++term) {
      const std::uint64_t tap = term / depth;
      // In the padding before the input, these wrap around to beyond it.
      const std::uint64_t y = pixel / out[2] % out[1] * window.stride[0] +
                              tap / window.kernel[1] * window.dilation[0] - window.pad_before[0];
      const std::uint64_t x = pixel % out[2] * window.stride[1] +
                              tap % window.kernel[1] * window.dilation[1] - window.pad_before[1];
      if (y >= in[1] || x >= in[2]) continue;
      const std::uint64_t at = ((pixel / out[2] / out[1] * in[1] + y) * in[2] + x) * in[3] +
                               channel / (out[3] / groups) * depth + term % depth;
      sums[i] += input[at] * (weights.empty() ? tap + 1 : weights[channel * terms + term]);
    }
  }
  return sums;
}

Numbers multiplied(const Action& op, const Numbers& a, const Numbers& b) {
  const Shape out = op.output.shape();
  const std::uint64_t n = out.back();
  const std::uint64_t m = out[out.size() - 2];
  const std::uint64_t k = op.inputs[0].shape().back();
  const auto batches = [](const Shape& shape) { return Shape(shape.begin(), shape.end() - 2); };
  Numbers sums(elements_of(out));
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const std::uint64_t row =
        position_in(batches(op.inputs[0].shape()), batches(out), i / n / m) * m + i / n % m;
    const std::uint64_t matrix =
        position_in(batches(op.inputs[1].shape()), batches(out), i / n / m) * k * n;
    for (std::uint64_t j = 0; j < k; ++j)
      sums[i] += a[row * k + j] *
                 b[matrix + (op.get<MatmulForm>().transposes_b ? i % n * k + j : j * n + i % n)];
  }
  return sums;
}

Numbers gathered(const Action& op, const ReadNumbers& read) {
  Numbers rows;
  for (const std::uint64_t index : read(op.inputs[1])) {
    const View row = op.table().narrowed(0, index % op.table().shape()[0], 1);
    std::ranges::copy(read(row), std::back_inserter(rows));
  }
  return rearranged(rows, op);
}

void add_to(Numbers& sums, const Numbers& more) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += more[i];
}

}  // namespace

// A tensor of the trace's that is read before it is written holds numbers drawn from its name.
Numbers Interpreter::read(const View& view) {
  const auto& root = view.shared_root();
  if (seen_.insert(view.layout()).second && !root->where.empty()) {
    const Random draws(std::hash<std::string>{}(root->name.substr(0, root->name.find(".host"))));
    for (std::uint64_t i = 0; i < elements_of(root->shape); ++i)
      memory_[address_of(View(root, view.layout()), i)] =
          root->values ? stored_value(*root->values, root->dtype, i) : draws.at(i);
  }
  Numbers numbers(view.elements());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = memory_[address_of(view, i)];
  return numbers;
}

void Interpreter::write(const View& view, const Numbers& numbers) {
  const auto& root = view.shared_root();
  seen_.insert(view.layout());
  written_[root->name] = View(root, view.layout());
  for (std::size_t i = 0; i < numbers.size(); ++i) memory_[address_of(view, i)] = numbers[i];
}

Numbers Interpreter::compute(const Action& op) {
  const Shape shape = op.output.shape();
  const auto apply = [&](const VectorFunction& function, Numbers result,
                         std::span<const View> others) {
    // An online softmax relies on these two being linear.
    if (function.name == "mul" || function.name == "div") {
      for (const View& other : others) {
        const Numbers factors = spread(read(other), other.shape(), shape);
        for (std::size_t i = 0; i < result.size(); ++i)
          result[i] *= function.name == "mul" ? factors[i] : reciprocal(factors[i]);
      }
      return result;
    }
    for (const View& other : others) add_to(result, spread(read(other), other.shape(), shape));
    if (function.name != "add") {
      for (std::uint64_t& number : result) number = scrambled(function.name, number);
    }
    return result;
  };

  const Numbers first = read(op.inputs[0]);
  Numbers result(op.output.elements());
  if (op.has_window()) {
    result = convolved(op, first, op.is(ops::conv) ? read(op.inputs[1]) : Numbers{});
  } else if (op.is(ops::matmul)) {
    result = multiplied(op, first, read(op.inputs[1]));
  } else if (op.is(VectorForm::permuting)) {
    result = rearranged(first, op);
  } else if (op.is(VectorForm::reducing)) {
    for (std::size_t i = 0; i < first.size(); ++i)
      result[position_in(shape, op.inputs[0].shape(), i)] += first[i];
  } else {
    result = apply(*op.kind->function, spread(first, op.inputs[0].shape(), shape),
                   std::span(op.inputs).subspan(1));
  }
  if (op.addend) add_to(result, read(*op.addend));
  for (const FusedStep& step : op.then) result = apply(*step.function, result, step.inputs);
  return result;
}

void Interpreter::execute(const Action& op) {
  if (op.is(ops::copy)) {
    const Numbers moved = rearranged(read(op.inputs[0]), op);
    op.for_each_output([&](const View& view) { write(view, moved); });
  }
  const ReadNumbers reader = [this](const View& view) { return read(view); };
  if (op.is(ops::gather) && !op.sums_bags()) write(op.output, gathered(op, reader));
  if (op.is(ops::attention)) write(op.output, attended(op, reader));
  if (op.is(ops::online_softmax)) {
    const auto [result, statistics] = online_softmax(op, reader);
    for (const View& view : op.more_outputs) write(view, statistics);
    return write(op.output, result);
  }
  if (!op.is_compute()) return;
  Numbers result = compute(op);
  const std::uint64_t place = address_of(op.output, 0);
  if (const auto kept = op.is_vector() ? kept_sums_.end() : kept_sums_.find(place);
      kept != kept_sums_.end()) {
    add_to(result, kept->second);
    kept_sums_.erase(kept);
  }
  if (op.keeps_sums) {
    kept_sums_[place] = result;
  } else {
    write(op.output, result);
  }
}

}  // namespace millrace::test
