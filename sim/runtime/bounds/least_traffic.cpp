#include "sim/runtime/bounds/least_traffic.hpp"

#include <algorithm>
#include <numeric>

#include "sim/ir/kinds/attention.hpp"
#include "sim/ir/loop_space.hpp"

namespace millrace {
namespace {

constexpr std::size_t index_of_kind(MemoryKind kind) {
  return static_cast<std::size_t>(kind);
}

// They are in the order of MemoryKind.
constexpr std::array memory_peaks{Peak::l1,   Peak::l2,   Peak::sram,
                                  Peak::dram, Peak::host, Peak::interconnect};

bool is_computation(const Action& action) {
  return action.is_compute() || action.is_kernel();
}

// At least so many of the input's rows (side 0) or columns lie under a tap.
std::uint64_t positions_under_taps(const Action& action, std::size_t side) {
  const Window& window = action.get<Window>();
  const std::uint64_t inputs = action.inputs[0].shape()[height_axis + side];
  const std::uint64_t outputs = action.output.shape()[height_axis + side];
  const std::uint64_t stride = window.stride[side];
  if (window.dilation[side] == 1 && stride <= window.kernel[side]) {
    const std::uint64_t end = (outputs - 1) * stride + window.kernel[side];
    return std::min(inputs, end - std::min(end, window.pad_before[side]));
  }
  // Where there are gaps, it counts the taps in the middle of the kernel that never meet.
  const std::uint64_t taps =
      std::min(window.kernel[side], stride / std::gcd(stride, window.dilation[side]));
  const std::uint64_t first_tap = (window.kernel[side] - taps + 1) / 2;
  std::uint64_t count = 0;
  for (std::uint64_t tap = first_tap; tap < first_tap + taps; ++tap) {
    const auto outputs_before = [&](std::uint64_t padded) {
      const std::uint64_t offset = std::min(padded, tap * window.dilation[side]);
      return std::min(outputs, ceil_div(padded - offset, stride));
    };
    count +=
        outputs_before(window.pad_before[side] + inputs) - outputs_before(window.pad_before[side]);
  }
  return count;
}

Bytes bytes_under_taps(const Action& action) {
  const Shape shape = action.inputs[0].shape();
  return size_of(action.inputs[0].dtype(), shape.back()) *
         (shape[batch_axis] * positions_under_taps(action, 0) * positions_under_taps(action, 1));
}

// Of an attention's further inputs, a mask may hide any part.
Bytes bytes_attended(const Action& attention, const View& input) {
  const auto operand = static_cast<std::size_t>(&input - attention.inputs.data());
  if (operand == query_operand) return input.bytes();
  if (operand > value_operand) return 0_B;
  const AttentionSizes sizes(attention);
  const IndexRange keys = keys_seen(attention.get<AttentionForm>().mask,
                                    {sizes.position_of(0), sizes.queries}, sizes.keys);
  return size_of(input.dtype(), input.shape().back()) * (sizes.batch * sizes.kv_heads * keys.count);
}

// The bags that offsets give may leave indices out, so nothing is known of their rows.
Bytes bytes_gathered(const Action& gather) {
  if (!gather.sums_bags()) return gather.moved_bytes();
  const View& table = gather.table();
  const Bytes row{table.bytes().count() / table.shape()[0]};
  return gather.get<Bags>().pool == 0 ? 0_B : row * gather.inputs[1].elements();
}

}  // namespace

LeastTraffic::LeastTraffic(const Config& config, const Topology& topology)
    : memories_(topology.memories()),
      instances_(config.compile.instances),
      has_cache_(config.has_cache()),
      is_at_an_engine_(memories_.size()) {
  for (MemoryId id = 0; id < memories_.size(); ++id) {
    const MemoryInfo& memory = memories_[id];
    peaks_gb_s_[index_of_kind(memory.kind)] += memory.peak_gb_s;
    is_at_an_engine_[id] = memory.kind == MemoryKind::l1;
    if (memory.kind == MemoryKind::l1 || memory.is_shared_sram()) on_chip_ += memory.size.real();
  }
  for (const Unit unit : all_units(config)) {
    if (unit.kind != Unit::Kind::engine) continue;
    for (const MemoryId id : topology.ports_of(unit)) is_at_an_engine_[id] = true;
  }
  if (config.host_side) pcie_gb_s_ = config.host_side->pcie.peak_gb_s();
  if (!has_cache_) return;
  const SharedMemoryParams& l2 = *config.l2();
  on_chip_ += l2.cache_size().real();
  cached_ = {(l2.cache_size() + l2.cache.line * l2.cache.miss_registers).real(),
             (l2.cache_size() + l2.cache.line * l2.cache.write_buffers).real()};
}

void LeastTraffic::list_operands(const Action& action) {
  operands_.clear();
  const bool looks_up = action.is_access() || action.is(ops::gather) || action.is(ops::scatter);
  const View* const table = !looks_up            ? nullptr
                            : action.is_access() ? &action.accessed()
                                                 : &action.table();
  for_each_view(action, [&](const View& view, bool writes) {
    Operand operand{&view, view.bytes(), writes, &view == table};
    if (operand.is_looked_up) {
      operand.needed = action.is(ops::gather) ? bytes_gathered(action) : action.moved_bytes();
    } else if (action.has_window() && &view == action.inputs.data()) {
      operand.needed = bytes_under_taps(action);
    } else if (action.is(ops::attention) && !writes) {
      operand.needed = bytes_attended(action, view);
      operand.is_looked_up = page_table_of(action) != nullptr && &view != action.inputs.data();
    } else if (action.sums_bags() && !writes) {
      return;
    }
    // Rows that are looked up may all be cached. Those that are written spare later reads a miss.
    if (operand.is_looked_up && has_cache_ && view.memory() == memories_.dram()) {
      if (!writes) return;
      operand = {&view, 0_B, true};
    }
    const bool is_repeated = std::ranges::any_of(operands_, [&](const Operand& other) {
      return other.is_written == writes && other.view->may_overlap(view);
    });
    if (!is_repeated && is_counted(view, action)) operands_.push_back(operand);
  });
}

bool LeastTraffic::is_counted(const View& view, const Action& action) const {
  const bool uses_engines = is_computation(action) || action.sums_bags();
  return !view.layout()->is_transient && !(uses_engines && is_at_an_engine_[view.memory()]);
}

// Weights count where they lie at the start, even if the compiler keeps a copy of them in L2.
View LeastTraffic::at_start(const View& view) {
  const Tensor& tensor = view.tensor().root();
  View first = view;
  if (tensor.is_automatic() && tensor.role == Role::weights)
    first.bind(first_layouts_.try_emplace(&tensor, view.layout()).first->second);
  return first;
}

// Iterations may overlap, and so share what is in a cache. With one, all count as one round.
void LeastTraffic::begin_round(std::uint64_t round) {
  if (round <= round_ || has_cache_) return;
  round_ = round;
  may_have_stayed_ = on_chip_;
  touched_.clear();
}

void LeastTraffic::add(Flows& flows, const View& view, bool is_written, double bytes) const {
  Flow& flow = flows[index_of_kind(memories_[view.memory()].kind)];
  (is_written ? flow.written : flow.read) += bytes;
}

void LeastTraffic::count(const Task& task, bool begins_row, Flows& row) {
  const Action& action = task.action;
  begin_round(task.origin.iteration / instances_);
  list_operands(action);
  if (action.is(ops::exchange)) {
    for_each_view(action, [&](const View& view, bool is_received) {
      for (Flows* flows : {&run_, &row}) {
        Flow& link = (*flows)[index_of_kind(MemoryKind::link)];
        (is_received ? link.read : link.written) += view.bytes().real();
      }
    });
  }
  // So many bytes of weights may be on chip before the row starts.
  double loaded_ahead = on_chip_;
  for (const auto& [view, needed, is_written, is_looked_up] : operands_) {
    const bool is_as_written =
        is_looked_up || (!is_computation(action) && task.origin.piece.of == 0 &&
                         !view->tensor().root().is_automatic() &&
                         !(has_cache_ && view->memory() == memories_.dram()));
    double for_row = needed.real();
    if (is_as_written) {
      add(run_, *view, is_written, needed.real());
    } else {
      const View first = at_start(*view);
      const double fresh = (needed - std::min(needed, touched_.touch(first))).real();
      const double stayed = std::min(fresh, may_have_stayed_);
      may_have_stayed_ -= stayed;
      add(run_, first, is_written, fresh - stayed);
      if (!begins_row) for_row = fresh;
    }
    if (is_computation(action) && view->holds_weights()) {
      const double early = std::min(for_row, loaded_ahead);
      loaded_ahead -= early;
      for_row -= early;
    }
    // A part of a trace's own group that runs ahead need not lie within its row's time.
    if (!task.runs_ahead) add(row, *view, is_written, for_row);
  }
}

LowerBound LeastTraffic::bound_of(Flows flows, Flow cached) const {
  if (has_cache_) {
    Flow& dram = flows[index_of_kind(MemoryKind::dram)];
    dram = {std::max(dram.read - cached.read, 0.0), std::max(dram.written - cached.written, 0.0)};
  }
  // Each way has half of the links' peak.
  Flow& link = flows[index_of_kind(MemoryKind::link)];
  link.read = link.written = std::max(link.read, link.written);
  LowerBound bound;
  for (std::size_t kind = 0; kind < flows.size(); ++kind) {
    const double bytes = flows[kind].read + flows[kind].written;
    if (bytes > 0) bound.raise_to(bytes / peaks_gb_s_[kind], memory_peaks[kind]);
  }
  const Flow host = flows[index_of_kind(MemoryKind::host)];
  if (pcie_gb_s_ > 0) bound.raise_to(std::max(host.read, host.written) / pcie_gb_s_, Peak::pcie);
  return bound;
}

}  // namespace millrace
