#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>
#include <vector>

namespace millrace {

// A ring buffer that allocates only when it reaches a new length, whereas std::deque allocates as
// it moves. Its capacity is a power of two, so unlike Boost's circular buffer it wraps without a
// branch.
template <class T>
class Fifo {
 public:
  bool empty() const { return begin_ == end_; }
  std::size_t size() const { return end_ - begin_; }

  T& operator[](std::size_t index) { return items_[(begin_ + index) & mask_]; }
  const T& operator[](std::size_t index) const { return items_[(begin_ + index) & mask_]; }
  T& front() { return (*this)[0]; }
  const T& front() const { return (*this)[0]; }
  T& back() { return items_[(end_ - 1) & mask_]; }
  const T& back() const { return items_[(end_ - 1) & mask_]; }

  void push(T item) {
    if (size() == mask_ + 1) [[unlikely]]
      grow(item);
    items_[end_++ & mask_] = std::move(item);
  }
  // Builds a record where it will lie. Copying one that was just built stalls the host's processor,
  // which must first finish storing its fields.
  template <class... Fields>
  [[gnu::always_inline]] void emplace(Fields... fields) {
    if (size() == mask_ + 1) [[unlikely]]
      grow(T{fields...});
    T* const place = &items_[end_++ & mask_];
    std::destroy_at(place);
    new (place) T{std::move(fields)...};
  }
  T pop() { return std::move(items_[begin_++ & mask_]); }

 private:
  [[gnu::noinline]] void grow(T filler) {
    std::vector<T> larger(std::max<std::size_t>(4, 2 * size()), filler);
    for (std::size_t index = 0; index < size(); ++index) larger[index] = std::move((*this)[index]);
    end_ = size();
    begin_ = 0;
    mask_ = larger.size() - 1;
    items_ = std::move(larger);
  }

  std::vector<T> items_;
  std::size_t mask_ = ~std::size_t{0};  // the capacity minus one
  std::size_t begin_ = 0, end_ = 0;
};

}  // namespace millrace
