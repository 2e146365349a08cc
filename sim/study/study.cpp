#include "sim/study/study.hpp"

#include <algorithm>
#include <limits>

#include "sim/io/errors.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/json/json_file.hpp"
#include "sim/io/quantity.hpp"
#include "sim/study/read_axes.hpp"

namespace millrace {
namespace {

// A selection picks the points that have its values. This refuses one whose keys or values the
// study does not sweep.
Settings checked_selection(const Study& study, Settings wanted, const std::string& where) {
  std::vector<std::string> keys;
  for (const StudyAxis& axis : study.axes) {
    Settings on_axis;
    for (const std::string& key : keys_of(axis[0].shown)) {
      keys.push_back(key);
      if (const Setting* setting = find_setting(wanted, key)) on_axis.push_back(*setting);
    }
    if (std::ranges::any_of(axis,
                            [&](const AxisValue& each) { return has_all(each.shown, on_axis); })) {
      continue;
    }
    std::vector<std::string> values;
    for (const AxisValue& value : axis) values.push_back(to_text(value.shown));
    throw InputError(where, unknown_name("value", to_text(on_axis), values));
  }
  for (const Setting& setting : wanted) {
    if (std::ranges::count(keys, setting.key) == 0) {
      throw InputError(where, unknown_name("swept key", setting.key, keys));
    }
  }
  return wanted;
}

Settings read_selection(const Study& study, const Node& node) {
  if (node.members().empty()) node.expected("at least one swept key with a value");
  return checked_selection(study, read_settings(node), node.where());
}

Objective read_objective(const std::string& name, const Node& direction) {
  return {name, direction.choice("direction", {"min", "max"}) == 1};
}

std::chrono::microseconds read_timeout(const Node& node) {
  constexpr std::uint64_t microsecond = 1'000'000;
  const auto time = node.is_text() ? time_units.parse(node.text()) : std::nullopt;
  if (!time || *time < 1000 * microsecond) node.expected("a time of 1 ms or more, such as 600 s");
  return std::chrono::microseconds(*time / microsecond);
}

RandomSample read_sample(const Node& node) {
  node.allow_only({"count", "seed"});
  const Node count = node.at("count");
  const std::optional<Node> seed = node.find("seed");
  return {
      whole_number(count, count.number(), 1, most_points),
      seed ? whole_number(*seed, seed->number(), 0, std::numeric_limits<std::uint64_t>::max()) : 0};
}

std::vector<Node> items_of(const Node& document, std::string_view key) {
  const std::optional<Node> list = document.find(key);
  return list ? list->items() : std::vector<Node>{};
}

void read_limits(const Node& document, Study& study) {
  if (const auto tolerance = document.find("tolerance"); tolerance && tolerance->is_object()) {
    for (const Node& member : tolerance->members()) {
      study.tolerances.push_back(read_tolerance(member.key(), member));
    }
  } else if (tolerance) {
    study.tolerances.push_back(read_tolerance("*", *tolerance));
  }
  for (const Node& node : items_of(document, "budgets")) {
    Budget& budget = study.budgets.emplace_back(read_budget(node));
    if (const auto where = node.find("where")) budget.points = read_selection(study, *where);
  }
}

void read_table_options(const Node& document, Study& study) {
  if (const auto baseline = document.find("baseline")) {
    study.baseline = read_selection(study, *baseline);
  }
  if (const auto objectives = document.find("objectives")) {
    for (const Node& member : objectives->members()) {
      study.objectives.push_back(read_objective(member.key(), member));
    }
  }
  for (const Node& metric : items_of(document, "metrics")) study.metrics.push_back(metric.text());
}

Node flag_value(const std::string& value, const std::string& where) {
  return {parse_argument(value, where), where};
}

void add_override(Study& study, Setting setting, const std::string& where) {
  if (setting.key == "workload") throw InputError(where, "name the workloads in the study");
  std::set<std::string> swept;
  for (const StudyAxis& axis : study.axes) {
    for (const AxisValue& value : axis) {
      for (const Setting& shown : value.shown) swept.merge(keys_set_by(shown, where));
    }
  }
  for (const std::string& key : keys_set_by(setting, where)) {
    if (std::ranges::any_of(swept, std::bind_front(overlap, key))) {
      throw InputError(where, "the study sweeps this key; change its values there");
    }
  }
  study.overrides.push_back(std::move(setting));
}

void apply_flags(const StudyFlags& flags, Study& study) {
  for (const std::string& text : flags.settings) {
    add_override(study, parse_setting(text, "--set"), "--set " + text);
  }
  if (flags.exact) add_override(study, {"simulation.exact", "true"}, "--exact");
  for (const std::string& text : flags.params) {
    const auto [name, value] = parse_setting(text, "--param");
    add_override(study, {"params." + name, value}, "--param " + text);
  }
  Settings baseline;
  for (const std::string& text : flags.baseline)
    baseline.push_back(parse_setting(text, "--baseline"));
  if (!baseline.empty()) study.baseline = checked_selection(study, baseline, "--baseline");

  if (!flags.objectives.empty()) study.objectives.clear();
  for (const std::string& text : flags.objectives) {
    const bool is_bare = text.find('=') == std::string::npos;
    const auto [name, direction] = parse_setting(is_bare ? text + "=min" : text, "--objective");
    study.objectives.push_back(read_objective(name, flag_value(direction, "--objective " + text)));
  }
  std::ranges::move(tolerances_of(flags), std::back_inserter(study.tolerances));
  if (flags.samples != 0) study.samples = flags.samples;
  if (!flags.timeout.empty()) study.timeout = read_timeout(flag_value(flags.timeout, "--timeout"));
}

}  // namespace

std::vector<Tolerance> tolerances_of(const StudyFlags& flags) {
  std::vector<Tolerance> tolerances;
  for (const std::string& text : flags.tolerances) {
    const bool is_bare = text.find('=') == std::string::npos;
    const auto [pattern, value] = parse_setting(is_bare ? "*=" + text : text, "--tolerance");
    tolerances.push_back(read_tolerance(pattern, flag_value(value, "--tolerance " + text)));
  }
  return tolerances;
}

Study load_study(const std::string& name, const StudyFlags& flags) {
  const std::filesystem::path path = study_catalog.resolve(name, "STUDY");
  const Node document = read_document(path);
  check_version(document);
  document.allow_only({"version", "description", "config", "workloads", "set", "sweep", "together",
                       "variants", "exclude", "sample", "baseline", "objectives", "metrics",
                       "timeout", "tolerance", "budgets"});
  Study study{.file = path.string()};
  if (const auto description = document.find("description"))
    study.description = description->text();
  read_axes(document, path.parent_path(), study);
  for (const Node& node : items_of(document, "exclude")) {
    study.excluded.push_back(read_selection(study, node));
  }
  if (const auto sample = document.find("sample")) study.sample = read_sample(*sample);
  if (const auto timeout = document.find("timeout")) study.timeout = read_timeout(*timeout);
  read_table_options(document, study);
  read_limits(document, study);
  apply_flags(flags, study);
  if (find_setting(study.baseline, "workload") != nullptr) {
    throw InputError(study.file,
                     "each workload has a baseline of its own; leave 'workload' out of it");
  }
  return study;
}

}  // namespace millrace
