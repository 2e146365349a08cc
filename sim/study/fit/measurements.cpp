#include "sim/study/fit/measurements.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/files/file_guard.hpp"
#include "sim/io/json/json_file.hpp"
#include "sim/result/study/setting.hpp"
#include "sim/study/fit/columns.hpp"
#include "sim/study/fit/read_row.hpp"
#include "sim/study/fit/table_rows.hpp"

namespace millrace {
namespace {

// A preset keeps its name, so that a fitted config can extend it on any computer.
std::string config_named(const std::string& name, const std::string& where,
                         const std::filesystem::path& folder) {
  const std::filesystem::path file = config_catalog.resolve(name, where, folder);
  std::string stem = file.stem().string();
  const bool is_shipped = std::ranges::count(config_catalog.names(), stem) != 0 &&
                          config_catalog.resolve(stem, where) == file;
  return is_shipped ? stem : file.string();
}

class MeasurementReader {
 public:
  MeasurementReader(const std::filesystem::path& file, const MeasurementFlags& flags)
      : file_(file),
        folder_(file.parent_path()),
        flags_(flags),
        all_{.chip = file.stem().string()} {}

  Measurements read() {
    const std::string extension = boost::to_lower_copy(unpacked_name(file_).extension().string());
    if (extension == ".csv" || extension == ".tsv" || extension == ".txt") {
      read_table();
    } else {
      read_json(read_document(file_));
    }
    if (!flags_.config.empty()) all_.config = config_named(flags_.config, "--config", {});
    if (all_.config.empty())
      throw InputError(file_.string(), "it names no machine to simulate; give --config");
    if (all_.rows.empty()) throw InputError(file_.string(), "it has no rows");
    link_rows();
    return std::move(all_);
  }

 private:
  void read_json(const Node& root) {
    if (!flags_.workload.empty() || !flags_.params.empty() || !flags_.columns.empty()) {
      throw InputError(
          file_.string(),
          "--workload, --param and --column are for a CSV file; give those in the rows");
    }
    check_version(root);
    if (root.find("benchmarks")) {
      for (const Node& row : rows_of_bench_json(root)) add_row(row);
      return;
    }
    root.allow_only({"version", "description", "chip", "config", "pins", "rows"});
    if (const std::optional<Node> chip = root.find("chip")) all_.chip = chip->text();
    if (const std::optional<Node> config = root.find("config"))
      all_.config = config_named(config->text(), config->where(), folder_);
    if (const std::optional<Node> pins = root.find("pins")) {
      all_.pins = folder_ / pins->text();
      FileGuard::note_input(*all_.pins);
    }
    for (const Node& entry : root.at("rows").items()) read_entry(entry);
  }

  void read_entry(const Node& entry) {
    std::vector<std::string_view> fields = plain_row_fields;
    fields.insert(fields.end(), {"params", "set", "table", "columns", "where"});
    entry.allow_only(fields);
    const std::optional<Node> table = entry.find("table");
    if (!table) {
      for (const char* key : {"columns", "where"}) {
        if (entry.find(key)) entry.fail_at(key, "only an entry with a 'table' has this key");
      }
      add_row(entry);
      return;
    }
    auto shared = std::make_shared<Json>(entry.json());
    if (const std::optional<Node> workload = entry.find("workload")) {
      (*shared)["workload"] =
          absolute(workload_catalog.resolve(workload->text(), workload->where(), folder_));
    }
    for (const Node& row : rows_of_table(folder_ / table->text(), entry.replaced_by(shared)))
      add_row(row);
  }

  void read_table() {
    auto shared = std::make_shared<Json>(Json::object());
    if (!flags_.workload.empty())
      (*shared)["workload"] = absolute(workload_catalog.resolve(flags_.workload, "--workload"));
    for (const std::string& text : flags_.params) {
      const Setting param = parse_setting(text, "--param");
      (*shared)["params"][param.key] = param.value;
    }
    for (const std::string& text : flags_.columns) {
      const Setting column = parse_setting(text, "--column");
      (*shared)["columns"][column.key] = column.value;
    }
    for (const Node& row : rows_of_table(file_, Node(shared, file_.string()))) add_row(row);
  }

  void add_row(const Node& node) {
    if (const std::optional<Node> config = node.find("config")) {
      const std::string name = config_named(config->text(), config->where(), folder_);
      if (all_.config.empty()) all_.config = name;
      if (name != all_.config) config->expected("one machine for all rows, " + all_.config);
    }
    Measurement row = read_measurement(node, folder_);
    if (!places_.try_emplace(row.name, all_.rows.size()).second)
      node.fail("'" + row.name + "' comes twice; give a 'name' that no other row has");
    all_.rows.push_back(std::move(row));
  }

  void link_rows() {
    const std::vector<Measurement> plain = all_.rows;
    for (Measurement& row : all_.rows) {
      if (row.relative_to.empty()) continue;
      const auto place = places_.find(row.relative_to);
      if (place == places_.end() || row.relative_to == row.name) {
        throw InputError(row.where, "'relative_to' is '" + row.relative_to +
                                        "'; expected the name of another row");
      }
      const Measurement& base = plain[place->second];
      row.base = base.probe;
      row.measured /= base.measured;
      row.slow = row.slow || base.slow;
    }
  }

  std::filesystem::path file_;
  std::filesystem::path folder_;
  const MeasurementFlags& flags_;
  Measurements all_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace

bool Measurement::matches_any(const std::vector<std::string>& patterns) const {
  return std::ranges::any_of(patterns, [this](const std::string& pattern) {
    const auto is_match = [&pattern](const std::string& text) {
      return pattern == text ||
             fnmatch(pattern.c_str(), text.c_str(), FNM_CASEFOLD | FNM_LEADING_DIR) == 0;
    };
    return is_match(name) || is_match(group);
  });
}

void check_patterns(const std::vector<Measurement>& rows, const std::string& flag,
                    const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    const auto is_match = [&pattern](const Measurement& row) { return row.matches_any({pattern}); };
    if (std::ranges::any_of(rows, is_match)) continue;
    std::vector<std::string> groups;
    for (const Measurement& row : rows) {
      if (std::ranges::count(groups, row.group) == 0) groups.push_back(row.group);
    }
    throw InputError(flag, unknown_name("row or group", pattern, groups) + ", or a row's name");
  }
}

Measurements read_measurements(const std::filesystem::path& file, const MeasurementFlags& flags) {
  Measurements all = MeasurementReader(file, flags).read();
  check_patterns(all.rows, "--rows", flags.rows);
  check_patterns(all.rows, "--skip", flags.skipped);
  std::erase_if(all.rows, [&flags](const Measurement& row) {
    return (flags.quick && row.slow) || row.matches_any(flags.skipped) ||
           (!flags.rows.empty() && !row.matches_any(flags.rows));
  });
  if (all.rows.empty()) throw InputError(file.string(), "--rows, --skip and --quick leave no row");
  return all;
}

}  // namespace millrace
