#pragma once

#include <vector>

namespace millrace {

template <class Item>
std::vector<Item> concatenated(std::vector<Item> first, const std::vector<Item>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace millrace
