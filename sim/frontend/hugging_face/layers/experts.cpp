#include "sim/frontend/hugging_face/layers/experts.hpp"

#include <algorithm>
#include <unordered_map>

namespace millrace {
namespace {

constexpr std::uint32_t no_expert = UINT32_MAX;

// A slot is one choice of one token, and the slots are numbered token by token.
struct ExpertLoad {
  std::uint32_t expert;
  std::vector<std::uint64_t> slots;
};

// The busiest expert comes first. Experts with equal loads then follow each other, and make a
// stretch that can be fast-forwarded.
std::vector<ExpertLoad> loads_of(const std::vector<std::uint32_t>& choices) {
  std::vector<ExpertLoad> loads;
  std::unordered_map<std::uint32_t, std::size_t> places;
  for (std::uint64_t slot = 0; slot < choices.size(); ++slot) {
    if (choices[slot] == no_expert) continue;
    const auto [place, is_new] = places.try_emplace(choices[slot], loads.size());
    if (is_new) loads.push_back({choices[slot]});
    loads[place->second].slots.push_back(slot);
  }
  std::ranges::stable_sort(loads, std::greater{},
                           [](const ExpertLoad& load) { return load.slots.size(); });
  return loads;
}

class MixtureBuilder {
 public:
  MixtureBuilder(Stack& stack, std::string name)
      : stack_(stack),
        builder_(stack.builder),
        shape_(stack.model.experts),
        name_(std::move(name)),
        tokens_(stack.step.rows()) {}

  View build(const View& x, std::uint64_t number, Steps then) {
    if (!builder_.only_counts()) check_size();
    const std::uint64_t known = builder_.model().parameters;
    const FeedForward stacks = stack_.declare_mlp(name_ + ".experts", "expert_", shape_.width,
                                                  shape_.inner, own_experts());
    builder_.model().idle_parameters +=
        (builder_.model().parameters - known) / shape_.count * (shape_.count - shape_.chosen);

    const View shares = route(x, stacks);
    if (shape_.shared_inner != 0) then = {fused("add", {shared(x, then)})};
    const bool projects = shape_.width != stack_.model.hidden;
    const bool has_bias = stack_.model.mlp_bias;
    builder_.begin_kind("experts");
    const View input =
        projects ? stack_.linear(name_ + ".in", "experts_in", x, shape_.width, has_bias) : x;
    const View results = builder_.only_counts()            ? count_experts(input, stacks)
                         : stack_.run.split.sends_tokens() ? send_to_experts(input, stacks, number)
                                                           : use_own_experts(input, stacks, number);
    View sum = combine(results, shares, projects ? Steps{} : then);
    if (!projects) return sum;
    builder_.begin_kind("experts");
    return stack_.linear(name_ + ".out", "experts_out", sum, stack_.model.hidden, has_bias, then);
  }

 private:
  // Each layer lists a token and a slot for each choice.
  void check_size() const {
    builder_.check_room({.indices = 2 * static_cast<double>(tokens_) *
                                    static_cast<double>(shape_.chosen * stack_.run.layers)},
                        "lower 'batch', 'context' or 'layers'");
  }

  // Returns each choice's share of its token's result. Each choice is a further search for the
  // largest of the scores.
  View route(const View& x, const FeedForward& stacks) {
    builder_.begin_kind("routing");
    const View logits =
        stack_.linear(name_ + ".router", "router", x, shape_.count, shape_.has_router_bias);
    const std::string name = name_ + ".top_k";
    const View scores =
        builder_.reshape(builder_.apply(name, shape_.scores, {logits}), {tokens_, 1, shape_.count});
    const View rounds =
        builder_.apply(name, "broadcast", {scores},
                       builder_.temporary(name, {tokens_, shape_.chosen, shape_.count}));
    View shares = builder_.apply(name, "reduce_max", {rounds},
                                 builder_.temporary(name, {tokens_, shape_.chosen, 1}));
    // Other weights are loaded ahead, but nobody knows the experts before this. A pause of no
    // time that counts as writing them holds their loads back.
    for (const auto* projection : {&stacks.gate, &stacks.up, &stacks.down}) {
      if (!projection->matrix.weights) continue;
      builder_.add(name, {.kind = &ops::pause,
                          .inputs = {shares},
                          .output = projection->matrix.weights,
                          .attributes = Pause{}});
    }
    return shares;
  }

