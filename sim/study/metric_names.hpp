#pragma once

#include <map>
#include <set>

#include "sim/study/sweep/point_store.hpp"

namespace millrace {

struct ResultKey;

// Finds the misspelt metrics of a study before it runs, from the machines of its points.
class MetricNames {
 public:
  // With `checks_tolerances`, the metrics of the tolerances are checked too.
  MetricNames(const Study& study, bool checks_tolerances);

  bool may_name_operations() const;
  void add(const Config& config);
  void add_tenant(const std::string& name) { entries_["tenants"].insert(name); }
  // Throws at a name that no result can have. Without `rows`, any operation may exist.
  void check(const std::optional<std::set<std::string>>& rows) const;

 private:
  struct Use {
    std::string pattern;
    std::string where;
  };
  using Paths = std::vector<std::string>;

  void add_paths(const ResultKey& key, const std::string& path, Paths& into) const;
  Paths possible_paths(const std::set<std::string>& rows) const;

  std::vector<Use> uses_;
  Paths swept_keys_;
  // This lists the block names under `memories`, `links` and `requesters`.
  std::map<std::string, std::set<std::string>> entries_;
  std::set<std::string> config_keys_;
  std::uint64_t channels_ = 0;
};

// Checks, after the run, what could not be known before. Throws if a metric, an objective or a
// budget of the study is in no result, and suggests names from the results in `store`.
void check_metric_names(const Study& study, const StudyResult& result, const PointStore& store);

}  // namespace millrace
