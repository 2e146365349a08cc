#include "sim/study/check/check.hpp"

#include <algorithm>

#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// The tolerance comes on top of the scatter. A baseline leaves out what is 0.
bool is_tolerated(const Change& change, const Spread& before, const Spread& after,
                  const std::vector<Tolerance>& tolerances) {
  const Change filled{change.name, change.a.value_or(0.0), change.b.value_or(0.0)};
  if (!filled.difference()) return false;
  const double baseline = std::get<double>(*filled.a);
  // The factor forgives the rounding of a move that is just what is allowed.
  return beyond_scatter(change.name, baseline, before, std::get<double>(*filled.b), after) <=
         (1 + 1e-9) * allowed_move(tolerances, change.name, baseline);
}

void add_changes(const Readings& before, const Readings& after, const Study& study,
                 PointCheck& check) {
  const Spread spread_before = spread_in(before);
  const Spread spread_after = spread_in(after);
  for (Change& change : changes_between(before, after)) {
    if (!change.differs() || change.name.starts_with(spread_prefix)) continue;
    if (is_tolerated(change, spread_before, spread_after, study.tolerances)) {
      ++check.tolerated;
    } else {
      check.moved.push_back(std::move(change));
    }
  }
  // The total time is listed before its parts.
  std::ranges::stable_partition(check.moved,
                                [](const Change& each) { return each.name == "time_ns"; });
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
                       unknown_among_many("metric of the baseline", tolerance.pattern, recorded));
    }
    if (std::ranges::none_of(recorded, [&tolerance](const std::string& path) {
          return matches(tolerance.pattern, path) && tolerance.amount.suits(path);
        })) {
      throw InputError(tolerance.where, "its unit does not suit " + tolerance.pattern);
    }
  }
  for (const Budget& budget : study.budgets) {
    if (std::ranges::none_of(result.points,
                             [&](const PointResult& point) { return point.falls_under(budget); })) {
      throw InputError(budget.where, "no point has " + to_text(budget.points));
    }
  }
}

}  // namespace

std::size_t CheckResult::failed() const {
  return std::ranges::count_if(points, [this](const PointCheck& point) { return !passes(point); });
}

std::vector<std::string> checked_metrics() {
  std::vector<std::string> patterns = baseline_metrics;
  patterns.emplace_back(exact_mark);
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
    check.broken_budgets = point.broken_budgets;
  }
  for (const auto& [label, metrics] : unseen)
    checks.push_back({.label = label, .is_missing = true});
  return checks;
}

}  // namespace millrace