  View shared(const View& x, Steps then) {
    builder_.begin_kind("shared_experts");
    if (shape_.gates_shared) {
      const View share =
          stack_.linear(name_ + ".shared.share", "router", x, 1, false, {fused("sigmoid")});
      then = Steps{fused("mul", {share})} + then;
    }
    const std::string name = name_ + ".shared";
    return stack_.mlp(name, x,
                      stack_.declare_mlp(name, "shared_", stack_.model.hidden, shape_.shared_inner),
                      then);
  }

  // Whichever experts are chosen, they have as many MACs as one that takes all slots.
  View count_experts(const View& x, const FeedForward& stacks) {
    const View input = stack_.matrices.input_for(name_ + ".input", x, stacks.up.matrix.format);
    const View sorted =
        builder_.declare(name_ + ".dispatch", {tokens_ * shape_.chosen, shape_.width},
                         input.dtype(), Role::temporary);
    return stack_.mlp(name_ + ".experts", sorted, one_of(stacks, 0), {});
  }

  std::uint64_t own_experts() const { return shape_.count / stack_.run.split.expert; }

  // Numbers this chip's experts from 0, and gives all others the number of one that is not there.
  std::uint32_t among_own(std::uint32_t expert) const {
    const bool is_own = expert / own_experts() == stack_.run.split.expert_set();
    return is_own ? static_cast<std::uint32_t>(expert % own_experts()) : no_expert;
  }

  View routed_input(const View& x, const FeedForward& stacks) {
    builder_.begin_kind("routing");
    View input = stack_.matrices.input_for(name_ + ".input", x, stacks.up.matrix.format);
    builder_.order_next_after(name_ + ".top_k");
    return input;
  }

  View rows_at(const std::string& name, const std::string& indices, const View& table,
               Values rows) {
    const Shape shape{rows.list.size()};
    return builder_.gather(name_ + name, table,
                           builder_.indices(name_ + indices, shape, Role::state, std::move(rows)));
  }

  // These two return a row for each slot. Here the slots of other chips' experts stay zero.
  View use_own_experts(const View& x, const FeedForward& stacks, std::uint64_t number) {
    std::vector<std::uint32_t> choices =
        stack_.run.routing.choose(number, stack_.step.first_token, tokens_);
    for (std::uint32_t& expert : choices) expert = among_own(expert);
    return run_experts(routed_input(x, stacks), stacks, choices, shape_.chosen);
  }

  // Each chip sends each other as many rows as the fullest pair needs, so that all parts are equal.
  View send_to_experts(const View& x, const FeedForward& stacks, std::uint64_t number) {
    const std::uint64_t chips = stack_.run.split.expert;
    const std::uint64_t rank = stack_.run.split.expert_set();
    std::vector<std::vector<std::uint32_t>> choices;
    std::vector<std::vector<std::uint64_t>> slots(chips * chips);  // by sender, then by receiver
    for (std::uint64_t sender = 0; sender < chips; ++sender) {
      const auto& own = choices.emplace_back(stack_.run.routing.choose(
          number, stack_.step.first_token * chips + sender * tokens_, tokens_));
      for (std::uint64_t slot = 0; slot < own.size(); ++slot)
        slots[sender * chips + own[slot] / own_experts()].push_back(slot);
    }
    const std::uint64_t room =
        std::ranges::max(slots, {}, &std::vector<std::uint64_t>::size).size();

    Values sent{.list = std::vector<std::int64_t>(chips * room)};
    Values returned{.list = std::vector<std::int64_t>(tokens_ * shape_.chosen)};
    std::vector<std::uint32_t> arriving(chips * room, no_expert);
    for (std::uint64_t other = 0; other < chips; ++other) {
      for (std::uint64_t row = other * room;
           const std::uint64_t slot : slots[rank * chips + other]) {
        sent.list[row] = static_cast<std::int64_t>(slot / shape_.chosen);
        returned.list[slot] = static_cast<std::int64_t>(row++);
      }
      for (std::uint64_t row = other * room; const std::uint64_t slot : slots[other * chips + rank])
        arriving[row++] = among_own(choices[other][slot]);
    }
    const auto exchanged = [this](const char* suffix, const View& rows) {
      return builder_.collective(name_ + suffix, ops::all_to_all, rows, rows.shape());
    };
    const View packed = rows_at(".pack", ".sent", routed_input(x, stacks), std::move(sent));
    const View results = run_experts(exchanged(".to_experts", packed), stacks, arriving, 1);
    return rows_at(".unpack", ".returned", exchanged(".from_experts", results),
                   std::move(returned));
  }

