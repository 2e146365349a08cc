#pragma once

#include <string>
#include <vector>

#include "sim/study/fit/search.hpp"

namespace millrace {

// What the rows tell about a key's fitted value.
enum class Finding {
  determined,
  no_effect,       // The rows hardly depend on it there.
  in_combination,  // Other keys can make up for a change in it.
  at_least,        // Larger values fit as well.
  at_most,         // Smaller values fit as well.
  at_range_end     // The best value may lie outside its range.
};

struct KeyFinding {
  Finding finding = Finding::determined;
  std::vector<std::string> partners;  // These keys can make up for it.
  double uncertainty = 0;             // It is a standard error, as a share of the range.
};

// Judges each key by how the residuals change around the best trial.
std::vector<KeyFinding> judge_keys(const std::vector<VariedKey>& keys, const Positions& best,
                                   const FitRunner& run_trials);

// Marks the rows of every fourth run to be left out of a fit. It passes over a run without which a
// key would lose much of its hold on the rest. The runs are numbered from 0, with no gaps.
std::vector<bool> spare_rows(const std::vector<VariedKey>& keys, const Positions& start,
                             const std::vector<std::size_t>& run_of_row,
                             const FitRunner& run_trials);

}  // namespace millrace
