#pragma once

#include <deque>
#include <utility>

namespace millrace {

// Makes an object that lasts as long as the process, like the kernel. It is for what other modules
// may still point to after its owner is destroyed. SystemC elaborates once, so these cannot pile
// up.
template <class T, class... Arguments>
T& make_lasting(Arguments&&... arguments) {
  static std::deque<T>& objects = *new std::deque<T>;
  return objects.emplace_back(std::forward<Arguments>(arguments)...);
}

// Takes over a container or a pointer, whose elements stay where they are.
template <class T>
void keep_until_exit(T owner) {
  make_lasting<T>(std::move(owner));
}

}  // namespace millrace
