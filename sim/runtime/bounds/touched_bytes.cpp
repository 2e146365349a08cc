#include "sim/runtime/bounds/touched_bytes.hpp"

#include <algorithm>
#include <boost/icl/interval_set.hpp>

namespace millrace {
namespace {

using Addresses = boost::icl::right_open_interval<std::uint64_t>;

constexpr std::size_t most_ranges = 1U << 16U;
// A view is followed row by row only if it has so few.
constexpr std::uint64_t most_rows_followed = 256;

}  // namespace

struct TouchedBytes::Ranges : boost::icl::interval_set<std::uint64_t, std::less, Addresses> {};

TouchedBytes::TouchedBytes() : ranges_(std::make_unique<Ranges>()) {}

TouchedBytes::~TouchedBytes() = default;

void TouchedBytes::clear() {
  ranges_->clear();
}

Bytes TouchedBytes::touch(AddressRange range) {
  if (ranges_->iterative_size() >= most_ranges) return range.size;
  const Addresses addresses{range.begin.value(), range.end().value()};
  std::uint64_t met = 0;
  for (auto [known, end] = ranges_->equal_range(addresses); known != end; ++known)
    met += boost::icl::length(*known & addresses);
  ranges_->add(addresses);
  return Bytes{met};
}

Bytes TouchedBytes::touch(const View& view) {
  const View::Axes& axes = view.axes();
  const auto outer = std::ranges::find_if(axes, [](const auto& axis) { return axis.count > 1; });
  if (view.is_contiguous() || outer >= axes.end() - 1 || outer->count > most_rows_followed)
    return std::min(view.bytes(), touch(view.span()));

  const Bytes pitch = view.tensor().stride(outer - axes.begin()) * outer->step;
  const AddressRange span = view.span();
  const Bytes row_span = span.size - pitch * (outer->count - 1);
  const Bytes row{view.bytes().count() / outer->count};
  Bytes met;
  for (std::uint64_t i = 0; i < outer->count; ++i)
    met += std::min(row, touch(AddressRange{span.begin + pitch * i, row_span}));
  return met;
}

}  // namespace millrace
