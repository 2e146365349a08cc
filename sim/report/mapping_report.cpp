#include "sim/report/mapping_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "sim/io/format.hpp"
#include "sim/io/json/document.hpp"

namespace millrace {

void MappingReport::add(const Task& open, std::optional<Mapping> mapping) {
  if (!mapping) return;
  const Action& action = open.action;
  Row row{.name = open.origin.name.empty() ? open.origin.part_of : open.origin.name,
          .op = open.op_name(),
          .to = memories_[action.output ? action.output.memory() : *memories_.link()].name,
          .mapping = std::move(*mapping)};
  for (const FusedStep& step : action.then) row.then.push_back(step.function->name);
  for (const View& input : action.inputs) row.from.push_back(memories_[input.memory()].name);
  if (action.is(ops::exchange)) row.from.resize(1, memories_[*memories_.link()].name);
  if (const std::uint64_t whole = open.origin.piece.of; whole != 0) {
    row.piece = action.output.shape();
    row.pieces = 1;
    if (const auto [known, is_new] = cut_rows_.try_emplace(whole, rows_.size()); !is_new) {
      Row& largest = rows_[known->second];
      // The copies of its halos are of another kind.
      if (row.op != largest.op) return;
      row.pieces = ++largest.pieces;
      if (elements_of(row.piece) > elements_of(largest.piece)) largest = std::move(row);
      return;
    }
  }
  rows_.push_back(std::move(row));
}

std::vector<std::string> MappingReport::Row::notes() const {
  std::vector<std::string> all = mapping.notes;
  if (pieces != 0)
    all.push_back(fmt::format("depth-first in {} strips of up to {}", pieces, to_text(piece)));
  return all;
}

std::string MappingReport::text() const {
  if (rows_.empty()) return "The workload has no operation to cut into tiles.\n";
  Table table({"Operation", "op", "from > to", "engine x cores", "steps of tile", "how"}, 6);
  for (const Row& row : rows_) {
    const Mapping& mapping = row.mapping;
    table.add({row.name,
               fmt::format("{}{}{}", row.op, row.then.empty() ? "" : "+", fmt::join(row.then, "+")),
               fmt::format("{} > {}", fmt::join(row.from, " "), row.to),
               fmt::format("{} x {}", mapping.engine, mapping.cores),
               mapping.tile.empty() ? "" : fmt::format("{} of {}", mapping.steps, mapping.tile),
               fmt::format("{}", fmt::join(row.notes(), ", "))});
  }
  return table.text().erase(0, 1);
}

void MappingReport::write_json(std::ostream& out) const {
  Json json{{"version", 1}, {"ops", Json::array()}};
  for (const Row& row : rows_) {
    json["ops"].push_back({{"name", row.name},
                           {"op", row.op},
                           {"then", row.then},
                           {"from", row.from},
                           {"to", row.to},
                           {"engine", row.mapping.engine},
                           {"cores", row.mapping.cores},
                           {"tile", row.mapping.tile},
                           {"steps", row.mapping.steps},
                           {"notes", row.notes()}});
  }
  write_document(out, json);
}

}  // namespace millrace
