#pragma once

#include <map>
#include <set>

#include "sim/study/sweep/job.hpp"

namespace millrace {

// Finds misspelt words that show only deep in a workload: the text values of its parameters, and
// the names in `compile.ops`. It reads workloads without compiling them, and no more than it must.
class WorkloadTrials {
 public:
  explicit WorkloadTrials(bool collects_names) : collects_names_(collects_names) {}

  struct Failure {
    std::size_t point;
    std::string message;
  };

  void add(std::size_t point, const Job& job, const Config& config);
  // Returns the first point with a word that fails wherever it is used. A word that works at some
  // points is left to fail at the others when they run.
  std::optional<Failure> first_failure() const;
  // Returns every name that a row of `ops` can have, if names were collected and every workload was
  // read to its end.
  std::optional<std::set<std::string>> row_names() const;

 private:
  void read_through(const Job& job, const Config& config);

  bool collects_names_;
  std::set<std::string> row_names_;
  std::set<std::string> tried_;
  std::set<std::string> valid_words_;
  std::map<std::string, Failure> failed_words_;
  std::size_t effort_ = 0;  // Effort is counted in statements read.
};

}  // namespace millrace
