#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "models/link/link_params.hpp"
#include "sim/ir/task.hpp"
#include "sim/machine/chips/parallelism.hpp"
#include "sim/runtime/verifier.hpp"

namespace millrace {

// Joins the references of all chips' verifiers by their messages, and checks each collective's
// result against its definition. A reference can receive only what another has sent, so this takes
// a chip's tasks from its source ahead of time where it must, and keeps them for the chip.
class MessageVerifier {
 public:
  MessageVerifier(const MemoryMap& memories, const Parallelism& parallelism,
                  const std::vector<TaskSource*>& sources, bool checks_collectives);

  // The chip must take its tasks from here.
  TaskSource& source(std::size_t chip) { return chips_[chip]; }
  void join(std::size_t chip, Verifier& verifier);

  using Data = Verifier::Data;
  // What the chip of this rank must end up with, if the chips of its group began with `inputs`.
  static Data result_of(const OpKind& collective, const std::vector<const Data*>& inputs,
                        std::size_t rank);

 private:
  struct Chip : TaskSource {
    Chip(MessageVerifier& all, std::size_t own_number, TaskSource& own_source)
        : owner(all), number(own_number), source(own_source) {}

    std::optional<Task> next() override;
    const Labels& labels() const override { return source.labels(); }
    // A run that is verified leaves nothing out.
    void mark_periods(std::uint64_t /*window*/) override {}
    void leave_out(std::uint64_t /*periods*/,
                   const std::function<void(const Task&)>& /*visit*/) override {}
    WorkloadInfo info() const override { return source.info(); }
    Counters residency() const override { return source.residency(); }

    MessageVerifier& owner;
    std::size_t number;
    TaskSource& source;
    Verifier* verifier = nullptr;
    std::deque<Task> ahead;  // The reference has run these, and the chip has yet to take them.
    bool is_receiving = false;
    std::uint64_t collective_marks = 0;  // Each collective has one at its start and one at its end.
  };
  // The inputs of one collective, by rank, until all ranks have checked their results.
  struct Collective {
    std::map<std::size_t, Data> inputs;
    std::size_t checked = 0;
  };

  bool advance(Chip& chip);
  LinkWindow window_of(const View& view) const;
  void receive(Chip& chip, const View& from);
  void mark_collective(Chip& chip, const Task& task, const OpKind& kind);

  const MemoryMap& memories_;
  std::size_t group_;
  bool checks_collectives_;
  std::deque<Chip> chips_;
  // The key is the sender, the distance and the channel.
  std::map<std::tuple<std::size_t, std::size_t, std::size_t>, std::deque<unsigned char>> sent_;
  // The key is the group, and the collective's place among that group's.
  std::map<std::pair<std::size_t, std::uint64_t>, Collective> collectives_;
};

}  // namespace millrace
