#include "sim/ir/shards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "sim/io/errors.hpp"

namespace millrace {
namespace {

std::uint64_t elements_before(const Shape& shape, std::size_t dimension) {
  return elements_of({shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(dimension)});
}

std::uint64_t elements_within(const Shape& shape, std::size_t dimension) {
  return elements_of(shape) / elements_before(shape, dimension + 1);
}

// The dimension of the reshape that begins where this one does.
std::optional<std::size_t> counterpart(const Shape& shape, std::size_t dimension,
                                       const Shape& reshaped) {
  for (std::size_t i = 0; i < reshaped.size(); ++i) {
    if (reshaped[i] > 1 && elements_before(reshaped, i) == elements_before(shape, dimension))
      return i;
  }
  return std::nullopt;
}

std::uint64_t end_of_part(const std::vector<std::uint64_t>& starts, std::size_t part,
                          std::uint64_t extent) {
  return part + 1 < starts.size() ? starts[part + 1] : extent;
}

}  // namespace

std::vector<std::uint64_t> even_starts(std::uint64_t extent, std::uint64_t parts,
                                       std::uint64_t unit) {
  std::vector<std::uint64_t> starts;
  for (std::uint64_t i = 0; i < parts; ++i) starts.push_back(even_start(extent, parts, unit, i));
  return starts;
}

std::uint64_t count_parts(const Cuts& cuts) {
  std::uint64_t count = 1;
  for (const auto& starts : cuts) count *= starts.size();
  return count;
}

Shape part_shape(const Shape& shape, const Cuts& cuts, std::size_t part) {
  Shape own = shape;
  for (std::size_t i = shape.size(); i-- > 0; part /= cuts[i].size()) {
    const std::size_t index = part % cuts[i].size();
    own[i] = end_of_part(cuts[i], index, shape[i]) - cuts[i][index];
  }
  return own;
}

std::vector<AxisSpan> spans_of(const View::Axis& axis, const std::vector<std::uint64_t>& starts) {
  std::vector<AxisSpan> spans;
  for (std::uint64_t first = 0; first < axis.count; first += spans.back().axis.count) {
    const std::uint64_t at = axis.begin + first * axis.step;
    const std::size_t part = std::ranges::upper_bound(starts, at) - starts.begin() - 1;
    const std::uint64_t end = std::min(end_of_part(starts, part, ~0ULL), axis.last() + 1);
    spans.push_back(
        {part, first, {at - starts[part], ceil_div(end - at, axis.step), axis.step, axis.dropped}});
  }
  return spans;
}

std::uint64_t unit_for_reshape(const Shape& shape, std::size_t dimension, const Shape& reshaped) {
  const std::optional<std::size_t> other = counterpart(shape, dimension, reshaped);
  if (!other || elements_of(shape) != elements_of(reshaped)) return 0;
  const std::uint64_t slab = elements_within(reshaped, *other);
  return slab / std::gcd(slab, elements_within(shape, dimension));
}

std::optional<Cuts> reshaped_cuts(const Shape& shape, const Cuts& cuts, const Shape& reshaped) {
  if (elements_of(shape) != elements_of(reshaped)) return std::nullopt;
  Cuts result(reshaped.size(), {0});
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::uint64_t unit = unit_for_reshape(shape, i, reshaped);
    for (const std::uint64_t start : std::span(cuts[i]).subspan(1)) {
      if (unit == 0 || start % unit != 0) return std::nullopt;
      const std::size_t other = *counterpart(shape, i, reshaped);
      result[other].push_back(start * elements_within(shape, i) / elements_within(reshaped, other));
    }
  }
  return result;
}

