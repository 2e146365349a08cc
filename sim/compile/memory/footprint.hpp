#pragma once

#include <array>

#include "sim/ir/tensor.hpp"

namespace millrace {

// The most that tensors have taken of one memory at a time.
class Footprint {
 public:
  using ByRole = std::array<Bytes, role_names.size()>;
  struct Part {
    std::string name;
    Bytes size;
  };

  // `room` is what the tensor adds, which for one that overlaps others is less than its size.
  void add(const Tensor& tensor, Bytes room);
  void remove(const Tensor& tensor, Bytes room) { live_[index_of(tensor)] -= room; }

  Bytes total() const { return sum_of(peak_); }
  const ByRole& by_role() const { return peak_; }
  // The largest comes first, whenever each lived.
  const std::vector<Part>& largest_tensors() const { return largest_; }

 private:
  static std::size_t index_of(const Tensor& tensor) {
    return static_cast<std::size_t>(tensor.role);
  }
  static Bytes sum_of(const ByRole& sizes);

  ByRole live_{};
  ByRole peak_{};
  std::vector<Part> largest_;
};

}  // namespace millrace
