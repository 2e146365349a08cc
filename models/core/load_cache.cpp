#include "models/core/load_cache.hpp"

namespace millrace {

bool LoadCache::read(AddressRange range) {
  for (std::uint64_t line = tags_.line_of(range.begin); tags_.start_of(line) < range.end();
       ++line) {
    if (!tags_.plan(tags_.access(line, range, false)).hit) return false;
  }
  fill(range);
  return true;
}

void LoadCache::fill(AddressRange range) {
  for (std::uint64_t line = tags_.line_of(range.begin); tags_.start_of(line) < range.end(); ++line)
    tags_.apply(tags_.plan(tags_.access(line, range, false)));
}

}  // namespace millrace
