#include "sim/compile/lower/zipf.hpp"

#include <algorithm>
#include <cmath>

namespace millrace {

// Rank k - 1 owns the area under x^-exponent from k - 1/2 to k + 1/2. The curve is convex, so that
// is at least its weight; a draw that falls in the surplus is repeated.
Zipf::Zipf(std::uint64_t count, double exponent)
    : count_(static_cast<double>(count)),
      exponent_(exponent),
      least_area_(area(1.5) - 1),
      most_area_(area(count_ + 0.5)) {}

std::uint64_t Zipf::draw(Random& random) const {
  while (true) {
    const double chosen = least_area_ + random.fraction() * (most_area_ - least_area_);
    const double k = std::clamp(std::floor(inverse_area(chosen) + 0.5), 1.0, count_);
    if (chosen >= area(k + 0.5) - std::pow(k, -exponent_)) return static_cast<std::uint64_t>(k) - 1;
  }
}

// From 1 to x.
double Zipf::area(double x) const {
  const double rise = 1 - exponent_;
  return rise == 0 ? std::log(x) : std::expm1(rise * std::log(x)) / rise;
}

double Zipf::inverse_area(double area) const {
  const double rise = 1 - exponent_;
  return std::exp(rise == 0 ? area : std::log1p(std::max(rise * area, -1.0)) / rise);
}

}  // namespace millrace
