#include "sim/result/study/study_result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/io/errors.hpp"
#include "sim/io/format.hpp"

namespace millrace {
namespace {

// Returns the point's objectives as costs, of which less is better, or none if it lacks one.
std::vector<double> costs_of(const PointResult& point, const std::vector<Objective>& objectives) {
  std::vector<double> costs;
  for (const Objective& objective : objectives) {
    const std::optional<double> amount = point.amount(objective.name);
    if (!point.ok() || !amount) return {};
    costs.push_back(objective.maximise ? -*amount : *amount);
  }
  return costs;
}

bool dominates(const std::vector<double>& one, const std::vector<double>& other) {
  return one != other && std::ranges::equal(one, other, std::less_equal());
}

// The figure keeps all its digits where rounding would make it look like the limit.
std::string breach_text(const std::string& path, double figure, double limit) {
  const bool is_exact = figure == std::floor(figure) || rounded(figure) == rounded(limit);
  return fmt::format("{} is {}, {} its budget of {}", path,
                     is_exact ? exact_text(figure) : rounded(figure),
                     figure > limit ? "over" : "under", limit);
}

}  // namespace

std::optional<MetricValue> PointResult::metric(std::string_view path) const {
  const MetricValue* value = find_metric(metrics, path);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

std::string PointResult::budgets_text() const {
  return printable(fmt::format("{}", fmt::join(broken_budgets, "; ")));
}

std::optional<double> PointResult::amount(std::string_view name) const {
  if (const Setting* key = find_setting(keys, name)) return amount_of(key->value);
  const MetricValue* value = find_metric(metrics, name);
  if (value == nullptr) return std::nullopt;
  const double* number = std::get_if<double>(value);
  return number != nullptr ? *number : amount_of(std::get<std::string>(*value));
}

std::string PointResult::label() const {
  Settings sorted = keys;
  std::ranges::sort(sorted, {}, &Setting::key);
  return keys.empty() ? workload : workload + ", " + to_text(sorted);
}

bool PointResult::falls_under(const Budget& budget) const {
  Settings all = keys;
  all.push_back({"workload", workload});
  return has_all(all, budget.points);
}

void PointResult::hold_to(const Budget& budget) {
  if (!ok() || !falls_under(budget)) return;
  bool is_measured = false;
  for (const auto& [path, value] : metrics) {
    const double* number = std::get_if<double>(&value);
    if (number == nullptr || !matches(budget.metric, path)) continue;
    is_measured = true;
    if (budget.max && *number > *budget.max)
      broken_budgets.push_back(breach_text(path, *number, *budget.max));
    if (budget.min && *number < *budget.min)
      broken_budgets.push_back(breach_text(path, *number, *budget.min));
  }
  if (!is_measured)
    broken_budgets.push_back(budget.metric + " has a budget, but is not in the result");
}

std::optional<bool> PointResult::ties_with(const PointResult& other, std::string_view name) const {
  const std::optional<double> own = amount(name);
  const std::optional<double> others = other.amount(name);
  if (!spread.is_sampled() || !own || !others) return std::nullopt;
  return beyond_scatter(name, *own, spread, *others, other.spread) == 0;
}

std::size_t StudyResult::failed() const {
  return points.size() - std::ranges::count_if(points, &PointResult::ok);
}

std::vector<const PointResult*> StudyResult::ranking(const std::string& workload) const {
  std::vector<std::pair<std::vector<double>, const PointResult*>> costed;
  for (const PointResult& point : points) {
    if (point.workload != workload || !point.broken_budgets.empty()) continue;
    std::vector<double> costs = costs_of(point, objectives);
    if (!costs.empty()) costed.emplace_back(std::move(costs), &point);
  }
  std::ranges::sort(costed);
  std::vector<const PointResult*> ranked;
  for (const auto& [costs, point] : costed) ranked.push_back(point);
  return ranked;
}

void StudyResult::mark_front() {
  for (const std::string& workload : workloads) {
    // Only a point that ranks higher can dominate another.
    std::vector<std::vector<double>> front;
    for (const PointResult* point : ranking(workload)) {
      const std::vector<double> costs = costs_of(*point, objectives);
      if (std::ranges::any_of(front, [&](const auto& each) { return dominates(each, costs); }))
        continue;
      front.push_back(costs);
      points[point - points.data()].is_on_front = true;
    }
  }
}

void StudyResult::mark_ties() {
  for (const std::string& workload : workloads) {
    const std::vector<const PointResult*> ranked = ranking(workload);
    for (const PointResult* point : ranked)
      points[point - points.data()].ties_with_best =
          point->ties_with(*ranked[0], objectives[0].name);
  }
}

}  // namespace millrace
