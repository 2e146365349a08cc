#include "sim/ir/check_operation.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace millrace {
namespace {

// Far beyond any real operation, and far from overflow in the sums made of it.
constexpr long double most_work = 0x1p56L;
constexpr std::size_t most_scales = 4;

// Where one dimension ends and the next begins, counted in elements.
std::vector<std::uint64_t> seams_of(const Shape& shape) {
  std::vector<std::uint64_t> seams{1};
  for (std::size_t i = shape.size(); i-- > 0;) {
    if (shape[i] > 1) seams.push_back(seams.back() * shape[i]);
  }
  return seams;
}

// [6, 4] and [2, 3, 4] go together. [4, 6] does not: that is more likely a forgotten permute.
bool regroups(const Shape& a, const Shape& b) {
  const auto seams_a = seams_of(a);
  const auto seams_b = seams_of(b);
  return seams_a.back() == seams_b.back() &&
         (std::ranges::includes(seams_a, seams_b) || std::ranges::includes(seams_b, seams_a));
}

bool broadcasts(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](std::uint64_t a, std::uint64_t b) { return a == b || a == 1; });
}

Shape without_last(Shape shape, std::size_t count) {
  shape.resize(shape.size() - count);
  return shape;
}

// Each element of one is where the same element of the other is.
bool lie_alike(const View& a, const View& b) {
  const bool are_dense = a.is_contiguous() && b.is_contiguous();
  return a.span().begin == b.span().begin && a.shape() == b.shape() &&
         info(a.dtype()).bits == info(b.dtype()).bits &&
         (are_dense || (a.axes() == b.axes() && a.tensor().shape == b.tensor().shape));
}

class Checker {
 public:
  explicit Checker(const Operation& op) : op_(op) {}

  void check() const {
    switch (op_.kind) {
      case OpKind::copy:
        check_copy();
        break;
      case OpKind::gather:
        check_indexed(op_.inputs[0], op_.output);
        break;
      case OpKind::scatter:
        check_indexed(op_.output, op_.inputs[0]);
        break;
      case OpKind::conv:
        check_conv();
        break;
      case OpKind::matmul:
        check_matmul();
        break;
      case OpKind::vector:
        check_vector();
        break;
      default:
        return;
    }
    if (op_.addend) need_shape(*op_.addend, op_.output.shape());
    for (const FusedStep& step : op_.then) {
      check_arity(*step.function, step.inputs.size() + 1, ", the result among them");
      for (const View& input : step.inputs) need_broadcast(input);
    }
  }

 private:
  Shape need_rank(const View& view, std::size_t min, std::size_t max, std::string_view form) const {
    Shape shape = view.shape();
    if (shape.size() < min || shape.size() > max) {
      op_.fail(fmt::format("got {}; expected the dimensions {}", describe(view), form));
    }
    return shape;
  }

  [[noreturn]] void wrong_shape(const View& view, const Shape& wanted,
                                std::string_view hint) const {
    op_.fail(fmt::format("got {}; expected the shape {}{}", describe(view), to_text(wanted), hint));
  }

  void need_shape(const View& view, const Shape& wanted) const {
    if (view.shape() != wanted) wrong_shape(view, wanted, "");
  }

  void need_broadcast(const View& view) const {
    if (!broadcasts(view.shape(), op_.output.shape())) {
      wrong_shape(view, op_.output.shape(), " of the result, or one that broadcasts to it");
    }
  }

  void need_bounded_work(long double per_output) const {
    if (per_output * op_.output.elements() > most_work) {
      op_.fail("it needs more than 2^56 operations, which is the limit");
    }
  }

  // `moved` is the shape in which the elements of `from` arrive in `to`.
  void check_move(const View& from, const View& to, const Shape& moved) const {
    if (from.dtype() != to.dtype() && !op_.is_core_copy()) {
      op_.fail(
          fmt::format("{} and {} differ in type, and a DMA engine does not convert; use 'cast', or "
                      "a copy with \"via\": \"core:N\"",
                      describe(from), describe(to)));
    }
    if (!regroups(moved, to.shape())) {
      wrong_shape(to, moved, ", or that with dimensions merged or split");
    }
    const std::uint64_t bits = std::min(info(from.dtype()).bits, info(to.dtype()).bits);
    const std::uint64_t row_from = from.axes().back().count;
    const std::uint64_t row_to = to.axes().back().count;
    if (row_from != row_to && (row_from * bits % 8 != 0 || row_to * bits % 8 != 0)) {
      op_.fail("regrouping rows that end within a byte is not modelled");
    }
  }

