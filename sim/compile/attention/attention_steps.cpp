#include "sim/compile/attention/attention_steps.hpp"

#include <utility>

namespace millrace {
namespace {

// One position of the view's last dimension but `back`, which the view then lacks.
View without_dimension(const View& view, std::size_t back, std::uint64_t position) {
  View::Axes axes = view.axes();
  axes[axes.size() - 1 - back] = {.begin = position, .dropped = true};
  return {view.shared_tensor(), axes, view.layout()};
}

}  // namespace

Bytes AttentionSteps::offset(Use use) const {
  const bool is_of_a_step =
      use == Use::keys || use == Use::values || use == Use::bias || use == Use::scores;
  return buffers_.offset(use, is_of_a_step ? steps_done_ : blocks_done_);
}

View AttentionSteps::buffer(Use use, const QueryBlock& block, std::uint64_t width,
                            DataType dtype) const {
  return buffer(use, {block.sequences.count, block.kv_heads.count, block.rows(), width}, dtype);
}

View AttentionSteps::buffer(Use use, const Shape& shape, DataType dtype) const {
  const bool is_in_registers = buffers_.uses_registers() &&
                               (use == Use::scores || use == Use::statistics || use == Use::sums);
  return is_in_registers ? core_.worker.registers(offset(use), shape, dtype)
                         : core_.worker.buffer(offset(use), shape, dtype);
}

void AttentionSteps::run(AttentionCore::Role role, Action action, std::deque<Task>& tasks) const {
  tasks.push_back({.action = std::move(action),
                   .unit = {Unit::Kind::engine, core_.worker.core, core_.engines[role]}});
}

Task AttentionSteps::gather(const AttentionOperands::Pieces& pieces, std::uint64_t index,
                            View to) const {
  const View& table = *page_table_of(operands_.action());
  const std::uint64_t sequence = pieces.sequence_of(index);
  const View pages =
      table.narrowed(0, sequence, 1).narrowed(1, pieces.pages.begin, pieces.pages.count);
  return {.action = {.kind = &ops::gather,
                     .inputs = {pieces.piece(index), pages},
                     .output = std::move(to),
                     .attributes = Rearrangement{pieces.permutation()}},
          .unit = Unit::dma_of(core_.worker.core),
          .indices = indices_from(pages_, sequence * table.shape()[1] + pieces.pages.begin)};
}

void AttentionSteps::transfer(AttentionOperand which, const QueryBlock& block, IndexRange keys,
                              std::deque<Task>& tasks) const {
  if (core_.holds(operands_, which)) return;
  const AttentionOperands::Pieces pieces = operands_.pieces(which, block, keys);
  const Shape shape = permuted(pieces.shape_of_a_piece(), pieces.permutation());
  const DataType dtype = pieces.all.dtype();
  for (std::uint64_t i = 0; i < pieces.count(); ++i) {
    View tile = core_.worker.buffer(offset(static_cast<Use>(which)) + dense_size(shape, dtype) * i,
                                    shape, dtype);
    if (which == result_operand) {
      tasks.push_back(copy_task(core_.worker.core, std::move(tile), pieces.piece(i)));
    } else if (pieces.pages.count != 0) {
      tasks.push_back(gather(pieces, i, std::move(tile)));
    } else {
      tasks.push_back(copy_task(core_.worker.core, pieces.piece(i), std::move(tile)));
    }
  }
}

View AttentionSteps::load(AttentionOperand which, const QueryBlock& block, IndexRange keys,
                          std::deque<Task>& tasks) const {
  if (core_.holds(operands_, which)) return operands_.pieces(which, block, keys).all;
  transfer(which, block, keys, tasks);
  const View& whole = operands_.whole(which);
  if (which == query_operand) return buffer(Use::queries, block, whole.shape()[3], whole.dtype());
  return core_.worker
      .buffer(offset(static_cast<Use>(which)),
              {block.sequences.count, block.kv_heads.count, operands_.keys_loaded(keys.count),
               whole.shape()[3]},
              whole.dtype())
      .narrowed(2, 0, keys.count);
}

View AttentionSteps::result_tile(const QueryBlock& block) const {
  if (core_.holds(operands_, result_operand))
    return operands_.pieces(result_operand, block, {}).all;
  return buffer(Use::results, block, operands_.sizes().value_size,
                operands_.whole(result_operand).dtype());
}

void AttentionSteps::adjust_scores(const QueryBlock& block, IndexRange keys,
                                   std::deque<Task>& tasks) const {
  const AttentionForm& form = operands_.form();
  if (!form.caps_scores && !form.has_bias) return;
  const View scores = buffer(Use::scores,
                             {block.sequences.count, block.kv_heads.count * block.members.count,
                              block.queries.count, keys.count},
                             queries_.dtype());
  if (form.caps_scores) run(AttentionCore::vector, vector_action("tanh", {scores}, scores), tasks);
  if (!form.has_bias) return;
  View bias = operands_.bias(block, keys);
  if (!core_.worker.holds(bias)) {
    const View tile = core_.worker.buffer(offset(Use::bias), bias.shape(), bias.dtype());
    tasks.push_back(copy_task(core_.worker.core, std::exchange(bias, tile), tile));
  }
  run(AttentionCore::vector, vector_action("add", {scores, bias}, scores), tasks);
}

void AttentionSteps::scale(const View& sums, const QueryBlock& block, RowStatistic by, View to,
                           std::deque<Task>& tasks) const {
  const View factors =
      buffer(Use::statistics, block, row_statistics, DataType::f32).narrowed(3, by, 1);
  run(AttentionCore::vector, vector_action("mul", {sums, factors}, std::move(to)), tasks);
}

void AttentionSteps::step(const QueryBlock& block, IndexRange keys, bool continues,
                          std::deque<Task>& tasks) {
  const AttentionSizes& sizes = operands_.sizes();
  const ScoreBlock place{.mask = operands_.form().mask,
                         .first_query = sizes.position_of(block.queries.begin),
                         .queries = block.queries.count,
                         .repeats = operands_.has_rows_by_token() ? block.members.count : 1,
                         .first_key = keys.begin};
  const std::uint64_t hidden =
      block.products() * block.members.count *
      (place.queries * keys.count -
       visible_pairs(place.mask, {place.first_query, place.queries}, keys));

  if (!continues) queries_ = load(query_operand, block, keys, tasks);
  const View key_tile = load(key_operand, block, keys, tasks);
  const View value_tile = operands_.has_values_in_keys() ? key_tile.narrowed(3, 0, sizes.value_size)
                                                         : load(value_operand, block, keys, tasks);
  const View scores = buffer(Use::scores, block, keys.count, queries_.dtype());
  run(AttentionCore::scoring,
      {.kind = &ops::matmul,
       .inputs = {queries_, key_tile},
       .output = scores,
       .attributes = MatmulForm{.transposes_b = true, .masked = hidden * sizes.key_size}},
      tasks);
  adjust_scores(block, keys, tasks);

  Action softmax{
      .kind = &ops::online_softmax, .inputs = {scores}, .output = scores, .attributes = place};
  if (blocking_.is_online)
    softmax.more_outputs = {buffer(Use::statistics, block, row_statistics, DataType::f32)};
  if (continues) softmax.inputs.push_back(softmax.more_outputs[0]);
  run(AttentionCore::vector, std::move(softmax), tasks);
  tasks.back().order.stream = stream_;

  Action mix{.kind = &ops::matmul,
             .inputs = {scores, value_tile},
             .output = blocking_.is_online
                           ? buffer(Use::sums, block, sizes.value_size, DataType::f32)
                           : result_tile(block),
             .attributes = MatmulForm{.masked = hidden * sizes.value_size}};
  if (continues) {
    scale(mix.output, block, row_correction, mix.output, tasks);
    tasks.back().order.stream = stream_;
    mix.addend = mix.output;
  }
  run(AttentionCore::mixing, std::move(mix), tasks);
  ++steps_done_;
}

void AttentionSteps::store_result(const QueryBlock& block, std::deque<Task>& tasks) {
  if (blocking_.is_online) {
    scale(buffer(Use::sums, block, operands_.sizes().value_size, DataType::f32), block,
          row_reciprocal, result_tile(block), tasks);
  }
  transfer(result_operand, block, {}, tasks);
  ++blocks_done_;
}

void AttentionSteps::store_part(const QueryBlock& block, const View& partials,
                                std::deque<Task>& tasks) {
  const std::uint64_t size = operands_.sizes().value_size;
  const View own = without_dimension(partials, 1, block.part);
  tasks.push_back(copy_task(core_.worker.core,
                            buffer(Use::statistics, block, row_statistics, DataType::f32),
                            own.narrowed(3, size, row_statistics)));
  tasks.push_back(copy_task(core_.worker.core, buffer(Use::sums, block, size, DataType::f32),
                            own.narrowed(3, 0, size)));
  ++blocks_done_;
}

// A part weighs exp(its maximum - the largest), both in the sums of values and in that of scores.
void AttentionSteps::merge(const QueryBlock& block, const View& partials, std::deque<Task>& tasks) {
  const std::uint64_t size = operands_.sizes().value_size;
  const auto tile_of = [&](Use use, std::uint64_t parts, std::uint64_t width) {
    return core_.worker.buffer(
        offset(use), {block.sequences.count, block.kv_heads.count, block.rows(), parts, width},
        DataType::f32);
  };
  const View parts = tile_of(Use::partials, blocking_.parts, partial_width(operands_.sizes()));
  const View weights = tile_of(Use::weights, blocking_.parts, 1);
  const View merged = tile_of(Use::merged, 1, partial_width(operands_.sizes()));
  const View totals = without_dimension(merged, 1, 0);

  tasks.push_back(copy_task(core_.worker.core, partials, parts));
  run(AttentionCore::vector,
      {.kind = &ops::online_softmax,
       .inputs = {without_dimension(parts, 0, size + row_maximum)},
       .output = without_dimension(weights, 0, 0),
       .more_outputs = {buffer(Use::merged_statistics, block, row_statistics, DataType::f32)}},
      tasks);
  run(AttentionCore::vector, vector_action("mul", {parts, weights}, parts), tasks);
  run(AttentionCore::vector, vector_action("reduce_sum", {parts}, merged), tasks);
  run(AttentionCore::vector,
      vector_action("div", {totals.narrowed(3, 0, size), totals.narrowed(3, size + row_sum, 1)},
                    result_tile(block)),
      tasks);
  transfer(result_operand, block, {}, tasks);
  ++blocks_done_;
}

}  // namespace millrace
