#include "sim/result/result_layout.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace millrace {
namespace {

using Kind = ResultKey::Kind;
using GroupIds = std::vector<std::string>;

// The keys whose members are declared in other groups.
const std::map<std::string, std::pair<Kind, GroupIds>> holders{
    {"memories", {Kind::entries, {"memory", "on_chip", "dram"}}},
    {"channels", {Kind::list, {"dram"}}},
    {"links", {Kind::entries, {"link"}}},
    {"requesters", {Kind::entries, {"requester", "dma", "engine"}}},
    {"pcie", {Kind::object, {"pcie"}}},
    {"residency", {Kind::object, {"residency"}}},
    {"ops", {Kind::list, {"op"}}},
    {"read_latency_ns", {Kind::object, {"latency"}}},
    {"write_latency_ns", {Kind::object, {"latency"}}},
};

const std::set<std::string> texts{"program", "workload.name", "workload.sha256", "name",
                                  "op",      "bottleneck",    "bottleneck_cause"};

// Made if it is new, with the objects on the way to it.
ResultKey& member_at(ResultKey& object, std::string_view path) {
  const std::string_view name = path.substr(0, path.find('.'));
  auto member = std::ranges::find(object.members, name, &ResultKey::name);
  if (member == object.members.end()) member = object.members.insert(member, {std::string(name)});
  return name == path ? *member : member_at(*member, path.substr(name.size() + 1));
}

void add_members(ResultKey& object, const GroupIds& ids, const std::vector<MetricGroup>& groups) {
  for (const MetricGroup& group : groups) {
    if (std::ranges::count(ids, group.id) == 0) continue;
    for (const auto& [key, unit, definition] : group.metrics) {
      // A channel has the keys of its memory, but no channels.
      if (key == object.name) continue;
      const bool is_open = key.ends_with(".*");
      ResultKey& member = member_at(object, is_open ? key.substr(0, key.size() - 2) : key);
      member.definition = definition;
      member.kind = is_open ? Kind::open : texts.contains(key) ? Kind::text : Kind::number;
      if (const auto holder = holders.find(key); holder != holders.end()) {
        member.kind = holder->second.first;
        add_members(member, holder->second.second, groups);
      }
    }
  }
}

}  // namespace

ResultKey result_layout(const std::vector<MetricGroup>& groups) {
  ResultKey result;
  add_members(result, {"run"}, groups);
  return result;
}

}  // namespace millrace
