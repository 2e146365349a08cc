#include "sim/compile/chips/collectives.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <map>

#include "sim/compile/chips/collective_plan.hpp"
#include "sim/compile/passes/uses.hpp"

namespace millrace {
namespace {

// Adds the operations that stand for one between chips. They are one row, which goes by its kind.
class StepWriter {
 public:
  StepWriter(const Operation& op, Program& program)
      : op_(op), program_(program), first_op_(program.ops.size()) {}

  Operation& add(Action action) {
    Operation step{std::move(action), op_.origin, op_.order};
    step.origin.reported_as = op_.op_name();
    step.origin.joins_last_row |= program_.ops.size() > first_op_;
    return program_.ops.emplace_back(std::move(step));
  }

  View temporary(std::uint64_t elements) {
    Tensor& tensor = declare({elements});
    tensor.dtype = operand().dtype();
    tensor.in = automatic_memory;
    return View(program_.tensors.back());
  }

  View reshaped(const View& view, const Shape& shape) {
    if (view.shape() == shape) return view;
    make_reshape(declare(shape), view);
    return View(program_.tensors.back());
  }
  View flat(const View& view) { return reshaped(view, {view.elements()}); }

  // The part of a flat temporary that stands for `view`, in its shape.
  View part_for(const View& view, const View& temporary) {
    return reshaped(temporary.narrowed(0, 0, view.elements()), view.shape());
  }

 private:
  const View& operand() const { return op_.output ? op_.output : op_.inputs[0]; }

  Tensor& declare(const Shape& shape) {
    const Tensor& named = operand().tensor();
    return *program_.tensors.emplace_back(std::make_shared<Tensor>(
        Tensor{.name = fmt::format("{}.{}{}", named.name, op_.kind->name, program_.tensors.size()),
               .where = named.where,
               .shape = shape}));
  }

  const Operation& op_;
  Program& program_;
  std::size_t first_op_;
};

// A link's engine moves one run of bytes in a memory on the fabric. Any other view is copied.
bool is_fit_for_links(const View& view) {
  const Tensor& tensor = view.tensor().root();
  const bool is_in_l1 = boost::iequals(tensor.in, "l1") || boost::istarts_with(tensor.in, "l1:");
  return view.is_contiguous() && !is_in_l1 && !boost::iequals(tensor.in, host_memory);
}

std::size_t distance_between(std::size_t sender, std::size_t receiver, std::size_t chips) {
  return (receiver + chips - sender) % chips;
}

void write_message(const Operation& op, Program& program, const Parallelism& place) {
  const std::size_t peer = op.get<Peer>().chip;
  if (peer >= place.chips)
    op.fail(fmt::format("there is no chip {}; this machine has 0 to {}", peer, place.chips - 1));
  if (peer == place.chip) op.fail(fmt::format("chip {} names itself; use 'copy'", peer));
  StepWriter writer(op, program);
  const View& view = op.is(ops::send) ? op.inputs[0] : op.output;
  const bool is_copied = !is_fit_for_links(view);
  const View moved = is_copied ? writer.part_for(view, writer.temporary(view.elements())) : view;
  if (op.is(ops::send)) {
    if (is_copied) writer.add(copy_action(view, moved));
    writer.add(
        {.kind = &ops::exchange,
         .inputs = {moved},
         .attributes = Distances{.sent = {distance_between(place.chip, peer, place.chips)}}});
    return;
  }
  writer.add(
      {.kind = &ops::exchange,
       .output = moved,
       .attributes = Distances{.received = {distance_between(peer, place.chip, place.chips)}}});
  if (is_copied) writer.add(copy_action(moved, view));
}

class CollectiveWriter {
 public:
  CollectiveWriter(const Operation& op, Program& program, const PassContext& context)
      : op_(op),
        writer_(op, program),
        config_(context.config),
        place_(context.parallelism),
        chips_(place_.group),
        launched_(context.labels.of("#collective")) {}

