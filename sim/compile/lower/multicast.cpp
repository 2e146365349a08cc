#include "sim/compile/lower/multicast.hpp"

#include <map>

namespace millrace {
namespace {

bool is_load(const Task& task) {
  return task.action.is(ops::copy) && task.unit.kind == Unit::Kind::core_dma &&
         task.action.output.is_in_l1() && !task.action.inputs[0].is_in_l1();
}

}  // namespace

void merge_into_multicasts(std::deque<Task> round, std::uint64_t turn, std::deque<Task>& tasks) {
  struct Shared {
    Task* first;
    std::vector<Unit> units;
  };
  std::multimap<Address, Shared> loads;
  for (Task& task : round) {
    if (!is_load(task)) {
      tasks.push_back(std::move(task));
      continue;
    }
    const View& source = task.action.inputs[0];
    const Address start = source.span().begin;
    const auto [begin, end] = loads.equal_range(start);
    const auto same = std::find_if(begin, end, [&](const auto& entry) {
      const Shared& shared = entry.second;
      return shared.first->action.inputs[0] == source &&
             shared.units.back().index != task.unit.index;
    });
    if (same == end) {
      Task& first = tasks.emplace_back(std::move(task));
      loads.emplace(start, Shared{&first, {first.unit}});
    } else {
      same->second.first->action.more_outputs.push_back(std::move(task.action.output));
      same->second.units.push_back(task.unit);
    }
  }
  // Different tiles of a round start from different senders.
  for (auto& [start, shared] : loads) {
    const std::size_t sender = turn++ % shared.units.size();
    Action& copy = shared.first->action;
    if (sender > 0) std::swap(copy.output, copy.more_outputs[sender - 1]);
    shared.first->unit = shared.units[sender];
  }
}

}  // namespace millrace
