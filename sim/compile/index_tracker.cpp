#include "sim/compile/index_tracker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sim/compile/iteration_seed.hpp"
#include "sim/compile/zipf.hpp"

namespace millrace {
namespace {

// Values belong to the tensor that owns the bytes, so a reshape has them too.
std::uint64_t element_in_root(const View& view, std::uint64_t position) {
  return view.tensor().base_offset.count() * 8 / info(view.dtype()).bits +
         view.element_at(position);
}

// The first of `runs` that ends after `position`.
auto reaching(auto& runs, std::uint64_t position) {
  const auto after = runs.upper_bound(position);
  if (after == runs.begin()) return after;
  const auto before = std::prev(after);
  return before->first + before->second.count > position ? before : after;
}

// Visits the parts of `runs` that lie in so many positions from `begin`, with their offsets from
// it.
void for_each_within(const auto& runs, std::uint64_t begin, std::uint64_t length, auto visit) {
  for (auto at = reaching(runs, begin); at != runs.end() && at->first < begin + length; ++at) {
    auto [start, run] = *at;
    const std::uint64_t from = std::max(begin, start);
    run.count = std::min(begin + length, start + run.count) - from;
    run.first += from - start;
    visit(from - begin, std::move(run));
  }
}

void erase(auto& runs, std::uint64_t begin, std::uint64_t end) {
  for (auto at = reaching(runs, begin); at != runs.end() && at->first < end;) {
    const auto [start, run] = *at;
    at = runs.erase(at);
    if (start < begin) runs[start] = {begin - start, run.values, run.first};
    if (start + run.count > end)
      runs[end] = {start + run.count - end, run.values, run.first + end - start};
  }
}

std::function<std::uint64_t(std::uint64_t)> row_mapping(const Values& values, std::uint64_t rows,
                                                        std::uint64_t iteration) {
  if (values.kind == Values::Kind::listed) return [](std::uint64_t stored) { return stored; };
  if (values.kind == Values::Kind::uniform) {
    return [rows, iteration](std::uint64_t draw) {
      return Random(seed_in_iteration(draw, iteration)).below(rows);
    };
  }
  // Popular rows lie all over a real table. A step that is coprime to its length reaches each once.
  // It depends on the table alone, so the same rows are popular in every iteration.
  std::uint64_t step = scale_down(rows, 618'034, 1'000'000);
  while (std::gcd(step, rows) != 1) ++step;
  return [zipf = Zipf(rows, values.exponent), rows, step, iteration](std::uint64_t draw) {
    Random random(seed_in_iteration(draw, iteration));
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(zipf.draw(random)) * step % rows);
  };
}

}  // namespace

std::uint64_t stored_value(const Values& values, DataType dtype, std::uint64_t element) {
  if (values.kind == Values::Kind::listed) return values.list[element];
  return Random(Random(values.seed).at(0)).at(element) >> (64 - info(dtype).bits);
}

// By position in the view.
IndexTracker::Runs IndexTracker::runs_in(const View& view) const {
  Runs found;
  for (auto [at, last] = tracked_.equal_range(view.tensor().root().address); at != last; ++at) {
    if (&at->second.view.tensor().root() != &view.tensor().root()) continue;
    const Runs& runs = at->second.runs;
    const std::uint64_t length = view.consecutive_elements();
    for (std::uint64_t position = 0; position < view.elements(); position += length) {
      for_each_within(
          runs, element_in_root(view, position), length,
          [&](std::uint64_t offset, Run run) { found[position + offset] = std::move(run); });
    }
  }
  return found;
}

IndexTracker::Runs& IndexTracker::runs_of(const View& view) {
  const Tensor& tensor = view.tensor().root();
  for (auto [at, last] = tracked_.equal_range(tensor.address); at != last; ++at) {
    if (&at->second.view.tensor().root() == &tensor) return at->second.runs;
  }
  largest_ = std::max(largest_, tensor.size());
  return tracked_.emplace(tensor.address, Contents{view})->second.runs;
}

void IndexTracker::record(const Operation& op) {
  const View& to = op.output;
  Runs moved;
  if (op.kind == OpKind::initialize) moved[0] = {to.elements(), to.tensor().values, 0};
  if (op.kind == OpKind::copy && op.inputs[0].dtype() == to.dtype()) moved = runs_in(op.inputs[0]);
  forget(to);
  if (moved.empty()) return;

  Runs& target = runs_of(to);
  const bool permutes = !std::ranges::is_sorted(op.permutation);
  const std::uint64_t length = permutes ? 1 : to.consecutive_elements();
  for (std::uint64_t position = 0; position < to.elements(); position += length) {
    const std::uint64_t begin =
        permutes ? unpermuted_position(op.inputs[0].shape(), op.permutation, position) : position;
    for_each_within(moved, begin, length, [&](std::uint64_t offset, Run run) {
      target[element_in_root(to, position) + offset] = std::move(run);
    });
  }
}

void IndexTracker::forget(const View& written) {
  const AddressRange span = written.span();
  auto at = tracked_.lower_bound(
      Address{span.begin.value() - std::min(span.begin.value(), largest_.count())});
  while (at != tracked_.end() && at->first < span.end()) {
    Contents& contents = at->second;
    if (&contents.view.tensor().root() == &written.tensor().root()) {
      const std::uint64_t length = written.consecutive_elements();
      for (std::uint64_t position = 0; position < written.elements(); position += length) {
        const std::uint64_t begin = element_in_root(written, position);
        erase(contents.runs, begin, begin + length);
      }
    } else if (contents.view.tensor().root().range().overlaps(span)) {
      contents.runs.clear();
    }
    at = contents.runs.empty() ? tracked_.erase(at) : std::next(at);
  }
}

IndexTracker::Runs IndexTracker::known_runs_in(const Operation& op, const View& view) const {
  Runs runs = runs_in(view);
  const std::string& name = view.tensor().name;
  if (runs.empty()) {
    op.fail(
        fmt::format("the values of '{}' are not known; give it \"values\", or copy into it a "
                    "tensor that has them",
                    name));
  }
  const Values& model = *runs.begin()->second.values;
  std::uint64_t known = 0;
  for (const auto& [position, run] : runs) {
    if (run.values->kind != model.kind || run.values->exponent != model.exponent) {
      op.fail(fmt::format("'{}' holds \"values\" of more than one kind", name));
    }
    if (position == known) known += run.count;
  }
  if (known != view.elements()) {
    op.fail(fmt::format(
        "the value of element {} of '{}' is not known; only copies carry \"values\" along",
        view.element_at(known), name));
  }
  return runs;
}

std::vector<std::uint64_t> IndexTracker::listed(const Operation& op, const View& view) const {
  std::vector<std::uint64_t> list;
  for (const auto& [position, run] : known_runs_in(op, view)) {
    if (run.values->kind != Values::Kind::listed) {
      op.fail(fmt::format("'{}' needs its values from a list or a file", view.tensor().name));
    }
    std::copy_n(&run.values->list[run.first], run.count, std::back_inserter(list));
  }
  return list;
}

IndexValues IndexTracker::indices(const Operation& op, const View& indices,
                                  std::uint64_t rows) const {
  const auto runs = std::make_shared<const Runs>(known_runs_in(op, indices));
  const Values& model = *runs->begin()->second.values;
  const DataType dtype = indices.dtype();
  const auto stored = [runs, dtype](std::uint64_t position) {
    const auto& [start, run] = *reaching(*runs, position);
    return stored_value(*run.values, dtype, run.first + position - start);
  };

  if (model.kind != Values::Kind::listed && rows - 1 > largest_index(dtype)) {
    op.fail(fmt::format("the {} indices '{}' cannot name all {} rows; use a wider type",
                        info(dtype).name, indices.tensor().name, rows));
  }
  for (std::uint64_t i = 0; model.kind == Values::Kind::listed && i < indices.elements(); ++i) {
    if (stored(i) < rows) continue;
    op.fail(fmt::format("index {} of '{}' is {}; the table has rows 0 to {}", indices.element_at(i),
                        indices.tensor().name, stored(i), rows - 1));
  }
  return {stored, row_mapping(model, rows, op.iteration)};
}

}  // namespace millrace
