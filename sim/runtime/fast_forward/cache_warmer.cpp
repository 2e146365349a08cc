#include "sim/runtime/fast_forward/cache_warmer.hpp"

#include <algorithm>
#include <utility>

#include "models/cache/cache.hpp"
#include "models/dma/descriptor_reader.hpp"
#include "sim/runtime/commands/dma_command.hpp"
#include "sim/runtime/fast_forward/cache_windows.hpp"
#include "sim/soc/soc.hpp"

namespace millrace {
namespace {

// A task takes about a kilobyte of the host's memory.
constexpr std::size_t most_held = 1U << 15U;
// Within so many periods, the buffers in L1 have usually all had their turn.
constexpr std::uint64_t longest_turn = 4;

}  // namespace

std::optional<Task> CacheWarmer::next() {
  std::optional<Task> task;
  if (ahead_.empty()) {
    task = source_.next();
  } else {
    task = std::move(ahead_.front());
    ahead_.pop_front();
  }
  if (!task || task->role == Task::Role::mark) return task;
  ++age_;
  if (std::optional<Move> move = move_of(*task))
    moves_.emplace_hint(moves_.end(), age_, std::move(*move));
  if (dropped_labels_.empty()) return task;
  auto& after = task->order.after;
  after.erase(
      std::ranges::remove_if(after, [this](Label label) { return dropped_labels_.contains(label); })
          .begin(),
      after.end());
  for (const Label label : task->order.labels) dropped_labels_.erase(label);
  return task;
}

std::optional<CacheWarmer::Move> CacheWarmer::move_of(const Task& task) const {
  const bool runs = task.role == Task::Role::whole || task.role == Task::Role::part;
  if (!runs || !task.action.needs_a_unit() || !task.unit.is_dma()) return std::nullopt;
  const auto is_cached = [this](const View& view) {
    return view.memory() == soc_.memory_map().dram();
  };
  if (!is_cached(task.action.output) && std::ranges::none_of(task.action.inputs, is_cached))
    return std::nullopt;
  return Move{descriptor_of(task), soc_.dma(task.unit).params().packet,
              dma_index(soc_.config(), task.unit)};
}

void CacheWarmer::retire(std::uint64_t age) {
  const auto found = moves_.find(age);
  if (found == moves_.end()) return;
  found->second.has_ended = true;
  if (!tags_) moves_.erase(found);
}

// The later moves that have run ahead met the old tags, so the copy has yet to learn of them.
void CacheWarmer::reach_passed() {
  if (--unreached_ != 0) return;
  CacheStats uncounted;
  std::erase_if(moves_, [&](const auto& entry) {
    if (entry.second.has_ended) warm(entry.second, uncounted);
    return entry.second.has_ended;
  });
  soc_.cache()->replace_tags(std::move(*tags_));
  tags_.reset();
}

// A stretch that is open has its last mark still to come, and an open operation its close.
const Task& CacheWarmer::peek(std::size_t place) {
  while (ahead_.size() <= place) ahead_.push_back(*source_.next());
  return ahead_[place];
}

CacheWarmer::Passed CacheWarmer::pass(const PeriodMark& mark, std::uint64_t most_periods,
                                      const SteadyWindow& window) {
  if (!tags_) tags_ = soc_.cache()->tags();
  // The moves that were handed on come first. They count when they are simulated.
  tags_->checkpoint();
  CacheStats uncounted;
  for (const auto& [age, move] : moves_) warm(move, uncounted);

  Passed passed{.demand = counter_.nothing()};
  operations_.emplace();
  while (passed.periods < most_periods && !passed.met_other_misses) {
    // The mark that ends the periods so far is still there.
    Trial trial{passed, passed.periods == 0 ? 0U : 1U};
    const bool is_whole = try_window(mark, most_periods, window.periods(), trial);
    passed.met_other_misses = trial.passed.met_other_misses =
        !miss_alike(window, trial.passed.periods, trial.passed.cache);
    if (!trial.is_binding && (!is_whole || passed.met_other_misses)) {
      tags_->roll_back();
      break;
    }
    tags_->checkpoint();
    drop(trial.end - 1);
    passed = std::move(trial.passed);
  }
  tags_->commit();
  if (passed.periods != 0) {
    ++unreached_;
    moves_.clear();
  } else {
    operations_.reset();
  }
  if (unreached_ == 0) tags_.reset();
  return passed;
}

// The first buffer in L1 that the tasks from `place` on write, if the first of them writes one.
std::optional<Address> CacheWarmer::next_buffer(std::size_t place) {
  const View& output = peek(place).action.output;
  return output && output.is_in_l1() ? std::optional(output.span().begin) : std::nullopt;
}

// Misses and write-backs come in bursts, so about as many periods are judged at once as the window
// has. Returns whether they are whole turns.
bool CacheWarmer::try_window(const PeriodMark& mark, std::uint64_t most_periods,
                             std::uint64_t periods, Trial& trial) {
  const std::uint64_t end = trial.passed.periods + periods;
  bool is_whole = try_turn(mark, most_periods, trial);
  while (trial.passed.periods < end && trial.passed.periods + longest_turn <= most_periods &&
         trial.end < most_held / 4 && !trial.is_binding)
    is_whole = try_turn(mark, most_periods, trial);
  return is_whole;
}

// Tiles take their buffers in turn. Unless whole turns are left out, the next load would have to
// wait for the buffer that is still in use. Returns whether the turn fits within `most_periods`.
bool CacheWarmer::try_turn(const PeriodMark& mark, std::uint64_t most_periods, Trial& trial) {
  const std::optional<Address> first =
      mark.spans_operations ? std::nullopt : next_buffer(trial.end);
  for (std::uint64_t tried = 1; trial.passed.periods < most_periods; ++tried) {
    try_period(trial);
    if (!first || tried == longest_turn || next_buffer(trial.end) == first) return true;
  }
  return false;
}

// It goes up to and including the next mark of the same stretch.
void CacheWarmer::try_period(Trial& trial) {
  for (std::size_t depth = 0;;) {
    if (trial.end == most_held) {
      drop(std::exchange(trial.end, 0));
      trial.is_binding = true;
    }
    const Task& task = peek(trial.end++);
    if (task.role == Task::Role::whole || task.role == Task::Role::part) {
      counter_.count(task, trial.passed.demand);
      if (const std::optional<Move> move = move_of(task)) warm(*move, trial.passed.cache);
    }
    if (task.role != Task::Role::mark) continue;
    if (task.period.begins_stretch) {
      ++depth;
    } else if (depth == 0) {
      break;
    } else if (task.period.left == 0) {
      --depth;
    }
  }
  ++trial.passed.periods;
}

void CacheWarmer::warm(const Move& move, CacheStats& stats) {
  const AddressRange dram = soc_.memory_map()[*soc_.memory_map().dram()].range();
  const auto access = [&](Address address, Bytes length, bool is_write) {
    if (dram.contains(address))
      soc_.cache()->warm(*tags_, move.lane, {Address{} + (address - dram.begin), length}, is_write,
                         stats);
  };
  for (DescriptorReader reader(move.descriptor, move.packet); !reader.done();) {
    const DescriptorReader::Read read = *reader.next();
    access(read.from, read.length, false);
    if (read.first_index) {
      reader.indices_arrived(*read.first_index, {});
    } else {
      access(read.to, read.length, true);
    }
  }
}

void CacheWarmer::drop(std::size_t count) {
  for (; count > 0; --count, ahead_.pop_front()) {
    Task& task = ahead_.front();
    if (task.role == Task::Role::part) {
      dropped_labels_.insert(task.order.labels.begin(), task.order.labels.end());
    } else if (task.role == Task::Role::whole || task.role == Task::Role::open) {
      task.role = Task::Role::whole;
      operations_->push_back(std::move(task));
    }
  }
}

void CacheWarmer::leave_out(std::uint64_t periods, const std::function<void(const Task&)>& visit) {
  if (!operations_) return source_.leave_out(periods, visit);
  for (const Task& operation : *operations_) visit(operation);
  operations_.reset();
}

}  // namespace millrace
