#include "sim/result/study/study_result.hpp"

#include <algorithm>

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

}  // namespace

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

std::size_t StudyResult::failed() const {
  return points.size() - std::ranges::count_if(points, &PointResult::ok);
}

std::vector<const PointResult*> StudyResult::ranking(const std::string& workload) const {
  std::vector<std::pair<std::vector<double>, const PointResult*>> costed;
  for (const PointResult& point : points) {
    if (point.workload != workload) continue;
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

}  // namespace millrace
