#include "models/cache/cached_data.hpp"

#include <algorithm>

namespace millrace {

void CachedData::prepare(AddressRange range, bool is_write) {
  std::vector<unsigned char> bytes(line_.count());
  for (const AddressRange line : lines_of(range)) {
    if (modified_.contains(line.begin.value())) continue;
    read_memory_(line.begin, bytes);
    contents_.write(line.begin, bytes);
    if (is_write) modified_.insert(line.begin.value());
  }
}

unsigned char* CachedData::begin_write(std::size_t id, AddressRange range) {
  prepare(range, false);
  Write& write = writes_[id] = {range, std::vector<unsigned char>(range.size.count())};
  contents_.read(range.begin, write.bytes);
  return write.bytes.data();
}

void CachedData::end_write(std::size_t id) {
  settle(writes_.extract(id).mapped().range);
}

void CachedData::settle(AddressRange range) {
  std::vector<unsigned char> ours(line_.count()), theirs(line_.count());
  for (const AddressRange line : lines_of(range)) {
    const auto is_to_line = [line](const auto& each) { return each.second.range.overlaps(line); };
    if (std::ranges::any_of(writes_, is_to_line)) continue;
    contents_.read(line.begin, ours);
    read_memory_(line.begin, theirs);
    if (ours == theirs) modified_.erase(line.begin.value());
  }
}

std::vector<AddressRange> CachedData::lines_of(AddressRange range) const {
  std::vector<AddressRange> lines;
  const Address first{range.begin.value() - range.begin.value() % line_.count()};
  for (Address at = first; at < range.end(); at = at + line_) lines.push_back({at, line_});
  return lines;
}

}  // namespace millrace
