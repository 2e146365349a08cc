#include "sim/runtime/operation_log.hpp"

#include <fmt/core.h>

#include "sim/ir/task.hpp"

namespace millrace {

OperationLog OperationLog::branch(std::string prefix) const {
  OperationLog other;
  other.rows_ = rows_;
  other.prefix_ = std::move(prefix);
  return other;
}

std::size_t OperationLog::row_for(const Task& task) {
  const Origin& origin = task.origin;
  const std::pair key(origin.iteration, origin.piece.of);
  if (origin.piece.number != 0) {
    if (const auto first = first_pieces_.find(key); first != first_pieces_.end())
      return last_row_ = first->second;
  }
  if (!origin.joins_last_row || !has_rows_) last_row_ = find_or_add(task);
  if (origin.piece.of != 0) first_pieces_[key] = last_row_;
  return last_row_;
}

std::size_t OperationLog::find_or_add(const Task& task) {
  const Origin& origin = task.origin;
  const auto key = [&origin](const std::string& name) {
    return origin.iteration == 0 ? name : fmt::format("{}{}{}", name, '\0', origin.iteration);
  };
  if (const auto whole = latest_named_.find(key(origin.part_of)); whole != latest_named_.end()) {
    // A tiled convolution is a convolution, though it begins with a load or a change of layout.
    OperationResult& row = (*rows_)[whole->second];
    if (row.op == ops::copy.name || (row.op == "transpose" && task.action.is_compute()))
      row.op = task.op_name();
    return whole->second;
  }
  const std::string& name = origin.part_of.empty() ? origin.name : origin.part_of;
  if (!name.empty()) latest_named_[key(name)] = rows_->size();
  rows_->push_back({.name = name, .op = task.op_name(), .iteration = origin.iteration});
  if (!prefix_.empty())
    rows_->back().name = prefix_ + (name.empty() ? std::string(task.op_name()) : name);
  has_rows_ = true;
  return rows_->size() - 1;
}

std::deque<OperationResult> OperationLog::take_rows() {
  // A group may hold nothing, or only loads that ran ahead.
  for (OperationResult& row : *rows_) row.start = std::min(row.start, row.end);
  return std::move(*rows_);
}

std::string OperationLog::describe(std::size_t row) const {
  const OperationResult& op = (*rows_)[row];
  return fmt::format("operation {} ({}{})", row + 1, op.op,
                     op.name.empty() ? "" : " '" + op.name + "'");
}

}  // namespace millrace
