#include "sim/runtime/hazards.hpp"

#include <algorithm>
#include <bit>

namespace millrace {
namespace {

std::uint64_t length_class(AddressRange span) {
  return std::bit_ceil(span.size.count());
}

template <class Accesses>
auto candidates(Accesses& accesses, std::uint64_t longest, AddressRange span) {
  const std::uint64_t first = span.begin.value() - std::min(span.begin.value(), longest - 1);
  return std::pair(accesses.lower_bound({Address{first}, 0}),
                   accesses.lower_bound({span.end(), 0}));
}

}  // namespace

void HazardTracker::find_conflicts(const View& view, bool writes, std::vector<Owner>& found) const {
  const AddressRange span = view.span();
  for (const ByLength* kind : {&writes_, &reads_}) {
    for (const auto& [longest, accesses] : *kind) {
      for (auto [at, end] = candidates(accesses, longest, span); at != end; ++at) {
        if (view.may_overlap(*at->second)) found.push_back(at->first.second);
      }
    }
    if (!writes) return;
  }
}

void HazardTracker::add(const View& view, bool writes, Owner owner) {
  const AddressRange span = view.span();
  // Whatever conflicts with an access that this write covers will wait for this write.
  if (writes) {
    for (ByLength* kind : {&writes_, &reads_}) {
      for (auto& [longest, accesses] : *kind) {
        for (auto [at, end] = candidates(accesses, 1, span); at != end;) {
          at = view.covers(*at->second) ? accesses.erase(at) : std::next(at);
        }
      }
    }
  }
  (writes ? writes_ : reads_)[length_class(span)].emplace(Key{span.begin, owner}, &view);
}

void HazardTracker::remove(const View& view, bool writes, Owner owner) {
  const AddressRange span = view.span();
  ByLength& kind = writes ? writes_ : reads_;
  const auto accesses = kind.find(length_class(span));
  if (accesses == kind.end()) return;
  accesses->second.erase({span.begin, owner});
  if (accesses->second.empty()) kind.erase(accesses);
}

}  // namespace millrace
