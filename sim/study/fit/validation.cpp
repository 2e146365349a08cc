#include "sim/study/fit/validation.hpp"

#include <algorithm>
#include <cmath>

namespace millrace {

bool ComparedRow::is_within_tolerance() const {
  return !row.tolerance || std::abs(error()) <= *row.tolerance;
}

void ErrorSummary::add(double error) {
  mean += (std::abs(error) - mean) / static_cast<double>(++rows);
  worst = std::max(worst, std::abs(error));
}

Validation::Validation(const Measurements& measurements, const std::vector<double>& simulated)
    : chip(measurements.chip), config(measurements.config) {
  for (std::size_t i = 0; i < simulated.size(); ++i)
    rows.push_back({measurements.rows[i], simulated[i]});
}

std::vector<std::string> Validation::groups() const {
  std::vector<std::string> names;
  for (const ComparedRow& each : rows) {
    if (std::ranges::count(names, each.row.group) == 0) names.push_back(each.row.group);
  }
  return names;
}

GroupErrors Validation::errors(const std::optional<std::string>& group) const {
  GroupErrors found;
  for (const ComparedRow& each : rows) {
    if (group ? each.row.group != *group : each.row.kind == ReferenceKind::own_formula) continue;
    found.all.add(each.error());
    (each.row.fitted ? found.fitted : found.not_fitted).add(each.error());
  }
  return found;
}

}  // namespace millrace
