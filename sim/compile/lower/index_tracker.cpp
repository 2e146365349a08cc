#include "sim/compile/lower/index_tracker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/icl/interval_map.hpp>
#include <map>
#include <numeric>

#include "sim/compile/lower/zipf.hpp"

namespace millrace {

// The element at position p holds the one at p + `shift` of `values`, modulo 2^64. That stays true
// wherever a range is split.
struct ValueSource {
  std::shared_ptr<const Values> values;
  std::uint64_t shift = 0;

  bool operator==(const ValueSource&) const = default;
};
using Positions = boost::icl::right_open_interval<std::uint64_t>;
using ValueSources =
    boost::icl::interval_map<std::uint64_t, ValueSource, boost::icl::partial_enricher, std::less,
                             boost::icl::inplace_identity, boost::icl::inter_section, Positions>;

namespace {

// Gives the positions from `start` on in `to` what those of `range` have in `from`.
void copy_sources(const ValueSources& from, Positions range, ValueSources& to,
                  std::uint64_t start) {
  const std::uint64_t distance = start - range.lower();
  for (auto [at, end] = from.equal_range(range); at != end; ++at) {
    const Positions part = at->first & range;
    to.set({Positions(part.lower() + distance, part.upper() + distance),
            {at->second.values, at->second.shift - distance}});
  }
}

// Values belong to the tensor that owns the bytes, so a reshape has them too.
Positions positions_in_root(const View& view, std::uint64_t position, std::uint64_t length) {
  const std::uint64_t first =
      view.tensor().base_offset.count() * 8 / info(view.dtype()).bits + view.element_at(position);
  return {first, first + length};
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

// Fails unless every position of `view` has a source, and all are of one kind.
void check_all_known(const Operation& op, const View& view, const ValueSources& sources) {
  const std::string& name = view.tensor().name;
  if (sources.empty()) {
    op.fail(
        fmt::format("the values of '{}' are not known; give it \"values\", or copy into it a "
                    "tensor that has them",
                    name));
  }
  const Values& model = *sources.begin()->second.values;
  std::uint64_t known = 0;
  for (const auto& [positions, source] : sources) {
    if (source.values->kind != model.kind || source.values->exponent != model.exponent) {
      op.fail(fmt::format("'{}' holds \"values\" of more than one kind", name));
    }
    if (positions.lower() == known) known = positions.upper();
  }
  if (known != view.elements()) {
    op.fail(fmt::format(
        "the value of element {} of '{}' is not known; only copies carry \"values\" along",
        view.element_at(known), name));
  }
}

}  // namespace

// The known values of each layout that has any.
class IndexTracker::Contents {
 public:
  // The result is keyed by position in the view.
  ValueSources of(const View& view) const {
    ValueSources found;
    const auto entry = find(view);
    if (entry == by_address_.end()) return found;
    const std::uint64_t length = view.consecutive_elements();
    for (std::uint64_t position = 0; position < view.elements(); position += length)
      copy_sources(entry->second.sources, positions_in_root(view, position, length), found,
                   position);
    return found;
  }

  // The result is keyed by position in the tensor that owns the view's bytes.
  ValueSources& of_root(const View& view) {
    const Bytes size = view.tensor().root().size();
    largest_ = std::max(largest_, size);
    const auto found = find(view);
    // Erasing nothing turns the constant iterator into a mutable one.
    return (found != by_address_.end()
                ? by_address_.erase(found, found)
                : by_address_.emplace(view.layout()->address, Entry{view.layout(), size}))
        ->second.sources;
  }

  void forget(const View& written) {
    const AddressRange span = written.span();
    auto at = by_address_.lower_bound(
        Address{span.begin.value() - std::min(span.begin.value(), largest_.count())});
    while (at != by_address_.end() && at->first < span.end()) {
      Entry& entry = at->second;
      if (entry.layout == written.layout()) {
        const std::uint64_t length = written.consecutive_elements();
        for (std::uint64_t position = 0; position < written.elements(); position += length)
          entry.sources.erase(positions_in_root(written, position, length));
      } else if (AddressRange{at->first, entry.size}.overlaps(span)) {
        entry.sources.clear();
      }
      at = entry.sources.empty() ? by_address_.erase(at) : std::next(at);
    }
  }

 private:
  struct Entry {
    LayoutPtr layout;
    Bytes size;
    ValueSources sources;
  };
  using ByAddress = std::multimap<Address, Entry>;

  ByAddress::const_iterator find(const View& view) const {
    for (auto [at, end] = by_address_.equal_range(view.layout()->address); at != end; ++at) {
      if (at->second.layout == view.layout()) return at;
    }
    return by_address_.end();
  }

  ByAddress by_address_;
  Bytes largest_;
};

IndexTracker::IndexTracker() : contents_(std::make_unique<Contents>()) {}
IndexTracker::~IndexTracker() = default;

void IndexTracker::record(const Action& action) {
  // A marker only takes a place among the writes, and changes no byte.
  if (!action.needs_a_unit() && !action.is(ops::initialize)) return;
  action.for_each_output([&](const View& to) { record_write(action, to); });
}

void IndexTracker::record_write(const Action& action, const View& to) {
  ValueSources moved;
  if (action.is(ops::initialize)) moved.set({Positions(0, to.elements()), {to.tensor().values}});
  if (action.is(ops::copy) && action.inputs[0].dtype() == to.dtype())
    moved = contents_->of(action.inputs[0]);
  contents_->forget(to);
  if (moved.empty()) return;

  ValueSources& target = contents_->of_root(to);
  const bool permutes = !std::ranges::is_sorted(action.permutation());
  const std::uint64_t length = permutes ? 1 : to.consecutive_elements();
  for (std::uint64_t position = 0; position < to.elements(); position += length) {
    const std::uint64_t from =
        permutes ? unpermuted_position(action.inputs[0].shape(), action.permutation(), position)
                 : position;
    copy_sources(moved, {from, from + length}, target,
                 positions_in_root(to, position, length).lower());
  }
}

std::vector<std::uint64_t> IndexTracker::listed(const Operation& op, const View& view) const {
  const ValueSources sources = contents_->of(view);
  check_all_known(op, view, sources);
  std::vector<std::uint64_t> list;
  for (const auto& [positions, source] : sources) {
    if (source.values->kind != Values::Kind::listed) {
      op.fail(fmt::format("'{}' needs its values from a list or a file", view.tensor().name));
    }
    std::copy_n(&source.values->list[positions.lower() + source.shift],
                boost::icl::length(positions), std::back_inserter(list));
  }
  return list;
}

IndexValues IndexTracker::indices(const Operation& op, const View& indices,
                                  std::uint64_t rows) const {
  const auto sources = std::make_shared<const ValueSources>(contents_->of(indices));
  check_all_known(op, indices, *sources);
  const Values& model = *sources->begin()->second.values;
  const DataType dtype = indices.dtype();
  const auto stored = [sources, dtype](std::uint64_t position) {
    const ValueSource& source = sources->find(position)->second;
    return stored_value(*source.values, dtype, position + source.shift);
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
  return {stored, row_mapping(model, rows, op.origin.iteration)};
}

IndexValues indices_from(const IndexValues& all, std::uint64_t first) {
  return {[stored = all.stored, first](std::uint64_t position) { return stored(first + position); },
          all.row_of};
}

}  // namespace millrace