  void check_copy() const {
    const View& from = op_.inputs[0];
    const Shape shape = from.shape();
    if ((from.tensor().is_packed() || op_.output.tensor().is_packed()) &&
        !op_.permutation.empty() && op_.permutation.back() + 1 != shape.size()) {
      op_.fail(
          fmt::format("moving the last dimension of {} would split bytes, which is not modelled",
                      describe(from)));
    }
    check_move(from, op_.output, permuted(shape, op_.permutation));
  }

  void check_indexed(const View& table, const View& rows) const {
    const View& indices = op_.inputs[1];
    const Shape table_shape =
        need_rank(table, table.tensor().is_packed() ? 2 : 1, max_rank, "[rows, ...]");
    if (op_.is_pooled()) {
      check_pooled(table, indices);
      return;
    }
    Shape moved = table_shape;
    moved[0] = indices.elements();
    if (moved[0] > max_elements / (table.elements() / table_shape[0])) {
      wrong_shape(rows, moved, "");
    }
    check_move(table, rows, moved);
  }

  void check_pooled(const View& table, const View& indices) const {
    const std::uint64_t width = need_rank(table, 2, 2, "[rows, width]")[1];
    std::uint64_t bags = need_rank(op_.output, 2, 2, "[bags, width]")[0];
    if (op_.pool == 0) {
      need_rank(indices, 1, 1, "[lookups]");
      const std::uint64_t offsets =
          op_.offsets.empty() ? need_rank(op_.inputs[2], 1, 1, "[bags]")[0] : op_.offsets.size();
      if (offsets != bags + 1) bags = offsets;
    } else {
      const Shape shape = indices.shape();
      if (!indices.is_contiguous() && shape.size() != 1 && shape != Shape{shape[0], op_.pool}) {
        op_.fail(
            fmt::format("got {}; indices that are not contiguous must be [lookups] or [bags, pool]",
                        describe(indices)));
      }
      if (indices.elements() % op_.pool != 0) {
        op_.fail(fmt::format("{} does not fall into bags of {}", describe(indices), op_.pool));
      }
      bags = indices.elements() / op_.pool;
    }
    need_shape(op_.output, {bags, width});
  }

  Shape windowed(const Shape& input, std::uint64_t channels) const {
    const Window& window = op_.window;
    Shape output{input[0], 0, 0, channels};
    for (const std::size_t side : {0, 1}) {
      const std::uint64_t padded =
          input[1 + side] + window.pad_before[side] + window.pad_after[side];
      if (padded < window.reach(side)) {
        op_.fail(fmt::format("the kernel spans {}, more than the {} of the padded input",
                             window.reach(side), padded));
      }
      output[1 + side] = (padded - window.reach(side)) / window.stride[side] + 1;
    }
    return output;
  }

  // `weights` is the second operand's shape as [batches..., K, N].
  void check_scales(const Shape& weights) const {
    if (op_.inputs.size() > 2 + most_scales) {
      op_.fail(fmt::format("'scales' takes at most {} tensors", most_scales));
    }
    for (std::size_t i = 2; i < op_.inputs.size(); ++i) {
      const View& scales = op_.inputs[i];
      const Shape shape = scales.shape();
      bool is_valid = shape.size() <= weights.size();
      for (std::size_t back = 1; is_valid && back <= shape.size(); ++back) {
        const std::uint64_t count = shape[shape.size() - back];
        const std::uint64_t extent = weights[weights.size() - back];
        const bool may_group = back == 2 || (back == 1 && !scales.tensor().is_packed());
        is_valid = count == 1 || count == extent || (may_group && count < extent);
      }
      if (is_valid) continue;
      op_.fail(fmt::format(
          "got {}; expected scales of [groups along K, groups along N], at most {}, and with 1 or "
          "N groups along N if they have under 8 bits",
          describe(scales), to_text(weights)));
    }
  }

  void check_conv() const {
    const Shape input = need_rank(op_.inputs[0], 4, 4, "[batch, height, width, channels]");
    const Shape weights = need_rank(op_.inputs[1], 4, 4,
                                    "[output channels, height, width, input channels per group]");
    if (input[3] % op_.groups != 0 || weights[0] % op_.groups != 0) {
      op_.fail(fmt::format("{} groups must divide the {} input and {} output channels", op_.groups,
                           input[3], weights[0]));
    }
    need_shape(op_.inputs[1], {weights[0], weights[1], weights[2], input[3] / op_.groups});
    need_shape(op_.output, windowed(input, weights[0]));
    need_bounded_work(weights[1] * weights[2] * weights[3]);
    check_scales({weights[3], weights[0]});
  }

