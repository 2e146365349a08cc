#include "sim/compile/lower/multicast.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "sim/ir/shards.hpp"

namespace millrace {
namespace {

bool is_load(const Task& task) {
  return task.action.is(ops::copy) && task.unit.kind == Unit::Kind::core_dma &&
         task.action.output.is_in_l1() && !task.action.inputs[0].is_in_l1();
}

// Chooses the senders of one round. On a network they keep out of each other's rows and columns as
// far as they can, since their reads and their trees would meet there.
class Senders {
 public:
  explicit Senders(const Topology& topology) : topology_(topology) {}

  std::size_t choose(const std::vector<Unit>& receivers, std::uint64_t turn) {
    std::size_t best = turn % receivers.size();
    if (!topology_.grid() || receivers.size() == 1) return best;
    for (std::size_t i = 1; i < receivers.size(); ++i) {
      const std::size_t other = (turn + i) % receivers.size();
      if (company_of(receivers[other]) < company_of(receivers[best])) best = other;
    }
    for (const std::size_t dimension : {0, 1}) ++in_line(receivers[best], dimension);
    chosen_.insert(receivers[best].index);
    return best;
  }

 private:
  std::size_t& in_line(Unit unit, std::size_t dimension) {
    return lines_[dimension][topology_.grid()->coordinate(topology_.node_of(unit), dimension)];
  }
  // An engine runs its copies in order, so one that already sends comes last.
  std::pair<bool, std::size_t> company_of(Unit unit) {
    return {chosen_.contains(unit.index), in_line(unit, 0) + in_line(unit, 1)};
  }

  const Topology& topology_;
  std::array<std::map<int, std::size_t>, 2> lines_;
  std::set<std::size_t> chosen_;
};

}  // namespace

void merge_into_multicasts(std::deque<Task> round, std::uint64_t turn, const Topology& topology,
                           std::deque<Task>& tasks) {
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
  Senders senders(topology);
  for (auto& [start, shared] : loads) {
    const std::size_t own_turn = turn++;
    Action& copy = shared.first->action;
    if (copy.is_multicast() && copy.inputs[0].is_sharded()) {
      if (const std::vector<ShardPiece> pieces = pieces_of(copy.inputs[0]); pieces.size() == 1) {
        shared.first->unit = Unit::dma_of(topology.memories()[pieces[0].view.memory()].index);
        continue;
      }
    }
    const std::size_t sender = senders.choose(shared.units, own_turn);
    if (sender > 0) std::swap(copy.output, copy.more_outputs[sender - 1]);
    shared.first->unit = shared.units[sender];
  }
}

}  // namespace millrace