const Shards::Form& Shards::form_of(const View& view) const {
  const Tensor& tensor = view.tensor();
  if (const auto known = forms_.find(tensor.shape); known != forms_.end()) return known->second;
  const Form& own = forms_.at(shape_);
  std::optional<Cuts> cuts = reshaped_cuts(shape_, own.cuts, tensor.shape);
  if (!cuts || tensor.is_packed()) {
    throw InputError(
        tensor.where,
        fmt::format("a reshape of the sharded '{}' to {} is not modelled: it must have all of the "
                    "elements, in whole bytes, and each shard must be a box of it",
                    tensor.root().name, to_text(tensor.shape)));
  }
  Form form{std::move(*cuts)};
  for (const View& part : own.parts) {
    auto reshape = std::make_shared<Tensor>(part.tensor());
    reshape->shape = part_shape(tensor.shape, form.cuts, form.parts.size());
    reshape->base = part.shared_tensor();
    form.parts.emplace_back(std::move(reshape), part.layout());
  }
  return forms_.emplace(tensor.shape, std::move(form)).first->second;
}

std::vector<ShardPiece> pieces_of(const View& view) {
  if (!view.is_sharded()) return {{view, Shape(view.shape().size())}};
  const Shards::Form& form = view.layout()->shards->form_of(view);
  std::vector<std::vector<AxisSpan>> spans;
  std::size_t count = 1;
  for (std::size_t i = 0; i < form.cuts.size(); ++i)
    count *= spans.emplace_back(spans_of(view.axes()[i], form.cuts[i])).size();

  std::vector<ShardPiece> pieces;
  for (std::size_t index = 0; index < count; ++index) {
    View::Axes axes;
    Shape begin;
    std::size_t part = 0;
    for (std::size_t i = 0, within = count; i < spans.size(); ++i) {
      within /= spans[i].size();
      const AxisSpan& span = spans[i][index / within % spans[i].size()];
      axes.push_back(span.axis);
      if (!span.axis.dropped) begin.push_back(span.first);
      part = part * form.cuts[i].size() + span.part;
    }
    const View& whole = form.parts[part];
    pieces.push_back({View(whole.shared_tensor(), axes, whole.layout()), begin});
  }
  return pieces;
}

std::optional<View> whole_piece_in(const View& view, MemoryId l1) {
  const Shards::Form& form = view.layout()->shards->form_of(view);
  if (l1 < view.memory() || l1 - view.memory() >= form.parts.size()) return std::nullopt;
  std::size_t part = l1 - view.memory();
  const View& whole = form.parts[part];
  View::Axes axes = view.axes();
  for (std::size_t i = axes.size(); i-- > 0; part /= form.cuts[i].size()) {
    const std::uint64_t start = form.cuts[i][part % form.cuts[i].size()];
    if (axes[i].begin < start || axes[i].last() - start >= whole.tensor().shape[i])
      return std::nullopt;
    axes[i].begin -= start;
  }
  return View(whole.shared_tensor(), axes, whole.layout());
}

bool has_shards(const Action& action) {
  bool found = false;
  for_each_view(action, [&](const View& view, bool /*writes*/) { found |= view.is_sharded(); });
  return found;
}

Action marker_on_pieces(const Action& action, const OpKind& kind) {
  Action marker{.kind = &kind};
  if (action.is(kind)) marker.attributes = action.attributes;
  for_each_view(action, [&](const View& view, bool writes) {
    for (ShardPiece& piece : pieces_of(view)) {
      View& place = !writes         ? marker.inputs.emplace_back()
                    : marker.output ? marker.more_outputs.emplace_back()
                                    : marker.output;
      place = std::move(piece.view);
    }
  });
  return marker;
}

Bytes run_within_shards(const View& view) {
  Bytes run = view.contiguous_run();
  if (!view.is_sharded()) return run;
  // A piece that is narrower than its view is strided where it arrives, even if its shard is dense.
  const Shards::Form& form = view.layout()->shards->form_of(view);
  const Tensor& first = form.parts.front().tensor();
  for (std::size_t i = 0; i < form.cuts.size(); ++i) {
    if (form.cuts[i].size() > 1) run = std::min(run, view.tensor().stride(i) * first.shape[i]);
  }
  return run;
}

}  // namespace millrace
