#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "sim/result/result.hpp"

namespace millrace {

struct Task;

// The result's `ops`: a row for each operation as its user wrote it.
class OperationLog {
 public:
  // Returns a log for another stream, which adds to the same rows. Their names begin with `prefix`.
  OperationLog branch(std::string prefix) const;

  // Returns a new row, or the one that the task is `part_of` or a piece of.
  std::size_t row_for(const Task& task);
  OperationResult& operator[](std::size_t row) { return (*rows_)[row]; }
  // "operation 3 (conv 'conv1')"
  std::string describe(std::size_t row) const;

  std::deque<OperationResult> take_rows();

 private:
  std::size_t find_or_add(const Task& task);

  using Rows = std::deque<OperationResult>;

  std::shared_ptr<Rows> rows_ = std::make_shared<Rows>();
  std::string prefix_;
  bool has_rows_ = false;
  std::size_t last_row_ = 0;
  std::unordered_map<std::string, std::size_t> latest_named_;
  // The key is an iteration, and the number of an operation that is cut into pieces.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> first_pieces_;
};

}  // namespace millrace
