#include "sim/compile/repeats/operation_digests.hpp"

#include <bit>
#include <nlohmann/json.hpp>

#include "sim/io/json/node.hpp"

namespace millrace {
namespace {

// An operation that lies further back has left any window.
constexpr std::uint64_t horizon = 1U << 14U;

// One of a stack of weights, such as an expert's, counts as a tensor of its own.
bool is_one_of_a_stack(const View& view) {
  const Tensor& tensor = view.tensor();
  return view.holds_weights() && tensor.base && tensor.size() < tensor.base->size();
}

// Such weights, and a later part of a temporary, start where another view did only by chance.
std::uint64_t start_key(const View& view) {
  const Address start = view.span().begin;
  const bool is_inner = view.layout()->is_transient && start != view.layout()->address;
  if (!is_inner && !is_one_of_a_stack(view)) return start.value();
  return (Digest() << start.value() << view.tensor().root().name).value();
}

}  // namespace

std::uint64_t OperationDigests::Recency::since(std::uint64_t key, std::uint64_t now) const {
  const auto found = last_.find(key);
  return found == last_.end() || now - found->second > horizon ? 0 : now - found->second;
}

void OperationDigests::Recency::touch(std::uint64_t key, std::uint64_t now) {
  if (last_.insert_or_assign(key, now).second && last_.size() % (4 * horizon) == 0)
    std::erase_if(last_, [now](const auto& entry) { return now - entry.second > horizon; });
}

// Listed indices may name rows that lie close together in one place, and far apart in another.
std::optional<OperationDigests::Contents> OperationDigests::contents_of(const View& view) const {
  Digest digest;
  const Values* const values = view.tensor().root().values.get();
  if (values == nullptr) {
    const auto copied = copied_.find(view.layout().get());
    if (copied == copied_.end()) return std::nullopt;
    const auto [whole, are_listed] = copied->second;
    digest << whole << (are_listed ? (view.span().begin - view.layout()->address).count() : 0);
    return Contents{digest.value(), are_listed};
  }

  digest << static_cast<std::uint64_t>(values->kind)
         << std::bit_cast<std::uint64_t>(values->exponent);
  if (values->kind != Values::Kind::listed) return Contents{digest.value(), false};
  const std::uint64_t first = view.tensor().base_offset.count() * 8 / info(view.dtype()).bits;
  for (std::uint64_t i = 0; i < view.elements(); ++i)
    digest << values->list[first + view.element_at(i)];
  return Contents{digest.value(), true};
}

OperationDigests::Digests OperationDigests::of(const ScheduledOperation& scheduled) {
  const Operation& op = scheduled.op;
  ++count_;
  Digest form, history;
  // These never count as repeats: a trace's own groups run as they are written, and a core's own
  // accesses each have latencies to report. Nor may a send or a receive be left out alone.
  if (op.is(ops::begin)) is_in_group_ = true;
  const bool is_one_way = op.is(ops::exchange) && (op.inputs.empty() || !op.output);
  if (is_in_group_ || is_one_way || op.is_access() || op.is_core_copy() || op.is(ops::initialize)) {
    is_in_group_ = is_in_group_ && !op.is(ops::end);
    form << count_;
    return {form.value(), form.value()};
  }

  form << op.kind->name << op.op_name() << number_of(op.attributes) << op.inputs.size()
       << op.addend.has_value() << op.keeps_sums << op.network;
  for (const FusedStep& step : op.then) form << step.function->name << step.inputs.size();
  add_views(op, form, history);
  add_order(op, history);

  const auto& [core, engine, via, choices] = op.directives;
  form << (core ? *core + 1 : 0) << engine << via << (choices ? choices->json().dump() : "");
  for (const std::size_t entry : scheduled.context->options.entries_for(op)) form << entry;
  form << scheduled.context->first_core;
  if (op.needs_a_unit()) form << scheduled.rooms->digest;
  return {form.value(), (history << form.value()).value()};
}

void OperationDigests::add_views(const Operation& op, Digest& form, Digest& history) {
  if (last_starts_.size() > 4 * horizon) last_starts_.clear();
  for_each_view(op, [&](const View& view, bool writes) {
    const Address start = view.span().begin;
    form << view << view.holds_weights() << view.layout()->is_transient;
    // What was written once and is read in every period is as far from its last reader each time.
    const std::uint64_t since_write = writes_.since(start_key(view), count_);
    const std::uint64_t since_read = reads_.since(start_key(view), count_);
    const bool was_read_last = since_read != 0 && (since_write == 0 || since_read < since_write);
    if (writes || since_write != 0)
      history << was_read_last << (was_read_last ? since_read : since_write);
    // The step from the tensor's last use decides which banks and channels are met. A temporary's
    // layout does not outlive its uses, so its address may be another's by now.
    if (!view.layout()->is_transient && !is_one_of_a_stack(view)) {
      Address& last = last_starts_.try_emplace(view.layout().get(), start).first->second;
      history << (start - std::exchange(last, start)).count();
    }
    // Any other tensor is aligned by the compiler.
    form << view.tensor().root().pinned_at.value_or(0_B).count() % 4096;
    if (const auto contents = writes ? std::nullopt : contents_of(view)) form << contents->digest;
  });
  if (const auto brought = op.is(ops::copy) ? contents_of(op.inputs[0]) : std::nullopt)
    op.for_each_output(
        [&](const View& view) { copied_.insert_or_assign(view.layout().get(), *brought); });
  for_each_view(op, [&](const View& view, bool writes) {
    (writes ? writes_ : reads_).touch(start_key(view), count_);
  });
}

void OperationDigests::add_order(const Operation& op, Digest& history) {
  const auto key_of = [](Label label) { return static_cast<std::uint64_t>(label); };
  for (const Label label : op.order.after) history << labels_.since(key_of(label), count_);
  for (const auto* touched : {&op.order.after, &op.order.labels}) {
    for (const Label label : *touched) labels_.touch(key_of(label), count_);
  }
  if (const std::optional<Label> stream = op.order.stream) {
    history << streams_.since(key_of(*stream), count_);
    streams_.touch(key_of(*stream), count_);
  }
  if (const std::optional<Delay> start = op.order.not_before)
    history << start->index() << std::visit([](auto amount) { return amount.count(); }, *start);
  // The host launches an operation only if it begins a row.
  const Origin& origin = op.origin;
  const std::string& row = origin.part_of.empty() ? origin.name : origin.part_of;
  const std::uint64_t key = (Digest() << row << origin.iteration).value();
  const bool is_later_piece = origin.piece.number != 0;
  history << origin.joins_last_row << origin.is_later_tile << is_later_piece
          << (origin.part_of.empty() || is_later_piece ? 0 : rows_.since(key, count_));
  if (!row.empty()) rows_.touch(key, count_);
}

std::uint64_t OperationDigests::number_of(const Attributes& attributes) {
  if (attributes_.size() > horizon) attributes_.clear();
  return attributes_.try_emplace(attributes, count_).first->second;
}

}  // namespace millrace
