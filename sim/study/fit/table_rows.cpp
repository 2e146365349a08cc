#include "sim/study/fit/table_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "sim/frontend/open_workload.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/files/table_file.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/io/quantity.hpp"
#include "sim/study/fit/columns.hpp"

namespace millrace {
namespace {

// The other figures of a point follow from these two, or scatter more.
const std::vector<std::string> compared_bench_metrics{"bandwidth_gb_s", "latency_ns"};

// A spreadsheet may write 1024 as 1024.0 or as 1.024E+03.
Json value_of_cell(const std::string& cell) {
  const std::optional<long double> number = parse_number(cell);
  if (!number) return cell;
  if (*number == std::floor(*number) && std::abs(*number) < 0x1p62L)
    return static_cast<std::int64_t>(*number);
  return static_cast<double>(*number);
}

Json flag_of_cell(const std::string& cell) {
  const std::string word = boost::to_lower_copy(cell);
  if (word == "1" || word == "yes" || word == "y" || word == "x") return true;
  if (word == "0" || word == "no" || word == "n") return false;
  return cell;
}

bool is_unmeasured(const std::string& cell) {
  const std::vector<std::string_view> words{"", "-", "na", "n/a", "#n/a", "nan", "null", "none"};
  return std::ranges::count(words, boost::to_lower_copy(cell)) != 0;
}

void add_bench_rows(const Json& point, const std::string& where, Json row,
                    std::vector<Node>& rows) {
  if (point.value("status", Json("ok")) != "ok") return;
  const auto part = [&point](const char* key) { return argument_text(point.value(key, Json(""))); };
  const std::string id = part("name") + "/" + part("memory") + "/" + part("point");
  for (const std::string& metric : compared_bench_metrics) {
    const Json figure = point.value(metric, Json());
    if (figure.is_null() || figure == 0 || is_unmeasured(argument_text(figure))) continue;
    row.update({{"name", fmt::format("{}/{}", id, metric)},
                {"bench", id},
                {"metric", metric},
                {"measured", figure}});
    rows.emplace_back(std::make_shared<Json>(row), where);
  }
}

class TableRows {
 public:
  TableRows(const std::filesystem::path& file, const Node& entry)
      : file_(file), table_(file), entry_(entry), shared_(entry.json()) {
    for (const char* key : {"table", "columns", "where"}) shared_.erase(key);
    read_meanings();
  }

  std::vector<Node> read() {
    const bool is_bench_csv = std::ranges::all_of(
        Cells{"name", "memory", "point"},
        [this](const std::string& name) { return std::ranges::count(meanings_, name) != 0; });
    for (const TableFile::Line& line : table_.lines()) {
      if (!is_chosen(line)) continue;
      if (is_bench_csv) {
        add_bench_line(line);
      } else {
        add_line(line);
      }
    }
    if (rows_.empty()) {
      throw InputError(file_.string(), entry_.find("where") ? "no line has the values of 'where'"
                                                            : "no line has a measured figure");
    }
    return std::move(rows_);
  }

 private:
  const Cells& headers() const { return table_.header().cells; }

  std::size_t place_of(const Node& member) const {
    auto found = std::ranges::find(headers(), member.key());
    if (found == headers().end()) {
      found = std::ranges::find_if(
          headers(), [&](const std::string& each) { return boost::iequals(each, member.key()); });
    }
    if (found == headers().end()) member.fail(unknown_name("column", member.key(), headers()));
    return found - headers().begin();
  }

  void read_meanings() {
    meanings_ = headers();
    const std::optional<Node> columns = entry_.find("columns");
    if (!columns) return;
    if (const std::optional<Node> others = columns->find("*")) {
      if (others->text() != "ignore") others->expected("\"ignore\"");
      std::ranges::fill(meanings_, "ignore");
    }
    for (const Node& member : columns->members()) {
      if (member.key() != "*") meanings_[place_of(member)] = member.text();
    }
  }

