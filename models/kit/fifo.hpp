#pragma once

#include <boost/circular_buffer.hpp>
#include <utility>

namespace millrace {

// A queue that allocates only when it reaches a new length; std::deque allocates as it moves.
template <class T>
class Fifo : public boost::circular_buffer<T> {
 public:
  void push(T item) {
    if (this->full()) this->set_capacity(2 * this->capacity() + 2);
    this->push_back(std::move(item));
  }
  T pop() {
    T item = std::move(this->front());
    this->pop_front();
    return item;
  }
};

}  // namespace millrace
