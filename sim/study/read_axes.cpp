#include "sim/study/read_axes.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "sim/io/files/catalog.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/study/range.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

std::string value_of(const Node& node) {
  if (node.json().is_number_float()) return exact_text(node.json().get<double>());
  return node.is_text() ? trimmed(node.text()) : node.json().dump();
}

class AxisReader {
 public:
  AxisReader(fs::path folder, Study& study) : folder_(std::move(folder)), study_(study) {}

  void read(const Node& document) {
    read_workloads(document.at("workloads"));
    const std::optional<Node> config = document.find("config");
    if (config && config->is_list()) {
      add(*config, axis_of(*config));
    } else if (config) {
      study_.fixed.push_back(applied("config", *config));
    }
    if (const auto set = document.find("set")) add_applied(*set, study_.fixed);
    if (const auto variants = document.find("variants")) read_variants(*variants);
    if (const auto sweep = document.find("sweep")) {
      for (const Node& values : sweep->members()) add(values, axis_of(values));
    }
    if (const auto together = document.find("together")) {
      for (const Node& group : one_or_more(*together)) read_together(group);
    }
  }

 private:
  static std::vector<Node> one_or_more(const Node& node) {
    return node.is_list() ? node.items() : std::vector{node};
  }

  std::string device_of(const Node& node) const {
    if (std::ranges::count(device_catalog.names(), node.text()) != 0) return node.text();
    return device_catalog.resolve(node.text(), node.where(), folder_);
  }

  Setting applied(const std::string& key, const Node& value) const {
    if (key == "workload") value.fail("name the workloads in 'workloads'");
    if (key.find('=') != std::string::npos) value.fail("a key cannot have '=' in it");
    if (key == "config") return {key, config_catalog.resolve(value.text(), value.where(), folder_)};
    if (key == "dram.device" && value.is_text()) return {key, device_of(value)};
    if (key == "dram" && value.is_object() && value.find("device")) {
      Json block = value.json();
      block["device"] = device_of(value.at("device"));
      return {key, block.dump()};
    }
    return {key, value_of(value)};
  }

  void add_applied(const Node& object, Settings& into, const std::string& prefix = "") const {
    for (const Node& member : object.members()) {
      into.push_back(applied(prefix + member.key(), member));
    }
  }

  StudyAxis axis_of(const Node& values) const {
    const std::string& key = values.key();
    StudyAxis axis;
    if (values.is_object()) {
      for (const std::string& value : read_range(values)) {
        axis.push_back({{{key, value}}, {{key, value}}});
      }
      return axis;
    }
    if (!values.is_list()) values.expected(R"(a list, or a range: {"from", "to", "step"})");
    for (const Node& value : values.items()) {
      axis.push_back({{{key, value_of(value)}}, {applied(key, value)}});
    }
    return axis;
  }

  AxisValue read_workload(const Node& entry) const {
    if (!entry.is_text()) entry.allow_only({"workload", "name", "params", "set"});
    const Node file = entry.is_text() ? entry : entry.at("workload");
    AxisValue axis_value{
        {{"workload", file.text()}},
        {{"workload", workload_catalog.resolve(file.text(), file.where(), folder_)}}};
    if (entry.is_text()) return axis_value;
    if (const auto name = entry.find("name")) axis_value.shown[0].value = name->text();
    if (const auto params = entry.find("params"))
      add_applied(*params, axis_value.applied, "params.");
    if (const auto set = entry.find("set")) add_applied(*set, axis_value.applied);
    return axis_value;
  }

  void read_workloads(const Node& workloads) {
    StudyAxis axis;
    for (const Node& entry : one_or_more(workloads)) axis.push_back(read_workload(entry));
    add(workloads, std::move(axis));
  }

  void read_variants(const Node& variants) {
    StudyAxis axis;
    for (const Node& variant : variants.members()) {
      add_applied(variant, axis.emplace_back(AxisValue{{{"variant", variant.key()}}}).applied);
    }
    add(variants, std::move(axis));
  }

  void read_together(const Node& group) {
    StudyAxis axis;
    for (const Node& values : group.members()) {
      const StudyAxis part = axis_of(values);
      if (values.key() == group.members()[0].key()) axis.resize(part.size());
      if (part.size() != axis.size()) {
        values.fail(
            fmt::format("got {} values; keys that move together need as many as the first, {}",
                        part.size(), axis.size()));
      }
      for (std::size_t i = 0; i < axis.size(); ++i) {
        axis[i].shown.push_back(part[i].shown[0]);
        axis[i].applied.push_back(part[i].applied[0]);
      }
    }
    add(group, std::move(axis));
  }

  // A row of the table must say what ran, and differ from every other row.
  void add(const Node& node, StudyAxis axis) {
    if (axis.empty()) node.expected("at least one value");
    std::set<std::string> rows;
    std::set<std::string> keys;
    for (const AxisValue& axis_value : axis) {
      Settings row = axis_value.shown;
      for (Setting& setting : row) setting.value = canonical(setting.value);
      if (!rows.insert(to_text(row)).second) {
        node.fail(to_text(axis_value.shown) + " comes twice" +
                  (study_.axes.empty() ? "; give each a 'name'" : ""));
      }
      for (const Setting& setting : axis_value.applied)
        keys.merge(keys_set_by(setting, node.where()));
    }
    for (const std::string& key : keys) {
      if (std::ranges::any_of(varied_, std::bind_front(overlap, key))) {
        node.fail("'" + key + "' is varied in two places, itself or with its block; keep one");
      }
    }
    varied_.merge(keys);
    study_.axes.push_back(std::move(axis));
  }

  fs::path folder_;
  Study& study_;
  std::set<std::string> varied_;
};

}  // namespace

Settings read_settings(const Node& object) {
  Settings settings;
  for (const Node& member : object.members()) settings.push_back({member.key(), value_of(member)});
  return settings;
}

void read_axes(const Node& document, const fs::path& folder, Study& study) {
  AxisReader(folder, study).read(document);
}

}  // namespace millrace
