#include "sim/compile/attention/attention_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "models/dram/dram_params.hpp"

namespace millrace {
namespace {

Bytes words_of(std::uint64_t count) {
  return size_of(DataType::f32, count);
}

// A run has its first bursts in different channels and bank groups, and opens a row in each, unless
// a run near it did. All banks open rows at the same time.
double opening_rows_ns(const DramParams& dram, double runs, double run_bytes, Bytes span) {
  const auto banks = static_cast<double>(dram.channels * dram.banks_per_channel());
  const auto groups = static_cast<double>(dram.channels * dram.pseudo_channels * dram.bank_groups);
  const double row_bytes = dram.capacity().real() / banks / static_cast<double>(dram.rows);
  const auto rows_in = [&](double bytes) {
    return std::max(std::min(std::ceil(bytes / dram.burst_size().real()), groups),
                    bytes / row_bytes);
  };
  return std::min(runs * rows_in(run_bytes), rows_in(span.real())) *
         to_ns(dram.tck * dram.timing.rc.count()) / banks;
}

}  // namespace

void AttentionLoad::add(const AttentionLoad& other, double times) {
  for (std::size_t i = 0; i < resources; ++i) ns[i] += other.ns[i] * times;
  stall_ns += other.stall_ns * times;
  moving_ns += other.moving_ns * times;
  computing_ns += other.computing_ns * times;
}

double AttentionLoad::busiest_of_core_ns() const {
  return std::ranges::max(std::span(ns).first(dram));
}

AttentionLoad AttentionEstimator::of_job(const AttentionJob& job) {
  AttentionLoad load;
  for (const QueryBlock& block : job) load.add(of_block(block));
  return load;
}

AttentionLoad AttentionEstimator::of_block(const QueryBlock& block) {
  const std::uint64_t steps = ceil_div(block.keys.count, blocking_.keys);
  AttentionLoad load = of_step(block, std::min(block.keys.count, blocking_.keys), false);
  if (steps > 1) {
    const AttentionLoad full = of_step(block, blocking_.keys, true);
    const AttentionLoad last =
        of_step(block, block.keys.count - (steps - 1) * blocking_.keys, true);
    load.add(full, static_cast<double>(steps - 2));
    load.add(last);
    const auto stages = [](const AttentionLoad& step) -> std::pair<double, double> {
      const double vector_ns = step.ns[AttentionCore::vector];
      return std::minmax({vector_ns, step.computing_ns - vector_ns});
    };
    if (blocking_.buffer_sets == 2)
      load.stall_ns = std::max(0.0, stages(full).first - stages(last).second);
  }

  const auto sets = static_cast<double>(blocking_.buffer_sets);
  const double loading_ns = move_operand(load, query_operand, block, 0);
  load.ns[AttentionLoad::query_buffers] =
      (loading_ns + load.ns[AttentionLoad::score_buffers]) / sets;

  const std::uint64_t rows = block.products() * block.rows();
  const std::uint64_t results = rows * operands_.sizes().value_size;
  double leaving_ns = 0;
  if (blocking_.parts > 1) {
    for (const std::uint64_t width : {operands_.sizes().value_size, std::uint64_t{row_statistics}})
      leaving_ns += move(
          load, {partials_, 1, rows, words_of(width), words_of(rows * width * blocking_.parts)});
    // The next block's sums wait for this room.
    load.ns[AttentionLoad::score_buffers] += leaving_ns;
    return load;
  }
  if (blocking_.is_online) {
    leaving_ns =
        apply(load, {find_vector_function("mul"), results}, in_l1(words_of(results + rows)),
              size_of(operands_.whole(result_operand).dtype(), results));
  }
  leaving_ns += move_operand(load, result_operand, block, 0);
  load.ns[AttentionLoad::result_buffers] = leaving_ns / sets;
  return load;
}

AttentionLoad AttentionEstimator::of_step(const QueryBlock& block, std::uint64_t keys,
                                          bool continues) {
  static constexpr const VectorFunction* softmax = find_vector_function("softmax");
  static constexpr const VectorFunction* mul = find_vector_function("mul");
  const AttentionSizes& sizes = operands_.sizes();
  const DataType dtype = operands_.whole(query_operand).dtype();
  const std::uint64_t rows = block.products() * block.rows();
  const Bytes scores = in_l1(dense_size({rows, keys}, dtype));
  const Bytes statistics = blocking_.is_online ? in_l1(words_of(rows * row_statistics)) : 0_B;
  const Bytes sums = in_l1(words_of(rows * sizes.value_size));

  AttentionLoad load;
  const double key_ns = move_operand(load, key_operand, block, keys);
  const double value_ns =
      operands_.has_values_in_keys() ? 0 : move_operand(load, value_operand, block, keys);
  const double scoring_ns = compute(load, AttentionCore::scoring,
                                    MatrixWork{block.products(), block.rows(), sizes.key_size, keys,
                                               dtype, operands_.whole(key_operand).dtype(), dtype,
                                               0_B, dense_size({rows, sizes.key_size}, dtype)});
  if (operands_.form().caps_scores)
    apply(load, {find_vector_function("tanh"), rows * keys}, scores, scores);
  if (operands_.form().has_bias) {
    const View bias = operands_.bias(block, {0, keys});
    const Bytes run = bias.contiguous_run();
    if (!core_.worker.holds(bias))
      move(load, {bias.memory(), 1, bias.bytes().count() / run.count(), run, bias.span().size});
    apply(load, {find_vector_function("add"), rows * keys}, scores + bias.bytes(), scores);
  }
  apply(load, {softmax, rows * keys, blocking_.is_online}, scores + (continues ? statistics : 0_B),
        scores + statistics);
  if (continues) apply(load, {mul, rows * sizes.value_size}, sums + in_l1(words_of(rows)), sums);
  const double mixing_ns = compute(
      load, AttentionCore::mixing,
      MatrixWork{block.products(), block.rows(), keys, sizes.value_size, dtype,
                 operands_.whole(value_operand).dtype(),
                 blocking_.is_online ? DataType::f32 : operands_.whole(result_operand).dtype(),
                 continues ? sums : 0_B, dense_size({rows, keys}, dtype)});

  const auto sets = static_cast<double>(blocking_.buffer_sets);
  load.ns[AttentionLoad::key_buffers] =
      (key_ns + (operands_.has_values_in_keys() ? load.computing_ns : scoring_ns)) / sets;
  load.ns[AttentionLoad::value_buffers] = (value_ns + mixing_ns) / sets;
  load.ns[AttentionLoad::score_buffers] = load.computing_ns / sets;
  return load;
}

AttentionLoad AttentionEstimator::of_merge(const QueryBlock& block) {
  const std::uint64_t rows = block.products() * block.rows();
  const std::uint64_t weights = rows * blocking_.parts;
  const std::uint64_t merged = rows * partial_width(operands_.sizes());
  const std::uint64_t partials = merged * blocking_.parts;
  AttentionLoad load;
  const auto add = [&](std::string_view function, std::uint64_t inputs, std::uint64_t outputs) {
    apply(load, {find_vector_function(function), inputs}, words_of(inputs), words_of(outputs));
  };
  move(load, {partials_, 1, 1, words_of(partials), words_of(partials)});
  add("softmax", weights, weights);
  add("mul", partials, partials);
  add("reduce_sum", partials, merged);
  add("div", merged, merged);
  move_operand(load, result_operand, block, 0);
  return load;
}

double AttentionEstimator::latency_ns(MemoryId memory) const {
  const FabricParams& fabric = context_.config.fabric;
  const Time crossing = memory == core_.worker.l1 ? Time{}
                                                  : to_time(fabric.latency, fabric.clock) * 2 +
                                                        context_.distances->on_the_way_to(memory);
  const Time look_up =
      is_cached(memory) ? context_.memories[*context_.memories.l2()].idle_latency : Time{};
  return to_ns(context_.memories[memory].idle_latency + look_up + crossing +
               context_.memories[core_.worker.l1].idle_latency);
}

double AttentionEstimator::move(AttentionLoad& load, const Moves& moves) const {
  const MemoryInfo& memory = context_.memories[moves.memory];
  const DmaParams& dma = core_.worker.params->dma;
  const FabricParams& fabric = context_.config.fabric;
  const auto count = static_cast<double>(moves.count);
  const double runs = count * static_cast<double>(moves.runs);
  const double bytes = runs * moves.run.real();
  const auto in_whole = [&](Bytes unit) {
    return runs * static_cast<double>(round_up(moves.run.count(), unit.count()));
  };

  const double rows = is_cached(moves.memory) && context_.config.gathers_rows()
                          ? std::clamp(dma.packet.real() / moves.run.real(), 1.0,
                                       static_cast<double>(dma.packet_rows))
                          : 1;
  const double packet_ns = std::max(
      1 / dma.clock.gigahertz(), latency_ns(moves.memory) / static_cast<double>(dma.outstanding));
  const double startup_ns =
      to_ns(to_time(dma.startup, dma.clock)) + (moves.indices ? latency_ns(*moves.indices) : 0);
  const double dma_ns =
      count * startup_ns +
      std::max({runs / rows * beats(moves.run, dma.packet).real() * packet_ns,
                dma.buffer == 0_B ? 0 : bytes / dma.buffer.real() * latency_ns(moves.memory),
                in_whole(dma.width) / dma.width.real() / dma.clock.gigahertz(),
                in_whole(fabric.width) / fabric.port_gb_s()});
  double memory_ns = std::max(in_whole(memory.access_size) / memory.peak_gb_s,
                              in_whole(fabric.width) / memory.ports_gb_s);
  if (memory.kind == MemoryKind::dram) {
    memory_ns += count * opening_rows_ns(*context_.config.dram,
                                         static_cast<double>(moves.runs) / moves.runs_together,
                                         moves.run.real() * moves.runs_together, moves.span);
    memory_ns *= context_.dram_streams.slowdown(1);
  }

  if (is_cached(moves.memory)) {
    memory_ns /= moves.readers;
    load.ns[AttentionLoad::shared_sram] +=
        bytes / context_.memories[*context_.memories.l2()].peak_gb_s;
  }

  load.ns[AttentionLoad::dma] += dma_ns;
  load.ns[AttentionLoad::l1] += bytes / core_.worker.params->l1.peak_gb_s();
  load.ns[moves.memory == core_.worker.l1   ? AttentionLoad::l1
          : memory.kind == MemoryKind::dram ? AttentionLoad::dram
                                            : AttentionLoad::shared_sram] += memory_ns;
  const double alone_ns = std::max(dma_ns, memory_ns) + latency_ns(moves.memory);
  load.moving_ns += alone_ns;
  return alone_ns;
}

double AttentionEstimator::move_operand(AttentionLoad& load, AttentionOperand which,
                                        const QueryBlock& block, std::uint64_t keys) const {
  if (core_.holds(operands_, which)) return 0;
  const AttentionOperands::Pieces pieces = operands_.pieces(which, block, {0, keys});
  const View first = pieces.piece(0);
  const bool is_paged = pieces.pages.count != 0;
  const View read = is_paged ? first.narrowed(0, 0, 1) : first;
  const Bytes run = (is_paged ? read.narrowed(pieces.head_dimension, 0, 1) : read).contiguous_run();
  const Bytes size = dense_size(pieces.shape_of_a_piece(), first.dtype());
  Moves moves{first.memory(),
              pieces.count(),
              size.count() / run.count(),
              run,
              first.span().size,
              read.contiguous_run().real() / run.real()};
  if (is_paged) moves.indices = page_table_of(operands_.action())->memory();
  // Under a causal mask, a key is seen by half the blocks on average.
  if (which == key_operand || which == value_operand) {
    const AttentionSizes& sizes = operands_.sizes();
    const auto blocks = static_cast<double>(ceil_div(sizes.queries, blocking_.queries) *
                                            ceil_div(sizes.group(), blocking_.members));
    moves.readers = std::max(1.0, operands_.form().mask.is_causal ? blocks / 2 : blocks);
  }
  return move(load, moves);
}

double AttentionEstimator::compute(AttentionLoad& load, AttentionCore::Role role,
                                   const Work& work) {
  const EngineModel& model = core_.model(role);
  EngineCost cost = model.cost(work);
  if (uses_registers_ && role != AttentionCore::vector) {
    const bool mixes = role == AttentionCore::mixing;
    if (mixes) cost.read -= cost.first_operand(std::get<MatrixWork>(work));
    if (!mixes || blocking_.is_online) cost.written = 0_B;
  }
  scratch_ = std::max(scratch_, cost.scratch);
  const double l1_ns = (cost.read + cost.written).real() / core_.worker.params->l1.peak_gb_s();
  const double busy_ns = std::max(cost.cycles.real() / model.clock.gigahertz(), l1_ns);
  load.ns[std::ranges::find(core_.engines, core_.engines[role]) - core_.engines.begin()] += busy_ns;
  load.ns[AttentionLoad::l1] += l1_ns;
  load.computing_ns += busy_ns;
  return busy_ns;
}

double AttentionEstimator::apply(AttentionLoad& load, const VectorWork::Step& step, Bytes read,
                                 Bytes written) {
  return compute(load, AttentionCore::vector,
                 VectorWork{{step}, operands_.whole(query_operand).dtype(), read, written});
}

}  // namespace millrace
