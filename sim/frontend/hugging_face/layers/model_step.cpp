#include "sim/frontend/hugging_face/layers/model_step.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/frontend/hugging_face/layers/attention.hpp"
#include "sim/frontend/hugging_face/layers/embedding.hpp"
#include "sim/frontend/hugging_face/layers/experts.hpp"
#include "sim/frontend/hugging_face/layers/latent_attention.hpp"
#include "sim/frontend/hugging_face/layers/recurrence.hpp"

namespace millrace {
namespace {

Step step_of(const Inference& run, std::uint64_t number) {
  const std::uint64_t grown = run.output_tokens > 1 ? number : 0;
  Step step{.decodes = run.decodes || grown != 0};
  std::uint64_t first_rows = 0;
  for (const auto& [length, count] : run.lengths) {
    step.groups.push_back({.suffix = run.lengths.size() == 1 ? "" : fmt::format(".{}", length),
                           .count = count,
                           .tokens = step.decodes ? 1 : length,
                           .context = length + grown,
                           .capacity = length + run.output_tokens - 1,
                           .first_sequence = step.groups.empty() ? 0 : step.batch(),
                           .first_row = step.groups.empty() ? 0 : step.rows()});
    first_rows += count * (run.decodes ? 1 : length);
  }
  if (number != 0) step.first_token = first_rows + (number - 1) * step.rows();
  return step;
}

// Builds a stack's layers and its head.
class StackBuilder {
 public:
  // The layers attend to `encoded`, which is empty once the cache has its keys and values.
  explicit StackBuilder(Stack& stack, View encoded = {})
      : stack_(stack),
        builder_(stack.builder),
        model_(stack.model),
        attention_(stack),
        encoded_(std::move(encoded)) {}

  // Only the last stage of a pipeline has a result.
  View build() {
    const ModelSplit& split = stack_.run.split;
    const std::uint64_t layers = std::min<std::uint64_t>(stack_.run.layers, model_.layers.size());
    const auto start_of = [&](std::uint64_t stage) { return layers * stage / split.place.stages; };
    const std::uint64_t stage = split.place.stage();
    for (stack_.layer = 0; stack_.layer < start_of(stage); ++stack_.layer)
      expert_layers_ +=
          std::ranges::count(model_.layers[stack_.layer], Block::Kind::experts, &Block::kind);

    View x =
        split.is_first_stage()
            ? add_embedding(stack_)
            : builder_.receive(fmt::format("stage{}.receive", stage),
                               builder_.temporary("hidden", {stack_.step.rows(), model_.hidden}),
                               split.previous_chip());
    for (; stack_.layer < start_of(stage + 1); ++stack_.layer) x = layer(x);
    if (split.is_last_stage()) return head(x);
    builder_.send(fmt::format("stage{}.send", stage), x, split.next_chip());
    return {};
  }

 private:
  using Head = Transformer::Head;

  View norm(const std::string& name, const View& x, const Steps& then = {}) {
    builder_.begin_kind("norm");
    return stack_.norm(name, x, then);
  }

  View layer(const View& input) {
    using Place = Transformer::NormPlace;
    constexpr std::array names{"attn", "cross_attn", "mixer", "mlp", "moe"};
    View x = input;
    View normed;
    for (const Block& block : model_.layers[stack_.layer]) {
      const std::string name = fmt::format("{}layers.{}.{}", stack_.prefix, stack_.layer,
                                           names.at(static_cast<std::size_t>(block.kind)));
      const Steps residual{fused("add", {x})};
      if (model_.norm_place == Place::after) {
        x = norm(name + "_norm", add_block(block, name, x, residual));
        continue;
      }
      if (!normed || !model_.shares_norm) {
        normed = norm(name + "_norm", model_.is_parallel ? input : x);
      }
      x = model_.norm_place == Place::before
              ? add_block(block, name, normed, residual)
              : norm(name + "_post_norm", add_block(block, name, normed, {}), residual);
    }
    return x;
  }

  // Each chip that shares the block adds its share of the residual to its partial result.
  View add_block(const Block& block, const std::string& name, const View& x, const Steps& then) {
    return stack_.sum_over_chips(name, add_own_part(block, name, x, then));
  }

  View add_own_part(const Block& block, const std::string& name, const View& x, const Steps& then) {
    switch (block.kind) {
      case Block::Kind::attention:
        return model_.latent ? add_latent_attention(stack_, attention_.cache(), name, x, then)
                             : attention_.add(name, block, x, then);
      case Block::Kind::cross_attention:
        return attention_.add_cross(name, x, encoded_, then);
      case Block::Kind::recurrence:
        return add_recurrence(stack_, name, x, then);
      case Block::Kind::experts:
        return add_experts(stack_, name, x, expert_layers_++, then);
      default:
        builder_.begin_kind("mlp");
        return stack_.mlp(name, x, stack_.declare_mlp(name, "", model_.hidden, model_.inner), then);
    }
  }