  void write() {
    check_sizes();
    const View& from = op_.inputs[0];
    const View& to = op_.output;
    if (chips_ == 1 && from == to) {
      writer_.add({.kind = &ops::pause, .inputs = {from}, .output = to});
      return;
    }
    const bool splits_input = !op_.is(ops::all_gather);
    block_ = splits_input ? ceil_div(from.elements(), chips_) : from.elements();
    // An all-reduce whose blocks would be unequal is padded. It alone can run in place.
    const bool is_padded = splits_input && block_ * chips_ != from.elements();
    const bool overlaps = from.shared_root() == to.shared_root() && from.may_overlap(to) &&
                          !(op_.is(ops::all_reduce) && from == to);
    const bool copies_from = is_padded || overlaps || !is_fit_for_links(from);
    const bool copies_to = is_padded || !is_fit_for_links(to);
    const auto room_for = [&](const View& view) {
      return writer_.temporary(is_padded ? block_ * chips_ : view.elements());
    };
    from_ = copies_from ? room_for(from) : writer_.flat(from);
    to_ = copies_to ? room_for(to) : writer_.flat(to);

    if (copies_from) writer_.add(copy_action(from, writer_.part_for(from, from_)));
    if (chips_ == 1) {
      writer_.add(copy_action(from_, to_));
    } else {
      write_between_chips();
    }
    if (copies_to) writer_.add(copy_action(writer_.part_for(to, to_), to));
  }

 private:
  // The same elements of every block, which go through the rounds together.
  struct Lane {
    std::uint64_t begin, count;
    bool is_mirrored;
    std::map<std::size_t, View> sums;  // These blocks have had others added to them.
  };

  void check_sizes() const {
    const std::uint64_t from = op_.inputs[0].elements();
    const bool needs_blocks = op_.is(ops::reduce_scatter) || op_.is(ops::all_to_all);
    if (needs_blocks && from % chips_ != 0) {
      op_.fail(fmt::format("the {} elements of {} do not fall into equal parts for {} chips", from,
                           describe(op_.inputs[0]), chips_));
    }
    const std::uint64_t wanted = op_.is(ops::all_gather)       ? from * chips_
                                 : op_.is(ops::reduce_scatter) ? from / chips_
                                                               : from;
    if (op_.output.elements() == wanted) return;
    op_.fail(fmt::format("got {}; on {} chip{} the result of {} has {} elements",
                         describe(op_.output), chips_, chips_ == 1 ? "" : "s",
                         describe(op_.inputs[0]), wanted));
  }

  // Two pauses enclose the steps. The first is the launch, and `--verify` looks at both.
  void write_between_chips() {
    if (!config_.links) op_.fail("this machine has no 'interconnect', and no PCIe either");
    Action launch = pause_action({config_.links->launch});
    launch.inputs = {from_};
    writer_.add(std::move(launch)).order.labels.push_back(launched_);

    const CollectivePlan plan =
        plan_collective(config_, *op_.kind, chips_, size_of(from_.dtype(), block_));
    const Lane all{0, block_};
    if (op_.is(ops::all_gather) || op_.is(ops::all_to_all))
      add_step(copy_action(source(all, 0), block_of(to_, all, 0)));
    std::vector<std::vector<Lane>> chunks = cut_into_lanes(plan);
    const std::size_t rounds = plan.rounds.size();
    // The links run their exchanges in order, so each chunk lags one round behind the one before.
    for (std::size_t turn = 0; turn + 1 < chunks.size() + rounds; ++turn) {
      for (std::size_t round = 0; round < rounds; ++round) {
        if (round > turn || turn - round >= chunks.size()) continue;
        const bool is_last_sum = round + 1 == rounds || !plan.rounds[round + 1].sums;
        write_round(plan.rounds[round], is_last_sum, chunks[turn - round]);
      }
    }
    Action end = pause_action({});
    end.inputs = {to_};
    writer_.add(std::move(end));
  }

  std::vector<std::vector<Lane>> cut_into_lanes(const CollectivePlan& plan) const {
    const std::uint64_t ways = plan.goes_both_ways ? 2 : 1;
    const std::uint64_t unit = std::max<std::uint64_t>(1, 256 / size_of(from_.dtype()).count());
    std::vector<std::vector<Lane>> chunks(plan.chunks);
    for (std::uint64_t i = 0; i < plan.chunks * ways; ++i) {
      const std::uint64_t begin = even_start(block_, plan.chunks * ways, unit, i);
      const std::uint64_t end = even_start(block_, plan.chunks * ways, unit, i + 1);
      if (end > begin) chunks[i / ways].push_back({begin, end - begin, i % ways == 1});
    }
    return chunks;
  }

