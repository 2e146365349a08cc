#pragma once

#include <map>

#include "sim/result/study/readings.hpp"

namespace millrace {

inline constexpr std::size_t most_samples = 1000;

struct MinMax {
  double min = 0;
  double max = 0;
};

// How far the figures of a run scatter over its samples, of which the plain run is one.
struct Spread {
  std::size_t samples = 1;
  std::map<std::string, MinMax, std::less<>> ranges;  // Figures that did not vary may be absent.

  bool is_sampled() const { return samples > 1; }
  // Returns the range of the figure whose value in the plain run is `plain`.
  MinMax range_of(std::string_view path, double plain) const;
};

// Takes the readings `spread.samples`, `spread.PATH.min` and `spread.PATH.max`, and ignores others.
Spread spread_in(const Readings& readings);
Spread spread_in(const Node& result);
Readings readings_of(const Spread& spread);
// Returns the value of `spread` in a result.
JsonPtr document_of(const Spread& spread);

// Returns the part of the distance between two runs' values of a figure that their scatter does not
// cover, which is the gap between their ranges. A run without samples is taken to scatter as the
// other does.
double beyond_scatter(std::string_view path, double a, const Spread& of_a, double b,
                      const Spread& of_b);

}  // namespace millrace
