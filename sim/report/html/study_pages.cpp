#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/report/html/page.hpp"
#include "sim/report/html/pages.hpp"
#include "sim/report/study/compare_report.hpp"
#include "sim/report/study/metric_format.hpp"
#include "sim/result/study/study_result.hpp"

namespace millrace {
namespace {

Json point_json(const PointResult& point, const StudyResult& result) {
  Json settings = Json::array();
  Json amounts = Json::array();
  for (const std::string& key : result.keys) {
    const Setting* setting = find_setting(point.keys, key);
    settings.push_back(setting != nullptr ? setting->value : "");
    amounts.push_back(number_json(setting != nullptr ? point.amount(key) : std::nullopt));
  }
  Json values = Json::array();
  for (const std::string& path : result.metrics) {
    const MetricValue* value = find_metric(point.metrics, path);
    values.push_back(value != nullptr ? json_of(*value) : Json());
  }
  return {{"workload", point.workload},
          {"settings", settings},
          {"amounts", amounts},
          {"values", values},
          {"speedup", number_json(point.speedup)},
          {"is_baseline", point.is_baseline},
          {"is_on_front", point.is_on_front},
          {"broken_budgets", point.broken_budgets},
          {"within_scatter", flag_json(point.is_within_scatter)},
          {"ties_with_best", flag_json(point.ties_with_best)},
          {"failure", point.failure}};
}

}  // namespace

void write_sweep_page(std::ostream& out, const StudyResult& result,
                      const std::vector<MetricGroup>& metrics, const Overrides& overrides) {
  Json points = Json::array();
  for (const PointResult& point : result.points) points.push_back(point_json(point, result));
  for (const std::string& workload : result.workloads) {
    std::size_t rank = 0;
    for (const PointResult* point : result.ranking(workload)) {
      points[point - result.points.data()]["rank"] = ++rank;
    }
  }
  Json objectives = Json::array();
  for (const auto& [name, maximise] : result.objectives) {
    objectives.push_back({{"name", name}, {"maximise", maximise}});
  }
  write_page(out, {"paths.js", "sweep_charts.js", "sweep.js"}, metrics,
             {{"name", result.name},
              {"description", result.description},
              {"keys", result.keys},
              {"metrics", result.metrics},
              {"objectives", objectives},
              {"baseline", to_text(result.baseline)},
              {"samples", result.samples},
              {"unfinished", result.unfinished},
              {"points", std::move(points)}},
             overrides);
}

void write_compare_page(std::ostream& out, const Comparison& comparison,
                        const std::vector<MetricGroup>& metrics) {
  std::stringstream file;
  write_json(file, comparison);
  write_page(out, {"paths.js", "compare.js"}, metrics, Json::parse(file));
}

}  // namespace millrace
