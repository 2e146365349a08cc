#pragma once

#include <functional>
#include <vector>

namespace millrace {

// For each variable, how fast each residual changes with it: the columns of a Jacobian.
using Slopes = std::vector<std::vector<double>>;

double dot_product(const std::vector<double>& one, const std::vector<double>& other);
void add_multiple(std::vector<double>& sum, const std::vector<double>& term, double factor);
// The slope is 0 if the distance is.
std::vector<double> slope_between(const std::vector<double>& from, const std::vector<double>& to,
                                  double distance);

// Returns the length of what is left of one variable's slopes when all others make up for it as
// well as they can.
double independent_slope(const Slopes& slopes, std::size_t variable);

// Runs MINPACK's Levenberg-Marquardt method on variables that lie about between 0 and 1. It returns
// nothing, since `residuals_at` sees every point.
void minimise_squares(
    std::vector<double> start, std::size_t residual_count,
    const std::function<std::vector<double>(const std::vector<double>&)>& residuals_at,
    const std::function<Slopes(const std::vector<double>&)>& slopes_at);

}  // namespace millrace
