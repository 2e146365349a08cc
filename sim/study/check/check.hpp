#pragma once

#include "sim/result/study/compare.hpp"
#include "sim/study/check/baseline.hpp"

namespace millrace {

struct PointCheck {
  std::string label;
  std::string failure;        // why its simulation failed, if it did
  bool is_new = false;        // the baseline lacks it
  bool is_missing = false;    // the study lacks it
  std::vector<Change> moved;  // the metrics that moved by more than their tolerance
  std::size_t tolerated = 0;  // how many moved by less, or within the scatter
  std::vector<std::string> broken_budgets;

  bool differs() const { return is_new || is_missing || !moved.empty(); }
};

struct CheckResult {
  std::string study;
  std::string baseline;
  std::vector<PointCheck> points;
  bool accepts_changes = false;  // --update was given
  bool is_updated = false;       // the baseline was rewritten
  bool is_sampled = false;       // the run or the baseline has a spread

  bool passes(const PointCheck& point) const {
    return point.failure.empty() && point.broken_budgets.empty() &&
           (accepts_changes || !point.differs());
  }
  std::size_t failed() const;
};

// Returns the patterns of the metrics that check_study() looks at, besides those of the study.
std::vector<std::string> checked_metrics();

// Compares each point with the baseline and the budgets. Throws if a tolerance or a budget applies
// to nothing.
std::vector<PointCheck> check_study(const Study& study, const StudyResult& result,
                                    const Baseline& baseline);

}  // namespace millrace