  void check_matmul() const {
    const Shape a = need_rank(op_.inputs[0], 2, max_rank - 1, "[up to 5 batches..., M, K]");
    Shape b = need_rank(op_.inputs[1], 2, max_rank - 1, "[up to 5 batches..., K, N]");
    b[b.size() - (op_.transposes_b ? 1 : 2)] = a.back();
    need_shape(op_.inputs[1], b);

    const Shape batches_a = without_last(a, 2);
    const Shape batches_b = without_last(b, 2);
    Shape result(std::max(batches_a.size(), batches_b.size()), 1);
    for (const Shape& batches : {batches_a, batches_b}) {
      std::transform(batches.rbegin(), batches.rend(), result.rbegin(), result.rbegin(),
                     [](std::uint64_t x, std::uint64_t y) { return std::max(x, y); });
    }
    if (!broadcasts(batches_a, result) || !broadcasts(batches_b, result)) {
      op_.fail(fmt::format("the batches of {} and {} must be equal or 1", describe(op_.inputs[0]),
                           describe(op_.inputs[1])));
    }
    result.insert(result.end(), {a[a.size() - 2], b[b.size() - (op_.transposes_b ? 2 : 1)]});
    need_shape(op_.output, result);
    need_bounded_work(a.back());
    if (op_.transposes_b) std::swap(b[b.size() - 2], b.back());
    check_scales(b);
  }

  void check_arity(const VectorFunction& function, std::size_t count, std::string_view note) const {
    if (count >= function.min_inputs && count <= function.max_inputs) return;
    const std::string most =
        function.max_inputs > function.min_inputs ? fmt::format(" to {}", function.max_inputs) : "";
    op_.fail(fmt::format("'{}' takes {}{} inputs{}; got {}", function.name, function.min_inputs,
                         most, note, count));
  }

  void check_vector() const {
    check_arity(*op_.function, op_.inputs.size(), "");
    const VectorForm form = op_.function->form;
    if (form == VectorForm::bags) {
      const Shape rows = need_rank(op_.inputs[0], 2, 2, "[rows, width]");
      need_shape(op_.output, {need_rank(op_.output, 2, 2, "[bags, width]")[0], rows[1]});
    } else if (form == VectorForm::window || form == VectorForm::global_window) {
      check_pool(form == VectorForm::global_window);
    } else if (form == VectorForm::permuting) {
      need_shape(op_.output, permuted(op_.inputs[0].shape(), op_.permutation));
    } else if (form == VectorForm::reducing) {
      check_reduction();
    } else {
      if (form != VectorForm::combining) need_shape(op_.output, op_.inputs[0].shape());
      for (const View& input : op_.inputs) need_broadcast(input);
    }
  }

  void check_reduction() const {
    const Shape input = need_rank(op_.inputs[0], 1, max_rank - 1, "[up to 7 of them]");
    const Shape output = op_.output.shape();
    if (output.size() != input.size() || !broadcasts(output, input)) {
      wrong_shape(op_.output, input, ", with 1 for each dimension to reduce");
    }
  }

  void check_pool(bool is_global) const {
    const Shape input = need_rank(op_.inputs[0], 4, 4, "[batch, height, width, channels]");
    if (!is_global) {
      need_shape(op_.output, windowed(input, input[3]));
      need_bounded_work(op_.window.kernel[0] * op_.window.kernel[1]);
    } else if (op_.output.shape() != Shape{input[0], 1, 1, input[3]}) {
      need_shape(op_.output, {input[0], input[3]});
    }
  }

  const Operation& op_;
};

}  // namespace

void check_operation(const Operation& op) {
  Checker(op).check();
}

void check_overlap(const Operation& op) {
  const bool in_step = op.kind == OpKind::vector && op.function->form <= VectorForm::rowwise;
  std::size_t position = 0;
  op.for_each_read([&](const View& input) {
    const bool is_elementwise = position++ >= op.inputs.size() || in_step;
    if (input.may_overlap(op.output) && !(is_elementwise && lie_alike(input, op.output))) {
      op.fail(fmt::format("it writes {} over its own input {}; write to another place",
                          describe(op.output), describe(input)));
    }
  });
}

}  // namespace millrace
