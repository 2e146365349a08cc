#pragma once

#include "models/kit/base/random.hpp"

namespace millrace {

// Draws ranks from 0 to count - 1, rank r with a weight of (r + 1)^-exponent, in constant time
// and memory. The method is rejection-inversion (Hoermann and Derflinger, 1996).
class Zipf {
 public:
  Zipf(std::uint64_t count, double exponent);

  std::uint64_t draw(Random& random) const;

 private:
  double area(double x) const;
  double inverse_area(double area) const;

  double count_;
  double exponent_;
  double least_area_;
  double most_area_;
};

}  // namespace millrace
