#include "sim/compile/chips/exchange.hpp"
#include "sim/io/quantity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace millrace {
namespace {

class ExchangeLowering : public Lowering {
 public:
  ExchangeLowering(const Operation& op, const CompileContext& context)
      : op_(op),
        context_(context),
        links_(*context.config.links),
        routes_(links_.wires, context.config.chips) {
    const auto& [sent, received] = op.get<Distances>();
    std::vector<View> outputs;
    op.for_each_output([&outputs](const View& view) { outputs.push_back(view); });
    // Sends and receives alternate, so that a small window never holds only one of the two.
    for (std::size_t i = 0; i < std::max(sent.size(), received.size()); ++i) {
      if (!sent.empty()) add_message(op.inputs[i], sent, i, false);
      if (!received.empty()) add_message(outputs[i], received, i, true);
    }
    for (Task& part : parts_) part.progress = 1 / static_cast<double>(parts_.size());
  }

  bool emit(std::deque<Task>& tasks) override {
    if (parts_.empty()) return false;
    std::ranges::move(std::exchange(parts_, {}), std::back_inserter(tasks));
    return true;
  }

  Mapping mapping() const override {
    const auto& [sent, received] = op_.get<Distances>();
    const std::vector<std::size_t>& all = sent.empty() ? received : sent;
    const std::size_t chips = std::set(all.begin(), all.end()).size();
    return {.engine = "link",
            .cores = most_channels_,
            .notes = {fmt::format("{} {} chip{}", sent.empty() ? "from" : "to", chips,
                                  chips == 1 ? "" : "s")}};
  }

 private:
  void check(const View& view, std::size_t distance) const {
    const MemoryInfo& memory = context_.memories[view.memory()];
    if (distance >= context_.config.chips) {
      op_.fail(fmt::format("by: got {}; expected a number below the machine's {} chips", distance,
                           context_.config.chips));
    }
    if (!context_.topology.reaches({Unit::Kind::link_dma}, view.memory()) ||
        memory.kind == MemoryKind::link) {
      op_.fail(
          fmt::format("{} is in {}, and the links reach only DRAM and the shared on-chip "
                      "memories",
                      describe(view), memory.name));
    }
  }

  // Both ends cut a message alike, since they know its length.
  void add_message(const View& view, const std::vector<std::size_t>& distances, std::size_t number,
                   bool receives) {
    const std::size_t distance = distances[number];
    check(view, distance);
    const std::uint64_t length = view.bytes().count();
    const std::uint64_t packet = links_.dma.packet.count();
    const std::size_t channels = links_.channels_for(view.bytes());
    most_channels_ = std::max(most_channels_, channels);
    const MemoryId port = *context_.memories.link();
    // The two directions keep to their own halves of a window, and so have no hazards on each
    // other.
    const Bytes half{LinkWindow::size.count() / 2};
    Bytes& used = used_[receives ? 1 : 0];
    // Each channel's part ends where a slice of any size does.
    used += largest_link_slice * ceil_div(length, largest_link_slice.count());
    if (used > half)
      op_.fail(fmt::format("one exchange may move at most {} each way, in at most {} messages",
                           to_text(half), half.count() / largest_link_slice.count()));
    for (std::size_t channel = 0; channel < channels; ++channel) {
      const Bytes begin{even_start(length, channels, packet, channel)};
      const Bytes end{even_start(length, channels, packet, channel + 1)};
      const Bytes size = end - begin;
      const auto bytes_at = [&](MemoryId memory, Address address) {
        return scratch_view({.name = std::string(tile_name), .shape = {size.count()}},
                            {memory, address});
      };
      const View here = bytes_at(view.memory(), view.span().begin + begin);
      const View there =
          bytes_at(port, context_.memories[port].base + LinkWindow{distance, channel}.offset() +
                             (receives ? half : 0_B) + (used - size));
      const Unit engine{Unit::Kind::link_dma,
                        link_engine(links_, routes_.link_of(distance), channel, receives)};
      Task& part = parts_.emplace_back(receives ? copy_task(engine, there, here)
                                                : copy_task(engine, here, there));
      part.action.edit<Rearrangement>().continues =
          number != 0 && distances[number - 1] == distance;
    }
  }

  Operation op_;
  const CompileContext& context_;
  const ChipLinks& links_;
  LinkRoutes routes_;
  std::deque<Task> parts_;
  std::array<Bytes, 2> used_{};
  std::size_t most_channels_ = 0;
};

}  // namespace

std::unique_ptr<Lowering> lower_exchange(LoweringJob& job) {
  const Config& config = job.context.config;
  if (!config.links) {
    job.op.fail(config.chips == 1 ? "this machine has one chip; set 'chips'"
                                  : "this machine has no 'interconnect', and no PCIe either");
  }
  if (job.context.cores != config.cores.size())
    job.op.fail("messages of several instances are not modelled; set compile.instances to 1");
  if (config.compile.window < 2 * config.links->channels) {
    job.op.fail(fmt::format("a message and its answer take {} copies; raise compile.window to that",
                            2 * config.links->channels));
  }
  return std::make_unique<ExchangeLowering>(job.op, job.context);
}

void MessageOrder::append(Operation& exchange, Labels& labels) {
  const std::array takes_part{!exchange.inputs.empty(), static_cast<bool>(exchange.output)};
  for (const std::size_t way : {0, 1}) {
    if (!takes_part[way]) continue;
    const Label label = labels.of(way == 0 ? "#sent" : "#received");
    if (std::exchange(has_earlier_[way], true)) exchange.order.after.push_back(label);
    exchange.order.labels.push_back(label);
  }
}

}  // namespace millrace
