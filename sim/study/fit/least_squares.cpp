#include "sim/study/fit/least_squares.hpp"

#include <cminpack-1/cminpack.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <numeric>

namespace millrace {
namespace {

// MINPACK measures its steps against the size of the variables, so they are kept away from 0.
constexpr double variable_offset = 1;

struct SquaresProblem {
  const std::function<std::vector<double>(const std::vector<double>&)>& residuals_at;
  const std::function<Slopes(const std::vector<double>&)>& slopes_at;
  std::exception_ptr failure;  // An exception must not pass through the library's C code.
};

int answer_minpack(void* context, int rows, int count, const double* variables, double* residuals,
                   double* jacobian, int stride, int request) {
  constexpr int wants_residuals = 1;
  auto& problem = *static_cast<SquaresProblem*>(context);
  try {
    std::vector<double> point(variables, variables + count);
    for (double& each : point) each -= variable_offset;
    if (request == wants_residuals) {
      std::fill_n(residuals, rows, 0);
      std::ranges::copy(problem.residuals_at(point), residuals);
      return 0;
    }
    for (std::vector<double>& column : problem.slopes_at(point)) {
      column.resize(stride);
      jacobian = std::ranges::copy(column, jacobian).out;
    }
    return 0;
  } catch (...) {
    problem.failure = std::current_exception();
    return -1;
  }
}

}  // namespace

double dot_product(const std::vector<double>& one, const std::vector<double>& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

void add_multiple(std::vector<double>& sum, const std::vector<double>& term, double factor) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * term[i];
}

std::vector<double> slope_between(const std::vector<double>& from, const std::vector<double>& to,
                                  double distance) {
  std::vector<double> slope(from.size());
  for (std::size_t i = 0; distance != 0 && i < slope.size(); ++i)
    slope[i] = (to[i] - from[i]) / distance;
  return slope;
}

// This is the Gram-Schmidt process, with the variable's own column last.
double independent_slope(const Slopes& slopes, std::size_t variable) {
  constexpr double negligible = 1e-12;
  Slopes columns = slopes;
  std::swap(columns[variable], columns.back());
  for (auto column = columns.begin(); column != columns.end(); ++column) {
    const double square = dot_product(*column, *column);
    for (auto later = column + 1; square > negligible && later != columns.end(); ++later)
      add_multiple(*later, *column, -dot_product(*later, *column) / square);
  }
  return std::sqrt(dot_product(columns.back(), columns.back()));
}

void minimise_squares(
    std::vector<double> start, std::size_t residual_count,
    const std::function<std::vector<double>(const std::vector<double>&)>& residuals_at,
    const std::function<Slopes(const std::vector<double>&)>& slopes_at) {
  constexpr double least_gain = 0.02;
  constexpr double least_step = 1e-3;
  constexpr double first_step = 0.15;
  constexpr int most_steps = 12;
  constexpr int scales_are_given = 2;
  const std::size_t count = start.size();
  // The method needs as many residuals as variables. Those that are added stay 0.
  const std::size_t rows = std::max(residual_count, count);
  for (double& each : start) each += variable_offset;
  std::vector<double> residuals(rows);
  std::vector<double> jacobian(rows * count);
  std::vector<double> scales(count, 1);
  std::vector<int> pivots(count);
  std::vector<std::vector<double>> work(5, std::vector<double>(rows));
  int steps = 0;
  int jacobians = 0;
  SquaresProblem problem{residuals_at, slopes_at};
  lmder(answer_minpack, &problem, static_cast<int>(rows), static_cast<int>(count), start.data(),
        residuals.data(), jacobian.data(), static_cast<int>(rows), least_gain, least_step, 0,
        most_steps, scales.data(), scales_are_given, first_step, 0, &steps, &jacobians,
        pivots.data(), work[0].data(), work[1].data(), work[2].data(), work[3].data(),
        work[4].data());
  if (problem.failure) std::rethrow_exception(problem.failure);
}

}  // namespace millrace
