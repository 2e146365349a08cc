#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace millrace::test {

// The size of some errors, in percent of their references.
class Errors {
 public:
  void add(double value, double reference) {
    const double percent = std::abs(value / reference - 1) * 100;
    ++count_;
    sum_ += percent;
    worst_ = std::max(worst_, percent);
  }

  std::size_t count() const { return count_; }
  double mean() const { return sum_ / static_cast<double>(count_); }
  double worst() const { return worst_; }

 private:
  std::size_t count_ = 0;
  double sum_ = 0, worst_ = 0;
};

}  // namespace millrace::test
