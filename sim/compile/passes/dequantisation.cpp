#include "sim/compile/passes/dequantisation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "sim/compile/tiling/worker.hpp"

namespace millrace {
namespace {

constexpr Bytes largest_widened_piece{2U << 20U};
// Pieces are cut at multiples of this many outputs, which keeps arrays full and bytes whole.
constexpr std::uint64_t piece_granule = 128;

std::shared_ptr<Tensor> widened_tensor(const View& view, DataType dtype, std::size_t number) {
  return std::make_shared<Tensor>(
      Tensor{.name = fmt::format("{}.wide{}", view.tensor().name, number),
             .where = view.tensor().where,
             .shape = view.shape(),
             .dtype = dtype,
             .in = std::string(automatic_memory)});
}

// Returns the type of the first operand, or else of the result, if an engine takes the product once
// its narrower operands have that type.
std::optional<DataType> type_to_widen_to(const Operation& op, const Config& config) {
  if (!op.is_product() || !op.inputs[1].holds_weights() ||
      !op.inputs[1].tensor().root().is_automatic() || has_engines_for(config, op)) {
    return std::nullopt;
  }
  for (const DataType dtype : {op.inputs[0].dtype(), op.output.dtype()}) {
    if (info(dtype).bits <= info(op.inputs[1].dtype()).bits || dtype == DataType::i32) continue;
    Operation wide = op;
    for (View& operand : std::span(wide.inputs).first(2)) {
      operand = View(widened_tensor(operand, dtype, 0));
    }
    if (has_engines_for(config, wide)) return dtype;
  }
  return std::nullopt;
}

// Keeps the part of a view that goes with some of the `all` outputs. Its last dimension has an
// element for each output, or for each group of them.
void keep_outputs(View& view, std::uint64_t begin, std::uint64_t count, std::uint64_t all) {
  const Shape shape = view.shape();
  if (shape.empty()) return;
  const std::uint64_t first = scale_down(begin, shape.back(), all);
  const std::uint64_t end = scale_up(begin + count, shape.back(), all);
  view.narrow(shape.size() - 1, first, std::min(end - first, count));
}

Operation piece_of(Operation op, std::uint64_t begin, std::uint64_t count) {
  const std::uint64_t all = op.output.shape().back();
  if (count == all) return op;
  const View a = op.inputs[0];
  View b = op.inputs[1];
  b.narrow(b.shape().size() - (op.get<MatmulForm>().transposes_b ? 2 : 1), begin, count);
  for_each_view(op, [&](View& view, bool /*writes*/) {
    if (&view != op.inputs.data() && &view != &op.inputs[1]) keep_outputs(view, begin, count, all);
  });
  op.inputs[0] = a;
  op.inputs[1] = b;
  return op;
}

std::uint64_t outputs_of_a_piece(const Operation& op, DataType dtype) {
  const std::uint64_t all = op.output.shape().back();
  const bool needs_whole_rows = std::ranges::any_of(
      op.then, [](const FusedStep& step) { return step.function->form == VectorForm::rowwise; });
  if (!op.is(ops::matmul) || needs_whole_rows) return all;
  const std::uint64_t pieces =
      ceil_div(size_of(dtype, op.inputs[1].elements()).count(), largest_widened_piece.count());
  return round_up(ceil_div(all, pieces), piece_granule);
}

class Widener {
 public:
  explicit Widener(Program& program) : program_(program) {}

  void add(Operation op, DataType dtype) {
    const std::size_t first = program_.ops.size();
    if (op.inputs[0].dtype() != dtype) widen(op, 0, "cast", dtype);
    const std::uint64_t all = op.output.shape().back();
    const std::uint64_t each = outputs_of_a_piece(op, dtype);
    for (std::uint64_t begin = 0; begin < all; begin += each) {
      Operation piece = piece_of(op, begin, std::min(each, all - begin));
      widen(piece, 1, op.inputs.size() > 2 ? "requantize" : "cast", dtype);
      program_.ops.push_back(std::move(piece));
    }
    // All of them are one row, which still goes by the product's kind.
    program_.ops[first].origin.reported_as = op.op_name();
    for (Operation& later : std::span(program_.ops).subspan(first + 1)) {
      later.origin.joins_last_row = true;
    }
  }

 private:
  void widen(Operation& op, std::size_t input, std::string_view function, DataType dtype) {
    View& operand = op.inputs[input];
    const View wide(
        program_.tensors.emplace_back(widened_tensor(operand, dtype, program_.tensors.size())));
    program_.ops.push_back({vector_action(function, {operand}, wide), op.origin, op.order});
    operand = wide;
  }

  Program& program_;
};

}  // namespace

void dequantise_operands(Program& program, const PassContext& context) {
  std::vector<Operation> ops = std::move(program.ops);
  program.ops.clear();
  program.ops.reserve(ops.size());
  for (Operation& op : ops) {
    if (const std::optional<DataType> dtype = type_to_widen_to(op, context.config)) {
      Widener(program).add(std::move(op), *dtype);
    } else {
      program.ops.push_back(std::move(op));
    }
  }
}

}  // namespace millrace