  // In a stream, the steps would wait for each other.
  void add_step(Action action) {
    Ordering& order = writer_.add(std::move(action)).order;
    order.stream.reset();
    order.after = {launched_};
  }

  // A tensor of one block has only the chip's own.
  View block_of(const View& tensor, const Lane& lane, std::size_t block) const {
    const std::uint64_t number = tensor.elements() == block_ ? 0 : (place_.rank() + block) % chips_;
    return tensor.narrowed(0, number * block_ + lane.begin, lane.count);
  }

  // Where the chip has a block by now.
  View source(const Lane& lane, std::size_t block) const {
    if (const auto sum = lane.sums.find(block); sum != lane.sums.end()) return sum->second;
    return block_of(op_.is(ops::all_gather) && block != 0 ? to_ : from_, lane, block);
  }

  void write_round(const Round& round, bool is_last_sum, std::vector<Lane>& lanes) {
    Action exchange{.kind = &ops::exchange};
    std::vector<std::map<std::size_t, std::vector<View>>> terms(lanes.size());
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      Lane& lane = lanes[i];
      for (const Shift plain : round.shifts) {
        const Shift shift = lane.is_mirrored ? plain.mirrored(chips_) : plain;
        const std::size_t block =
            op_.is(ops::all_to_all) ? chips_ - shift.by : shift.block_at_receiver(chips_);
        const View received =
            round.sums ? writer_.temporary(lane.count) : block_of(to_, lane, block);
        add_message(exchange, shift.by, source(lane, shift.block), received);
        if (round.sums) terms[i][block].push_back(received);
        if (!round.sums && op_.is(ops::all_reduce)) lane.sums[block] = received;
      }
    }
    add_step(std::move(exchange));
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      for (const auto& [block, received] : terms[i]) add_up(lanes[i], block, received, is_last_sum);
    }
  }

  void add_message(Action& exchange, std::size_t by, const View& sent, const View& received) const {
    const auto chip_at = [this](std::size_t ranks) {
      return place_.chip - place_.rank() + (place_.rank() + ranks) % chips_;
    };
    Distances& distances = exchange.edit<Distances>();
    distances.sent.push_back(distance_between(place_.chip, chip_at(by), place_.chips));
    distances.received.push_back(distance_between(chip_at(chips_ - by), place_.chip, place_.chips));
    exchange.inputs.push_back(sent);
    (exchange.output ? exchange.more_outputs.emplace_back() : exchange.output) = received;
  }

  void add_up(Lane& lane, std::size_t block, std::span<const View> terms, bool is_result) {
    const std::size_t most = find_vector_function("add")->max_inputs - 1;
    while (!terms.empty()) {
      const std::span<const View> some = terms.first(std::min(most, terms.size()));
      terms = terms.subspan(some.size());
      std::vector<View> inputs{source(lane, block)};
      inputs.insert(inputs.end(), some.begin(), some.end());
      const View& sum = lane.sums[block] =
          is_result && terms.empty() ? block_of(to_, lane, block) : writer_.temporary(lane.count);
      add_step(vector_action("add", std::move(inputs), sum));
    }
  }

  const Operation& op_;
  StepWriter writer_;
  const Config& config_;
  const Parallelism& place_;
  std::size_t chips_;
  Label launched_;
  std::uint64_t block_ = 0;  // This counts elements.
  View from_, to_;           // Both are flat.
};

}  // namespace

void lower_collectives(Program& program, const PassContext& context) {
  const auto is_lowered = [](const Operation& op) {
    return op.is(OpKind::Category::between_chips);
  };
  if (std::ranges::none_of(program.ops, is_lowered)) return;
  for (Operation& op : std::exchange(program.ops, {})) {
    if (!is_lowered(op)) {
      program.ops.push_back(std::move(op));
    } else if (op.is(ops::send) || op.is(ops::receive)) {
      write_message(op, program, context.parallelism);
    } else {
      CollectiveWriter(op, program, context).write();
    }
  }
}

}  // namespace millrace