  bool is_chosen(const TableFile::Line& line) const {
    const std::optional<Node> where = entry_.find("where");
    return !where || std::ranges::all_of(where->members(), [&](const Node& wanted) {
      const Json cell = value_of_cell(table_.plain(line, place_of(wanted)));
      return std::ranges::any_of(
          wanted.is_list() ? wanted.items() : std::vector{wanted},
          [&cell](const Node& each) { return value_of_cell(argument_text(each.json())) == cell; });
    });
  }

  std::vector<TableColumn> read_columns(const ParamValues& declared, bool is_of_bench) const {
    std::vector<TableColumn> columns;
    for (std::size_t i = 0; i < meanings_.size(); ++i) {
      const TableColumn column = column_of(headers()[i], meanings_[i], declared, is_of_bench);
      const auto twin = std::ranges::find_if(columns, [&column](const TableColumn& each) {
        return each.role == column.role && each.key == column.key &&
               (!each.key.empty() || each.unit == column.unit);
      });
      if (column.role != TableColumn::Role::ignored && twin != columns.end()) {
        throw InputError(
            table_.header().where,
            fmt::format("the columns '{}' and '{}' mean the same; let one mean 'ignore'",
                        headers()[twin - columns.begin()], headers()[i]));
      }
      columns.push_back(column);
    }
    return columns;
  }

  // What the columns mean depends on the parameters that the workload declares.
  const std::vector<TableColumn>& columns_for(const std::string& workload) {
    if (const auto known = columns_.find(workload); known != columns_.end()) return known->second;
    ParamValues declared;
    try {
      if (!workload.empty()) declared = open_workload(workload)->info().params;
    } catch (const InputError&) {
      // It may open only with a line's parameters. If it does not, its row says why.
      declared.clear();
    }
    return columns_[workload] = read_columns(declared, workload.empty());
  }

  void add_fields(const TableFile::Line& line, Json& row) const {
    for (std::size_t i = 0; i < meanings_.size(); ++i) {
      const TableColumn column = column_of(headers()[i], meanings_[i], {}, false);
      const std::string& cell = line.cells[i];
      if (column.role != TableColumn::Role::field || cell.empty()) continue;
      if (column.key == "fitted" || column.key == "slow" || column.key == "inverse") {
        row[column.key] = flag_of_cell(cell);
      } else if (column.key == "scale" || column.key == "tolerance") {
        row[column.key] = value_of_cell(table_.plain(line, i));
      } else if (column.key == "workload") {
        row["workload"] = absolute(workload_catalog.resolve(cell, line.where, file_.parent_path()));
      } else {
        row[column.key] = cell;
      }
    }
  }

  // Returns what sets the line apart, such as " m=1 k=384".
  std::string add_values(const TableFile::Line& line, const std::vector<TableColumn>& columns,
                         Json& row) const {
    std::string label;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const bool is_param = columns[i].role == TableColumn::Role::param;
      if ((!is_param && columns[i].role != TableColumn::Role::setting) || line.cells[i].empty())
        continue;
      Json value = value_of_cell(table_.plain(line, i));
      if (value.is_number() && !columns[i].unit.empty())
        value = value.dump() + " " + columns[i].unit;
      label += fmt::format(" {}={}", columns[i].key, argument_text(value));
      row[is_param ? "params" : "set"][columns[i].key] = std::move(value);
    }
    return label;
  }

  // A column that the workload does not take is more often a remark than a slip.
  static void check_params(const TableFile::Line& line, const std::string& workload,
                           const Json& row) {
    std::vector<std::string> params;
    const Json given = row.value("params", Json::object());
    for (const auto& item : given.items())
      params.push_back(item.key() + "=" + argument_text(item.value()));
    try {
      open_workload(workload, params);
    } catch (const InputError& error) {
      throw InputError(line.where,
                       fmt::format("{}\n  A column with no other meaning is a parameter. "
                                   "--column HEADER=ignore, or 'columns', leaves one out.",
                                   error.what()));
    }
  }