  // `choices` has the expert of each slot, and each row of `x` has so many consecutive slots.
  View run_experts(const View& x, const FeedForward& stacks,
                   const std::vector<std::uint32_t>& choices, std::uint64_t slots_of_a_row) {
    const auto collected = [&] {
      return builder_.temporary(name_ + ".collect", {choices.size(), shape_.width});
    };
    const std::vector<ExpertLoad> loads = loads_of(choices);
    if (loads.empty()) return collected();
    Values tokens;
    Values slots;
    for (const ExpertLoad& load : loads) {
      for (const std::uint64_t slot : load.slots) {
        tokens.list.push_back(static_cast<std::int64_t>(slot / slots_of_a_row));
        slots.list.push_back(static_cast<std::int64_t>(slot));
      }
    }
    const std::uint64_t rows = slots.list.size();
    const View sorted = rows_at(".dispatch", ".tokens", x, std::move(tokens));

    builder_.begin_kind("experts");
    const std::string name = name_ + ".experts";
    const View results = builder_.temporary(name, {rows, shape_.width});
    builder_.share_row(name);
    std::uint64_t first = 0;
    for (const auto& [expert, own] : loads) {
      stack_.mlp(name, sorted.narrowed(0, first, own.size()), one_of(stacks, expert), {},
                 results.narrowed(0, first, own.size()));
      first += own.size();
    }
    builder_.share_row({});

    builder_.begin_kind("routing");
    return builder_.add(name_ + ".collect",
                        {.kind = &ops::scatter,
                         .inputs = {results, builder_.indices(name_ + ".slots", {rows}, Role::state,
                                                              std::move(slots))},
                         .output = collected()});
  }

  FeedForward one_of(const FeedForward& stacks, std::uint64_t expert) {
    FeedForward one = stacks;
    for (auto* projection : {&one.gate, &one.up, &one.down}) {
      auto& [matrix, bias] = *projection;
      if (matrix.weights) matrix = stack_.matrices.one_of(matrix, expert);
      if (bias) bias = builder_.reshape(bias.narrowed(0, expert, 1), {bias.shape()[1]});
    }
    return one;
  }

  View combine(const View& results, const View& shares, Steps then) {
    const std::string name = name_ + ".combine";
    const Shape sums{tokens_, 1, shape_.width};
    for (FusedStep& step : then) {
      for (View& input : step.inputs) input = builder_.reshape(input, sums);
    }
    const View each = builder_.reshape(results, {tokens_, shape_.chosen, shape_.width});
    const View sum =
        shape_.chosen == 1
            ? builder_.apply(name, "mul", {each, shares}, {}, then)
            : builder_.apply(name, "reduce_sum", {builder_.apply(name, "mul", {each, shares})},
                             builder_.temporary(name, sums), then);
    return builder_.reshape(sum, {tokens_, shape_.width});
  }

  Stack& stack_;
  LayerBuilder& builder_;
  const ExpertsShape& shape_;
  std::string name_;
  std::uint64_t tokens_;
};

}  // namespace

View add_experts(Stack& stack, const std::string& name, const View& x, std::uint64_t number,
                 Steps then) {
  return MixtureBuilder(stack, name).build(x, number, std::move(then));
}

}  // namespace millrace
