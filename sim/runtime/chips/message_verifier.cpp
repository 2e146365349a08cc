#include "sim/runtime/chips/message_verifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "sim/io/errors.hpp"

namespace millrace {

MessageVerifier::MessageVerifier(const MemoryMap& memories, const Parallelism& parallelism,
                                 const std::vector<TaskSource*>& sources, bool checks_collectives)
    : memories_(memories), group_(parallelism.group), checks_collectives_(checks_collectives) {
  for (TaskSource* source : sources) chips_.emplace_back(*this, chips_.size(), *source);
}

void MessageVerifier::join(std::size_t chip, Verifier& verifier) {
  verifier.stand_for_chip(chip);
  chips_[chip].verifier = &verifier;
}

std::optional<Task> MessageVerifier::Chip::next() {
  if (ahead.empty() && !owner.advance(*this)) return std::nullopt;
  std::optional<Task> task = std::move(ahead.front());
  ahead.pop_front();
  return task;
}

// Runs the chip's next task on its reference, or returns false if there is none.
bool MessageVerifier::advance(Chip& chip) {
  std::optional<Task> task = chip.source.next();
  if (!task) return false;
  const Action& action = task->action;
  if (task->role == Task::Role::whole || task->role == Task::Role::part) {
    const bool is_copy = action.is(ops::copy);
    if (is_copy && action.inputs[0].memory() == memories_.link()) receive(chip, action.inputs[0]);
    chip.verifier->expect_early(*task);
    if (is_copy && action.output.memory() == memories_.link()) {
      const auto [distance, channel] = window_of(action.output);
      std::ranges::copy(chip.verifier->reference_bytes(action.output),
                        std::back_inserter(sent_[{chip.number, distance, channel}]));
    }
    const OpKind* const collective = ops::collective_named(task->op_name());
    if (checks_collectives_ && collective != nullptr && action.is(ops::pause) &&
        action.inputs.size() == 1 && !action.output)
      mark_collective(chip, *task, *collective);
  }
  chip.ahead.push_back(std::move(*task));
  return true;
}

LinkWindow MessageVerifier::window_of(const View& view) const {
  return LinkWindow::at(view.span().begin - memories_[view.memory()].base);
}

void MessageVerifier::receive(Chip& chip, const View& from) {
  const auto [distance, channel] = window_of(from);
  Chip& sender = chips_[(chip.number + chips_.size() - distance % chips_.size()) % chips_.size()];
  std::deque<unsigned char>& bytes = sent_[{sender.number, distance, channel}];
  chip.is_receiving = true;
  while (bytes.size() < from.bytes().count()) {
    if (sender.is_receiving) {
      throw InputError("--verify",
                       fmt::format("it follows the order in which operations are written, and in "
                                   "that chips {} and {} wait for each other; write a send before "
                                   "the receive that goes with it",
                                   sender.number, chip.number));
    }
    if (!advance(sender)) {
      throw InputError("WORKLOAD", fmt::format("chip {} waits for bytes that chip {} does not send",
                                               chip.number, sender.number));
    }
  }
  chip.is_receiving = false;
  const auto end = bytes.begin() + static_cast<std::ptrdiff_t>(from.bytes().count());
  chip.verifier->set_reference_bytes(from, Data(bytes.begin(), end));
  bytes.erase(bytes.begin(), end);
}

// By its end a chip has received from all others, so they have all passed their starts.
void MessageVerifier::mark_collective(Chip& chip, const Task& task, const OpKind& kind) {
  const std::uint64_t mark = chip.collective_marks++;
  const std::pair key(chip.number / group_, mark / 2);
  Collective& collective = collectives_[key];
  Data own = chip.verifier->reference_bytes(task.action.inputs[0]);
  if (mark % 2 == 0) {
    collective.inputs[chip.number % group_] = std::move(own);
    return;
  }
  std::vector<const Data*> inputs;
  for (const auto& [rank, input] : collective.inputs) {
    if (input.size() == collective.inputs.begin()->second.size()) inputs.push_back(&input);
  }
  if (inputs.size() != group_ || own != result_of(kind, inputs, chip.number % group_)) {
    throw VerificationError(fmt::format("{} left other bytes on chip {} than its definition gives",
                                        task.origin.place(kind), chip.number));
  }
  if (++collective.checked == group_) collectives_.erase(key);
}

MessageVerifier::Data MessageVerifier::result_of(const OpKind& collective,
                                                 const std::vector<const Data*>& inputs,
                                                 std::size_t rank) {
  const bool sums = &collective == &ops::all_reduce || &collective == &ops::reduce_scatter;
  const bool takes_a_part = &collective == &ops::reduce_scatter || &collective == &ops::all_to_all;
  const std::size_t length = inputs.front()->size() / (takes_a_part ? inputs.size() : 1);
  Data result(sums ? length : 0);
  for (const Data* input : inputs) {
    const auto part = std::span(*input).subspan(takes_a_part ? rank * length : 0, length);
    if (sums) {
      Verifier::add_bytes(result, part);
    } else {
      result.insert(result.end(), part.begin(), part.end());
    }
  }
  return result;
}

}  // namespace millrace