  void add_line(const TableFile::Line& line) {
    Json row = shared_;
    row.erase("name");
    add_fields(line, row);
    const std::string workload = row.value("workload", "");
    if (workload.empty() && !row.contains("bench")) {
      throw InputError(line.where,
                       "the line does not say what to run; give it a 'workload' or a 'bench', as a "
                       "column, or give --workload");
    }
    const bool is_first = !columns_.contains(workload);
    const std::vector<TableColumn>& columns = columns_for(workload);
    const std::string label = add_values(line, columns, row);
    if (is_first && !workload.empty()) check_params(line, workload, row);
    const std::string subject =
        workload.empty() ? row.value("bench", "") : std::filesystem::path(workload).stem().string();
    if (!row.contains("name")) row["name"] = shared_.value("name", subject) + label;
    add_figures(line, columns, row);
  }

  void add_figures(const TableFile::Line& line, const std::vector<TableColumn>& columns,
                   const Json& common) {
    const auto count = std::ranges::count(columns, TableColumn::Role::measured, &TableColumn::role);
    if (count == 0) {
      throw InputError(
          table_.header().where,
          fmt::format("none of the columns {} is known to be the measured one; call it "
                      "'measured' or a metric such as 'time_us', or give it that "
                      "meaning with --column or 'columns'",
                      fmt::join(headers(), ", ")));
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].role != TableColumn::Role::measured || is_unmeasured(line.cells[i])) continue;
      Json row = common;
      row["measured"] = value_of_cell(table_.plain(line, i));
      if (!columns[i].unit.empty()) row["unit"] = columns[i].unit;
      if (!columns[i].key.empty() && (count > 1 || !row.contains("metric")))
        row["metric"] = columns[i].key;
      std::string name = row["name"];
      if (count > 1) name += "/" + headers()[i];
      // A measurement may have been repeated.
      const std::size_t repeats = ++names_[name];
      row["name"] = repeats > 1 ? fmt::format("{} #{}", name, repeats) : name;
      rows_.emplace_back(std::make_shared<Json>(std::move(row)), line.where);
    }
  }

  void add_bench_line(const TableFile::Line& line) {
    Json point;
    for (std::size_t i = 0; i < meanings_.size(); ++i) {
      const bool is_figure = std::ranges::count(compared_bench_metrics, meanings_[i]) != 0;
      point[meanings_[i]] = is_figure ? value_of_cell(table_.plain(line, i)) : Json(line.cells[i]);
    }
    add_bench_rows(point, line.where, shared_, rows_);
  }

  std::filesystem::path file_;
  TableFile table_;
  Node entry_;
  Json shared_;
  Cells meanings_;
  std::map<std::string, std::vector<TableColumn>> columns_;  // by workload
  std::map<std::string, std::size_t> names_;
  std::vector<Node> rows_;
};

}  // namespace

std::vector<Node> rows_of_table(const std::filesystem::path& file, const Node& entry) {
  // The rows report their own faults, but these fields are used before that.
  for (const char* key : {"name", "workload", "bench"}) {
    if (const std::optional<Node> field = entry.find(key)) field->text();
  }
  for (const char* key : {"params", "set"}) {
    if (const std::optional<Node> field = entry.find(key)) field->members();
  }
  auto present = std::make_shared<Json>(Json::object());
  for (const Node& member : entry.members()) {
    if (!member.is_null()) (*present)[member.key()] = member.json();
  }
  return TableRows(file, entry.replaced_by(present)).read();
}

std::vector<Node> rows_of_bench_json(const Node& document) {
  std::vector<Node> rows;
  for (const Node& point : document.at("benchmarks").items()) {
    if (!point.is_object()) point.expected("an object");
    add_bench_rows(point.json(), point.where(), Json::object(), rows);
  }
  return rows;
}

}  // namespace millrace
