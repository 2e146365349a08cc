#include "sim/compile/index_tracker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sim/compile/zipf.hpp"

namespace millrace {
namespace {

bool is_whole(const View& view) {
  return view.elements() == elements_of(view.tensor().shape);
}

std::function<std::uint64_t(std::uint64_t)> row_mapping(const Values& values, std::uint64_t rows) {
  if (values.kind == Values::Kind::listed) return [](std::uint64_t stored) { return stored; };
  if (values.kind == Values::Kind::uniform) {
    return [rows](std::uint64_t draw) { return Random(draw).below(rows); };
  }
  // Popular rows lie all over a real table. A step that is coprime to its length reaches each once.
  std::uint64_t step = scale_down(rows, 618'034, 1'000'000);
  while (std::gcd(step, rows) != 1) ++step;
  return [zipf = Zipf(rows, values.exponent), rows, step](std::uint64_t draw) {
    Random random(draw);
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(zipf.draw(random)) * step % rows);
  };
}

}  // namespace

std::uint64_t stored_value(const Values& values, DataType dtype, std::uint64_t element) {
  if (values.kind == Values::Kind::listed) return values.list[element];
  return Random(Random(values.seed).at(0)).at(element) >> (64 - info(dtype).bits);
}

std::optional<std::uint64_t> IndexTracker::Contents::at(std::uint64_t element) const {
  if (const auto change = changes.find(element); change != changes.end()) return change->second;
  if (!as_declared) return std::nullopt;
  return stored_value(*values, view.dtype(), element);
}

const IndexTracker::Contents* IndexTracker::find(const Tensor& tensor) const {
  for (auto [at, end] = tracked_.equal_range(tensor.address); at != end; ++at) {
    if (&at->second.view.tensor() == &tensor) return &at->second;
  }
  return nullptr;
}

void IndexTracker::start(const View& view, std::shared_ptr<const Values> values, bool as_declared) {
  const Tensor& tensor = view.tensor();
  tracked_.emplace(tensor.address, Contents{view, std::move(values), as_declared});
  largest_ = std::max(largest_, tensor.size());
}

void IndexTracker::record(const Operation& op) {
  if (op.kind == OpKind::copy && find(op.inputs[0].tensor()) != nullptr) {
    record_copy(op);
    return;
  }
  forget(op.output);
  if (op.kind == OpKind::initialize) start(op.output, op.output.tensor().values, true);
}

void IndexTracker::forget(const View& written) {
  const AddressRange span = written.span();
  auto at = tracked_.lower_bound(
      Address{span.begin.value() - std::min(span.begin.value(), largest_.count())});
  while (at != tracked_.end() && at->first < span.end()) {
    Contents& contents = at->second;
    if (&contents.view.tensor() == &written.tensor() && !is_whole(written)) {
      for (std::uint64_t i = 0; i < written.elements(); ++i) {
        contents.changes[written.element_at(i)] = std::nullopt;
      }
    } else if (contents.view.tensor().range().overlaps(span)) {
      at = tracked_.erase(at);
      continue;
    }
    ++at;
  }
}

void IndexTracker::record_copy(const Operation& op) {
  const View& from = op.inputs[0];
  const View& to = op.output;
  const Contents& source = *find(from.tensor());
  const std::shared_ptr<const Values> values = source.values;
  if (source.as_declared && source.changes.empty() && is_whole(from) && is_whole(to) &&
      op.permutation.empty()) {
    forget(to);
    start(to, values, true);
    return;
  }

  const Shape shape = from.shape();
  std::vector<std::optional<std::uint64_t>> moved(from.elements());
  for (std::uint64_t i = 0; i < moved.size(); ++i) {
    moved[i] = source.at(from.element_at(unpermuted_position(shape, op.permutation, i)));
  }
  forget(to);
  if (find(to.tensor()) == nullptr) start(to, values, false);
  auto& target = const_cast<Contents&>(*find(to.tensor()));
  // A tensor's elements all have one meaning.
  if (target.values->kind != values->kind || target.values->exponent != values->exponent) {
    target = {to, values, false};
  }
  for (std::uint64_t i = 0; i < moved.size(); ++i) target.changes[to.element_at(i)] = moved[i];
}

const IndexTracker::Contents& IndexTracker::known(const Operation& op, const View& view) const {
  const Contents* contents = find(view.tensor());
  if (contents == nullptr) {
    op.fail(
        fmt::format("the values of '{}' are not known; give it \"values\", or copy into it a "
                    "tensor that has them",
                    view.tensor().name));
  }
  return *contents;
}

std::vector<std::uint64_t> IndexTracker::snapshot(const Operation& op, const View& view) const {
  const Contents& contents = known(op, view);
  std::vector<std::uint64_t> values(view.elements());
  for (std::uint64_t i = 0; i < values.size(); ++i) {
    const std::optional<std::uint64_t> value = contents.at(view.element_at(i));
    if (!value) {
      op.fail(
          fmt::format("the value of element {} of '{}' is not known; only copies carry "
                      "\"values\" along, one kind to a tensor",
                      view.element_at(i), view.tensor().name));
    }
    values[i] = *value;
  }
  return values;
}

std::vector<std::uint64_t> IndexTracker::listed(const Operation& op, const View& view) const {
  if (known(op, view).values->kind != Values::Kind::listed) {
    op.fail(fmt::format("'{}' needs its values from a list or a file", view.tensor().name));
  }
  return snapshot(op, view);
}

IndexValues IndexTracker::indices(const Operation& op, const View& indices,
                                  std::uint64_t rows) const {
  const Contents& contents = known(op, indices);
  IndexValues result{.row_of = row_mapping(*contents.values, rows)};
  const bool is_listed = contents.values->kind == Values::Kind::listed;
  const DataTypeInfo& type = info(indices.dtype());
  if (!is_listed &&
      rows - 1 > ~0ULL >> (64 - type.bits + (indices.dtype() == DataType::u8 ? 0 : 1))) {
    op.fail(fmt::format("the {} indices '{}' cannot name all {} rows; use a wider type", type.name,
                        indices.tensor().name, rows));
  }
  if (!is_listed && contents.as_declared && contents.changes.empty()) {
    result.stored = [values = contents.values, indices](std::uint64_t position) {
      return stored_value(*values, indices.dtype(), indices.element_at(position));
    };
    return result;
  }

  const auto stored = std::make_shared<std::vector<std::uint64_t>>(snapshot(op, indices));
  const auto beyond =
      std::ranges::find_if(*stored, [rows](std::uint64_t row) { return row >= rows; });
  if (is_listed && beyond != stored->end()) {
    op.fail(fmt::format("index {} of '{}' is {}; the table has rows 0 to {}",
                        indices.element_at(beyond - stored->begin()), indices.tensor().name,
                        *beyond, rows - 1));
  }
  result.stored = [stored](std::uint64_t position) { return (*stored)[position]; };
  return result;
}

}  // namespace millrace