  // BERT and the image models sum a sequence up in its first token, and others in its last.
  View token_of_each(const View& x) {
    const Step& step = stack_.step;
    if (step.rows() == step.batch()) return x;
    const bool is_last = !model_.has_pooler && !model_.has_fixed_length();
    builder_.begin_kind("head");
    Values rows;
    for (const SequenceGroup& group : step.groups) {
      const std::uint64_t first = group.first_row + (is_last ? group.tokens - 1 : 0);
      if (step.groups.size() == 1) {
        View all = x;
        all.narrow(0, first, group.count, group.count == 1 ? 1 : group.tokens);
        return all;
      }
      for (std::uint64_t i = 0; i < group.count; ++i) {
        rows.list.push_back(static_cast<std::int64_t>(first + i * group.tokens));
      }
    }
    return builder_.gather(
        "pick", x, builder_.indices("picked", {step.batch()}, Role::state, std::move(rows)));
  }

  View head(View x) {
    if (model_.head != Head::none && model_.head != Head::token_labels) x = token_of_each(x);
    if (model_.has_final_norm) x = norm(stack_.prefix + "norm", x);
    builder_.begin_kind("head");
    if (model_.embedding_width != model_.hidden) {
      x = stack_.linear("project_out", "project_out", x, model_.embedding_width, false);
    }
    if (model_.has_pooler) {
      builder_.make_output(stack_.linear("pooler", "pooler", token_of_each(x), model_.head_width,
                                         true, {fused("tanh")}));
    }
    switch (model_.head) {
      case Head::none:
        return x;
      case Head::language_model:
        return logits(x);
      case Head::projection:
        return stack_.linear(stack_.prefix + "projection", "projection", x, model_.head_width,
                             false);
      default:
        // Like a router, a classifier is never quantised.
        return stack_.linear("score", "router", x, model_.head_width, model_.has_fixed_length());
    }
  }

  // A tied head reuses the embedding table in its format, unless the head is quantised on its own.
  View logits(const View& x) {
    StoredMatrix matrix = word_table(stack_);
    const WeightFormat format = stack_.format_of("head");
    if (!model_.ties_embeddings || (!format.scales.empty() && format != matrix.format)) {
      const std::uint64_t known = builder_.model().parameters;
      matrix = stack_.matrices.declare("lm_head", matrix.weights.shape(), format);
      if (model_.ties_embeddings) builder_.model().parameters = known;
    }
    return stack_.matrices.multiply("lm_head", x, matrix,
                                    model_.caps_logits ? Steps{fused("tanh")} : Steps{});
  }

  Stack& stack_;
  LayerBuilder& builder_;
  const Transformer& model_;
  Attention attention_;
  View encoded_;
  std::uint64_t expert_layers_ = 0;
};

View run_encoder(LayerBuilder& builder, const Transformer& encoder, const Inference& run) {
  const SequenceGroup all{"", run.batch(), run.source, run.source, run.source};
  Stack stack{builder, encoder, run, {.groups = {all}}, "encoder."};
  return StackBuilder(stack).build();
}

// Scores each of one stack's results against each of the other's, as CLIP does.
View similarities(LayerBuilder& builder, const View& first, const View& second) {
  const std::string name = "similarity";
  const View rows = builder.apply(name, "rms_norm", {first});
  const View columns = builder.apply(name, "rms_norm", {second});
  return builder.add(name,
                     {.kind = &ops::matmul,
                      .inputs = {rows, columns},
                      .output = builder.temporary(name, {first.shape()[0], second.shape()[0]}),
                      .attributes = MatmulForm{.transposes_b = true},
                      .then = {fused("mul", {builder.weights("logit_scale", {1})})}});
}

// A request picks each token on the device, and only its number goes to the host. Chips that share
// the vocabulary each pick their best, and then the best of those.
View sample(LayerBuilder& builder, const Inference& run, View logits) {
  const std::uint64_t batch = run.batch();
  if (const std::uint64_t chips = run.split.tensor; chips > 1) {
    const View best = builder.apply("candidates", "reduce_max", {logits},
                                    builder.temporary("candidates", {batch, 1}));
    logits = builder.collective("candidates.all_gather", ops::all_gather, best, {chips, batch});
  }
  const Shape shape = run.split.tensor > 1 ? Shape{1, batch} : Shape{batch, 1};
  return builder.apply("sample", "reduce_max", {logits},
                       builder.declare("token", shape, run.dtype, Role::output));
}

// A step of a request begins once the first stage knows the token of the step before.
void await_token(LayerBuilder& builder, const Inference& run) {
  const ModelSplit& split = run.split;
  if (split.place.stages == 1) return builder.order_next_after("sample");
  if (!split.is_first_stage()) return;
  builder.receive("token.receive", builder.temporary("token", {run.batch()}),
                  split.previous_chip());
  builder.order_next_after("token.receive");
}

}  // namespace

void add_model_step(LayerBuilder& builder, const Transformer& model, const Inference& run,
                    std::uint64_t number) {
  builder.begin_step(number);
  if (run.is_request && number != 0) await_token(builder, run);
  Stack stack{builder, model, run, step_of(run, number)};
  View encoded;
  if (model.encoder && (!run.is_request || number == 0)) {
    builder.mute(stack.step.decodes);
    encoded = run_encoder(builder, *model.encoder, run);
    builder.mute(false);
  }
  View result = StackBuilder(stack, encoded).build();
  if (!result) return;
  if (model.encoder && !model.has(Block::Kind::cross_attention)) {
    result = similarities(builder, encoded, result);
  }
  if (!run.is_request) return builder.make_output(result);
  const View token = sample(builder, run, result);
  if (run.split.place.stages > 1 && number + 1 < run.output_tokens)
    builder.send("token.send", token, run.split.next_chip());
}

}  // namespace millrace
