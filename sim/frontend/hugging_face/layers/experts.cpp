#include "sim/frontend/hugging_face/layers/experts.hpp"

#include <algorithm>
#include <unordered_map>

namespace millrace {
namespace {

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
    const FeedForward stacks =
        stack_.declare_mlp(name_ + ".experts", "expert_", shape_.width, shape_.inner, shape_.count);
    builder_.model().idle_parameters +=
        (builder_.model().parameters - known) / shape_.count * (shape_.count - shape_.chosen);

    const View shares = route(x, stacks);
    if (shape_.shared_inner != 0) then = {fused("add", {shared(x, then)})};
    const bool projects = shape_.width != stack_.model.hidden;
    const bool has_bias = stack_.model.mlp_bias;
    builder_.begin_kind("experts");
    const View input =
        projects ? stack_.linear(name_ + ".in", "experts_in", x, shape_.width, has_bias) : x;
    const View results =
        builder_.only_counts()
            ? count_experts(input, stacks)
            : run_experts(
                  input, stacks,
                  loads_of(stack_.run.routing.choose(number, stack_.step.first_token, tokens_)));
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

  // Returns a row for each slot.
  View run_experts(const View& x, const FeedForward& stacks, const std::vector<ExpertLoad>& loads) {
    const std::uint64_t rows = tokens_ * shape_.chosen;
    Values tokens;
    Values slots;
    tokens.list.reserve(rows);
    slots.list.reserve(rows);
    for (const ExpertLoad& load : loads) {
      for (const std::uint64_t slot : load.slots) {
        tokens.list.push_back(static_cast<std::int64_t>(slot / shape_.chosen));
        slots.list.push_back(static_cast<std::int64_t>(slot));
      }
    }
    builder_.begin_kind("routing");
    const View input = stack_.matrices.input_for(name_ + ".input", x, stacks.up.matrix.format);
    builder_.order_next_after(name_ + ".top_k");
    const View sorted = builder_.gather(
        name_ + ".dispatch", input,
        builder_.indices(name_ + ".tokens", {rows}, Role::state, std::move(tokens)));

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
                         .output = builder_.temporary(name_ + ".collect", {rows, shape_.width})});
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
