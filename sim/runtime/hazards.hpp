#pragma once

#include <map>
#include <vector>

#include "sim/ir/view.hpp"

namespace millrace {

// What the unfinished operations read and write, to find those that a new one must wait for.
class HazardTracker {
 public:
  using Owner = std::size_t;

  // Adds to `found` the owners of accesses that overlap `view`, where either one writes.
  void find_conflicts(const View& view, bool writes, std::vector<Owner>& found) const;
  // The owner must already wait for the conflicts. `view` must last until it is removed.
  void add(const View& view, bool writes, Owner owner);
  void remove(const View& view, bool writes, Owner owner);

 private:
  // Accesses are kept by their first address, apart for each power of two in length: a search then
  // looks only as far back as those can reach.
  using Key = std::pair<Address, Owner>;
  using ByAddress = std::multimap<Key, const View*>;
  using ByLength = std::map<std::uint64_t, ByAddress>;

  ByLength reads_;
  ByLength writes_;
};

}  // namespace millrace
