#pragma once

#include <deque>
#include <utility>

namespace millrace {

// Makes an object that is never destroyed, for things that other modules may still point to after
// their owner is gone. SystemC elaborates only once, so such objects cannot pile up.
template <class T, class... Arguments>
T& make_immortal(Arguments&&... arguments) {
  static std::deque<T>& objects = *new std::deque<T>;
  return objects.emplace_back(std::forward<Arguments>(arguments)...);
}

// Takes over a container or a smart pointer, so that pointers to its elements stay valid.
template <class T>
void keep_until_exit(T owner) {
  make_immortal<T>(std::move(owner));
}

}  // namespace millrace
