#include "sim/study/check/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// A baseline leaves out what is 0.
bool is_tolerated(const Change& change, const std::vector<Tolerance>& tolerances) {
  const Change filled{change.name, change.a.value_or(0.0), change.b.value_or(0.0)};
  const std::optional<double> difference = filled.difference();
  // The factor forgives the rounding of a move that is just what is allowed.
  return difference &&
         std::abs(*difference) <=
             (1 + 1e-9) * allowed_move(tolerances, change.name, std::get<double>(*filled.a));
}

void add_changes(const Readings& before, const Readings& after, const Study& study,
                 PointCheck& check) {
  for (Change& change : changes_between(before, after)) {
    if (!change.differs()) continue;
    if (is_tolerated(change, study.tolerances)) {
      ++check.tolerated;
    } else {
      check.moved.push_back(std::move(change));
    }
  }
  // The total time is listed before its parts.
  std::ranges::stable_partition(check.moved,
                                [](const Change& each) { return each.name == "time_ns"; });
}

bool applies_to(const Budget& budget, const PointResult& point) {
  Settings keys = point.keys;
  keys.push_back({"workload", point.workload});
  return has_all(keys, budget.points);
}

void add_broken_budgets(const Budget& budget, const PointResult& point,
                        std::vector<std::string>& broken) {
  bool is_measured = false;
  for (const auto& [path, value] : point.metrics) {
    const double* number = std::get_if<double>(&value);
    if (number == nullptr || !matches(budget.metric, path)) continue;
    is_measured = true;
    if (budget.max && *number > *budget.max) {
      broken.push_back(fmt::format("{} is {}, over its budget of {}", path, *number, *budget.max));
    }
    if (budget.min && *number < *budget.min) {
      broken.push_back(fmt::format("{} is {}, under its budget of {}", path, *number, *budget.min));
    }
  }
  if (!is_measured) broken.push_back(budget.metric + " has a budget, but is not in the result");
}

// A misspelt limit must not pass for one that holds.
void check_limits_apply(const Study& study, const StudyResult& result) {
  if (result.failed() != 0) return;
  std::vector<std::string> recorded = result.metrics;
  std::erase_if(recorded, [&study](const std::string& path) {
    return !matches_any(baseline_metrics, path) && !matches_any(study.metrics, path);
  });
  for (const Tolerance& tolerance : study.tolerances) {
    if (std::ranges::none_of(recorded, std::bind_front(matches, tolerance.pattern))) {
      throw InputError(tolerance.where,
                       unknown_name("metric of the baseline", tolerance.pattern, recorded));
    }
    if (std::ranges::none_of(recorded, [&tolerance](const std::string& path) {
          return matches(tolerance.pattern, path) && tolerance.amount.suits(path);
        })) {
      throw InputError(tolerance.where, "its unit does not suit " + tolerance.pattern);
    }
  }
  for (const Budget& budget : study.budgets) {
    if (std::ranges::none_of(result.points, std::bind_front(applies_to, budget))) {
      throw InputError(budget.where, "no point has " + to_text(budget.points));
    }
    if (std::ranges::none_of(result.metrics, std::bind_front(matches, budget.metric))) {
      throw InputError(budget.where, unknown_name("metric", budget.metric, result.metrics));
    }
  }
}

}  // namespace

std::size_t CheckResult::failed() const {
  return std::ranges::count_if(points, [this](const PointCheck& point) { return !passes(point); });
}

std::vector<std::string> checked_metrics(const Study& study) {
  std::vector<std::string> patterns = baseline_metrics;
  patterns.emplace_back(exact_mark);
  for (const Budget& budget : study.budgets) patterns.push_back(budget.metric);
  return patterns;
}

std::vector<PointCheck> check_study(const Study& study, const StudyResult& result,
                                    const Baseline& baseline) {
  check_limits_apply(study, result);
  const Baseline present = baseline_of(study, result);
  Baseline unseen = baseline;
  std::vector<PointCheck> checks;
  for (const PointResult& point : result.points) {
    PointCheck& check = checks.emplace_back(PointCheck{point.label(), point.failure});
    const auto before = unseen.extract(check.label);
    if (!point.ok()) continue;
    check.is_new = before.empty();
    if (before) add_changes(before.mapped(), present.at(check.label), study, check);
    for (const Budget& budget : study.budgets) {
      if (applies_to(budget, point)) add_broken_budgets(budget, point, check.broken_budgets);
    }
  }
  for (const auto& [label, metrics] : unseen)
    checks.push_back({.label = label, .is_missing = true});
  return checks;
}

}  // namespace millrace
