#pragma once

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "sim/io/json/json.hpp"
#include "sim/result/metrics.hpp"

namespace millrace {

// Orders the keys in JSON; ties, and the reference page, keep the order of declaration.
enum class FigurePlace { first, middle, late, last };

// Declares a metric that is computed from a result or a part of one: its key, definition and value.
template <class... Subject>
struct Figure {
  std::string key;
  std::string unit;
  std::string definition;
  // A null object or list is left out. If `read` is empty, other code writes the key.
  std::function<Json(const Subject&...)> read;
  KeyShape shape;
  FigurePlace place = FigurePlace::middle;
};

// Holds the figures of one kind of object, and gives both their definitions and their values.
template <class... Subject>
class FigureTable {
 public:
  explicit FigureTable(std::vector<Figure<Subject...>> figures) : figures_(std::move(figures)) {
    for (const auto& each : figures_)
      metrics_.push_back({each.key, each.unit, each.definition, each.shape});
    std::erase_if(figures_, [](const auto& each) { return !each.read; });
    std::ranges::stable_sort(figures_, {}, &Figure<Subject...>::place);
  }

  const std::vector<Metric>& metrics() const { return metrics_; }

  Json json(const Subject&... subject) const {
    Json object = Json::object();
    for (const auto& figure : figures_) {
      Json value = figure.read(subject...);
      if (is_plain(figure) || !value.is_null()) member_of(object, figure.key) = std::move(value);
    }
    return object;
  }

  // Adds the numbers and texts to a row of a CSV file.
  void add_columns(Json& row, const Subject&... subject) const {
    for (const auto& figure : figures_) {
      if (is_plain(figure)) row[figure.key] = figure.read(subject...);
    }
  }

 private:
  static bool is_plain(const Figure<Subject...>& figure) {
    return figure.shape.kind == KeyKind::number || figure.shape.kind == KeyKind::text;
  }
  static Json& member_of(Json& object, const std::string& key) {
    const std::size_t dot = key.find('.');
    if (dot == std::string::npos) return key == "*" ? object : object[key];
    return member_of(object[key.substr(0, dot)], key.substr(dot + 1));
  }

  std::vector<Figure<Subject...>> figures_;
  std::vector<Metric> metrics_;
};

}  // namespace millrace
