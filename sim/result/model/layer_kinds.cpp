#include "sim/result/model/layer_kinds.hpp"

#include <algorithm>

#include "sim/ir/model_info.hpp"

namespace millrace {
namespace {

std::string_view kind_of_row(const OperationResult& row, const ModelInfo* model) {
  if (model == nullptr) return row.op;
  const auto found = model->kinds_of_rows.find(row.name);
  return found == model->kinds_of_rows.end() ? row.op : found->second;
}

}  // namespace

std::vector<KindTotal> totals_by_kind(const Result& result) {
  std::vector<const OperationResult*> rows;
  for (const OperationResult& row : result.ops) rows.push_back(&row);
  std::ranges::stable_sort(rows, {}, &OperationResult::end);

  std::vector<KindTotal> totals;
  Time reached;
  for (const OperationResult* row : rows) {
    const std::string_view kind = kind_of_row(*row, result.workload.model.get());
    const auto found = std::ranges::find(totals, kind, &KindTotal::kind);
    KindTotal& total =
        found != totals.end() ? *found : totals.emplace_back(KindTotal{std::string(kind)});
    const Time end = row == rows.back() ? result.time : std::min(row->end, result.time);
    total.time += end - reached;
    total.macs += row->macs;
    total.bytes += row->bytes;
    reached = end;
  }
  std::ranges::stable_sort(totals, std::greater{}, &KindTotal::time);
  return totals;
}

}  // namespace millrace
