#include "sim/result/result_layout.hpp"

#include <algorithm>

namespace millrace {
namespace {

// Returns the member at `path`, creating it and the objects above it if they are new.
ResultKey& member_at(ResultKey& object, std::string_view path) {
  const std::string_view name = path.substr(0, path.find('.'));
  auto member = std::ranges::find(object.members, name, &ResultKey::name);
  if (member == object.members.end()) member = object.members.insert(member, {std::string(name)});
  return name == path ? *member : member_at(*member, path.substr(name.size() + 1));
}

void add_members(ResultKey& object, const std::vector<std::string>& ids,
                 const std::vector<MetricGroup>& groups) {
  for (const MetricGroup& group : groups) {
    if (std::ranges::count(ids, group.id) == 0) continue;
    for (const Metric& metric : group.metrics) {
      // A channel has the keys of its memory, but no channels.
      if (metric.key == object.name) continue;
      ResultKey& member = member_at(object, metric.key.substr(0, metric.key.find(".*")));
      member.definition = metric.definition;
      member.kind = metric.shape.kind;
      add_members(member, metric.shape.groups, groups);
    }
  }
}

}  // namespace

ResultKey result_layout() {
  ResultKey result;
  add_members(result, {"run"}, every_metric());
  return result;
}

}  // namespace millrace
